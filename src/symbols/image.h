/* The bytes of a file that someone else controls, or of a block of memory.
 *
 * Files are read, never mapped: a truncated one cannot raise SIGBUS, and only what is needed
 * becomes resident. A pool bounds the descriptors; a file that lost its own is opened again. */
#pragma once

#include "base/vec.h"
#include "symbols/block_cache.h"

#include <stdbool.h>
#include <sys/stat.h>

struct image_pool {
    VEC(struct image *) open;
    size_t limit;
    uint64_t clock;
    uint32_t last_serial;
    struct block_cache cache;
    bool spares_memory, has_spared_memory; /* see image_may_take */
};

struct image {
    uint64_t size;
    char *path;      /* how it was opened; NULL for memory */
    uint8_t *memory; /* NULL for a file */
    int fd;          /* -1 while closed */
    struct stat status;
    struct image_pool *pool;
    uint64_t last_use;
    uint32_t serial; /* no two files of a pool have the same */
    bool has_unchecked_reads;
};

void image_pool_init(struct image_pool *pool);
/* After all its images. */
void image_pool_deinit(struct image_pool *pool);

/* NULL with errno set unless `path` is a regular file. `flags` may be O_NOFOLLOW. */
struct image *image_open(struct image_pool *pool, const char *path, int flags);
/* Takes `memory`, which came from malloc. */
NEVER_NULL struct image *image_from_memory(void *memory, size_t size);
void image_destroy(struct image *image);
DEFINE_SCOPED(image_destroy, struct image *)

/* Gives up the descriptor until the next read. */
void image_close(struct image *image);
/* The descriptor, valid until another image is opened or read, or -1. */
int image_fd(struct image *image);
/* Whether it can be read, and has not been written to since it was opened. */
bool image_is_intact(struct image *image);
/* Whether all that was read of it came before any write. Much quicker where nothing new was. */
bool image_reads_hold(struct image *image);
/* Takes note of a file's new size, for one that is expected to grow. */
void image_refresh(struct image *image);
/* When it was last written to, on CLOCK_MONOTONIC; 0 if that lies before the boot or in the future.
 */
uint64_t image_write_time(const struct image *image);
/* Whether its path would open it again, with no process's help. */
bool image_is_lasting(const struct image *image);
/* If `other` is the same file, unchanged, reaches it through that from now on. Destroys `other`. */
bool image_adopt(struct image *image, struct image *other);

/* False if its pool spares memory and `size` bytes more would use it up: better no names from this
 * file than the loss of all samples. */
bool image_may_take(const struct image *image, uint64_t size);

/* Returns how many bytes there were. */
size_t image_read_some(struct image *image, uint64_t offset, void *out, size_t size);
bool image_read(struct image *image, uint64_t offset, void *out, size_t size);
/* A copy followed by a NUL, which the caller frees. NULL if it is not all there or too large. */
void *image_copy(struct image *image, uint64_t offset, uint64_t size);
