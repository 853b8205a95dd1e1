#include "formats/export.h"

static bool open_summed_rows(const struct view *view, struct query *query)
{
    bool opened = false;
    VEC_FOR_EACH (row, &view->rows) {
        if (row->kind != ROW_MORE)
            continue;
        union map_value *choice = map_at(&query->folds, row->id);
        opened |= choice->number != FOLD_CHOICE_OPEN;
        choice->number = FOLD_CHOICE_OPEN;
    }
    return opened;
}

struct view *export_view_as_shown(const struct store *store, const struct query *query,
                                  uint16_t event)
{
    SCOPED_VALUE(query_deinit) struct query shown;
    query_copy(&shown, query);
    shown.event = event;
    for (;;) {
        struct view *view = view_create(store, &shown);
        /* A call tree has no end of small rows. */
        if (!query_is_table(query) || !open_summed_rows(view, &shown))
            return view;
        view_destroy(view);
    }
}

struct view *export_view_in_full(const struct store *store, const struct query *query,
                                 uint16_t event, bool totals)
{
    struct query full = *query;
    if (full.view != VIEW_FUNCTIONS)
        full.view = VIEW_TREE;
    full.event = event;
    full.totals |= totals;
    full.fold_rule = FOLD_LEVELS;
    full.folds = (struct map){0};
    return view_create(store, &full);
}

void export_events(const struct store *store, const struct query *query, uint16_t *first,
                   uint16_t *end)
{
    /* Whoever asks for the off-CPU or the wall clock wants that alone. */
    int off_cpu = store_find_event(store, EVENT_OFF_CPU);
    bool all = query->fold_rule == FOLD_LEVELS && !(off_cpu > 0 && query->event >= off_cpu);
    *first = all ? 0 : query->event;
    *end = (uint16_t)MAX(*first + 1U, all ? store->events.count : 0);
}
