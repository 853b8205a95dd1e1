/* The one bounds-checked reader of binary data. Reading past the end sets
 * `failed`, empties the cursor and yields zeros, so a parser may read a whole
 * structure and check once. Numbers are in this machine's byte order. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const uint8_t *at;
    size_t left;
    bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    return (struct cursor){.at = bytes, .left = size};
}

static inline void cursor_fail(struct cursor *cursor)
{
    *cursor = (struct cursor){.failed = true};
}

/* Steps over `size` bytes and returns where they are, or NULL on this or an earlier failure. */
static inline const void *cursor_take(struct cursor *cursor, uint64_t size)
{
    if (__builtin_expect(size > cursor->left, 0)) {
        cursor_fail(cursor);
        return NULL;
    }
    const uint8_t *bytes = cursor->at;
    if (size)
        cursor->at += size;
    cursor->left -= size;
    return bytes;
}

/* The same for an array, safe against overflow of count * size. */
static inline const void *cursor_take_array(struct cursor *cursor, uint64_t count, size_t size)
{
    uint64_t total;
    return cursor_take(cursor, __builtin_mul_overflow(count, size, &total) ? UINT64_MAX : total);
}

/* Steps over `size` bytes and returns a cursor confined to them. */
static inline struct cursor cursor_split(struct cursor *cursor, uint64_t size)
{
    const void *bytes = cursor_take(cursor, size);
    return cursor->failed ? (struct cursor){.failed = true} : cursor_over(bytes, size);
}

/* A cursor over `size` bytes that lie `offset` bytes further on. */
static inline struct cursor cursor_slice(struct cursor cursor, uint64_t offset, uint64_t size)
{
    cursor_take(&cursor, offset);
    return cursor_split(&cursor, size);
}

static inline void cursor_read(struct cursor *cursor, void *out, size_t size)
{
    const void *bytes = cursor_take(cursor, size);
    if (bytes)
        memcpy(out, bytes, size);
    else
        memset(out, 0, size);
}

#define DEFINE_CURSOR_READER(bits)                                                                 \
    static inline uint##bits##_t cursor_u##bits(struct cursor *cursor)                             \
    {                                                                                              \
        uint##bits##_t value;                                                                      \
        cursor_read(cursor, &value, sizeof value);                                                 \
        return value;                                                                              \
    }
DEFINE_CURSOR_READER(8)
DEFINE_CURSOR_READER(16)
DEFINE_CURSOR_READER(32)
DEFINE_CURSOR_READER(64)

/* Unsigned LEB128, which is also protobuf's varint. */
static inline uint64_t cursor_uleb(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_u8(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return value;
    }
    cursor_fail(cursor);
    return 0;
}

static inline int64_t cursor_sleb(struct cursor *cursor)
{
    size_t before = cursor->left;
    uint64_t value = cursor_uleb(cursor);
    size_t bits = 7 * (before - cursor->left);
    if (!cursor->failed && bits && bits < 64 && value >> (bits - 1))
        value |= UINT64_MAX << bits;
    return (int64_t)value;
}

/* A NUL-terminated string in place; "" on failure. */
static inline const char *cursor_string(struct cursor *cursor)
{
    size_t length = cursor->left ? strnlen((const char *)cursor->at, cursor->left) : 0;
    const char *text = cursor_take(cursor, length + 1);
    return text ? text : "";
}
