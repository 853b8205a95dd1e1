/* A view that is large enough to be shared among processors has the same sums as a small one. */
#include "model/view.h"
#include "support/test.h"
#include "support/trial.h"

static size_t count_cells(const struct store *store)
{
    size_t count = 0;
    VEC_FOR_EACH (slice, &store->slices)
        count += slice->cells.count;
    return count;
}

static void repeat_cells(struct store *store, size_t times)
{
    VEC_FOR_EACH (slice, &store->slices)
        for (size_t at = 0, count = slice->cells.count * (times - 1); at < count; at++)
            VEC_PUSH(&slice->cells, slice->cells.items[at]);
}

static void assert_multiple(const struct view *large, const struct view *small, size_t times)
{
    assert_int_equal(large->sums.period, small->sums.period * times);
    assert_int_equal(large->sums.shown_samples, small->sums.shown_samples * times);
    assert_int_equal(large->matched_period, small->matched_period * times);
    assert_int_equal(large->rows.count, small->rows.count);
    for (size_t i = 0; i < small->rows.count; i++) {
        const struct row *few = &small->rows.items[i], *many = &large->rows.items[i];
        assert_int_equal(many->id, few->id);
        assert_int_equal(many->samples, few->samples * times);
        assert_int_equal(many->self, few->self * times);
        assert_int_equal(many->total, few->total * times);
    }
}

TEST(each_sample_many_times_over_multiplies_every_sum)
{
    size_t large_selections = 0, matches = 0;
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct trial trial = {.seed = seed << 32};
        SCOPED(store_destroy) struct store *store = trial_store(&trial);
        trial_query(&trial);
        trial.query.view = seed % 4 ? VIEW_TREE : VIEW_FUNCTIONS;
        trial.query.fold_rule = FOLD_LEVELS;
        trial.query.search = seed % 3 ? NULL : xstrdup("1");
        SCOPED(view_destroy) struct view *small = view_create(store, &trial.query);
        size_t times = 400000 / (count_cells(store) + 1);
        repeat_cells(store, times);
        SCOPED(view_destroy) struct view *large = view_create(store, &trial.query);
        assert_multiple(large, small, times);

        SCOPED_VALUE(selection_deinit) struct selection selection;
        selection_init(&selection, store, &trial.query);
        large_selections += cells_are_many(selection.cells.count);
        matches += cells_are_many(selection.cells.count) && large->matched_period;
        query_deinit(&trial.query);
    }
    assert_true(large_selections >= 10 && matches);
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(each_sample_many_times_over_multiplies_every_sum));
}
