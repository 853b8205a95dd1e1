/* Scaling, metrics, ageing and summaries, from counts that are given. */
#include "base/clock.h"
#include "formats/stat/print.h"
#include "model/counters/summary.h"
#include "support/test.h"

#include <math.h>
#include <string.h>

#define LOG(name) SCOPED(counter_log_destroy) struct counter_log *name = new_log()
#define TABLE(name, log) SCOPED(counter_table_destroy) struct counter_table *name = table_of(log)
#define SUMMARY SCOPED(counter_summary_destroy) struct counter_summary

static struct counter_log *new_log(void)
{
    struct counter_log *log = counter_log_create();
    log->title = "'x'";
    counter_log_add_site(log, COUNTER_SITE_NOWHERE);
    return log;
}

static uint32_t add_counter(struct counter_log *log, const char *kind)
{
    bool is_clock = role_is_clock(counter_role_of(kind));
    return counter_log_add_counter(log, (struct counter){.name = kind,
                                                         .kind = kind,
                                                         .unit = is_clock ? "msec" : "",
                                                         .scale = is_clock ? 1e-6 : 1});
}

static void add_reading(struct counter_log *log, uint32_t counter, uint32_t site, uint64_t value)
{
    VEC_PUSH(&VEC_LAST(&log->intervals).readings,
             (struct counter_reading){counter, site, value, 1000, 1000});
}

static struct counter *add_count(struct counter_log *log, const char *kind, uint64_t value)
{
    if (!log->intervals.count)
        counter_log_add_interval(log, 0, NS_PER_SECOND);
    add_reading(log, add_counter(log, kind), 0, value);
    return &VEC_LAST(&log->counters);
}

static struct counter_table *table_of(const struct counter_log *log)
{
    struct counter_table *table = counter_table_create(log, (struct table_options){0});
    counter_table_fill(table, log->intervals.items, log->intervals.count);
    return table;
}

static double metric(const struct counter_table *table, size_t event)
{
    return counter_table_at(table, event, 0)->metrics[0];
}

static char *printed(const struct counter_log *log, struct stat_style style)
{
    struct buffer text = {0};
    SCOPED(stat_printer_destroy) struct stat_printer *printer = stat_printer_create(log, &style);
    stat_print_totals(printer, &text);
    return buffer_release(&text);
}

static struct counter_log *published_log(void)
{
    struct counter_log *log = new_log();
    counter_log_add_interval(log, 0, 154822978);
    add_count(log, "task-clock", 1708761321);
    add_count(log, "cycles", 5205202243);
    add_count(log, "stalled-cycles-frontend", 3856436920);
    add_count(log, "stalled-cycles-backend", 1600790871);
    add_count(log, "instructions", 2603501247);
    add_count(log, "branches", 484357498);
    add_count(log, "branch-misses", 6388934);
    return log;
}

TEST(the_published_example_in_the_table)
{
    SCOPED(counter_log_destroy) struct counter_log *log = published_log();
    SCOPED(free) char *text = printed(log, (struct stat_style){.group_digits = true});
    assert_string_equal(
        text,
        "\n Performance counter stats for 'x':\n\n"
        "          1,708.76 msec task-clock                       #   11.037 CPUs utilized\n"
        "     5,205,202,243      cycles                           #    3.046 GHz\n"
        "     3,856,436,920      stalled-cycles-frontend          #   74.09% frontend cycles idle\n"
        "     1,600,790,871      stalled-cycles-backend           #   30.75% backend cycles idle\n"
        "     2,603,501,247      instructions                     #    0.50  insn per cycle\n"
        "                                                         #    1.48  stalled cycles per "
        "insn\n"
        "       484,357,498      branches                         #  283.455 M/sec\n"
        "         6,388,934      branch-misses                    #    1.32% of all branches\n"
        "\n       0.154822978 seconds time elapsed\n\n");
}

