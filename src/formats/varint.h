/* The inverse of cursor_uleb. */
#pragma once

#include "base/buffer.h"

enum { VARINT_MOST_BYTES = 10 };

/* Returns how many bytes it took. */
static inline size_t varint_put(uint8_t *out, uint64_t value)
{
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        out[size++] = (uint8_t)(value | 0x80);
    out[size++] = (uint8_t)value;
    return size;
}

static inline void varint_add(struct buffer *out, uint64_t value)
{
    size_t size = (size_t)(63 - __builtin_clzll(value | 1)) / 7 + 1;
    varint_put((uint8_t *)buffer_extend(out, size), value);
}
