#include "symbols/image.h"

#include <string.h>

enum { BLOCK_SIZE = 4096, MOST_BLOCKS = 3072 };

void block_cache_deinit(struct block_cache *cache)
{
    map_deinit(&cache->places);
    free(cache->blocks);
}

/* NULL if the file does not give all of it. */
static const uint8_t *block_of(struct image *image, uint64_t page)
{
    struct block_cache *cache = &image->pool->cache;
    uint64_t key = (uint64_t)image->serial << 32 | page, start = page * BLOCK_SIZE;
    const union map_value *known = map_find(&cache->places, key);
    if (known)
        return cache->blocks + (known->number - 1) * BLOCK_SIZE;
    if (!cache->blocks)
        cache->blocks = xmalloc(MOST_BLOCKS * BLOCK_SIZE);
    if (cache->places.count == MOST_BLOCKS)
        map_deinit(&cache->places);
    size_t index = cache->places.count;
    uint8_t *block = cache->blocks + index * BLOCK_SIZE;
    if (!image_read(image, start, block, MIN(image->size - start, (uint64_t)BLOCK_SIZE)))
        return NULL;
    map_at(&cache->places, key)->number = index + 1;
    return block;
}

size_t block_cache_read(struct image *image, uint64_t offset, void *out, size_t size)
{
    if (image->memory || offset >= image->size || image->size / BLOCK_SIZE > UINT32_MAX)
        return image_read_some(image, offset, out, size);
    size = (size_t)MIN((uint64_t)size, image->size - offset);
    size_t done = 0;
    for (const uint8_t *block; done < size && (block = block_of(image, offset / BLOCK_SIZE));) {
        size_t part = MIN(size - done, BLOCK_SIZE - offset % BLOCK_SIZE);
        memcpy((char *)out + done, block + offset % BLOCK_SIZE, part);
        done += part;
        offset += part;
    }
    return done;
}
