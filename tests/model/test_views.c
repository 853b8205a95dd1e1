#include "base/clock.h"
#include "model/beside.h"
#include "model/cgroup_name.h"
#include "model/filter.h"
#include "model/timeline.h"
#include "support/profile.h"
#include "support/test.h"

#include <string.h>

static struct store *example(void)
{
    struct store *store = profile_create();
    profile_add(store, 0, "server;main;serve;parse", 50);
    profile_add(store, 0, "server;main;load;parse", 10);
    profile_add(store, 0, "server;main;serve;libc`memcpy", 20);
    profile_add(store, 0, "server;parse", 5);
    profile_add(store, 0, "Tool;main;walk;walk;walk", 12);
    profile_add(store, 0, "Tool;[truncated];std::sort(int*)", 3);
    store_seal(store, NS_PER_SECOND);
    return store;
}

#define EXAMPLE()                                                                                  \
    SCOPED(store_destroy) struct store *store = example();                                         \
    SCOPED_VALUE(query_deinit) struct query query;                                                 \
    query_init(&query)

TEST(levels_nest_and_functions_open_into_callers)
{
    EXAMPLE();
    query.hierarchy = true;
    profile_open(store, &query, "parse");
    profile_open(store, &query, "serve");
    assert_rows(store, &query,
                "server 85\n  app 65\n    parse 65\n      serve 50\n        main 50\n"
                "      load 10\n      [start of stack] 5\n  libc 20\n    memcpy 20\n"
                "Tool 15\n  app 15\n    walk 12\n    std::sort 3\n");
}

TEST(totals_count_recursion_once)
{
    EXAMPLE();
    query.view = VIEW_FUNCTIONS;
    query.order = ORDER_TOTAL;
    assert_rows(store, &query,
                "main 0/92\nserve 0/70\nparse 65/65\nmemcpy 20/20\nwalk 12/12\nload 0/10\n"
                "std::sort 3/3\n");
}

static uint64_t kept_by(const char *line)
{
    EXAMPLE();
    filter_split(line, &query.filters);
    VEC_FOR_EACH (term, &query.filters)
        assert_ok(filter_check(*term));
    SCOPED(view_destroy) struct view *view = view_create(store, &query);
    return view->sums.shown_period;
}

