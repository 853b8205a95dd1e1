/* text, json and csv, and choosing a format. */
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "formats/digits.h"
#include "formats/format.h"
#include "support/exports.h"
#include "support/profile.h"
#include "support/test.h"

#include <signal.h>
#include <sys/resource.h>

static struct store *small_profile(void)
{
    struct store *store = profile_create();
    store_set_fact(store, FACT_HOST, "db7");
    profile_add(store, 0, "app;main;parse(int)", 600);
    profile_add(store, 0, "app;main;libc.so.6`memcpy", 300);
    profile_add(store, 0, "helper;[truncated];[kernel.kallsyms]`schedule", 100);
    VEC_LAST(&store->objects).kind = CODE_KERNEL;
    store_seal(store, 2 * NS_PER_SECOND);
    return store;
}

static json_t *export_json(const struct store *store, const struct query *query)
{
    SCOPED(free) char *text = export_text("json", store, query);
    json_error_t error;
    json_t *json = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    assert_that(json, "%s in:\n%s", error.text, text);
    return json;
}

static json_t *event_of(json_t *json, size_t index)
{
    return json_array_get(json_object_get(json, "events"), index);
}

TEST(text_has_its_context_and_perfs_layout)
{
    SCOPED(store_destroy) struct store *store = small_profile();
    assert_export("text", store, NULL,
                  "# host    : db7\n"
                  "# event   : cpu-clock at 999 Hz\n"
                  "# window  : 2 s, the whole run\n"
                  "#\n"
                  "# Total Lost Samples: 0\n"
                  "#\n"
                  "# Samples: 3  of event 'cpu-clock'\n"
                  "# Event count (approx.): 1000\n"
                  "#\n"
                  "# Overhead  Command  Shared Object      Symbol\n"
                  "# ........  .......  .................  ......\n"
                  "#\n"
                  "    60.00%  app      app                [.] parse\n"
                  "    30.00%  app      libc.so.6          [.] memcpy\n"
                  "    10.00%  helper   [kernel.kallsyms]  [k] schedule\n\n");
}

TEST(text_nests_and_names_its_filters)
{
    SCOPED(store_destroy) struct store *store = small_profile();
    QUERY(query);
    assert_ok(key_list_parse(&query.levels, "comm,symbol"));
    query.hierarchy = true;
    query.absolute = false;
    string_list_add(&query.filters, "!comm:helper");
    SCOPED(free) char *text = export_text("text", store, &query);
    assert_contains(text, "# filters : !comm:helper (percentages are of the samples that pass)\n");
    assert_contains(text, "#    Overhead  Command / Symbol\n");
    assert_contains(text, "   100.00%     app\n"
                          "       66.67%     [.] parse\n"
                          "       33.33%     [.] memcpy\n");
}

TEST(a_view_saved_from_the_screen_has_its_callers_and_all_its_rows)
{
    SCOPED(store_destroy) struct store *store = profile_create();
    for (unsigned i = 0; i < 40; i++) {
        SCOPED(free) char *sample = xasprintf("app;main;work%u", i);
        profile_add(store, 0, sample, 100 - i);
    }
    store_seal(store, NS_PER_SECOND);
    QUERY(query);
    query.hierarchy = true;
    query.fold_rule = FOLD_HOT;
    query.page_rows = 10;
    profile_open(store, &query, "work0");
    SCOPED(free) char *text = export_text("text", store, &query);
    assert_contains(text, "<- main\n");
    assert_contains(text, "work39\n");
    assert_lacks(text, "more");
    SCOPED(free) char *csv = export_text("csv", store, &query);
    assert_contains(csv, "cpu-clock,app,app,work0,main,3,1,100,100,");
    assert_contains(csv, "work39,,2,");
    query.view = VIEW_FLAME;
    SCOPED(free) char *from_flame = export_text("csv", store, &query);
    assert_contains(from_flame, "cpu-clock,app,app,work39,,2,");
}

