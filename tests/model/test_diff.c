#include "base/clock.h"
#include "model/diff.h"
#include "model/history.h"
#include "model/merge.h"
#include "support/exports.h"
#include "support/profile.h"
#include "support/test.h"

#include <math.h>
#include <string.h>

struct load {
    const char *stack;
    unsigned samples; /* of a millisecond each */
};

static void add_loads(struct store *store, uint64_t time, const struct load *loads)
{
    for (; loads->stack; loads++)
        for (unsigned i = 0; i < loads->samples; i++)
            profile_add(store, time, loads->stack, NS_PER_MS);
}

static struct store *run_of(unsigned seconds, const struct load *loads)
{
    struct store *store = profile_create();
    add_loads(store, 0, loads);
    store_seal(store, seconds * NS_PER_SECOND);
    return store;
}
#define RUN(seconds, ...) run_of(seconds, (const struct load[]){__VA_ARGS__, {NULL}})

static struct store *folded(const char *text)
{
    return import_bytes(text, strlen(text), NULL);
}

struct compared {
    struct store *store;
    struct query query;
    struct error *error;
};
#define COMPARED SCOPED_VALUE(compared_deinit) struct compared

static void compared_deinit(struct compared *compared)
{
    store_destroy(compared->store);
    query_deinit(&compared->query);
    error_destroy(compared->error);
}

/* Takes both stores. */
static struct compared compare(struct store *old, struct store *new, bool by_rates)
{
    struct compared result = {0};
    query_init(&result.query);
    result.query.levels = (struct key_list){{SORT_SYMBOL}, 1};
    result.error =
        merge_for_diff((struct merge_input){old, "old"}, (struct merge_input){new, "new"}, by_rates,
                       &result.store, &result.query.baseline);
    store_destroy(old);
    store_destroy(new);
    return result;
}

/* A line for each row, with a "!" after a significant change. */
static char *changes_of(const struct store *store, const struct query *query)
{
    SCOPED(view_destroy) struct view *view = view_create(store, query);
    struct buffer text = {0};
    for (size_t i = 0; i < view->rows.count; i++) {
        struct change change = view->diff->changes.items[i];
        buffer_printf(&text, "%*s%s %s%s\n", 2 * view->rows.items[i].depth, "",
                      view->rows.items[i].label, change_text(change).text,
                      change.significant ? "!" : "");
    }
    return buffer_release(&text);
}

#define assert_changes(compared, expected)                                                         \
    ({                                                                                             \
        assert_ok((compared).error);                                                               \
        SCOPED(free) char *changes_ = changes_of((compared).store, &(compared).query);             \
        assert_string_equal(changes_, expected);                                                   \
    })

TEST(one_faster_function_leaves_the_others_unchanged)
{
    COMPARED both =
        compare(RUN(3, {"app;main;a", 1000}, {"app;main;b", 1000}, {"app;main;c", 1000}),
                RUN(2, {"app;main;a", 1000}, {"app;main;b", 250}, {"app;main;c", 1020}), false);
    assert_changes(both, "b -75.0%!\nc +2.0%\na 0.0%\n");
    assert_export("folded", both.store, &both.query,
                  "app;main;a 1000000000 1000000000\n"
                  "app;main;b 1000000000 250000000\n"
                  "app;main;c 1000000000 1020000000\n");
    SCOPED(free) char *csv = export_text("csv", both.store, &both.query);
    assert_contains(csv, "event,symbol,old,new,delta,significant\n"
                         "cpu-clock,b,1000000000,250000000,-750000000,true\n");
    SCOPED(free) char *json = export_text("json", both.store, &both.query);
    assert_contains(json, "\"old\": 1000000000, \"new\": 250000000, \"delta\": -750000000, "
                          "\"significant\": true");
    SCOPED(free) char *text = export_text("text", both.store, &both.query);
    assert_contains(text, "# Total: 3.00 s to 2.27 s: -24.3%\n");
    assert_contains(text, "    1.00 s    250 ms    -75.0%     LESS  [.] b\n");
    assert_contains(text, "    1.00 s    1.02 s     +2.0%    noise  [.] c\n");

    BYTES snapshot = export_bytes("ptop", both.store, &both.query);
    QUERY(saved);
    SCOPED(store_destroy) struct store *copy = import_bytes(snapshot.bytes, snapshot.size, &saved);
    assert_export("text", copy, &saved, text);
}

TEST(new_and_vanished_functions_are_listed)
{
    COMPARED both = compare(RUN(1, {"app;a", 500}, {"app;old_way", 200}, {"app;rare", 2}),
                            RUN(1, {"app;a", 500}, {"app;new_way", 100}), false);
    assert_changes(both, "old_way gone!\nnew_way new!\nrare gone\na 0.0%\n");
}

