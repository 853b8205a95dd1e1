/* Applies terms to cells. A term meets each name once; after that its verdict is looked up. */
#include "model/filter.h"

#include "model/cell_memo.h"
#include "model/term.h"

/* Two verdicts or-ed together are yes if either is. */
enum verdict { VERDICT_NONE, VERDICT_NO = 1, VERDICT_YES = 3 };

/* With a cell for so many entries of a table, filling all of it in order is quicker than filling it
 * by need. */
enum { STACKS_A_CELL = 512, FRAMES_A_CELL = 8 };

struct test {
    struct term term;
    struct map by_value;
    struct cell_memo *by_context;    /* for keys that are not of code */
    uint8_t *by_function, *by_frame; /* for keys of code; the first unless they need lines */
    uint8_t *by_stack;               /* for terms that look at the whole stack */
    bool is_filled;
};

struct filter {
    const struct store *store;
    bool inlines;
    VEC(struct test) tests;
    struct arena arena;
};

static enum verdict judge_value(struct filter *filter, const struct test *test,
                                const struct sample_point *point)
{
    struct key_value value = sort_key_value(test->term.key, point, &filter->arena);
    return term_matches(&test->term, &value) ? VERDICT_YES : VERDICT_NO;
}

static enum verdict judge_point(struct filter *filter, struct test *test,
                                const struct sample_point *point)
{
    /* No two functions are alike, and there may be 100,000 to judge. */
    if (test->term.key == SORT_SYMBOL) {
        const struct function *function = &filter->store->functions.items[point->code.function];
        return term_matches_function(&test->term, store_text(filter->store, function->short_name),
                                     store_text(filter->store, function->name))
                   ? VERDICT_YES
                   : VERDICT_NO;
    }
    union map_value *verdict = map_at(&test->by_value, sort_keys[test->term.key].identify(point));
    if (!verdict->number)
        verdict->number = judge_value(filter, test, point);
    return (enum verdict)verdict->number;
}

static enum verdict judge_step(struct filter *filter, struct test *test, struct walk code)
{
    uint8_t unkept = VERDICT_NONE;
    uint8_t *verdict = test->by_function ? &test->by_function[code.function] : &unkept;
    if (!*verdict)
        *verdict =
            (uint8_t)judge_point(filter, test, &(struct sample_point){filter->store, NULL, code});
    return *verdict;
}

static enum verdict judge_frame(struct filter *filter, struct test *test, frame_id frame)
{
    uint8_t *verdict = &test->by_frame[frame];
    if (*verdict)
        return *verdict;
    struct walk code = walk_in_frame(filter->store, frame, filter->inlines);
    while ((*verdict = (uint8_t)judge_step(filter, test, code)) == VERDICT_NO &&
           test->term.anywhere && walk_is_inlined(filter->store, &code))
        walk_next(filter->store, &code);
    return *verdict;
}

static enum verdict judge_stack(struct filter *filter, struct test *test, stack_id leaf)
{
    const struct stack *stacks = filter->store->stacks.items;
    uint8_t *known = test->by_stack;
    stack_id decider = leaf;
    while (decider && !known[decider] &&
           judge_frame(filter, test, stacks[decider].frame) == VERDICT_NO)
        decider = stacks[decider].parent;
    if (!known[decider])
        known[decider] = decider ? VERDICT_YES : VERDICT_NO;
    for (stack_id stack = leaf; stack != decider; stack = stacks[stack].parent)
        known[stack] = known[decider];
    return known[decider];
}

static void fill(struct filter *filter, struct test *test)
{
    const struct store *store = filter->store;
    const struct function *functions = store->functions.items;
    for (size_t id = 0, count = test->by_function ? store->functions.count : 0; id < count; id++) {
        __builtin_prefetch(&store->strings.items[functions[MIN(id + 16, count - 1)].short_name]);
        __builtin_prefetch(&store->strings.items[functions[MIN(id + 16, count - 1)].name]);
        __builtin_prefetch(store_text(store, functions[MIN(id + 8, count - 1)].short_name));
        judge_step(filter, test, (struct walk){.function = (function_id)id});
    }
    bool goes_by_function = test->by_function && !filter->inlines;
    for (frame_id id = 0; id < store->frames.count; id++)
        test->by_frame[id] = goes_by_function ? test->by_function[store->frames.items[id].function]
                                              : (uint8_t)judge_frame(filter, test, id);
    uint8_t *restrict by_stack = test->by_stack;
    const uint8_t *by_frame = test->by_frame;
    const struct stack *stacks = store->stacks.items;
    if (by_stack)
        by_stack[STACK_ROOT] = VERDICT_NO;
    for (size_t id = 1, count = by_stack ? store->stacks.count : 0; id < count; id++) {
        __builtin_prefetch(&by_stack[walk_parent_ahead(stacks, id, count)]);
        by_stack[id] = by_stack[stacks[id].parent] | by_frame[stacks[id].frame];
    }
    test->is_filled = true;
}

