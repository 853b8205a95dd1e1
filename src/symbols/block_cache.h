/* Pages of files, kept for tables that are read a few bytes at a time and in no order. Most such
 * reads then need no system call. */
#pragma once

#include "base/hash.h"

struct image;

/* A zeroed one is empty. */
struct block_cache {
    struct map places; /* by image and page: the index of its block, plus one */
    uint8_t *blocks;
};

void block_cache_deinit(struct block_cache *cache);

/* As image_read_some, for a file that is not expected to change. */
size_t block_cache_read(struct image *image, uint64_t offset, void *out, size_t size);
