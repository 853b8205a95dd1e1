/* Applies terms to cells. A term meets each name once; after that its verdict is looked up. */
#include "model/filter.h"

#include "model/term.h"

enum verdict { VERDICT_NONE, VERDICT_NO, VERDICT_YES };

struct test {
    struct term term;
    struct map by_value;
    uint8_t *by_frame; /* for keys of code */
    uint8_t *by_stack; /* for terms that look at the whole stack */
};

struct filter {
    const struct store *store;
    bool inlines;
    VEC(struct test) tests;
    struct arena arena;
};

struct filter *filter_create(const struct store *store, const struct query *query)
{
    struct filter *filter = xcalloc(1, sizeof *filter);
    filter->store = store;
    filter->inlines = query->inlines;
    /* Reserved in full, because a compiled regex must not move. */
    VEC_EXTEND(&filter->tests, query->filters.count);
    filter->tests.count = 0;
    VEC_FOR_EACH (text, &query->filters) {
        struct test *test = &filter->tests.items[filter->tests.count];
        SCOPED(error_destroy) struct error *error = term_parse(&test->term, *text);
        if (error) {
            term_deinit(&test->term);
            continue;
        }
        if (sort_keys[test->term.key].traits & KEY_OF_CODE)
            test->by_frame = xcalloc(store->frames.count, 1);
        if (test->term.anywhere)
            test->by_stack = xcalloc(store->stacks.count, 1);
        filter->tests.count++;
    }
    return filter;
}

void filter_destroy(struct filter *filter)
{
    VEC_FOR_EACH (test, &filter->tests) {
        term_deinit(&test->term);
        map_deinit(&test->by_value);
        free(test->by_frame);
        free(test->by_stack);
    }
    VEC_FREE(&filter->tests);
    arena_deinit(&filter->arena);
    free(filter);
}

static enum verdict judge_point(struct filter *filter, struct test *test,
                                const struct sample_point *point)
{
    enum sort_key key = test->term.key;
    union map_value *verdict = map_at(&test->by_value, sort_keys[key].identify(point));
    if (!verdict->number) {
        struct key_value value = sort_key_value(key, point, &filter->arena);
        verdict->number = term_matches(&test->term, &value) ? VERDICT_YES : VERDICT_NO;
    }
    return (enum verdict)verdict->number;
}

static enum verdict judge_frame(struct filter *filter, struct test *test, stack_id stack)
{
    const struct store *store = filter->store;
    uint8_t *verdict = &test->by_frame[store->stacks.items[stack].frame];
    if (!*verdict) {
        struct sample_point point = {store, NULL, walk_start(store, stack, filter->inlines)};
        do {
            *verdict = (uint8_t)judge_point(filter, test, &point);
            walk_next(store, &point.code);
        } while (*verdict == VERDICT_NO && test->term.anywhere && point.code.stack == stack);
    }
    return *verdict;
}

static enum verdict judge_stack(struct filter *filter, struct test *test, stack_id leaf)
{
    const struct stack *stacks = filter->store->stacks.items;
    uint8_t *known = test->by_stack;
    stack_id decider = leaf;
    while (decider && !known[decider] && judge_frame(filter, test, decider) == VERDICT_NO)
        decider = stacks[decider].parent;
    if (!known[decider])
        known[decider] = decider ? VERDICT_YES : VERDICT_NO;
    for (stack_id stack = leaf; stack != decider; stack = stacks[stack].parent)
        known[stack] = known[decider];
    return known[decider];
}

static enum verdict judge(struct filter *filter, struct test *test, const struct cell *cell)
{
    if (test->by_stack)
        return judge_stack(filter, test, cell->stack);
    if (test->by_frame)
        return judge_frame(filter, test, cell->stack);
    const struct store *store = filter->store;
    struct sample_point point = {store, cell, walk_start(store, cell->stack, filter->inlines)};
    return judge_point(filter, test, &point);
}

bool filter_keeps(struct filter *filter, const struct cell *cell)
{
    VEC_FOR_EACH (test, &filter->tests)
        if ((judge(filter, test, cell) == VERDICT_YES) == test->term.negated)
            return false;
    return true;
}
