#include "base/memory.h"

#include <stdarg.h>
#include <string.h>

void out_of_memory(void)
{
    fputs("ptop: out of memory; --max-memory bounds the history of a live run\n", stderr);
    abort();
}

static void *checked(void *block)
{
    if (!block)
        out_of_memory();
    return block;
}

void *xmalloc(size_t size)
{
    return checked(malloc(MAX(size, 1)));
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(MAX(count, 1), MAX(size, 1)));
}

void *xreallocarray(void *block, size_t count, size_t size)
{
    return checked(reallocarray(block, MAX(count, 1), MAX(size, 1)));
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
    va_list args;
    va_start(args, format);
    char *text;
    int length = vasprintf(&text, format, args);
    va_end(args);
    return checked(length < 0 ? NULL : text);
}
