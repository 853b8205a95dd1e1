/* What the call tree, the flame graph and side-by-side events show of small profiles. */
#include "base/clock.h"
#include "model/beside.h"
#include "support/profile.h"
#include "support/test.h"

#include <math.h>
#include <string.h>

static void screen_query(struct query *query, enum view_kind kind)
{
    query_init(query);
    query->view = kind;
    query->fold_rule = FOLD_HOT;
    query->page_rows = 20;
}

static const struct row *row_named(const struct view *view, const char *label)
{
    VEC_FOR_EACH (row, &view->rows)
        if (strcmp(row->label, label) == 0)
            return row;
    return NULL;
}

TEST(a_long_run_of_single_calls_folds_and_opens)
{
    SCOPED(store_destroy) struct store *store = profile_create();
    profile_add(store, 0, "t;start;a;b;c;work;left", 60);
    profile_add(store, 0, "t;start;a;b;c;work;right", 40);
    store_seal(store, 1);
    SCOPED_VALUE(query_deinit) struct query query;
    screen_query(&query, VIEW_CALLS);
    assert_rows(store, &query,
                "t 0/100\n  start 0/100\n    through 3 calls 0/100\n      work 0/100\n"
                "        left 60/60\n        right 40/40\n");
    profile_open(store, &query, "through 3 calls");
    SCOPED(free) char *rows = profile_rows(store, &query);
    assert_contains(rows, "    a 0/100\n      b 0/100\n        c 0/100\n");
}

static struct store *profile_with_a_small_branch(void)
{
    struct store *store = profile_create();
    profile_add(store, 0, "t;main;big", 9500);
    profile_add(store, 0, "t;main;small;fork;wide;leaf", 300);
    profile_add(store, 0, "t;main;small;fork;narrow;leaf", 199);
    profile_add(store, 0, "t;main;small;aside;speck", 1);
    store_seal(store, 1);
    return store;
}

TEST(the_hottest_path_and_the_chosen_function_open)
{
    SCOPED(store_destroy) struct store *store = profile_with_a_small_branch();
    SCOPED_VALUE(query_deinit) struct query query;
    screen_query(&query, VIEW_CALLS);
    SCOPED(view_destroy) struct view *closed = view_create(store, &query);
    assert_null(row_named(closed, "fork"));

    query.hot_path = row_named(closed, "small")->id;
    SCOPED(view_destroy) struct view *hot = view_create(store, &query);
    assert_true(row_named(hot, "leaf")->on_hot_path);
    assert_int_equal(row_named(hot, "leaf")->total, 300);
    assert_false(row_named(hot, "narrow")->open);

    query.hot_path = 0;
    query.function_name = xstrdup("speck");
    SCOPED(view_destroy) struct view *revealed = view_create(store, &query);
    assert_non_null(row_named(revealed, "speck"));
}

TEST(zooming_brings_out_boxes_that_were_too_narrow)
{
    SCOPED(store_destroy) struct store *store = profile_with_a_small_branch();
    SCOPED_VALUE(query_deinit) struct query query;
    screen_query(&query, VIEW_FLAME);
    SCOPED(view_destroy) struct view *whole = view_create(store, &query);
    assert_null(row_named(whole, "speck"));
    query.zoom = row_named(whole, "small")->id;
    SCOPED(view_destroy) struct view *zoomed = view_create(store, &query);
    assert_non_null(row_named(zoomed, "speck"));
}

TEST(a_flame_graph_against_a_baseline_compares_totals)
{
    SCOPED(store_destroy) struct store *store = profile_create();
    for (uint64_t second = 0; second < 2; second++) {
        for (int i = 0; i < 1000; i++) {
            profile_add(store, second * NS_PER_SECOND, "t;main;steady;leaf", 1);
            if (second || i % 4 == 0)
                profile_add(store, second * NS_PER_SECOND, "t;main;slower;leaf", 1);
        }
    }
    store_seal(store, 2 * NS_PER_SECOND);
    SCOPED_VALUE(query_deinit) struct query query;
    screen_query(&query, VIEW_FLAME);
    query.baseline = (struct baseline){{NS_PER_SECOND, NS_PER_SECOND}, .to_rest = true};
    SCOPED(view_destroy) struct view *view = view_create(store, &query);
    struct change slower = view->diff->changes.items[row_named(view, "slower") - view->rows.items];
    assert_int_equal(slower.old, 250);
    assert_int_equal(slower.new, 1000);
    assert_true(slower.significant);
    assert_false(
        view->diff->changes.items[row_named(view, "steady") - view->rows.items].significant);
}

static void add_samples(struct store *store, const char *sample, uint16_t event, uint64_t samples,
                        uint64_t period)
{
    profile_add(store, 0, sample, 0);
    struct cell cell = {0};
    const char *name = strrchr(sample, ';') + 1;
    VEC_FOR_EACH (known, &VEC_LAST(&store->slices).cells)
        if (!strcmp(store_function_name(store, walk_start(store, known->stack, 0).function, 0),
                    name))
            cell = *known;
    store_add(store, 0, (struct cell){cell.task, cell.stack, 0, 0, event, samples, period});
}

TEST(events_side_by_side_give_each_row_its_ratios)
{
    static const char *const names[] = {"cycles:u", "instructions:up", "cpu_core/branches/",
                                        "cpu_core/branch-misses/", "instructions:k"};
    SCOPED(store_destroy) struct store *store = profile_create();
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        VEC_PUSH(&store->events, {store_string(store, names[i]), store_string(store, "events")});
    static const uint64_t periods[] = {1000, 2500, 400, 20, 7};
    for (uint16_t i = 0; i < (uint16_t)ARRAY_LENGTH(periods); i++) {
        add_samples(store, "t;busy", i + 1, 100, periods[i]);
        add_samples(store, "t;rare", i + 1, BESIDE_LEAST_SAMPLES - 1, 10);
    }
    store_seal(store, 1);
    SCOPED_VALUE(query_deinit) struct query query;
    query_init(&query);
    query.side_by_side = true;
    query.event = 1;
    SCOPED(view_destroy) struct view *view = view_create(store, &query);
    const struct beside *beside = view->beside;
    assert_int_equal(beside->column_count, 6);
    assert_int_equal(beside->columns[2].weights[0].period, 2500);
    assert_int_equal(beside->columns[2].whole, 2510);
    /* The kernel's instructions do not go with the cycles of user code. */
    assert_int_equal(beside->ratio_count, 2);
    assert_string_equal(beside->ratios[0].heading, "IPC");
    assert_near(beside_ratio(&beside->ratios[0], 0), 2.5, 1e-9);
    assert_near(beside_ratio(&beside->ratios[1], 0), 5, 1e-9);
    assert_true(isnan(beside_ratio(&beside->ratios[0], 1)));
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(a_long_run_of_single_calls_folds_and_opens),
                     cmocka_unit_test(the_hottest_path_and_the_chosen_function_open),
                     cmocka_unit_test(zooming_brings_out_boxes_that_were_too_narrow),
                     cmocka_unit_test(a_flame_graph_against_a_baseline_compares_totals),
                     cmocka_unit_test(events_side_by_side_give_each_row_its_ratios));
}