TEST(functions_match_across_a_renamed_program_and_changed_parameters)
{
    COMPARED both = compare(RUN(1, {"v1;v1`main;v1`parse(int)", 400}, {"v1;v1`main;v1`copy", 300},
                                {"v1;v1`main;libc`copy", 200}),
                            RUN(1, {"v2;v2`main;v2`parse(long)", 400}, {"v2;v2`main;v2`copy", 300},
                                {"v2;v2`main;libc`copy", 100}),
                            false);
    assert_changes(both, "copy -50.0%!\nparse 0.0%\ncopy 0.0%\n");
    assert_export("folded", both.store, &both.query,
                  "v2;main;copy 500000000 400000000\nv2;main;parse 400000000 400000000\n");
}

TEST(overloads_stay_apart)
{
    COMPARED both = compare(RUN(1, {"app;f(int)", 400}, {"app;f(char)", 400}),
                            RUN(1, {"app;f(int)", 400}), false);
    assert_changes(both, "f(char) gone!\nf(int) 0.0%\n");
}

TEST(rates_are_compared_on_request)
{
    COMPARED sums = compare(RUN(1, {"app;a", 500}), RUN(4, {"app;a", 2000}), false);
    assert_changes(sums, "a +300.0%!\n");
    /* A short run that happened to miss a rare function says nothing about it. */
    COMPARED rates =
        compare(RUN(1, {"app;a", 500}), RUN(40, {"app;a", 20000}, {"app;rare", 40}), true);
    assert_changes(rates, "rare new\na 0.0%\n");
    COMPARED timeless = compare(folded("a;b 1"), folded("a;b 1"), true);
    assert_contains(timeless.error->message, "old does not say how long it took");
}

TEST(different_events_are_refused)
{
    static const struct {
        const char *name;
        bool matches;
    } cases[] = {{"cycles", false}, {"cpu-clock:u", false}, {"cpu-clock:pp", true}, {"cpu", true}};
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct store *new = RUN(1, {"app;a", 5});
        new->events.items[0].name = store_string(new, cases[i].name);
        COMPARED both = compare(RUN(1, {"app;a", 5}), new, false);
        assert_int_equal(!both.error, cases[i].matches);
        if (both.error)
            assert_contains(both.error->message,
                            "different events: old has cpu-clock, and new has");
    }
    COMPARED counts = compare(folded("app;a 5"), RUN(1, {"app;a", 5}), false);
    assert_contains(counts.error->message, "old has weights in samples");
}

TEST(folded_stacks_compare_with_anything_of_their_unit)
{
    COMPARED mixed = compare(folded("app;main;parse 400000000\napp;main;b 201000000\n"),
                             RUN(1, {"app;main;parse(int)", 100}, {"app;main;libc`b", 201}), false);
    assert_changes(mixed, "parse -75.0%!\nb 0.0%\n");
    COMPARED decimals = compare(folded("a;b 400.5\n"), folded("a;b 801\n"), false);
    assert_changes(decimals, "b +100.0%!\n");
}

TEST(levels_nest_and_fold)
{
    COMPARED both = compare(RUN(1, {"app;a", 500}, {"cron;b", 300}),
                            RUN(1, {"app;a", 510}, {"app;libc`c", 200}), false);
    assert_ok(key_list_parse(&both.query.levels, "comm,symbol"));
    both.query.hierarchy = true;
    assert_changes(both, "cron gone!\n  b gone!\napp +42.0%!\n  c new!\n  a +2.0%\n");
    both.query.fold_rule = FOLD_CLOSED;
    profile_open(both.store, &both.query, "cron");
    assert_changes(both, "cron gone!\n  b gone!\napp +42.0%!\n");
    string_list_add(&both.query.filters, "dso:libc");
    assert_changes(both, "app new!\n");
}

TEST(the_screens_flame_graph_compares_totals)
{
    COMPARED both = compare(
        RUN(1, {"v1;main;a;a;b", 400}, {"v1;main;a", 100}, {"v1;main;c", 500}),
        RUN(1, {"v2;main;a;b", 100}, {"v2;main;a", 100}, {"v2;main;c", 500}, {"v2;main;d;b", 100}),
        false);
    both.query.view = VIEW_FLAME;
    assert_changes(both, "v2 -20.0%!\n  main -20.0%!\n    a -60.0%!\n      b -75.0%!\n"
                         "    c 0.0%\n    d new!\n      b new!\n");
    both.query.inverted = true;
    SCOPED(free) char *inverted = changes_of(both.store, &both.query);
    assert_contains(inverted, "b -50.0%!\n  a -75.0%!\n");
    assert_contains(inverted, "c 0.0%\n  main 0.0%\n");
}