struct filter *filter_create(const struct store *store, const struct query *query,
                             size_t cell_count)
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
        unsigned traits = sort_keys[test->term.key].traits;
        if (traits & KEY_OF_CODE)
            test->by_frame = xcalloc(store->frames.count, 1);
        else
            test->by_context = xcalloc(1, sizeof *test->by_context);
        if ((traits & KEY_OF_CODE) && !(traits & KEY_NEEDS_LINES))
            test->by_function = xcalloc(store->functions.count, 1);
        if (test->term.anywhere)
            test->by_stack = xcalloc(store->stacks.count, 1);
        if (test->by_stack ? cell_count * STACKS_A_CELL > store->stacks.count
                           : test->by_frame && cell_count * FRAMES_A_CELL > store->frames.count)
            fill(filter, test);
        filter->tests.count++;
    }
    return filter;
}

void filter_destroy(struct filter *filter)
{
    VEC_FOR_EACH (test, &filter->tests) {
        term_deinit(&test->term);
        map_deinit(&test->by_value);
        free(test->by_context);
        free(test->by_function);
        free(test->by_frame);
        free(test->by_stack);
    }
    VEC_FREE(&filter->tests);
    arena_deinit(&filter->arena);
    free(filter);
}

static enum verdict judge_context(struct filter *filter, struct test *test, const struct cell *cell)
{
    uint32_t *verdict = cell_memo_at(test->by_context, cell);
    if (!*verdict)
        *verdict = judge_point(filter, test, &(struct sample_point){filter->store, cell});
    return *verdict;
}

/* In two loops, so that no load waits for another. */
static size_t apply_filled(const struct filter *filter, const struct test *test,
                           const struct cell **cells, size_t count)
{
    enum { BATCH = 256 };
    const struct stack *stacks = filter->store->stacks.items;
    const uint8_t *verdicts = test->by_stack ? test->by_stack : test->by_frame;
    enum verdict wanted = test->term.negated ? VERDICT_NO : VERDICT_YES;
    size_t kept = 0;
    for (size_t first = 0; first < count; first += BATCH) {
        uint32_t entries[BATCH];
        size_t few = MIN(BATCH, count - first);
        for (size_t i = 0; i < few; i++) {
            stack_id stack = cells[first + i]->stack;
            entries[i] = test->by_stack ? stack : stacks[stack].frame;
            __builtin_prefetch(&verdicts[entries[i]]);
        }
        for (size_t i = 0; i < few; i++) {
            cells[kept] = cells[first + i];
            kept += verdicts[entries[i]] == wanted;
        }
    }
    return kept;
}

static size_t apply(struct filter *filter, struct test *test, const struct cell **cells,
                    size_t count)
{
    if (test->is_filled)
        return apply_filled(filter, test, cells, count);
    const struct stack *stacks = filter->store->stacks.items;
    enum verdict wanted = test->term.negated ? VERDICT_NO : VERDICT_YES;
    size_t kept = 0;
    for (size_t at = 0; at < count; at++) {
        const struct cell *cell = cells[kept] = cells[at];
        enum verdict verdict = !test->by_frame ? judge_context(filter, test, cell)
                               : test->by_stack
                                   ? judge_stack(filter, test, cell->stack)
                                   : judge_frame(filter, test, stacks[cell->stack].frame);
        kept += verdict == wanted;
    }
    return kept;
}

size_t filter_apply(struct filter *filter, const struct cell **cells, size_t count)
{
    VEC_FOR_EACH (test, &filter->tests)
        count = apply(filter, test, cells, count);
    return count;
}

bool filter_is_settled(const struct filter *filter)
{
    VEC_FOR_EACH (test, &filter->tests)
        if (!test->is_filled)
            return false;
    return true;
}
