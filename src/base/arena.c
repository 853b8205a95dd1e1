#include "base/arena.h"

#include <string.h>

enum { SMALLEST_BLOCK = 1024, LARGEST_BLOCK = 256 * 1024 };

struct arena_block {
    struct arena_block *older;
    size_t used, size;
    char bytes[];
};

void arena_deinit(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
    arena->bytes = 0;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    struct arena_block *block = arena->newest;
    if (!block || block->size - block->used < size) {
        size_t usual = MIN(arena->bytes + SMALLEST_BLOCK, LARGEST_BLOCK);
        block = xmalloc(sizeof *block + MAX(size, usual));
        *block = (struct arena_block){.older = arena->newest, .size = MAX(size, usual)};
        arena->newest = block;
        arena->bytes += block->size;
    }
    block->used += size;
    return memset(block->bytes + block->used - size, 0, size);
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
    return memcpy(arena_alloc(arena, length + 1), length ? text : "", length);
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_strndup(arena, text, strlen(text));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    SCOPED(free) char *text = FORMATTED(format);
    return arena_strdup(arena, text);
}
