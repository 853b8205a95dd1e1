/* The view that compares: the rows of both windows, paired by id and ordered by change. */
#include "model/diff.h"

#include <string.h>

enum { FEWEST_CHILDREN = 3 }; /* that a row which opened by itself shows */

struct pair {
    struct row row; /* with the new values, and `parent` the index of a pair */
    struct weight old;
    struct change change;
};

struct pairing {
    struct view *view;
    struct pair *pairs;
    size_t count;
    struct judge judge;
    uint32_t *order;  /* of the pairs: siblings together, the largest change first */
    uint32_t *starts; /* in `order`, of the top level and then of each pair's children */
};

static void pairing_deinit(struct pairing *pairing)
{
    free(pairing->pairs);
    free(pairing->order);
    free(pairing->starts);
}

static struct weight weight_of(const struct row *row)
{
    return (struct weight){row->samples, row->self};
}

static void pair_rows(struct pairing *pairing, const struct view *old, const struct view *new)
{
    SCOPED_VALUE(map_deinit) struct map places = {0};
    struct pair *pairs = pairing->pairs = xcalloc(old->rows.count + new->rows.count, sizeof *pairs);
    VEC_FOR_EACH (row, &new->rows) {
        pairs[pairing->count].row = *row;
        map_at(&places, row->id)->number = ++pairing->count;
    }
    VEC_FOR_EACH (row, &old->rows) {
        union map_value *place = map_at(&places, row->id);
        if (!place->number) {
            struct row *gone = &pairs[pairing->count].row;
            place->number = ++pairing->count;
            *gone = *row;
            gone->samples = gone->self = gone->total = 0;
            memset(gone->trend, 0, sizeof gone->trend);
            if (row->parent != ROW_NONE)
                gone->parent =
                    (uint32_t)map_find(&places, old->rows.items[row->parent].id)->number - 1;
        }
        pairs[place->number - 1].old = weight_of(row);
    }
}

static void judge_pairs(struct pairing *pairing)
{
    struct judge *judge = &pairing->judge;
    pairing->view->diff->total = judge_change(judge, judge->old, judge->new);
    for (struct pair *pair = pairing->pairs; pair < pairing->pairs + pairing->count; pair++)
        judge_offer(judge, pair->old, weight_of(&pair->row));
    for (struct pair *pair = pairing->pairs; pair < pairing->pairs + pairing->count; pair++)
        pair->change = judge_change(judge, pair->old, weight_of(&pair->row));
}

static uint64_t size_of(struct change change)
{
    return MAX(change.old, change.new) - MIN(change.old, change.new);
}

static int compare_pairs(const void *first, const void *second, void *context)
{
    const struct pairing *pairing = context;
    const struct pair *a = &pairing->pairs[*(const uint32_t *)first];
    const struct pair *b = &pairing->pairs[*(const uint32_t *)second];
    int order = COMPARE(a->row.parent + 1, b->row.parent + 1);
    if (pairing->view->query.order != ORDER_NAME) {
        order = order ? order : COMPARE(b->change.significant, a->change.significant);
        order = order ? order : COMPARE(size_of(b->change), size_of(a->change));
        order = order ? order : COMPARE(b->change.new, a->change.new);
    }
    order = order ? order : strcmp(a->row.label, b->row.label);
    return order ? order : COMPARE(a->row.id, b->row.id);
}

static void sort_pairs(struct pairing *pairing)
{
    size_t count = pairing->count;
    pairing->order = xcalloc(count, sizeof *pairing->order);
    pairing->starts = xcalloc(count + 2, sizeof *pairing->starts);
    for (uint32_t i = 0; i < count; i++) {
        pairing->order[i] = i;
        pairing->starts[pairing->pairs[i].row.parent + 2]++;
    }
    for (size_t i = 0; i <= count; i++)
        pairing->starts[i + 1] += pairing->starts[i];
    qsort_r(pairing->order, count, sizeof *pairing->order, compare_pairs, pairing);
}

static double larger_percent(const struct view *view, const struct pair *pair)
{
    return MAX(view_percent(view, pair->row.self),
               view_percent(view->diff->baseline, pair->old.period));
}

static bool opens_by_itself(const struct pairing *pairing, uint32_t index)
{
    enum { HOT_PERCENT = 5 };
    const struct view *view = pairing->view;
    if (view->query.fold_rule != FOLD_HOT)
        return view->query.fold_rule != FOLD_CLOSED;
    const struct pair *pair = &pairing->pairs[index];
    const struct pair *first = &pairing->pairs[pairing->order[pairing->starts[index + 1]]];
    return pair->change.significant || first->change.significant ||
           larger_percent(view, pair) >= HOT_PERCENT;
}

static uint32_t add_row(struct view *view, struct row row, struct change change, uint32_t parent)
{
    row.parent = parent;
    VEC_PUSH(&view->diff->changes, change);
    return (uint32_t)VEC_PUSH(&view->rows, row);
}

/* Where the screen is shared with other rows, those that did not change are summed up. */
static bool is_brief(const struct view *view, uint32_t parent_row, uint64_t id_of_more)
{
    return view->query.fold_rule == FOLD_HOT && parent_row != ROW_NONE &&
           !query_fold(&view->query, view->rows.items[parent_row].id) &&
           !query_fold(&view->query, id_of_more);
}