TEST(each_kind_of_term_keeps_what_it_says)
{
    static const struct {
        const char *line;
        uint64_t kept;
    } cases[] = {
        {"ars", 65},
        {"sym:ars", 65},
        {"=ars", 0},
        {"=parse", 65},
        {"comm:tool", 15},
        {"comm:TOOL", 0},
        {"COMM:Tool", 15},
        {"!comm:tool", 85},
        {"under:serve", 70},
        {"under:parse", 65},
        {"!under:main", 8},
        {"dso:libc", 20},
        {"std::sort", 3},
        {"int", 0},
        {"sort(int", 3},
        {"=std::sort(int*)", 3},
        {"/^(w|m)/", 32},
        {"/^s.*t$/", 3},
        {"cpu:0,2-3", 100},
        {"cpu:1", 0},
        {"cpu::halt", 0},
        {"!!parse", 65},
        {"/a b|walk/", 12},
        {"cgroup:docker", 0},
        {"under:serve !dso:libc", 50},
        {"  !dso:libc   under:serve ", 50},
        {"comm:=server under:load", 10},
        {"under:=[truncated]", 3},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
        assert_that(kept_by(cases[i].line) == cases[i].kept, "'%s' keeps %lu", cases[i].line,
                    kept_by(cases[i].line));
}

TEST(spaces_stay_inside_names)
{
    SCOPED_VALUE(string_list_deinit) string_list terms = {0};
    filter_split("f(int, char) comm:\"Web Content\" =operator new !dso:x", &terms);
    assert_int_equal(terms.count, 4);
    assert_string_equal(terms.items[0], "f(int, char)");
    assert_string_equal(terms.items[1], "comm:Web Content");
    assert_string_equal(terms.items[2], "=operator new");
    assert_string_equal(terms.items[3], "!dso:x");
}

TEST(bad_terms_name_the_cause)
{
    assert_error(filter_check("pid:abc"), "not a list of numbers");
    assert_error(filter_check("cpu:3-1"), "not a list of numbers");
    assert_error(filter_check("/(/"), "bad regex");
    assert_error(filter_check("comm:"), "no text");
    assert_error(filter_check("/((a{99}){99}){99}/"), "at most 8192");
    assert_error(filter_check("/(a*)\\1/"), "back-references");
}

TEST(lists_of_names_are_exact)
{
    EXAMPLE();
    VEC_PUSH(&query.filters,
             filter_term_for_names(SORT_SYMBOL, "pars, walk,std::sort(int*),mem.py"));
    assert_rows(store, &query, "walk 12\nstd::sort 3\n");
}

TEST(percentages_follow_the_denominator)
{
    EXAMPLE();
    string_list_add(&query.filters, "dso:libc");
    SCOPED(view_destroy) struct view *absolute = view_create(store, &query);
    assert_near(view_percent(absolute, absolute->rows.items[0].self), 20, 1e-9);
    query.absolute = false;
    SCOPED(view_destroy) struct view *relative = view_create(store, &query);
    assert_near(view_percent(relative, relative->rows.items[0].self), 100, 1e-9);
}

TEST(like_short_names_are_shown_in_full)
{
    SCOPED(store_destroy) struct store *store = profile_create();
    profile_add(store, 0, "a;f(int)", 3);
    profile_add(store, 0, "a;f(char)", 2);
    profile_add(store, 0, "a;g(int)", 1);
    store_seal(store, 1);
    SCOPED_VALUE(query_deinit) struct query query;
    query_init(&query);
    assert_rows(store, &query, "f(int) 3\nf(char) 2\ng 1\n");
}

TEST(a_hot_row_sums_up_its_small_children_but_keeps_the_selected_one)
{
    SCOPED(store_destroy) struct store *store = profile_create();
    for (int i = 1; i <= 9; i++)
        profile_add(store, 0, (char[]){'a', ';', (char)('0' + i), 0}, (uint64_t)i);
    store_seal(store, 1);
    SCOPED_VALUE(query_deinit) struct query query;
    query_init(&query);
    query.hierarchy = true;
    SCOPED(view_destroy) struct view *whole = view_create(store, &query);
    query.fold_rule = FOLD_HOT;
    query.page_rows = 5;
    assert_rows(store, &query, "a 45\n  app 45\n    9 9\n    8 8\n    7 7\n    6 more 21\n");
    query.selected = VEC_LAST(&whole->rows).id;
    assert_rows(store, &query,
                "a 45\n  app 45\n    9 9\n    8 8\n    7 7\n    1 1\n    5 more 20\n");
}

TEST(a_window_holds_its_own_samples_and_their_trend)
{
    SCOPED(store_destroy) struct store *store = profile_create();
    for (uint64_t ms = 0; ms < 16000; ms++)
        profile_add(store, ms * NS_PER_MS, ms < 12000 ? "a;early" : "a;late", NS_PER_MS);
    store_seal(store, 16 * NS_PER_SECOND);
    profile_add(store, 16 * NS_PER_SECOND, "a;unsealed", 1);
    SCOPED_VALUE(query_deinit) struct query query;
    query_init(&query);
    query.window.length = 8 * NS_PER_SECOND;
    assert_rows(store, &query, "early 4000000000\nlate 4000000000\n");
    SCOPED(view_destroy) struct view *view = view_create(store, &query);
    assert_near((double)view->rows.items[0].self * view->cpus_per_period, 0.5, 1e-9);
    for (size_t point = 0; point < TREND_POINTS; point++)
        assert_near(view->rows.items[1].trend[point], point < 4 ? 0 : 1e9, 1e5);

    query.window = (struct window){.end = 13 * NS_PER_SECOND, .length = 3 * NS_PER_SECOND};
    assert_rows(store, &query, "early 2000000000\nlate 1000000000\n");
}

TEST(text_in_a_store_is_clean_and_bounded)
{
    SCOPED(store_destroy) struct store *store = store_create();
    string_id id = store_string(store, "a\033[2J\xff\xc3\xa9\n");
    assert_string_equal(store_text(store, id), "a\\x1b[2J\\xff\xc3\xa9\\x0a");
    SCOPED(free) char *first = xasprintf("%*s1", 2 * STORE_MAX_TEXT, "");
    SCOPED(free) char *second = xasprintf("%*s2", 2 * STORE_MAX_TEXT, "");
    id = store_string(store, first);
    assert_true(strlen(store_text(store, id)) <= STORE_MAX_TEXT);
    assert_int_not_equal(id, store_string(store, second));
}

TEST(a_cgroup_shows_as_its_container_or_unit)
{
#define ID "3f4e8a1b2c9d00112233445566778899aabbccddeeff00112233445566778899"
    static const char *const cases[][2] = {
        {"/system.slice/docker-" ID ".scope", "docker:3f4e8a1b2c9d"},
        {"/docker/" ID "/init", "docker:3f4e8a1b2c9d"},
        {"/kubepods/burstable/pod12/" ID, "container:3f4e8a1b2c9d"},
        {"/system.slice/nginx.service/workers", "nginx.service"},
        {"/user.slice/user@1000.service/app.slice/editor.scope", "editor.scope"},
        {"/batch/night", "/batch/night"},
    };
    SCOPED_VALUE(arena_deinit) struct arena arena = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
        assert_string_equal(cgroup_short_name(cases[i][0], &arena), cases[i][1]);
}

TEST(an_event_that_began_late_has_no_earlier_time)
{
    SCOPED(store_destroy) struct store *store = profile_create();
    for (uint64_t second = 0; second < 8; second++)
        profile_add(store, second * NS_PER_SECOND, "app;main;work", NS_PER_SECOND / 4);
    store_seal(store, 8 * NS_PER_SECOND);
    string_id ns = store->events.items[0].unit;
    VEC_PUSH(&store->events, {store_string(store, EVENT_OFF_CPU), ns, .since = store->end});
    VEC_PUSH(&store->events, {store_string(store, EVENT_WALL_CLOCK), ns, .is_wall_clock = true,
                              .since = store->end});
    struct cell wait = store->slices.items[0].cells.items[0];
    wait.event = 1;
    wait.period = 3 * NS_PER_SECOND / 4;
    for (uint64_t second = 8; second < 10; second++) {
        profile_add(store, second * NS_PER_SECOND, "app;main;work", NS_PER_SECOND / 4);
        store_add(store, second * NS_PER_SECOND, wait);
    }
    store_seal(store, 10 * NS_PER_SECOND);

    const double threads[] = {0.25, 0.75, 1};
    for (uint16_t event = 0; event < 3; event++) {
        SCOPED(view_destroy)
        struct view *view =
            view_create(store, &(struct query){.levels = {{SORT_COMM}, 1}, .event = event});
        assert_int_equal(view->sums.start, event ? 8 * NS_PER_SECOND : 0);
        assert_int_equal(view->history_start, view->sums.start);
        assert_near((double)view->sums.period * view->cpus_per_period, threads[event], 1e-9);
    }
    SCOPED(view_destroy)
    struct view *before = view_create(
        store,
        &(struct query){.levels = {{SORT_COMM}, 1}, .event = 2, .window = {5 * NS_PER_SECOND}});
    assert_int_equal(before->sums.period, 0);
}

TEST(a_sliver_of_time_has_no_rate_of_its_own)
{
    SCOPED(store_destroy) struct store *store = profile_create();
    for (uint64_t time = 0; time < 10 * NS_PER_SECOND; time += 10 * NS_PER_MS)
        profile_add(store, time, "app;work", 10 * NS_PER_MS);
    store_seal(store, 10 * NS_PER_SECOND);
    profile_add(store, store->end, "app;work", 10 * NS_PER_MS);
    store_seal(store, store->end + NS_PER_MS);
    SCOPED(view_destroy)
    struct view *view = view_create(store, &(struct query){VIEW_TIMELINE, .page_columns = 10});
    assert_int_equal(view->timeline->column_count, 10);
    assert_near(timeline_lane(view->timeline, 0)[9] / 1e9, 1.01 / 1.001, 1e-4);
    SCOPED(view_destroy)
    struct view *brief = view_create(
        store, &(struct query){.window = {.length = 500 * NS_PER_MS}, .levels = {{SORT_COMM}, 1}});
    for (size_t point = 0; point < TREND_POINTS; point++)
        assert_near(VEC_AT(&brief->rows, 0).trend[point] / 1e9, 1, 0.05);
}

/* The view's rows add up to all that is shown, under each event. Returns their number. */
static size_t count_rows(const struct store *store, const struct query *query, uint64_t *last_id)
{
    SCOPED(view_destroy) struct view *view = view_create(store, query);
    for (size_t event = 0; event < view->beside->column_count; event++) {
        uint64_t sum = 0;
        for (size_t row = 0; row < view->rows.count; row++)
            sum += view->beside->columns[event].weights[row].period;
        assert_int_equal(sum, view->beside->columns[event].whole);
    }
    assert_int_equal(view->beside->columns[1].weights[0].period, 1);
    *last_id = VEC_LAST(&view->rows).id;
    return view->rows.count;
}

TEST(a_long_list_opens_by_stages_on_the_screen_and_is_whole_in_files)
{
    enum { FUNCTIONS = 20000 };
    SCOPED(store_destroy) struct store *store = profile_create();
    VEC_PUSH(&store->events, {store_string(store, "page-faults")});
    for (uint64_t i = 1; i <= FUNCTIONS; i++) {
        SCOPED(free) char *sample = xasprintf("app;f%d", (int)i);
        profile_add(store, 0, sample, i);
        struct cell other = VEC_LAST(&store->slices.items[0].cells);
        other.event = 1;
        other.period = FUNCTIONS + 1 - i;
        store_add(store, 0, other);
    }
    store_seal(store, NS_PER_SECOND);
    SCOPED_VALUE(query_deinit)
    struct query query = {VIEW_FUNCTIONS, .side_by_side = true, .page_rows = 20};
    uint64_t rest;
    assert_int_equal(count_rows(store, &query, &rest), FUNCTIONS);
    query.function = VEC_AT(&store->functions, FUNCTION_TRUNCATED + 1).key;
    query.fold_rule = FOLD_HOT;
    /* The smallest is listed too, since the user came here with it. */
    assert_int_equal(count_rows(store, &query, &rest), 4002);
    map_at(&query.folds, rest)->number = FOLD_CHOICE_OPEN;
    assert_int_equal(count_rows(store, &query, &rest), 16002);
    map_at(&query.folds, rest)->number = FOLD_CHOICE_OPEN;
    assert_int_equal(count_rows(store, &query, &rest), FUNCTIONS);
}

int main(void)
{
    return RUN_TESTS(
        cmocka_unit_test(a_cgroup_shows_as_its_container_or_unit),
        cmocka_unit_test(levels_nest_and_functions_open_into_callers),
        cmocka_unit_test(an_event_that_began_late_has_no_earlier_time),
        cmocka_unit_test(a_sliver_of_time_has_no_rate_of_its_own),
        cmocka_unit_test(a_long_list_opens_by_stages_on_the_screen_and_is_whole_in_files),
        cmocka_unit_test(totals_count_recursion_once),
        cmocka_unit_test(each_kind_of_term_keeps_what_it_says),
        cmocka_unit_test(spaces_stay_inside_names), cmocka_unit_test(bad_terms_name_the_cause),
        cmocka_unit_test(lists_of_names_are_exact),
        cmocka_unit_test(percentages_follow_the_denominator),
        cmocka_unit_test(like_short_names_are_shown_in_full),
        cmocka_unit_test(a_hot_row_sums_up_its_small_children_but_keeps_the_selected_one),
        cmocka_unit_test(a_window_holds_its_own_samples_and_their_trend),
        cmocka_unit_test(text_in_a_store_is_clean_and_bounded));
}