TEST(the_published_example_in_other_styles)
{
    SCOPED(counter_log_destroy) struct counter_log *log = published_log();
    SCOPED(free) char *csv = printed(log, (struct stat_style){.separator = ";"});
    assert_contains(csv, "2603501247;;instructions;1000;100.00;0.50;insn per "
                         "cycle\n;;;;;1.48;stalled cycles per insn\n");
    SCOPED(free)
    char *only = printed(log, (struct stat_style){.separator = ",", .metric_only = true});
    assert_string_equal(
        only, "GHz,frontend cycles idle,backend cycles idle,insn per cycle,stalled cycles per insn,"
              "branch-misses of all branches,\n3.046,74.09,30.75,0.50,1.48,1.32,\n");
    SCOPED(free) char *json = printed(log, (struct stat_style){.json = true, .metric_only = true});
    SCOPED(json_decref) json_t *object = json_loads(json, 0, NULL);
    assert_string_equal(json_string_value(json_object_get(object, "GHz")), "3.046");
    SCOPED(free) char *coloured = printed(log, (struct stat_style){.colour = true});
    assert_contains(coloured, "\033[31m  74.09%\033[0m");
    assert_contains(coloured, "\033[33m  30.75%\033[0m");
    assert_contains(coloured, "#    1.32% of");
}

TEST(the_other_published_values)
{
    LOG(log);
    add_count(log, "instructions", 10007743852);
    add_count(log, "cycles", 7542051194);
    add_count(log, "branch-misses", 23301);
    add_count(log, "branches", 401684);
    TABLE(table, log);
    assert_near(metric(table, 0), 1.327, 0.0005);
    assert_near(metric(table, 2), 5.801, 0.0005);
}

TEST(each_cache_level_has_its_own_ratio)
{
    static const char *const pairs[][2] = {{"L1-dcache-load-misses", "L1-dcache-loads"},
                                           {"L1-icache-load-misses", "L1-icache-loads"},
                                           {"LLC-load-misses", "LLC-loads"},
                                           {"dTLB-load-misses", "dTLB-loads"},
                                           {"iTLB-load-misses", "iTLB-loads"},
                                           {"cache-misses", "cache-references"}};
    LOG(log);
    for (size_t i = 0; i < ARRAY_LENGTH(pairs); i++) {
        add_count(log, pairs[i][0], 60);
        add_count(log, pairs[i][1], 100 * (i + 1));
    }
    TABLE(table, log);
    for (size_t i = 0; i < ARRAY_LENGTH(pairs); i++)
        assert_near(metric(table, 2 * i), 60.0 / (double)(i + 1), 1e-9);
}

TEST(only_like_events_pair_and_zero_divides_nothing)
{
    LOG(log);
    add_count(log, "instructions", 600)->without = WITHOUT_KERNEL;
    add_count(log, "cycles", 1000);
    add_count(log, "instructions", 500);
    add_count(log, "cycles", 200)->without = WITHOUT_KERNEL;
    add_count(log, "instructions", 1)->cgroup = "web";
    add_count(log, "instructions", 1)->without = WITHOUT_USER;
    add_count(log, "branch-misses", 5);
    add_count(log, "branches", 0);
    TABLE(table, log);
    assert_near(metric(table, 0), 3, 1e-9);
    assert_near(metric(table, 2), 0.5, 1e-9);
    assert_true(isnan(metric(table, 1)) && isnan(metric(table, 4)) && isnan(metric(table, 5)) &&
                isnan(metric(table, 6)));
}

TEST(repeats_give_the_mean_and_its_error)
{
    LOG(log);
    log->timing = TIMING_REPEATS;
    add_counter(log, "page-faults");
    for (uint64_t run = 1; run <= 3; run++) {
        counter_log_add_interval(log, 10 * run * NS_PER_SECOND, 11 * run * NS_PER_SECOND);
        add_reading(log, 0, 0, 1000 * run + 58);
    }
    SCOPED(free) char *text = printed(log, (struct stat_style){0});
    assert_contains(text, "(3 runs)");
    assert_contains(text, " 2058      page-faults");
    assert_contains(text, "( +- 28.05% )");
    assert_contains(text, " 2.000 +- 0.577 seconds time elapsed  ( +- 28.87% )");
}