TEST(json_follows_the_interface)
{
    SCOPED(store_destroy) struct store *store = small_profile();
    QUERY(query);
    assert_ok(key_list_parse(&query.levels, "cpu,symbol"));
    query.hierarchy = true;
    string_list_add(&query.filters, "parse");
    SCOPED(json_decref) json_t *json = export_json(store, &query);
    SCOPED(free) char *compact = json_dumps(json, JSON_COMPACT);
    for (char *c = compact; *c; c++)
        if (*c == '"')
            *c = '\'';
    assert_string_equal(
        compact,
        "{'version':1,'duration_s':2,'facts':{'host':'db7'},'notices':[],'counters':[],"
        "'events':[{'name':'cpu-clock','unit':'ns','samples':3,'period':1000,'shown_period':600,"
        "'lost':0,'throttled':0,'whole_stacks':0,'rows':["
        "{'keys':{'cpu':0},'samples':1,'self':600,'total':600,'percent':60.0,'rows':["
        "{'keys':{'symbol':'parse'},'full_symbol':'parse(int)','dso':'app',"
        "'samples':1,'self':600,"
        "'total':600,'percent':60.0,'rows':[]},"
        "{'keys':{'symbol':'main'},'dso':'app','samples':0,'self':0,'total':600,'percent':0.0,'"
        "rows':[]}"
        "]}]}]}");
}

static json_int_t sum_of_leaves(json_t *parent)
{
    json_t *rows = json_object_get(parent, "rows");
    json_int_t sum = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        sum += sum_of_leaves(json_array_get(rows, i));
    return json_array_size(rows) ? sum : json_integer_value(json_object_get(parent, "self"));
}

TEST(json_holds_every_event_in_full_whatever_is_folded)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        SCOPED(store_destroy) struct store *store = random_profile(seed);
        QUERY(query);
        query.hierarchy = seed % 2;
        query.fold_rule = FOLD_CLOSED;
        SCOPED(json_decref) json_t *json = export_json(store, &query);
        for (size_t event = 0; event < 2; event++)
            assert_int_equal(sum_of_leaves(event_of(json, event)),
                             json_integer_value(json_object_get(event_of(json, event), "period")));
        json_t *counters = json_object_get(json, "counters");
        assert_true(json_is_real(json_object_get(json_array_get(counters, 0), "value")));
        assert_true(json_is_null(json_object_get(json_array_get(counters, 1), "value")));
    }
}

static struct store *profile_of_one(const char *name)
{
    struct store *store = profile_create();
    profile_add(store, 0, "app;x", 7);
    VEC_LAST(&store->functions).name = VEC_LAST(&store->functions).short_name =
        store_string(store, name);
    store_seal(store, NS_PER_SECOND);
    return store;
}

TEST(names_stay_text_in_json_and_on_a_terminal)
{
    for (const char *const *name = hostile_names; *name; name++) {
        SCOPED(store_destroy) struct store *store = profile_of_one(*name);
        SCOPED(json_decref) json_t *json = export_json(store, NULL);
        json_t *row = json_array_get(json_object_get(event_of(json, 0), "rows"), 0);
        SCOPED(free) char *clean = text_clean(*name);
        assert_string_equal(
            json_string_value(json_object_get(json_object_get(row, "keys"), "symbol")), clean);
        QUERY(query);
        string_list_add(&query.filters, "!\x1b[2J");
        SCOPED(free) char *text = export_text("text", store, &query);
        assert_contains(text, clean);
        assert_lacks(text, "\x1b");
    }
}

