#include "base/hash.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_SIZE = 16 };

uint64_t hash_bytes(const void *bytes, size_t size)
{
    return XXH3_64bits(bytes, size);
}

uint64_t hash_text(const char *text)
{
    return hash_bytes(text, strlen(text));
}

void id_index_deinit(struct id_index *index)
{
    free(index->slots);
    *index = (struct id_index){0};
}

void id_index_clear(struct id_index *index)
{
    if (index->count)
        memset(index->slots, 0, index->size * sizeof *index->slots);
    index->count = 0;
}

static void place_slot(struct id_index *index, struct id_slot slot)
{
    uint32_t mask = index->size - 1, position = slot.hash & mask;
    while (index->slots[position].id_plus_one)
        position = (position + 1) & mask;
    index->slots[position] = slot;
}

void id_index_reserve(struct id_index *index, size_t count)
{
    size_t size = MAX(index->size, FIRST_SIZE);
    while (count > size / 8 * 5)
        size *= 2;
    if (size == index->size)
        return;
    if (size > UINT32_MAX)
        out_of_memory();
    struct id_index old = *index;
    index->size = (uint32_t)size;
    index->slots = xcalloc(size, sizeof *index->slots);
    for (uint32_t i = 0; i < old.size; i++)
        if (old.slots[i].id_plus_one)
            place_slot(index, old.slots[i]);
    free(old.slots);
}

void id_index_add(struct id_index *index, uint64_t hash, uint32_t id)
{
    if (index->count >= index->size / 8 * 5)
        id_index_reserve(index, (size_t)index->count + 1);
    place_slot(index, (struct id_slot){(uint32_t)hash, id + 1});
    index->count++;
}

void map_deinit(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}

void map_copy(struct map *copy, const struct map *map)
{
    *copy = *map;
    if (map->entries)
        copy->entries = xmemdup(map->entries, (map->size + 1) * sizeof *map->entries);
}

/* Where `key` is, or where it would go. */
static struct map_entry *entry_for(const struct map *map, uint64_t key)
{
    if (!key)
        return &map->entries[map->size];
    size_t mask = map->size - 1, position = hash_number(key) & mask;
    while (map->entries[position].key && map->entries[position].key != key)
        position = (position + 1) & mask;
    return &map->entries[position];
}

static bool is_used(const struct map *map, const struct map_entry *entry)
{
    return entry->key || (map->has_zero && entry == &map->entries[map->size]);
}

union map_value *map_find(const struct map *map, uint64_t key)
{
    if (!map->size)
        return NULL;
    struct map_entry *entry = entry_for(map, key);
    return is_used(map, entry) ? &entry->value : NULL;
}

union map_value *map_at(struct map *map, uint64_t key)
{
    if (map->count >= map->size / 8 * 5) {
        struct map old = *map;
        map->size = old.size ? old.size * 2 : FIRST_SIZE;
        map->entries = xcalloc(map->size + 1, sizeof *map->entries);
        MAP_FOR_EACH (entry, &old)
            *entry_for(map, entry->key) = *entry;
        free(old.entries);
    }
    struct map_entry *entry = entry_for(map, key);
    if (!is_used(map, entry)) {
        *entry = (struct map_entry){.key = key};
        map->has_zero |= !key;
        map->count++;
    }
    return &entry->value;
}

void map_remove(struct map *map, uint64_t key)
{
    if (!map_find(map, key))
        return;
    map->count--;
    if (!key) {
        map->has_zero = false;
        return;
    }
    /* Entries that probed past the hole must be placed again to stay reachable. */
    size_t position = (size_t)(entry_for(map, key) - map->entries);
    map->entries[position].key = 0;
    while (map->entries[position = (position + 1) & (map->size - 1)].key) {
        struct map_entry moved = map->entries[position];
        map->entries[position].key = 0;
        *entry_for(map, moved.key) = moved;
    }
}

struct map_entry *map_next(const struct map *map, struct map_entry *entry)
{
    if (!map->size)
        return NULL;
    for (entry = entry ? entry + 1 : map->entries; entry <= &map->entries[map->size]; entry++)
        if (is_used(map, entry))
            return entry;
    return NULL;
}
