/* Many small allocations that never move and are freed together. */
#pragma once

#include "base/memory.h"

/* A zeroed arena is empty. */
struct arena {
    struct arena_block *newest;
    size_t bytes; /* taken from the system so far */
};

void arena_deinit(struct arena *arena);

/* Zeroed, and aligned to 8 bytes. */
NEVER_NULL void *arena_alloc(struct arena *arena, size_t size);
/* Copies `length` bytes and adds a NUL. */
NEVER_NULL char *arena_strndup(struct arena *arena, const char *text, size_t length);
NEVER_NULL char *arena_strdup(struct arena *arena, const char *text);
NEVER_NULL PRINTF_LIKE(2, 3) char *arena_printf(struct arena *arena, const char *format, ...);
