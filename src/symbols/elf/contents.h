/* All that is read from one ELF file and its debug file, each part at first need.
 * Addresses here are those that the linker chose. */
#pragma once

#include "symbols/elf/downloads.h"
#include "symbols/elf/linkage.h"
#include "symbols/object.h"

/* In the order in which they are asked. */
enum table_rank { TABLE_FULL, TABLE_MINI, TABLE_GO, TABLE_EXPORTED, TABLE_COUNT };

struct contents {
    struct symbols *symbols;
    const struct elf_file *file;
    const char *name, *path;
    const struct arch *arch; /* NULL for an unknown processor */
    bool is_go;

    struct elf_file *debug, *mini; /* each may be NULL */
    uint64_t debug_bias;           /* how far prelinking moved the file since it was split off */
    enum download_state download;

    /* What has been tried, whether or not it was there. */
    struct {
        bool debug, download, names, derived, data, eh_frame, debug_frame, lines, go;
    } tried;
    struct symbol_table tables[TABLE_COUNT], data;
    span_list derived; /* functions named after an exported one; each value is its index */
    const span_list *derived_from;
    struct linkage linkage;
    struct go_table go;
    struct frame_table eh_frame, debug_frame;
    struct source_lines *lines;
    uint64_t lines_bias;

    struct map functions; /* by start, those met so far */
    span_list kept;       /* their bounds, once the file is gone */
    struct arena arena;
};

/* The arguments must outlive it. */
NEVER_NULL struct contents *contents_create(struct symbols *symbols, const struct elf_file *file,
                                            const char *name, const char *path);
void contents_destroy(struct contents *contents);
/* For a file that cannot be opened again: frees all but the functions met so far. */
void contents_keep_only_names(struct contents *contents);
/* Returns whether a download has brought a debug file. */
bool contents_poll(struct contents *contents);

const struct go_table *contents_go_table(struct contents *contents);
void contents_load_names(struct contents *contents);
/* What to take from an address before looking it up in this table. */
uint64_t contents_bias(const struct contents *contents, const struct symbol_table *table);
/* frame_table_extract, from whichever table covers `address`. `out` may be NULL. */
bool contents_frame_record(struct contents *contents, uint64_t address, struct frame_record *record,
                           uint8_t *out);
void contents_source(struct contents *contents, uint64_t address, position_list *positions);
/* The variable at `address`: its name in `arena`, or NULL. */
const char *contents_variable(struct contents *contents, uint64_t address, struct arena *arena,
                              uint64_t *offset);
/* Fills in the origin and the advice. */
void contents_explain(struct contents *contents, struct object_info *info);
