#include "model/view.h"

#include "base/jobs.h"
#include "base/text.h"
#include "model/annotation.h"
#include "model/beside.h"
#include "model/counters/summary.h"
#include "model/diff.h"
#include "model/filter.h"
#include "model/subject.h"
#include "model/term.h"
#include "model/timeline.h"
#include "model/views/calls.h"
#include "model/views/focus.h"
#include "model/views/levels.h"

#include <math.h>
#include <string.h>

static void build_tree(struct tree *tree)
{
    struct view *view = tree->view;
    view->keys = view->query.levels;
    view->has_totals = view->query.totals || view->query.order == ORDER_TOTAL;
    levels_build(tree, view->query.hierarchy);
}

static void build_functions(struct tree *tree)
{
    tree->view->keys = (struct key_list){{SORT_DSO, SORT_SYMBOL}, 2};
    tree->view->has_totals = true;
    levels_build(tree, false);
}

static void build_annotation(struct tree *tree)
{
    annotation_build(tree->view, tree->store, tree->selection);
}

static void (*const builders[VIEW_KIND_COUNT])(struct tree *tree) = {
    [VIEW_TREE] = build_tree,           [VIEW_FUNCTIONS] = build_functions,
    [VIEW_CALLS] = calls_build,         [VIEW_FLAME] = flame_build,
    [VIEW_TIMELINE] = timeline_build,   [VIEW_FOCUS] = focus_build,
    [VIEW_ANNOTATE] = build_annotation,
};

static void build(void *context, size_t job)
{
    struct tree *tree = context;
    if (job)
        tree->view->matched_period = tree_matched_period(tree);
    else
        builders[tree->view->query.view](tree);
}

static void add_context(struct view *view, const struct store *store)
{
    view->history_start = event_bounds(store, view->query.event, (struct window){0}).start;
    view->history_end = store->end;
    view->cpu_count = store->cpu_count;
    for (enum sort_key key = 0; key < SORT_KEY_COUNT; key++)
        if (!sort_key_applies(key, store))
            view->absent_keys.keys[view->absent_keys.count++] = key;
    VEC_FOR_EACH (event, &store->events)
        VEC_PUSH(&view->events, {store_text(store, event->name), store_text(store, event->unit),
                                 event->frequency, event->period, event->has_stacks});
    VEC_FOR_EACH (fact, &store->facts)
        VEC_PUSH(&view->facts, {store_text(store, fact->name), store_text(store, fact->value)});
    VEC_FOR_EACH (notice, &store->notices)
        VEC_PUSH(&view->notices, store_text(store, *notice));
    view->counters = counter_summary_create(store->counters, view->sums.start, view->sums.end,
                                            view->query.counter_split);
}

static double cpus_per_period(const struct view *view, const struct store *store)
{
    if (!view->events.count || !time_is_known(view->sums.end - view->sums.start) ||
        !view->sums.period || store->events.items[view->query.event].has_gaps)
        return 0;
    const struct view_event *event = &view->events.items[view->query.event];
    if (strcmp(event->unit, "ns") == 0)
        return 1 / (double)(view->sums.end - view->sums.start);
    /* Cycles pass only while a CPU is busy, so a share of them is that share of the busy time. */
    const char *rest = text_after(event->name, "cycles");
    if (!rest || (*rest && *rest != ':') || strpbrk(rest, "uk") || !view->counters)
        return 0;
    VEC_FOR_EACH (panel, &view->counters->panels)
        if (strcmp(panel->label, "CPU") == 0 && !isnan(panel->value))
            return panel->value / (double)view->sums.period;
    return 0;
}

/* Advice is a hint, so a sample of the cells is enough to choose it. */
static void add_advice(struct view *view, const struct store *store,
                       const struct selection *selection)
{
    enum { CELLS_TO_SEE = 8192, MOST_ADVICE = 3, LEAST_PERCENT = 5 };
    SCOPED_VALUE(map_deinit) struct map unnamed = {0};
    uint64_t seen = 0;
    for (size_t i = 0; i < selection->cells.count; i += 1 + selection->cells.count / CELLS_TO_SEE) {
        const struct cell *cell = selection->cells.items[i];
        const struct function *function =
            &store->functions.items[walk_start(store, cell->stack, false).function];
        string_id advice = store->objects.items[function->object].advice;
        seen += cell->period;
        bool is_urgent = store->objects.items[function->object].advice_is_urgent;
        if (advice && is_urgent)
            map_at(&unnamed, advice)->number += cell->period;
    }
    while (view->advice.count < MOST_ADVICE) {
        const struct map_entry *worst = NULL;
        MAP_FOR_EACH (entry, &unnamed)
            if (!worst || entry->value.number > worst->value.number)
                worst = entry;
        if (!worst || worst->value.number < seen / 100 * LEAST_PERCENT)
            break;
        VEC_PUSH(&view->advice, store_text(store, (string_id)worst->key));
        map_remove(&unnamed, worst->key);
    }
}