TEST(csv_quotes_names_and_defuses_formulas)
{
    static const char *const cases[][2] = {
        {"plain", "plain"},     {"=cmd()", "\"'=cmd()\""}, {"-[A b]", "\"'-[A b]\""},
        {" @x", "\"' @x\""},    {"a;b", "\"a;b\""},        {"f<a, b>", "\"f<a, b>\""},
        {"a\"b", "\"a\"\"b\""}, {"a\nb", "a\\x0ab"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        SCOPED(store_destroy) struct store *store = profile_of_one(cases[i][0]);
        SCOPED(free)
        char *expected = xasprintf("event,comm,dso,symbol,samples,self,total,percent\n"
                                   "cpu-clock,app,app,%s,1,7,7,100.0000\n",
                                   cases[i][1]);
        assert_export("csv", store, NULL, expected);
    }
}

TEST(every_format_takes_a_profile_with_nothing_in_it)
{
    SCOPED(store_destroy) struct store *no_events = store_create();
    SCOPED(store_destroy) struct store *no_samples = profile_create();
    for (const struct format *format = formats; format->name; format++) {
        BYTES first = export_bytes(format->name, no_events, NULL);
        BYTES second = export_bytes(format->name, no_samples, NULL);
        assert_lacks(first.bytes, "nan%");
        assert_lacks(second.bytes, "nan%");
    }
    SCOPED(json_decref) json_t *json = export_json(no_events, NULL);
    assert_null(event_of(json, 0));
}

TEST(numbers_print_as_printf_would)
{
    uint64_t seed = 1;
    for (unsigned i = 0; i < 20000; i++) {
        double value = test_random(&seed, 2000000) / (i % 2 ? 8000.0 : 19997.0);
        char expected[32];
        snprintf(expected, sizeof expected, "%.*f", (int)(i % 7), value);
        assert_string_equal(fixed_text(value, i % 7).text, expected);
    }
}

TEST(a_format_is_chosen_by_name_or_extension)
{
    const struct format *format;
    assert_ok(format_choose(NULL, "Out.PB.GZ", &format));
    assert_string_equal(format->name, "pprof");
    assert_ok(format_choose("JSON", "out.txt", &format));
    assert_string_equal(format->name, "json");
    assert_ok(format_choose(NULL, "-", &format));
    assert_string_equal(format->name, "text");
    assert_error(format_choose(NULL, "out.xyz", &format), "give --format");
    assert_error(format_choose("foldd", "-", &format), "did you mean folded?");
}

TEST(a_failed_write_leaves_the_earlier_file)
{
    SCOPED(store_destroy) struct store *store = random_profile(3);
    QUERY(query);
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    for (const struct format *format = formats; format->name; format++) {
        run_ok("rm -rf room && mkdir room && echo earlier >room/out");
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, usual.rlim_max});
        struct error *error = format_save(format, "room/out", true, store, &query);
        setrlimit(RLIMIT_FSIZE, &usual);
        assert_error(error, "cannot write room/out: File too large");
        SCOPED(free) char *left = run_output("ls -A room; cat room/out");
        assert_string_equal(left, "out\nearlier\n");
        assert_error(format_save(format, "/dev/full", false, store, &query), "No space left");
        assert_ok(format_save(format, "room/other", false, store, &query));
    }
}

int main(void)
{
    return RUN_TESTS(
        cmocka_unit_test(text_has_its_context_and_perfs_layout),
        cmocka_unit_test(text_nests_and_names_its_filters),
        cmocka_unit_test(a_view_saved_from_the_screen_has_its_callers_and_all_its_rows),
        cmocka_unit_test(json_follows_the_interface),
        cmocka_unit_test(json_holds_every_event_in_full_whatever_is_folded),
        cmocka_unit_test(names_stay_text_in_json_and_on_a_terminal),
        cmocka_unit_test(csv_quotes_names_and_defuses_formulas),
        cmocka_unit_test(every_format_takes_a_profile_with_nothing_in_it),
        cmocka_unit_test(numbers_print_as_printf_would),
        cmocka_unit_test(a_format_is_chosen_by_name_or_extension),
        cmocka_unit_test(a_failed_write_leaves_the_earlier_file));
}