TEST(a_live_baseline_compares_rates_with_what_came_after_it)
{
    COMPARED live = {profile_create()};
    query_init(&live.query);
    live.query.levels = (struct key_list){{SORT_SYMBOL}, 1};
    live.query.window.length = 10 * NS_PER_SECOND;
    add_loads(live.store, 0, (const struct load[]){{"app;a", 2000}, {"app;b", 2000}, {NULL}});
    store_seal(live.store, 4 * NS_PER_SECOND);
    live.query.baseline.window = (struct window){4 * NS_PER_SECOND, 4 * NS_PER_SECOND};
    assert_changes(live, "a 0.0%\nb 0.0%\n");

    add_loads(live.store, 4 * NS_PER_SECOND,
              (const struct load[]){{"app;a", 500}, {"app;b", 125}, {NULL}});
    store_seal(live.store, 5 * NS_PER_SECOND);
    assert_changes(live, "b -75.0%!\na 0.0%\n");
}

TEST(a_baseline_keeps_its_edges_as_history_ages)
{
    COMPARED live = {profile_create()};
    query_init(&live.query);
    live.query.levels = (struct key_list){{SORT_SYMBOL}, 1};
    live.query.window.length = 10 * NS_PER_SECOND;
    live.query.baseline.window = (struct window){8 * NS_PER_SECOND, 3 * NS_PER_SECOND};
    for (uint64_t second = 0; second < 4000; second++) {
        unsigned samples = second >= 5 && second < 8 ? 40 : 10;
        add_loads(live.store, second * NS_PER_SECOND,
                  (const struct load[]){{"app;a", samples}, {NULL}});
        store_seal(live.store, (second + 1) * NS_PER_SECOND);
        live.store = history_bound(live.store, &(struct history_budget){0}, &live.query);
    }
    assert_true(live.store->slices.count < 2000);
    assert_changes(live, "a -75.0%!\n");
}

static unsigned poisson(uint64_t *seed, double mean)
{
    unsigned count = 0;
    while ((mean += log((test_random(seed, 1 << 30) + 1.0) / (1 << 30))) > 0)
        count++;
    return count;
}

TEST(chance_alone_seldom_reports_anything)
{
    enum { ROWS = 300, TRIALS = 300 };
    uint64_t seed = 1;
    unsigned alarms = 0;
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        /* The new side runs three times as long in odd trials, and at half the rate in some. */
        unsigned length = trial % 2 ? 3 : 1, size = trial % 3 ? 1 : 2;
        struct judge judge = {{1, 1}, {1, size}, length};
        struct weight old[ROWS], new[ROWS];
        for (unsigned row = 0; row < ROWS; row++) {
            uint64_t before = poisson(&seed, 1000.0 / (row + 1));
            uint64_t after = poisson(&seed, 1000.0 / (row + 1) * length / size);
            old[row] = (struct weight){before, before};
            new[row] = (struct weight){after, after * size};
            judge_offer(&judge, old[row], new[row]);
        }
        for (unsigned row = 0; row < ROWS; row++)
            alarms += judge_change(&judge, old[row], new[row]).significant;
    }
    assert_in_range(alarms, 0, TRIALS / 100);
}

static bool regresses(struct store *old, struct store *new, double percent)
{
    COMPARED both = compare(old, new, false);
    SCOPED(view_destroy) struct view *view = view_create(both.store, &both.query);
    uint32_t row;
    return diff_has_regression(view, percent, &row);
}

TEST(a_regression_is_significant_and_above_the_limit)
{
    assert_true(regresses(RUN(1, {"app;a", 1000}), RUN(1, {"app;a", 1300}), 25));
    assert_false(regresses(RUN(1, {"app;a", 1000}), RUN(1, {"app;a", 1300}), 35));
    assert_false(regresses(RUN(1, {"app;a", 10}), RUN(1, {"app;a", 15}), 5));
    assert_false(regresses(RUN(1, {"app;a", 1000}), RUN(1, {"app;a", 100}), 0));
    assert_true(regresses(RUN(1, {"app;a", 900}, {"app;b", 100}),
                          RUN(1, {"app;a", 800}, {"app;b", 200}), 50));
    assert_true(regresses(RUN(1, {"app;a", 1000}), RUN(1, {"app;a", 800}, {"app;b", 200}), 15));
    assert_false(regresses(RUN(1, {"app;a", 1000}), RUN(1, {"app;a", 800}, {"app;b", 200}), 25));
}

