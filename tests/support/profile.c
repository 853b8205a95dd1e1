#include "support/profile.h"

#include "base/buffer.h"
#include "support/test.h"

#include <inttypes.h>
#include <string.h>

struct store *profile_create(void)
{
    struct store *store = store_create();
    VEC_PUSH(&store->events, {.name = store_string(store, "cpu-clock"),
                              .unit = store_string(store, "ns"),
                              .frequency = 999,
                              .has_stacks = true});
    return store;
}

static frame_id frame_named(struct store *store, char *name)
{
    if (strcmp(name, "[truncated]") == 0)
        return FRAME_TRUNCATED;
    const char *dso = strchr(name, '`') ? strsep(&name, "`") : "app";
    object_id object = store_object(
        store, (struct code_object){.name = store_string(store, dso), .kind = CODE_PROGRAM});
    string_id full = store_string(store, name);
    frame_id frame = store_frame(store, object, full);
    function_id function =
        store_function(store, object, full, store_string_n(store, name, strcspn(name, "(")));
    store->frames.items[frame].function = function;
    return frame;
}

void profile_add(struct store *store, uint64_t time, const char *sample, uint64_t period)
{
    SCOPED(free) char *copy = xstrdup(sample);
    char *rest = copy;
    string_id comm = store_string(store, strsep(&rest, ";"));
    struct cell cell = {.task =
                            store_task(store, (struct task){(int32_t)comm, (int32_t)comm, comm}),
                        .samples = 1,
                        .period = period};
    while (rest)
        cell.stack = store_stack(store, cell.stack, frame_named(store, strsep(&rest, ";")));
    store_add(store, time, cell);
}

char *profile_rows(const struct store *store, const struct query *query)
{
    SCOPED(view_destroy) struct view *view = view_create(store, query);
    struct buffer text = {0};
    VEC_FOR_EACH (row, &view->rows) {
        buffer_printf(&text, "%*s%s %" PRIu64, 2 * row->depth, "", row->label, row->self);
        if (view->has_totals)
            buffer_printf(&text, "/%" PRIu64, row->total);
        buffer_add_char(&text, '\n');
    }
    return buffer_release(&text);
}

void profile_open(const struct store *store, struct query *query, const char *label)
{
    SCOPED(view_destroy) struct view *view = view_create(store, query);
    VEC_FOR_EACH (row, &view->rows) {
        if (strcmp(row->label, label) == 0 && row->expandable && !row->open) {
            map_at(&query->folds, row->id)->number = FOLD_CHOICE_OPEN;
            return;
        }
    }
    test_fail("there is no closed row '%s'", label);
}
