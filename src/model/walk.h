/* Walks a stack outwards, one function at a time:
 *
 *     for (struct walk w = walk_start(store, stack, inlines); w.stack; walk_next(store, &w))
 */
#pragma once

#include "model/store.h"

struct walk {
    stack_id stack; /* STACK_ROOT after the outermost function */
    function_id function;
    location_id location; /* LOCATION_NONE where the line is unknown */
    bool inlines;         /* inlined functions are steps of their own */
};

static inline struct walk walk_start(const struct store *store, stack_id stack, bool inlines)
{
    const struct frame *frame = &store->frames.items[store->stacks.items[stack].frame];
    struct walk walk = {stack, frame->function, frame->location, inlines};
    if (inlines && walk.location)
        walk.function = store->locations.items[walk.location].function;
    return walk;
}

/* Whether the present function was inlined into the next. */
static inline bool walk_is_inlined(const struct store *store, const struct walk *walk)
{
    return walk->inlines && store->locations.items[walk->location].outer;
}

static inline bool walk_has_caller(const struct store *store, const struct walk *walk)
{
    return store->stacks.items[walk->stack].parent || walk_is_inlined(store, walk);
}

static inline void walk_next(const struct store *store, struct walk *walk)
{
    if (walk_is_inlined(store, walk)) {
        walk->location = store->locations.items[walk->location].outer;
        walk->function = store->locations.items[walk->location].function;
    } else {
        *walk = walk_start(store, store->stacks.items[walk->stack].parent, walk->inlines);
    }
}
