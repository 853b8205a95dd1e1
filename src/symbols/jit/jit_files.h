/* The two kinds of file in which a runtime names its code, each read as it grows. */
#pragma once

#include "symbols/image.h"
#include "symbols/jit/code_log.h"
#include "symbols/object.h"

enum { JIT_TAIL_SIZE = 32 };

/* A zeroed one has no file. */
struct jit_file {
    struct image *image; /* owned */
    uint64_t consumed;
    uint8_t tail[JIT_TAIL_SIZE]; /* of a map: the last bytes consumed, to notice a rewrite */
    bool is_finished;            /* its writer has exited */
    bool has_foreign_clock;      /* of a jitdump, as is the next */
    uint64_t pending_lines;
};

/* Each adds what is new. Entries that carry no time are taken to date from `since`. */
void perf_map_read(struct jit_file *file, struct code_log *log, uint64_t since);
void jitdump_read(struct jit_file *file, struct code_log *log, uint64_t since);

/* The source of `address` in a piece from that jitdump. Its path goes in `arena`. */
bool jitdump_position(struct jit_file *file, const struct code_piece *piece, uint64_t address,
                      struct arena *arena, struct source_position *position);
