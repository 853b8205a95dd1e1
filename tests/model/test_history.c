#include "base/clock.h"
#include "model/history.h"
#include "support/profile.h"
#include "support/test.h"

static struct selection_sums sums_of(const struct store *store, struct window window)
{
    SCOPED_VALUE(query_deinit) struct query query;
    query_init(&query);
    query.window = window;
    SCOPED_VALUE(selection_deinit) struct selection selection;
    selection_init(&selection, store, &query);
    return selection.sums;
}

/* Every process, and every function that it ends in, is new: nothing can be merged away. */
static void add_churn(struct store *store, uint64_t time, uint64_t serial)
{
    char sample[96];
    snprintf(sample, sizeof sample, "job%lu;main;step%lu;work%lu", serial, serial % 7, serial);
    profile_add(store, time, sample, 1 + serial % 1000);
    store_tally(store, time, 0)->lost++;
}

TEST(a_week_of_churn_stays_under_the_ceiling_with_exact_totals)
{
    enum { STEP = 30, STEPS = 7 * 24 * 3600 / STEP, EACH = 4, LIMIT = 4 << 20 };
    struct store *store = profile_create();
    uint64_t period = 0, serial = 0;
    size_t peak = 0;
    struct history_budget budget = {LIMIT};
    SCOPED_VALUE(query_deinit) struct query query;
    query_init(&query);
    for (uint64_t step = 0; step < STEPS; step++) {
        for (int i = 0; i < EACH; i++, serial++) {
            add_churn(store, step * STEP * NS_PER_SECOND, serial);
            period += 1 + serial % 1000;
        }
        store_seal(store, (step + 1) * STEP * NS_PER_SECOND);
        if (step % 16 == 0) {
            store = history_bound(store, &budget, &query);
            peak = MAX(peak, store_bytes(store));
        }
    }
    assert_true(peak < LIMIT / 2);
    struct selection_sums sums = sums_of(store, (struct window){0});
    assert_int_equal(sums.samples, STEPS * EACH);
    assert_int_equal(sums.period, period);
    assert_int_equal(sums.tally.lost, STEPS * EACH);

    query.window.length = STEP * NS_PER_SECOND;
    SCOPED(free) char *newest = profile_rows(store, &query);
    SCOPED(free) char *last = xasprintf("work%lu ", serial - 1);
    assert_contains(newest, last);
    store_destroy(store);
}

TEST(a_paused_window_keeps_its_rows_while_history_shrinks)
{
    struct store *store = profile_create();
    SCOPED_VALUE(query_deinit) struct query query;
    query_init(&query);
    struct history_budget budget = {1 << 20};
    SCOPED(free) char *paused = NULL;
    for (uint64_t second = 0; second < 6000; second++) {
        add_churn(store, second * NS_PER_SECOND, second);
        store_seal(store, (second + 1) * NS_PER_SECOND);
        if (second == 20) {
            query.window = (struct window){store->end, 10 * NS_PER_SECOND};
            paused = profile_rows(store, &query);
        }
        store = history_bound(store, &budget, &query);
    }
    assert_true(store->functions.count < 6000);
    assert_rows(store, &query, paused);
    store_destroy(store);
}

TEST(the_oldest_samples_keep_their_threads_name_longer_than_their_function)
{
    struct store *store = profile_create();
    SCOPED_VALUE(query_deinit) struct query query;
    query_init(&query);
    struct history_budget budget = {4 << 20};
    profile_add(store, 0, "first;main;early", 77);
    for (uint64_t second = 0; second < 30000; second++) {
        char sample[64];
        snprintf(sample, sizeof sample, "job;main;work%lu", second);
        profile_add(store, second * NS_PER_SECOND, sample, 1);
        store_seal(store, (second + 1) * NS_PER_SECOND);
        if (second % 16 == 0)
            store = history_bound(store, &budget, &query);
    }
    query.window = (struct window){0};
    string_list_add(&query.filters, "comm:first");
    assert_rows(store, &query, "[unknown] 77\n");
    store_destroy(store);
}

TEST(forgetting_starts_again_from_now)
{
    struct store *store = profile_create();
    profile_add(store, 0, "a;old", 5);
    store_seal(store, NS_PER_SECOND);
    store = history_forget(store);
    profile_add(store, NS_PER_SECOND, "a;new", 3);
    store_seal(store, 2 * NS_PER_SECOND);
    struct selection_sums sums = sums_of(store, (struct window){0});
    assert_int_equal(sums.period, 3);
    assert_int_equal(sums.start, NS_PER_SECOND);
    store_destroy(store);
}

int main(void)
{
    return RUN_TESTS(
        cmocka_unit_test(a_week_of_churn_stays_under_the_ceiling_with_exact_totals),
        cmocka_unit_test(a_paused_window_keeps_its_rows_while_history_shrinks),
        cmocka_unit_test(the_oldest_samples_keep_their_threads_name_longer_than_their_function),
        cmocka_unit_test(forgetting_starts_again_from_now));
}