struct view *view_create(const struct store *store, const struct query *query)
{
    if (query_has_baseline(query) && (query_is_table(query) || query->view == VIEW_FLAME))
        return diff_view_create(store, query);
    struct view *view = xcalloc(1, sizeof *view);
    view->text = store_share_text(store);
    query_copy(&view->query, query);
    if (query->event >= store->events.count)
        view->query.event = 0;

    SCOPED_VALUE(selection_deinit) struct selection selection;
    selection_init(&selection, store, &view->query);
    view->sums = selection.sums;
    if (query->view == VIEW_FOCUS || query->view == VIEW_ANNOTATE || query->function_name)
        view->query.function = subject_find(store, &selection, &view->query);
    add_context(view, store);
    view->cpus_per_period = cpus_per_period(view, store);
    add_advice(view, store, &selection);

    SCOPED_VALUE(tree_deinit) struct tree tree;
    tree_init(&tree, store, &selection, view);
    jobs_run(tree.search ? 2 : 1, cells_are_many(selection.cells.count), build, &tree);
    if (query->side_by_side && view->events.count > 1 && query_is_table(query))
        beside_add(view, store);
    return view;
}

void view_destroy(struct view *view)
{
    if (!view)
        return;
    query_deinit(&view->query);
    VEC_FREE(&view->rows);
    VEC_FREE(&view->events);
    VEC_FREE(&view->facts);
    VEC_FREE(&view->notices);
    VEC_FREE(&view->advice);
    counter_summary_destroy(view->counters);
    annotation_destroy(view->annotation);
    diff_destroy(view->diff);
    arena_deinit(&view->arena);
    shared_text_release(view->text);
    free(view);
}

double view_percent(const struct view *view, uint64_t period)
{
    uint64_t whole = view->query.absolute ? view->sums.period : view->sums.shown_period;
    return whole ? 100 * ((double)period / (double)whole) : 0;
}

const char *view_unit(const struct view *view)
{
    return view->events.count ? view->events.items[view->query.event].unit : "";
}

const char *view_fact(const struct view *view, const char *name)
{
    VEC_FOR_EACH (fact, &view->facts)
        if (strcmp(fact->name, name) == 0)
            return fact->value;
    return "";
}

uint32_t view_find_row(const struct view *view, uint64_t id)
{
    VEC_FOR_EACH (row, &view->rows)
        if (row->id == id)
            return (uint32_t)(row - view->rows.items);
    return ROW_NONE;
}

static char *term_for(const struct view *view, const struct row *row, const struct key_value *key)
{
    return row->kind == ROW_KEYS && view->query.view != VIEW_FOCUS
               ? filter_term_for(key)
               : xasprintf(TERM_UNDER ":=%s", key->full_text);
}

void view_drill_terms(const struct view *view, uint32_t row, string_list *terms)
{
    if (row == ROW_NONE)
        return;
    const struct row *chosen = &view->rows.items[row];
    /* The calls that lead to a callee go without saying; its thread name does not. */
    uint32_t above = chosen->parent;
    while (chosen->kind == ROW_CALLEE && above != ROW_NONE &&
           view->rows.items[above].kind != ROW_KEYS)
        above = view->rows.items[above].parent;
    view_drill_terms(view, above, terms);
    for (size_t i = 0; i < chosen->key_count; i++) {
        const struct key_value *key = &chosen->keys[i];
        /* Two objects may each have a function of this name. */
        if (chosen->kind == ROW_KEYS && key->key == SORT_SYMBOL && view->query.view != VIEW_FOCUS &&
            !key_list_has(&view->keys, SORT_DSO))
            VEC_PUSH(terms,
                     filter_term_for(&(struct key_value){SORT_DSO, key->detail, key->detail}));
        char *term = term_for(view, chosen, key);
        if (term)
            VEC_PUSH(terms, term);
    }
}

char *view_exclude_term(const struct view *view, uint32_t row)
{
    const struct row *chosen = &view->rows.items[row];
    if (!chosen->key_count)
        return NULL;
    const struct key_value *key = &chosen->keys[chosen->key_count - 1];
    for (size_t i = 0; i < chosen->key_count; i++)
        if (chosen->keys[i].key == SORT_SYMBOL && key->key != SORT_SRCLINE)
            key = &chosen->keys[i];
    SCOPED(free) char *term = term_for(view, chosen, key);
    return term ? xasprintf("!%s", term) : NULL;
}
