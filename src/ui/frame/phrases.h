/* A line made of short parts, of which the least important give way when room is short. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "ui/terminal/canvas.h"

struct phrase {
    const char *text;
    enum style style;
    unsigned importance;
    size_t tag; /* the caller's own */
};

/* Zeroed, it is empty. */
struct phrases {
    VEC(struct phrase) list;
    struct arena arena;
};

void phrases_deinit(struct phrases *phrases);
/* An empty text adds nothing. */
PRINTF_LIKE(5, 6)
void phrases_add(struct phrases *phrases, size_t tag, unsigned importance, enum style style,
                 const char *format, ...);
/* Drops phrases until the rest fit with `gap` columns between them, and returns the room left. */
int phrases_fit(struct phrases *phrases, int width, int gap);
