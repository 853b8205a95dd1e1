/* `ptop diff`, and `ptop report` on other tools' files and on several at once. */
#include "support/test.h"

#include <string.h>

static const json_t *rows_of(const json_t *report)
{
    return json_object_get(json_array_get(json_object_get(report, "events"), 0), "rows");
}

static const char *symbol_of(const json_t *row)
{
    return json_string_value(json_object_get(json_object_get(row, "keys"), "symbol"));
}

static size_t count_significant(const json_t *report)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(rows_of(report)); i++)
        count += json_is_true(json_object_get(json_array_get(rows_of(report), i), "significant"));
    return count;
}

#define assert_status(expected, ...)                                                               \
    ({                                                                                             \
        RUN_RESULT result_ = run(__VA_ARGS__);                                                     \
        assert_that(result_.status == (expected), "status %d:\n%s", result_.status, result_.err);  \
    })

TEST(one_function_of_three_made_faster_is_reported_alone)
{
    need_perf_events();
    run_ok("cc -O2 -o before " PROGRAMS "/thirds.c && cc -O2 -DSPEEDUP=4 -o after " PROGRAMS
           "/thirds.c");
    run_ok(PTOP " record -e cpu-clock:u -F 2000 -o old.ptop -- ./before 200");
    run_ok(PTOP " record -e cpu-clock:u -F 2000 -o again.ptop -- ./before 200");
    run_ok(PTOP " record -e cpu-clock:u -F 2000 -o new.ptop -- ./after 200");

    SCOPED(json_decref) json_t *faster = run_json(PTOP " diff old.ptop new.ptop --format json");
    assert_int_equal(count_significant(faster), 1);
    const json_t *row = json_array_get(rows_of(faster), 0);
    assert_string_equal(symbol_of(row), "second");
    assert_near(json_number_value(json_object_get(row, "delta")) /
                    json_number_value(json_object_get(row, "old")),
                -0.75, 0.08);

    SCOPED(json_decref) json_t *steady = run_json(PTOP " diff old.ptop again.ptop --format json");
    assert_true(json_array_size(rows_of(steady)) >= 3);
    assert_int_equal(count_significant(steady), 0);

    assert_status(0, PTOP " diff old.ptop new.ptop --fail-above 5");
    assert_status(0, PTOP " diff old.ptop again.ptop --fail-above 5");
    assert_status(3, PTOP " diff new.ptop old.ptop --fail-above 5");

    /* Any two kinds of input give the same verdict. */
    run_ok(PTOP " report old.ptop -o old.folded && " PTOP " report new.ptop -o new.pb.gz");
    SCOPED(json_decref) json_t *mixed = run_json(PTOP " diff old.folded new.pb.gz --format json");
    assert_int_equal(count_significant(mixed), 1);
    assert_true(json_equal(json_object_get(json_array_get(rows_of(mixed), 0), "delta"),
                           json_object_get(row, "delta")));
    SCOPED(json_decref) json_t *exported = run_json(PTOP " diff old.ptop new.pb.gz --format json");
    assert_int_equal(count_significant(exported), 1);
}

static void write_pair(void)
{
    write_file("old.folded", "app;main;parse 1000\napp;main;draw 1000\n");
    write_file("new.folded", "app;main;parse 1000\napp;main;draw 3000\n");
}

TEST(a_regression_is_named_and_the_output_still_written)
{
    write_pair();
    RUN_RESULT result = run(PTOP " diff old.folded new.folded --fail-above 150%% -o out.csv");
    assert_int_equal(result.status, 3);
    assert_contains(result.err, "draw went from 1.0K to 3.0K: +200.0%");
    SCOPED(free) char *csv = run_output("cat out.csv");
    assert_contains(csv, ",draw,1000,3000,2000,true\n");
    assert_status(0, PTOP " diff old.folded new.folded --fail-above 250");
    assert_status(0, PTOP " diff old.folded new.folded --fail-above 5 --filter '!draw'");
}

TEST(a_saved_comparison_reopens_as_one)
{
    write_pair();
    run_ok(PTOP " diff old.folded new.folded -o both.ptop");
    SCOPED(free) char *folded = run_output(PTOP " report both.ptop --format folded");
    assert_string_equal(folded, "app;main;draw 1000 3000\napp;main;parse 1000 1000\n");
}

TEST(mistakes_are_named)
{
    static const struct {
        const char *arguments, *message;
        int status;
    } cases[] = {
        {"old.folded", "name two profiles", 2},
        {"old.folded new.folded --children", "compares self time", 2},
        {"old.folded missing", "cannot open missing", 1},
        {"old.folded new.folded --normalize total", "not none or duration", 2},
        {"old.folded new.folded --normalize duration", "does not say how long", 1},
        {"old.folded new.folded --fail-above -1", "not a percentage", 2},
        {"old.folded " SOURCE_DIR "/tests/fixtures/version1.ptop", "different events", 1},
    };
    write_pair();
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        RUN_RESULT result = run(PTOP " diff %s", cases[i].arguments);
        assert_contains(result.err, cases[i].message);
        assert_int_equal(result.status, cases[i].status);
    }
}

TEST(several_files_merge_with_file_as_a_level)
{
    write_pair();
    run_ok(PTOP " report new.folded -o new.pb.gz");
    SCOPED(free) char *sum = run_output(PTOP " report old.folded new.pb.gz --format folded");
    assert_string_equal(sum, "app;main;draw 4000\napp;main;parse 2000\n");
    SCOPED(free) char *parts = run_output(PTOP " old.folded new.pb.gz --sort file --format csv");
    assert_contains(parts, ",new.pb.gz,4000,4000,");
    assert_contains(parts, ",old.folded,2000,2000,");
    SCOPED(free)
    char *one = run_output(PTOP " report old.folded new.pb.gz --filter file:old --format folded");
    assert_string_equal(one, "app;main;draw 1000\napp;main;parse 1000\n");
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(one_function_of_three_made_faster_is_reported_alone),
                     cmocka_unit_test(a_regression_is_named_and_the_output_still_written),
                     cmocka_unit_test(a_saved_comparison_reopens_as_one),
                     cmocka_unit_test(mistakes_are_named),
                     cmocka_unit_test(several_files_merge_with_file_as_a_level));
}
