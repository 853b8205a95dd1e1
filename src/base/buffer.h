/* A growing run of bytes or text. A zeroed buffer is empty. */
#pragma once

#include "base/memory.h"

struct buffer {
    char *bytes; /* NULL while nothing was added; else a NUL follows the last byte */
    size_t size, capacity;
};

void buffer_deinit(struct buffer *buffer);

/* Appends `size` bytes for the caller to fill, and returns where they are. */
NEVER_NULL char *buffer_extend(struct buffer *buffer, size_t size);
void buffer_add(struct buffer *buffer, const void *bytes, size_t size);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_add_char(struct buffer *buffer, char byte);
PRINTF_LIKE(2, 3) void buffer_printf(struct buffer *buffer, const char *format, ...);
/* Keeps the first `size` bytes. */
void buffer_truncate(struct buffer *buffer, size_t size);

static inline const char *buffer_text(const struct buffer *buffer)
{
    return buffer->bytes ? buffer->bytes : "";
}

/* Hands the content to the caller, who frees it, and leaves the buffer empty. */
NEVER_NULL char *buffer_release(struct buffer *buffer);
