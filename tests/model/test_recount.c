/* Random profiles under random queries, against a naive recount of the raw samples. */
#include "model/history.h"
#include "support/profile.h"
#include "support/test.h"
#include "support/trial.h"

#include <string.h>

/* Whether the sample, seen from step `from` of its stack, belongs in the row. */
static bool belongs(const struct view *view, uint32_t index, const struct sample *sample,
                    const struct functions *functions, unsigned from, unsigned *callers)
{
    if (index == ROW_NONE)
        return true;
    const struct row *row = &view->rows.items[index];
    if (!belongs(view, row->parent, sample, functions, from, callers))
        return false;
    if (row->kind != ROW_KEYS) {
        unsigned step = from + ++*callers;
        if (row->kind == ROW_NO_CALLER)
            return step == functions->count;
        return step < functions->count && functions->numbers[step] == trial_number_in(row->keys);
    }
    for (size_t i = 0; i < row->key_count; i++)
        if (trial_value(sample, row->keys[i].key, functions->numbers[from]) !=
            trial_number_in(&row->keys[i]))
            return false;
    return true;
}

static void check_row(const struct trial *trial, const struct view *view, uint32_t index)
{
    const struct row *row = &view->rows.items[index];
    uint64_t samples = 0, self = 0, total = 0;
    for (const struct sample *sample = trial->samples; sample < trial->samples + SAMPLES;
         sample++) {
        if (!trial_passes(trial, sample))
            continue;
        struct functions functions = trial_functions(trial, sample);
        for (unsigned from = 0; from < (row->kind == ROW_KEYS ? functions.count : 1); from++) {
            if (belongs(view, index, sample, &functions, from, &(unsigned){0})) {
                samples += from == 0;
                self += from == 0 ? sample->period : 0;
                total += sample->period;
                break;
            }
        }
    }
    assert_int_equal(row->samples, samples);
    assert_int_equal(row->self, self);
    if (view->has_totals)
        assert_int_equal(row->total, total);
}

static void check_view(const struct trial *trial, const struct view *view)
{
    uint64_t all = 0, kept = 0, top = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        all += trial->samples[i].period;
        kept += trial_passes(trial, &trial->samples[i]) ? trial->samples[i].period : 0;
    }
    assert_int_equal(view->sums.period, all);
    assert_int_equal(view->sums.shown_period, kept);

    SCOPED(free) uint64_t *below = xcalloc(view->rows.count, sizeof *below);
    for (uint32_t index = 0; index < view->rows.count; index++) {
        const struct row *row = &view->rows.items[index];
        *(row->parent == ROW_NONE ? &top : &below[row->parent]) += row->self;
        assert_true(view_percent(view, MAX(row->self, row->total)) <= 100);
        if (row->kind != ROW_MORE)
            check_row(trial, view, index);
    }
    assert_int_equal(top, kept);
    for (size_t index = 0; index < view->rows.count; index++)
        assert_int_equal(below[index],
                         view->rows.items[index].open ? view->rows.items[index].self : 0);
}

/* Drilling into a row must keep exactly that row's samples. */
static void check_drill(const struct store *store, const struct view *view, uint32_t index)
{
    if (view->rows.items[index].kind != ROW_KEYS)
        return;
    SCOPED_VALUE(query_deinit) struct query drilled;
    query_copy(&drilled, &view->query);
    view_drill_terms(view, index, &drilled.filters);
    SCOPED(view_destroy) struct view *narrow = view_create(store, &drilled);
    assert_int_equal(narrow->sums.shown_period, view->rows.items[index].self);
}

TEST(every_row_equals_a_recount)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct trial trial = {.seed = seed << 32};
        SCOPED(store_destroy) struct store *store = trial_store(&trial);
        trial_query(&trial);
        for (int round = 0; round < 3; round++) {
            SCOPED(view_destroy) struct view *view = view_create(store, &trial.query);
            check_view(&trial, view);
            VEC_FOR_EACH (row, &view->rows)
                if (test_random(&trial.seed, 4) == 0)
                    map_at(&trial.query.folds, row->id)->number = FOLD_CHOICE_OPEN;
            if (view->rows.count)
                check_drill(store, view, test_random(&trial.seed, (uint32_t)view->rows.count));
        }
        query_deinit(&trial.query);
    }
}

TEST(the_order_of_terms_merging_and_copying_change_no_row)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct trial trial = {.seed = seed << 32};
        SCOPED(store_destroy) struct store *store = trial_store(&trial);
        trial_query(&trial);
        SCOPED(free) char *rows = profile_rows(store, &trial.query);

        string_list *terms = &trial.query.filters;
        for (size_t i = 1; i < terms->count; i++) {
            char *term = terms->items[i],
                 **other = &terms->items[test_random(&trial.seed, (uint32_t)i)];
            terms->items[i] = *other;
            *other = term;
        }
        history_limit_slices(store, 20);
        assert_true(store->slices.count <= 20);
        SCOPED(store_destroy) struct store *copy = history_copy(store);
        assert_rows(copy, &trial.query, rows);
        query_deinit(&trial.query);
    }
}

static int compare_rows(const struct view *view, const struct row *a, const struct row *b)
{
    int order = view->query.order == ORDER_NAME ? 0 : COMPARE(b->self, a->self);
    for (size_t i = 0; !order && i < a->key_count; i++)
        order = strcmp(a->keys[i].text, b->keys[i].text);
    return order;
}

TEST(a_long_list_is_ordered_by_weight_and_then_by_name)
{
    enum { ROWS = 5000 };
    uint64_t seed = 1;
    SCOPED(store_destroy) struct store *store = profile_create();
    for (unsigned i = 0; i < ROWS; i++) {
        SCOPED(free)
        char *sample = xasprintf("c%u;%.*s%u", test_random(&seed, 3), (int)test_random(&seed, 20),
                                 "a_long_c\u00f6mmon_start", i);
        profile_add(store, 0, sample, 1 + test_random(&seed, 3));
    }
    store_seal(store, 1);
    SCOPED_VALUE(query_deinit) struct query query;
    query_init(&query);
    for (int by_name = 0; by_name < 2; by_name++) {
        query.order = by_name ? ORDER_NAME : ORDER_SELF;
        SCOPED(view_destroy) struct view *view = view_create(store, &query);
        assert_int_equal(view->rows.count, ROWS);
        for (size_t i = 1; i < ROWS; i++)
            assert_true(compare_rows(view, &view->rows.items[i - 1], &view->rows.items[i]) < 0);
    }
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(a_long_list_is_ordered_by_weight_and_then_by_name),
                     cmocka_unit_test(every_row_equals_a_recount),
                     cmocka_unit_test(the_order_of_terms_merging_and_copying_change_no_row));
}
