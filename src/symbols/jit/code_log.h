/* Names for code that comes and goes at reused addresses: JIT functions and BPF programs.
 *
 * Every piece of code that was ever loaded gets offsets of its own, so an offset keeps its meaning
 * after the address has passed to other code. */
#pragma once

#include "base/arena.h"
#include "base/hash.h"
#include "base/vec.h"

struct code_piece {
    uint64_t address, offset;
    uint64_t loaded;  /* a time above 0 */
    uint64_t copy;    /* the caller's own: where its bytes were saved, or 0 */
    const char *name; /* NULL for a stretch of addresses that nothing had named yet */
    uint32_t size;
};

/* A zeroed log is empty. */
struct code_log {
    VEC(struct code_piece) pieces;
    struct map buckets; /* from a block of addresses to its newest link */
    VEC(struct code_link) links;
    struct map nameless; /* from a block of addresses to its piece */
    struct arena names;
};

void code_log_deinit(struct code_log *log);

/* Copies the name. False once the log is full, or for a size that no function has. */
bool code_log_add(struct code_log *log, struct code_piece piece);
/* The newest named piece at `address` that was loaded by `time`, else the oldest, else NULL. */
struct code_piece *code_log_find(const struct code_log *log, uint64_t address, uint64_t time);
/* The offset that stands for `address` at `time`, whether or not it has a name yet. */
uint64_t code_log_locate(struct code_log *log, uint64_t address, uint64_t time);
/* The named piece behind `offset`, which may have been added since, or NULL. */
const struct code_piece *code_log_resolve(const struct code_log *log, uint64_t offset,
                                          uint64_t *address);
