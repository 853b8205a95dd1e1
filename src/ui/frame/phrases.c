#include "ui/frame/phrases.h"

#include <stdarg.h>
#include <string.h>

void phrases_deinit(struct phrases *phrases)
{
    VEC_FREE(&phrases->list);
    arena_deinit(&phrases->arena);
}

void phrases_add(struct phrases *phrases, size_t tag, unsigned importance, enum style style,
                 const char *format, ...)
{
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    if (*text)
        VEC_PUSH(&phrases->list,
                 (struct phrase){arena_strdup(&phrases->arena, text), style, importance, tag});
}

int phrases_fit(struct phrases *phrases, int width, int gap)
{
    int needed = -gap;
    VEC_FOR_EACH (phrase, &phrases->list)
        needed += columns_of(phrase->text) + gap;
    while (needed > width && phrases->list.count > 1) {
        struct phrase *least = phrases->list.items;
        VEC_FOR_EACH (phrase, &phrases->list)
            if (phrase->importance <= least->importance)
                least = phrase;
        needed -= columns_of(least->text) + gap;
        memmove(least, least + 1, (size_t)(&VEC_LAST(&phrases->list) - least) * sizeof *least);
        phrases->list.count--;
    }
    return width - needed;
}
