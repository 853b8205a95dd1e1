/* Binary files written out by hand. */
#pragma once

#include "base/buffer.h"
#include "engine/recording/layout.h"

#include <linux/perf_event.h>

/* Each appends the values as numbers of that width. */
#define ADD_NUMBERS(type, out, ...)                                                                \
    buffer_add(out, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))
#define ADD_U8(out, ...) ADD_NUMBERS(uint8_t, out, __VA_ARGS__)
#define ADD_U16(out, ...) ADD_NUMBERS(uint16_t, out, __VA_ARGS__)
#define ADD_U32(out, ...) ADD_NUMBERS(uint32_t, out, __VA_ARGS__)
#define ADD_U64(out, ...) ADD_NUMBERS(uint64_t, out, __VA_ARGS__)
/* A string literal, without its NUL. */
#define ADD_LITERAL(out, literal) buffer_add(out, literal, sizeof(literal) - 1)

/* Also empties the buffer. */
void write_bytes(const char *path, struct buffer *bytes);

/* A perf.data in the layout of a pipe. Its one event, context-switches, has the id 7. */
struct buffer recording_start(uint64_t sample_fields);
/* Starts a record of user code. */
void recording_add_head(struct buffer *out, uint32_t type, size_t body_size);
