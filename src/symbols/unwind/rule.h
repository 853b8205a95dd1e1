/* One row of an unwind table, reduced to a few bytes, and each object's cache of them. */
#pragma once

#include "base/hash.h"
#include "base/vec.h"
#include "symbols/arch/arch.h"

enum rule_kind {
    RULE_PLAIN, /* the CFA is a register plus an offset, and every save lies at an offset from it */
    RULE_RICH,  /* any other that `struct rule` can express */
    RULE_GENERAL,  /* only a DWARF interpreter can follow it */
    RULE_NONE,     /* no table covers the address */
    RULE_UNLINKED, /* the same, and the function has set up no frame pointer */
    RULE_LINKED,   /* only the frame pointer leads on, as where Go switches stacks */
    RULE_FIRST,    /* the thread's first frame */
    RULE_BROKEN,   /* the table makes no sense */
};

enum { BASE_CFA = ARCH_REGISTERS, BASE_LOST };

/* How the caller's value of a register is found: base + offset, or what is stored there. */
struct save {
    uint8_t target, base;
    bool is_stored;
    uint8_t unused;
    int32_t offset;
};

struct rule {
    uint8_t kind, count;
    bool is_signal_frame;
    bool hides_caller : 1; /* the frame pointer is still the caller's, and so leads past it */
    bool keeps_frame_pointer : 1; /* it points at the caller's, with the return address beside it */
    int32_t cfa_addend;           /* added after a stored CFA is loaded */
    struct save cfa;
    struct save saves[ARCH_REGISTERS]; /* in a cache, only `count` of them exist */
};

/* A zeroed cache is empty. */
struct rule_cache {
    struct rule_slot {
        uint32_t offset, rule; /* an index into `words`; 0 marks a free slot */
    } * slots;
    uint32_t mask, count;
    VEC(uint64_t) words; /* each distinct rule once */
    struct id_index distinct;
};

void rule_cache_deinit(struct rule_cache *cache);
/* Returns the cached copy, which lasts until the next addition. */
const struct rule *rule_cache_add(struct rule_cache *cache, uint64_t offset,
                                  const struct rule *rule);

static inline uint32_t rule_cache_home(const struct rule_cache *cache, uint64_t offset)
{
    return (uint32_t)(offset * UINT64_C(0x9e3779b97f4a7c15) >> 40) & cache->mask;
}

static inline const struct rule *rule_cache_find(const struct rule_cache *cache, uint64_t offset)
{
    if (!cache->slots)
        return NULL;
    for (uint32_t at = rule_cache_home(cache, offset);; at = (at + 1) & cache->mask) {
        struct rule_slot slot = cache->slots[at];
        if (!slot.rule)
            return NULL;
        if (slot.offset == offset)
            return (const struct rule *)&cache->words.items[slot.rule];
    }
}
