#include "symbols/image.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "symbols/limits.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { FEWEST_OPEN = 4, LARGE_SIZE = 1 << 20 };

void image_pool_init(struct image_pool *pool)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    *pool = (struct image_pool){
        .limit = MAX(MIN(limit.rlim_cur / 4, (rlim_t)MAX_OPEN_FILES), FEWEST_OPEN)};
}

void image_pool_deinit(struct image_pool *pool)
{
    block_cache_deinit(&pool->cache);
    VEC_FREE(&pool->open);
}

static bool needs_process(const struct image *image)
{
    return text_after(image->path, "/proc/");
}

/* A file that only a process leads to may be gone for good once closed, so it goes last. */
static void make_room(struct image_pool *pool, int newest_fd)
{
    /* All descriptors below a new one are taken. */
    bool are_few_left = newest_fd >= sysconf(_SC_OPEN_MAX) - FILE_SPARE_DESCRIPTORS;
    if (pool->open.count < (are_few_left ? FEWEST_OPEN : pool->limit))
        return;
    struct image *victim = pool->open.items[0];
    VEC_FOR_EACH (entry, &pool->open) {
        int order = COMPARE(needs_process(*entry), needs_process(victim));
        if (order < 0 || (!order && (*entry)->last_use < victim->last_use))
            victim = *entry;
    }
    image_close(victim);
}

static void hold(struct image *image, int fd)
{
    make_room(image->pool, fd);
    image->fd = fd;
    image->last_use = ++image->pool->clock;
    VEC_PUSH(&image->pool->open, image);
}

struct image *image_open(struct image_pool *pool, const char *path, int flags)
{
    int fd = file_open_regular(AT_FDCWD, path, flags);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) || !S_ISREG(status.st_mode)) {
        scoped_close(&fd);
        return NULL;
    }
    struct image *image = xmalloc(sizeof *image);
    *image = (struct image){
        .size = (uint64_t)status.st_size, .path = xstrdup(path), .status = status, .pool = pool};
    image->serial = ++pool->last_serial;
    hold(image, fd);
    return image;
}

struct image *image_from_memory(void *memory, size_t size)
{
    struct image *image = xmalloc(sizeof *image);
    *image = (struct image){.size = size, .memory = memory, .fd = -1};
    return image;
}

void image_destroy(struct image *image)
{
    if (!image)
        return;
    image_close(image);
    free(image->path);
    free(image->memory);
    free(image);
}

void image_close(struct image *image)
{
    if (image->fd < 0)
        return;
    close(image->fd);
    image->fd = -1;
    VEC_FOR_EACH (entry, &image->pool->open) {
        if (*entry == image) {
            *entry = image->pool->open.items[--image->pool->open.count];
            break;
        }
    }
}

static bool is_unchanged(const struct stat *old, const struct stat *now)
{
    return old->st_dev == now->st_dev && old->st_ino == now->st_ino &&
           old->st_size == now->st_size && old->st_mtim.tv_sec == now->st_mtim.tv_sec &&
           old->st_mtim.tv_nsec == now->st_mtim.tv_nsec;
}

int image_fd(struct image *image)
{
    if (!image->path)
        return -1;
    if (image->fd < 0) {
        struct image *again = image_open(image->pool, image->path, 0);
        if (again)
            image_adopt(image, again);
    }
    image->last_use = ++image->pool->clock;
    return image->fd;
}

bool image_is_intact(struct image *image)
{
    struct stat now;
    return !image->path ||
           (image_fd(image) >= 0 && !fstat(image->fd, &now) && is_unchanged(&image->status, &now));
}

bool image_reads_hold(struct image *image)
{
    image->has_unchecked_reads = image->has_unchecked_reads && !image_is_intact(image);
    return !image->has_unchecked_reads;
}

void image_refresh(struct image *image)
{
    struct stat now;
    if (image->fd >= 0 ? fstat(image->fd, &now) : stat(image->path, &now))
        return;
    if (now.st_dev == image->status.st_dev && now.st_ino == image->status.st_ino &&
        now.st_uid == image->status.st_uid) {
        image->status = now;
        image->size = (uint64_t)now.st_size;
    }
}

uint64_t image_write_time(const struct image *image)
{
    struct timespec written = image->status.st_mtim;
    uint64_t now = clock_now();
    uint64_t age = clock_read(CLOCK_REALTIME) -
                   ((uint64_t)written.tv_sec * NS_PER_SECOND + (uint64_t)written.tv_nsec);
    return age < now ? now - age : 0;
}

bool image_is_lasting(const struct image *image)
{
    struct stat now;
    return !image->path || (!needs_process(image) && !stat(image->path, &now) &&
                            is_unchanged(&image->status, &now));
}

bool image_adopt(struct image *image, struct image *other)
{
    bool same = other->fd >= 0 && is_unchanged(&image->status, &other->status);
    if (same) {
        image_close(image);
        free(image->path);
        image->path = TAKE(other->path);
        image->fd = other->fd;
        image->last_use = other->last_use;
        other->fd = -1;
        VEC_FOR_EACH (entry, &image->pool->open)
            if (*entry == other)
                *entry = image;
    }
    image_destroy(other);
    return same;
}

bool image_may_take(const struct image *image, uint64_t size)
{
    if (size < LARGE_SIZE || !image->pool || !image->pool->spares_memory || memory_has_room(size))
        return true;
    image->pool->has_spared_memory = true;
    return false;
}

size_t image_read_some(struct image *image, uint64_t offset, void *out, size_t size)
{
    if (offset >= image->size)
        return 0;
    size = (size_t)MIN((uint64_t)size, image->size - offset);
    if (image->memory) {
        memcpy(out, image->memory + offset, size);
        return size;
    }
    int fd = image_fd(image);
    size_t done = 0;
    image->has_unchecked_reads = true;
    while (fd >= 0 && done < size) {
        ssize_t got = pread(fd, (char *)out + done, size - done, (off_t)(offset + done));
        if (got <= 0)
            break;
        done += (size_t)got;
    }
    return done;
}

bool image_read(struct image *image, uint64_t offset, void *out, size_t size)
{
    return image_read_some(image, offset, out, size) == size;
}

void *image_copy(struct image *image, uint64_t offset, uint64_t size)
{
    if (size > MAX_SECTION_SIZE || offset > image->size || size > image->size - offset ||
        !image_may_take(image, size))
        return NULL;
    SCOPED(free) char *copy = xmalloc(size + 1);
    copy[size] = '\0';
    return image_read(image, offset, copy, size) ? TAKE(copy) : NULL;
}
