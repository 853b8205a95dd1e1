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

/* For the steps of one frame alone: it is at no stack, and ends where none is inlined. */
static inline struct walk walk_in_frame(const struct store *store, frame_id id, bool inlines)
{
    const struct frame *frame = &store->frames.items[id];
    struct walk walk = {STACK_ROOT, frame->function, frame->location, inlines};
    if (inlines && walk.location)
        walk.function = store->locations.items[walk.location].function;
    return walk;
}

static inline struct walk walk_start(const struct store *store, stack_id stack, bool inlines)
{
    struct walk walk = walk_in_frame(store, store->stacks.items[stack].frame, inlines);
    walk.stack = stack;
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

/* For a sweep over all stacks that is at `id`: a parent that it will soon look up. Fetching that
 * early makes a sweep several times quicker. */
static inline stack_id walk_parent_ahead(const struct stack *stacks, size_t id, size_t count)
{
    return stacks[MIN(id + 64, count - 1)].parent;
}
