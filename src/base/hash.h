/* Hashes, and two open-addressed tables. A zeroed table is empty. */
#pragma once

#include "base/memory.h"

#include <stdbool.h>

/* The hashes are the same in every run. */
uint64_t hash_bytes(const void *bytes, size_t size);
uint64_t hash_text(const char *text);

static inline uint64_t hash_number(uint64_t number)
{
    __uint128_t product = (__uint128_t)(number ^ 0x2d358dccaa6c78a5) * 0x9e3779b97f4a7c15;
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

static inline uint64_t hash_pair(uint64_t first, uint64_t second)
{
    return hash_number(hash_number(first) + second);
}

/* Finds items of the caller's own array by hash. It holds ids below UINT32_MAX. */
struct id_index {
    struct id_slot {
        uint32_t hash, id_plus_one;
    } * slots;
    uint32_t size, count;
};

void id_index_deinit(struct id_index *index);
void id_index_clear(struct id_index *index);
/* Makes room for `count` ids in all. */
void id_index_reserve(struct id_index *index, size_t count);
void id_index_add(struct id_index *index, uint64_t hash, uint32_t id);

static inline bool id_index_next(const struct id_index *index, uint32_t hash, uint32_t *position,
                                 uint32_t *id)
{
    while (index->size) {
        struct id_slot slot = index->slots[(*position)++ & (index->size - 1)];
        if (!slot.id_plus_one)
            break;
        if (slot.hash == hash) {
            *id = slot.id_plus_one - 1;
            return true;
        }
    }
    return false;
}

/* Runs the body with each `id` that may have this hash; the body compares the items. */
#define ID_INDEX_FOR_EACH(id, index, hash)                                                         \
    for (uint32_t hash_ = (uint32_t)(hash), position_ = hash_, (id) = 0;                           \
         id_index_next(index, hash_, &position_, &(id));)

/* A map from any 64-bit number to a number or a pointer. */
struct map {
    struct map_entry {
        uint64_t key;
        union map_value {
            uint64_t number;
            void *pointer;
        } value;
    } * entries; /* `size` slots where key 0 means free, then one for key 0 itself */
    size_t size, count;
    bool has_zero;
};

void map_deinit(struct map *map);
void map_copy(struct map *copy, const struct map *map);
/* The value of `key`, or NULL. Valid until the next insertion or removal. */
union map_value *map_find(const struct map *map, uint64_t key);
/* The value of `key`, which is added with a zero value if it is new. */
NEVER_NULL union map_value *map_at(struct map *map, uint64_t key);
void map_remove(struct map *map, uint64_t key);
/* The entry after `entry` in no particular order; NULL starts and ends the walk. */
struct map_entry *map_next(const struct map *map, struct map_entry *entry);

static inline void *map_pointer(const struct map *map, uint64_t key)
{
    const union map_value *value = map_find(map, key);
    return value ? value->pointer : NULL;
}

/* The body must not add or remove keys. */
#define MAP_FOR_EACH(entry, map)                                                                   \
    for (struct map_entry * (entry) = map_next(map, NULL); (entry); (entry) = map_next(map, entry))
