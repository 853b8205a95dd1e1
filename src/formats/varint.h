/* The inverse of cursor_uleb. */
#pragma once

#include "base/buffer.h"

static inline size_t varint_size(uint64_t value)
{
    return (size_t)(63 - __builtin_clzll(value | 1)) / 7 + 1;
}

static inline void varint_add(struct buffer *out, uint64_t value)
{
    uint8_t *at = (uint8_t *)buffer_extend(out, varint_size(value));
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at = (uint8_t)value;
}