static struct store *run_with_late_waits(void)
{
    struct store *store = RUN(2, {"app;f", 1000});
    VEC_PUSH(&store->events,
             {store_string(store, EVENT_OFF_CPU), store_string(store, "ns"), .since = store->end});
    store_add(store, store->end,
              (struct cell){.stack = 1, .event = 1, .samples = 1, .period = NS_PER_SECOND});
    store_seal(store, 4 * NS_PER_SECOND);
    return store;
}

static double merged_cpus(const struct store *first, const struct store *second, uint16_t event)
{
    SCOPED(store_destroy) struct store *all = NULL;
    assert_ok(merge_profiles((struct merge_input[]){{first, "a"}, {second, "b"}}, 2, &all));
    QUERY(query);
    query.event = event;
    BYTES file = export_bytes("ptop", all, &query);
    SCOPED(store_destroy) struct store *saved = import_bytes(file.bytes, file.size, NULL);
    SCOPED(view_destroy) struct view *view = view_create(saved, &query);
    assert_true(view->sums.period > 0);
    return view->cpus_per_period * (double)view->sums.period;
}

TEST(an_event_that_was_not_measured_throughout_has_no_rate)
{
    SCOPED(store_destroy) struct store *late = run_with_late_waits();
    SCOPED(store_destroy) struct store *plain = RUN(4, {"app;f", 1000});
    assert_near(merged_cpus(late, plain, 0), 0.25, 1e-9);
    assert_near(merged_cpus(late, late, 1), 0, 0);
    late->events.items[1].since = 0;
    assert_near(merged_cpus(late, late, 1), 0.25, 1e-9);
    assert_near(merged_cpus(late, plain, 1), 0, 0);
    assert_near(merged_cpus(plain, late, 1), 0, 0);

    COMPARED by_rates = compare(run_with_late_waits(), run_with_late_waits(), true);
    assert_int_equal(by_rates.store->events.count, 1);
    assert_contains(store_text(by_rates.store, by_rates.store->notices.items[0]), "off-cpu");
    COMPARED by_sums = compare(run_with_late_waits(), run_with_late_waits(), false);
    assert_int_equal(by_sums.store->events.count, 2);
}

TEST(merged_files_keep_their_sums_and_are_a_level)
{
    SCOPED(store_destroy) struct store *first = RUN(1, {"app;a", 3}, {"app;b", 1});
    /* The same object and addresses, but other functions. */
    SCOPED(store_destroy) struct store *second = RUN(2, {"app;c", 5}, {"app;a", 2});
    second->events.items[0].name = store_string(second, "task-clock");
    SCOPED(store_destroy) struct store *third = folded("app;a 7\n");
    const struct merge_input inputs[] = {{first, "one"}, {second, "two"}, {third, "three"}};
    SCOPED(store_destroy) struct store *all = NULL;
    assert_ok(merge_profiles(inputs, ARRAY_LENGTH(inputs), &all));

    QUERY(query);
    assert_ok(key_list_parse(&query.levels, "symbol,file"));
    query.hierarchy = true;
    assert_rows(all, &query,
                "a 5000000\n  one 3000000\n  two 2000000\nc 5000000\n  two 5000000\n"
                "b 1000000\n  one 1000000\n");
    assert_int_equal(all->events.count, 2);
    query.event = 1;
    assert_rows(all, &query, "a 7\n  three 7\n");
}

int main(void)
{
    return RUN_TESTS(
        cmocka_unit_test(one_faster_function_leaves_the_others_unchanged),
        cmocka_unit_test(new_and_vanished_functions_are_listed),
        cmocka_unit_test(functions_match_across_a_renamed_program_and_changed_parameters),
        cmocka_unit_test(overloads_stay_apart), cmocka_unit_test(rates_are_compared_on_request),
        cmocka_unit_test(different_events_are_refused),
        cmocka_unit_test(folded_stacks_compare_with_anything_of_their_unit),
        cmocka_unit_test(levels_nest_and_fold),
        cmocka_unit_test(the_screens_flame_graph_compares_totals),
        cmocka_unit_test(a_live_baseline_compares_rates_with_what_came_after_it),
        cmocka_unit_test(a_baseline_keeps_its_edges_as_history_ages),
        cmocka_unit_test(chance_alone_seldom_reports_anything),
        cmocka_unit_test(a_regression_is_significant_and_above_the_limit),
        cmocka_unit_test(an_event_that_was_not_measured_throughout_has_no_rate),
        cmocka_unit_test(merged_files_keep_their_sums_and_are_a_level));
}
