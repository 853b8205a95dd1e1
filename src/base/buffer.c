#include "base/buffer.h"

#include "base/vec.h"

#include <stdarg.h>
#include <string.h>

void buffer_deinit(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}

char *buffer_extend(struct buffer *buffer, size_t size)
{
    size_t wanted = buffer->size + size + 1;
    if (!buffer->bytes || wanted > buffer->capacity)
        buffer->bytes = vec_grow(buffer->bytes, &buffer->capacity, MAX(wanted, 64), 1);
    buffer->size += size;
    buffer->bytes[buffer->size] = '\0';
    return buffer->bytes + buffer->size - size;
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
    if (size)
        memcpy(buffer_extend(buffer, size), bytes, size);
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

void buffer_add_char(struct buffer *buffer, char byte)
{
    *buffer_extend(buffer, 1) = byte;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    size_t start = buffer->size;
    for (size_t room = 128;;) {
        va_list args;
        va_start(args, format);
        int result = vsnprintf(buffer_extend(buffer, room), room + 1, format, args);
        va_end(args);
        size_t length = (size_t)MAX(result, 0);
        buffer_truncate(buffer, length <= room ? start + length : start);
        if (length <= room)
            return;
        room = length;
    }
}

void buffer_truncate(struct buffer *buffer, size_t size)
{
    if (size < buffer->size) {
        buffer->size = size;
        buffer->bytes[size] = '\0';
    }
}

char *buffer_release(struct buffer *buffer)
{
    char *bytes = buffer->bytes ? buffer->bytes : xstrdup("");
    *buffer = (struct buffer){0};
    return bytes;
}
