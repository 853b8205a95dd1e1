#include "symbols/unwind/rule.h"

/* A cache that outgrows these starts afresh. */
enum { FIRST_SLOTS = 64, MAX_SLOTS = 1 << 19, MAX_WORDS = 1 << 18 };

void rule_cache_deinit(struct rule_cache *cache)
{
    free(cache->slots);
    VEC_FREE(&cache->words);
    id_index_deinit(&cache->distinct);
    *cache = (struct rule_cache){0};
}

static void insert(struct rule_cache *cache, struct rule_slot slot)
{
    uint32_t at = rule_cache_home(cache, slot.offset);
    while (cache->slots[at].rule)
        at = (at + 1) & cache->mask;
    cache->slots[at] = slot;
}

static void grow(struct rule_cache *cache)
{
    SCOPED(free) struct rule_slot *old = cache->slots;
    uint32_t old_size = old ? cache->mask + 1 : 0, size = MAX(2 * old_size, (uint32_t)FIRST_SLOTS);
    cache->slots = xcalloc(size, sizeof *old);
    cache->mask = size - 1;
    for (uint32_t i = 0; i < old_size; i++)
        if (old[i].rule)
            insert(cache, old[i]);
}

static uint32_t intern(struct rule_cache *cache, const struct rule *rule)
{
    size_t size = offsetof(struct rule, saves) + rule->count * sizeof(struct save);
    uint64_t hash = hash_bytes(rule, size);
    ID_INDEX_FOR_EACH (id, &cache->distinct, hash)
        if (!memcmp(&cache->words.items[id], rule, size))
            return id;
    size_t id = MAX(cache->words.count, 1U);
    /* Room for a whole struct after the last rule keeps every comparison in bounds. */
    VEC_EXTEND(&cache->words, id + sizeof *rule / sizeof(uint64_t));
    cache->words.count = id + size / sizeof(uint64_t);
    memcpy(&cache->words.items[id], rule, size);
    id_index_add(&cache->distinct, hash, (uint32_t)id);
    return (uint32_t)id;
}

const struct rule *rule_cache_add(struct rule_cache *cache, uint64_t offset,
                                  const struct rule *rule)
{
    bool is_full = cache->count >= cache->mask - cache->mask / 4;
    if ((is_full && cache->mask + 1 == MAX_SLOTS) || cache->words.count > MAX_WORDS)
        rule_cache_deinit(cache);
    if (is_full || !cache->slots)
        grow(cache);
    uint32_t id = intern(cache, rule);
    if (offset <= UINT32_MAX) {
        insert(cache, (struct rule_slot){(uint32_t)offset, id});
        cache->count++;
    }
    return (const struct rule *)&cache->words.items[id];
}
