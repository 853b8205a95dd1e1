/* Names for code that comes and goes at reused addresses: JIT functions and BPF programs.
 *
 * Every piece of code that was ever loaded gets offsets of its own, so an offset keeps its meaning
 * after the address has passed to other code. */
#pragma once

#include "symbols/object.h"

struct code_piece {
    uint64_t address, offset;
    uint64_t loaded;            /* a time */
    uint64_t code_at, lines_at; /* in a jitdump, or 0 */
    const char *name;           /* NULL for a stretch of addresses that nothing had named yet */
    uint32_t size;
    bool is_gone, was_located; /* for the caller to set */
};

/* A zeroed log is empty. */
struct code_log {
    VEC(struct code_piece) pieces; /* by offset */
    struct map buckets;            /* from a block of addresses to its newest link */
    VEC(struct code_link) links;
    struct map nameless; /* from a block of addresses to the offset that stands for it */
    struct arena names;
    bool is_full;
    bool has_late_names; /* set when a piece may name what was located before; the caller clears it
                          */
};

void code_log_deinit(struct code_log *log);

/* Copies the name. Does nothing once the log is full, or for a size that no function has. */
void code_log_add(struct code_log *log, struct code_piece piece);
/* The newest named piece at `address` that was loaded by `time`, else the first to be loaded after,
 * else NULL. It lasts until the log changes. */
struct code_piece *code_log_find(const struct code_log *log, uint64_t address, uint64_t time);
/* An offset that stands for `address`, which has no name yet. */
uint64_t code_log_locate_nameless(struct code_log *log, uint64_t address);
/* The named piece behind `offset`, which may have been added since, or NULL. */
const struct code_piece *code_log_resolve(const struct code_log *log, uint64_t offset,
                                          uint64_t *address);
/* Forgets the pieces that no offset given out so far leads to. */
void code_log_keep_only_located(struct code_log *log);

/* The piece as a function, for an `offset` that resolved to it at `address`. */
static inline struct function code_piece_function(const struct code_piece *piece, uint64_t offset,
                                                  uint64_t address)
{
    return (struct function){.info = {piece->name, piece->name},
                             .start = offset - (address - piece->address),
                             .address = piece->address,
                             .size = piece->size,
                             .is_named = true};
}