static void lay_out(struct pairing *pairing, uint32_t parent, uint32_t parent_row)
{
    struct view *view = pairing->view;
    struct pair rest = {.row = {.kind = ROW_MORE, .expandable = true, .origin = "", .advice = ""}};
    if (parent_row != ROW_NONE)
        rest.row.id = row_id_of_more(view->rows.items[parent_row].id);
    bool brief = is_brief(view, parent_row, rest.row.id);
    size_t start = pairing->starts[parent + 1], end = pairing->starts[parent + 2], hidden = 0;
    for (size_t i = start; i < end; i++) {
        uint32_t index = pairing->order[i];
        struct pair pair = pairing->pairs[index];
        if (larger_percent(view, &pair) < view->query.percent_limit)
            continue;
        if (brief && i >= start + FEWEST_CHILDREN && !pair.change.significant &&
            pair.row.id != view->query.selected) {
            rest.row.depth = pair.row.depth;
            rest.row.samples += pair.row.samples;
            rest.row.self += pair.row.self;
            rest.old.samples += pair.old.samples;
            rest.old.period += pair.old.period;
            hidden++;
            continue;
        }
        enum fold_choice choice = query_fold(&view->query, pair.row.id);
        pair.row.expandable = pairing->starts[index + 2] > pairing->starts[index + 1];
        pair.row.open = pair.row.expandable &&
                        (choice ? choice == FOLD_CHOICE_OPEN : opens_by_itself(pairing, index));
        uint32_t row = add_row(view, pair.row, pair.change, parent_row);
        if (pair.row.open)
            lay_out(pairing, index, row);
    }
    if (hidden) {
        rest.row.label = arena_printf(&view->arena, "%s more", number_grouped(hidden).text);
        add_row(view, rest.row, judge_change(&pairing->judge, rest.old, weight_of(&rest.row)),
                parent_row);
    }
}

/* Every row of one side, without callers. */
static struct view *side_view(const struct store *store, struct query query, struct window window)
{
    query.baseline = (struct baseline){0};
    query.window = window;
    query.folds = (struct map){0};
    query.fold_rule = FOLD_LEVELS;
    query.percent_limit = 0;
    query.totals = query.side_by_side = false;
    query.order = ORDER_SELF;
    if (query.view == VIEW_FUNCTIONS) {
        query.view = VIEW_TREE;
        query.levels = (struct key_list){{SORT_DSO, SORT_SYMBOL}, 2};
        query.hierarchy = false;
    }
    return view_create(store, &query);
}

static struct weight shown_weight(const struct view *view)
{
    return (struct weight){view->sums.shown_samples, view->sums.shown_period};
}

/* Gives the view the query that it answers in the end, and an empty comparison. */
static void begin_comparison(struct view *view, const struct query *query)
{
    uint16_t event = view->query.event;
    query_deinit(&view->query);
    query_copy(&view->query, query);
    view->query.event = event;
    view->diff = xcalloc(1, sizeof *view->diff);
}

static struct weight box_weight(const struct row *row)
{
    return row ? (struct weight){row->samples, row_weight(row)} : (struct weight){0};
}

/* The new window's flame graph, and how each box has changed with all that is under it. */
static struct view *compare_flames(const struct store *store, const struct query *query,
                                   struct comparison sides)
{
    SCOPED_VALUE(query_deinit) struct query side;
    query_copy(&side, query);
    side.baseline = (struct baseline){0};
    side.window = sides.new;
    struct view *view = view_create(store, &side);
    begin_comparison(view, query);
    VEC_FOR_EACH (row, &view->rows)
        if (row->key_count)
            map_at(&side.folds, row->id)->number = FOLD_CHOICE_OPEN;
    side.window = sides.old;
    side.percent_limit = 0;
    struct view *old = view->diff->baseline = view_create(store, &side);

    SCOPED_VALUE(map_deinit) struct map old_rows = {0};
    VEC_FOR_EACH (row, &old->rows)
        map_at(&old_rows, row->id)->pointer = row;
    struct judge judge = {shown_weight(old), shown_weight(view), sides.scale};
    view->diff->total = judge_change(&judge, judge.old, judge.new);
    VEC_FOR_EACH (row, &view->rows)
        judge_offer(&judge, box_weight(map_pointer(&old_rows, row->id)), box_weight(row));
    VEC_FOR_EACH (row, &view->rows) {
        struct change change =
            judge_change(&judge, box_weight(map_pointer(&old_rows, row->id)), box_weight(row));
        /* The sums of small boxes are not of the same ones. */
        change.significant &= row->kind != ROW_MORE;
        VEC_PUSH(&view->diff->changes, change);
    }
    return view;
}

struct view *diff_view_create(const struct store *store, const struct query *query)
{
    struct comparison sides = diff_sides(store, query);
    if (query->view == VIEW_FLAME)
        return compare_flames(store, query, sides);
    struct view *view = side_view(store, *query, sides.new);
    begin_comparison(view, query);
    struct view *old = view->diff->baseline = side_view(store, *query, sides.old);

    SCOPED_VALUE(pairing_deinit)
    struct pairing pairing = {view, .judge = {shown_weight(old), shown_weight(view), sides.scale}};
    pair_rows(&pairing, old, view);
    judge_pairs(&pairing);
    sort_pairs(&pairing);
    view->rows.count = 0;
    lay_out(&pairing, ROW_NONE, ROW_NONE);
    return view;
}

void diff_destroy(struct diff *diff)
{
    if (!diff)
        return;
    VEC_FREE(&diff->changes);
    view_destroy(diff->baseline);
    free(diff);
}