/* Two CPUs; in second N, CPU 0 is busy and CPU 1 half so, and there are N faults on each. */
static void add_second(struct counter_log *log, uint64_t second)
{
    if (!second) {
        log->cpu_wide = true;
        log->cpu_count = 2;
        log->sites.count = 0;
        for (int cpu = 0; cpu < 2; cpu++)
            counter_log_add_site(log, (struct counter_site){cpu, cpu, 0, 0, 0, -1});
        add_counter(log, "page-faults");
        add_counter(log, KIND_BUSY_TIME);
        add_counter(log, "cpu-clock");
        add_counter(log, "cycles");
        VEC_LAST(&log->counters).state = COUNTER_UNSUPPORTED;
    }
    counter_log_add_interval(log, second * NS_PER_SECOND, (second + 1) * NS_PER_SECOND);
    for (uint32_t cpu = 0; cpu < 2; cpu++) {
        add_reading(log, 0, cpu, second);
        add_reading(log, 1, cpu, NS_PER_SECOND >> cpu);
        add_reading(log, 2, cpu, NS_PER_SECOND);
    }
}

TEST(a_summary_follows_its_window)
{
    LOG(log);
    for (uint64_t second = 0; second < 20; second++)
        add_second(log, second);
    SUMMARY *summary =
        counter_summary_create(log, 5 * NS_PER_SECOND + 9, 8 * NS_PER_SECOND + 9, SPLIT_CPU);
    assert_int_equal(summary->panels.count, 2);
    assert_string_equal(summary->panels.items[0].text, "1.50 of 2");
    assert_near(summary->panels.items[0].history.top, 2, 0);
    const struct counter_panel *faults = &summary->panels.items[1];
    assert_string_equal(faults->text, "12/s");
    assert_int_equal(faults->history.count, 3);
    assert_near(faults->history.points[0], 10, 0);
    assert_near(faults->history.points[2], 14, 0);

    assert_int_equal(summary->rows.count, 10);
    assert_string_equal(summary->rows.items[0].value_text, "36");
    assert_string_equal(summary->rows.items[5].part, "CPU1");
    assert_string_equal(summary->rows.items[5].metric_text, "0.50 CPUs utilized");
    assert_string_equal(VEC_LAST(&summary->rows).value_text, "<not supported>");
    assert_true(isnan(VEC_LAST(&summary->rows).value));
    assert_true(summary->can_split[SPLIT_SOCKET] && !summary->can_split[SPLIT_THREAD]);

    SUMMARY *empty =
        counter_summary_create(log, 90 * NS_PER_SECOND, 99 * NS_PER_SECOND, SPLIT_THREAD);
    assert_string_equal(empty->panels.items[0].text, "-");
    assert_int_equal(empty->split, SPLIT_NONE);
}

TEST(a_long_run_stays_small_with_exact_totals)
{
    const uint64_t seconds = 50000, pinned = 1000 * NS_PER_SECOND;
    LOG(log);
    for (uint64_t second = 0; second < seconds; second++) {
        add_second(log, second);
        counter_log_age(log, pinned, pinned + 10 * NS_PER_SECOND);
    }
    assert_in_range(log->intervals.count, 60, 500);
    SCOPED(counter_log_destroy) struct counter_log *copy = counter_log_copy(log);
    assert_true(counter_log_is_valid(copy));
    SUMMARY *whole = counter_summary_create(copy, 0, seconds * NS_PER_SECOND, SPLIT_NONE);
    assert_near(whole->rows.items[0].value, seconds * (seconds - 1), 0);
    const struct counter_history *history = &whole->rows.items[0].history;
    assert_int_equal(history->count, COUNTER_HISTORY_POINTS);
    for (size_t i = 0; i < history->count; i++)
        assert_near(history->points[i], 2.0 * (double)seconds * ((double)i + 0.5) / history->count,
                    (double)seconds / 20);
    SUMMARY *paused = counter_summary_create(copy, pinned, pinned + 10 * NS_PER_SECOND, SPLIT_NONE);
    assert_int_equal(paused->rows.items[0].history.count, 10);
    assert_near(paused->rows.items[0].value, 20090, 0);

    VEC_LAST(&copy->intervals).readings.items[0].site = 2;
    assert_false(counter_log_is_valid(copy));
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(the_published_example_in_the_table),
                     cmocka_unit_test(the_published_example_in_other_styles),
                     cmocka_unit_test(the_other_published_values),
                     cmocka_unit_test(each_cache_level_has_its_own_ratio),
                     cmocka_unit_test(only_like_events_pair_and_zero_divides_nothing),
                     cmocka_unit_test(repeats_give_the_mean_and_its_error),
                     cmocka_unit_test(a_summary_follows_its_window),
                     cmocka_unit_test(a_long_run_stays_small_with_exact_totals));
}
