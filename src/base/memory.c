#include "base/memory.h"

#include <malloc.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { LARGE = 4 << 20 };

void out_of_memory(void)
{
    fputs("ptop: out of memory\n      raise 'ulimit -v', or keep less: --time takes a part of a "
          "recording, and --max-memory bounds a live run\n",
          stderr);
    quick_exit(EXIT_FAILURE);
}

bool memory_has_room(size_t size)
{
    enum { FOR_WINDING_UP = 24 << 20 };
    size += FOR_WINDING_UP;
    void *trial = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return trial != MAP_FAILED && munmap(trial, size) == 0;
}

static void *checked(void *block)
{
    if (!block)
        out_of_memory();
    return block;
}

/* Huge pages spare a large array thousands of faults, and most of its TLB misses. The advice covers
 * the whole block, since the kernel cannot move a mapping that it has split. */
static void *advised(void *block, size_t size)
{
    if (size >= LARGE) {
        size_t lead = (uintptr_t)block % (size_t)getpagesize();
        madvise((char *)block - lead, lead + malloc_usable_size(block), MADV_HUGEPAGE);
    }
    return block;
}

/* Grows the heap once, by address space only, and asks for huge pages there. */
void memory_expect_bulk(void)
{
#ifdef M_TOP_PAD
    enum { RESERVE = 128 << 20, USUAL_PAD = 128 << 10 };
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY)
        return;
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, RESERVE / 8);
    mallopt(M_TRIM_THRESHOLD, 2 * RESERVE);
    mallopt(M_TOP_PAD, RESERVE);
    char *start = sbrk(0);
    void *volatile trigger = malloc(LARGE / 2);
    madvise(start, (size_t)((char *)sbrk(0) - start), MADV_HUGEPAGE);
    free(trigger);
    mallopt(M_TOP_PAD, USUAL_PAD);
#endif
}

void *xmalloc(size_t size)
{
    return advised(checked(malloc(MAX(size, 1))), size);
}

void *xcalloc(size_t count, size_t size)
{
    return advised(checked(calloc(MAX(count, 1), MAX(size, 1))), count * size);
}

void *xreallocarray(void *block, size_t count, size_t size)
{
    return advised(checked(reallocarray(block, MAX(count, 1), MAX(size, 1))), count * size);
}

void *xmemdup(const void *bytes, size_t size)
{
    void *copy = xmalloc(size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
    return checked(strndup(text, length));
}

char *xasprintf(const char *format, ...)
{
    return FORMATTED(format);
}
