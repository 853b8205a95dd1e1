/* The views of real programs whose answers are known. */
#include "support/shares.h"
#include "support/test.h"

#include <string.h>

#define BUILD_DRILL "cc -O2 -g " PROGRAMS "/drill.c -o drill"
#define RECORD PTOP " record -e cpu-clock -F 3000"

TEST(a_function_called_75_to_25_from_two_callers)
{
    need_perf_events();
    run_ok(BUILD_DRILL " && " RECORD " -o calls.ptop -- ./drill callers 0.8");
    SCOPED(free) char *focus = run_output(PTOP " report calls.ptop --callers shared_work");
    assert_near(share_in(focus, "<- thrice", 1), 75, 5);
    assert_near(share_in(focus, "<- once", 1), 25, 5);

    SCOPED(free)
    char *tree = run_output(PTOP " report calls.ptop --view calls --filter under:shared_work "
                                 "--percentage relative");
    assert_near(share_in(tree, "thrice", 0), 75, 5);
    assert_near(share_in(tree, "once", 0), 25, 5);
    /* Six calls deep, and counted once. */
    assert_near(share_in(tree, "descend (recursive)", 0), 100, 1);
    assert_null(strstr(strstr(tree, "descend") + 1, "descend"));

    SCOPED(free)
    char *inverted = run_output(PTOP " report calls.ptop --invert --symbols shared_work "
                                     "--percentage relative");
    assert_near(share_in(inverted, "<- thrice", 0), 75, 5);
    assert_near(share_in(inverted, "<- descend (recursive)", 0), 75, 5);
}

TEST(a_hot_line_in_a_long_function)
{
    need_perf_events();
    run_ok(BUILD_DRILL);
    SCOPED(free)
    char *source = run_output(PTOP " -e cpu-clock -F 3000 --annotate long_function "
                                   "--annotate-mode source -- ./drill line 0.6");
    assert_near(share_in(source, "HOT LINE", 0), 90, 7);
    assert_near(share_in(source, "CALLS INLINED", 0), 10, 7);
    assert_near(share_in(source, "INLINED LINE */  (inlined stir)", 0), 10, 7);
    assert_near(share_in(source, "CALLS OUT", 0), 9, 7);
    assert_contains(source, "void long_function(void)");
    assert_lacks(source, "# note: ");
}

TEST(a_snapshot_annotates_without_the_binary_or_the_source)
{
    need_perf_events();
    run_ok("mkdir gone && cp " PROGRAMS "/drill.c gone && cc -O2 -g gone/drill.c -o gone/drill");
    run_ok("SECRET=in_the_environment " RECORD " -o line.ptop -- gone/drill line 0.4");
    run_ok("mkdir -p kept/gone && mv gone/drill.c kept/gone && rm -r gone");
    SCOPED(free) char *bare = run_output(PTOP " report line.ptop --annotate long_function");
    assert_contains(bare, "gone/drill.c is missing; name its folder with --source-dir");
    assert_contains(bare, "<shared_work>");
    assert_contains(bare, " ^ ");
    assert_contains(bare, "drill.c:");
    assert_lacks(bare, "HOT LINE");

    /* A copy of a snapshot keeps the code, and gains none of the source that it was shown with. */
    run_ok(PTOP " report line.ptop --annotate long_function --source-dir kept -o copy.ptop");
    SCOPED(free) char *copy = run_output(PTOP " report copy.ptop --annotate long_function");
    assert_string_equal(strstr(copy, "# long_function"), strstr(bare, "# long_function"));

    const char *report = PTOP " report copy.ptop --annotate long_function --annotate-mode source "
                              "--source-dir kept";
    run_ok("sed -i 's/$/\\r/' kept/gone/drill.c");
    SCOPED(free) char *found = run_output("%s", report);
    assert_near(share_in(found, "HOT LINE", 0), 90, 8);
    assert_lacks(found, "# note: ");
    assert_lacks(found, "\\x0d");

    run_ok("sed -i '1i /* a new line */' kept/gone/drill.c");
    SCOPED(free) char *changed = run_output("%s", report);
    assert_contains(changed, "drill.c has changed since the recording");

    SCOPED(free) char *caller = run_output(PTOP " report line.ptop --annotate main");
    assert_near(share_in(caller, "<long_function>", 0), 100, 10);
}

TEST(stripped_code_is_disassembled)
{
    need_perf_events();
    run_ok("cc -O2 -s " PROGRAMS "/drill.c -o bare");
    SCOPED(free) char *text = run_output(PTOP " -e cpu-clock --view annotate -- ./bare line 0.2");
    assert_contains(text, "# [bare+0x");
    assert_contains(text, "bare has no line numbers; build it with -g");
    assert_contains(text, " ^ ");
}

TEST(source_that_is_newer_than_the_binary_is_doubted)
{
    need_perf_events();
    run_ok("cp " PROGRAMS "/drill.c new.c && cc -O2 -g new.c -o old && touch -d '-1 hour' old");
    SCOPED(free) char *text = run_output(PTOP " -e cpu-clock --annotate long -- ./old line 0.1");
    assert_contains(text, "new.c is newer than the binary");
}

TEST(page_faults_by_function)
{
    need_perf_events();
    run_ok(BUILD_DRILL " && " PTOP " record -e page-faults,minor-faults -c 1 "
                       "--call-graph fp -o faults.ptop -- ./drill faults 0");
    SCOPED(free)
    char *text = run_output(PTOP " report faults.ptop --sort symbol --side-by-side --filter touch_ "
                                 "--percentage relative");
    assert_contains(text, "page-faults");
    assert_contains(text, "minor-faults");
    for (int event = 0; event < 2; event++) {
        assert_near(share_in(text, "touch_many", event), 75, 2);
        assert_near(share_in(text, "touch_few", event), 25, 2);
    }
}

TEST(mistakes_in_the_flags_are_named)
{
    write_file("small.folded", "app;main;parse 3\n");
    const char *const cases[][2] = {
        {"--annotate prase", "did you mean parse?"},
        {"--callers nothing_like_it", "no sampled function is called 'nothing_like_it'"},
        {"--view graph", "'graph' is not tree, functions, calls"},
        {"--annotate-mode binary", "is not both, source or assembly"},
        {"--source-dir small.folded", "Not a directory"},
        {"--annotate ''", "name is empty"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        RUN_RESULT result = run(PTOP " report small.folded %s", cases[i][0]);
        assert_int_not_equal(result.status, 0);
        assert_contains(result.err, cases[i][1]);
    }
    SCOPED(free) char *text = run_output(PTOP " report small.folded --annotate parse");
    assert_contains(text, "does not hold the function's instructions");
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(a_function_called_75_to_25_from_two_callers),
                     cmocka_unit_test(a_hot_line_in_a_long_function),
                     cmocka_unit_test(a_snapshot_annotates_without_the_binary_or_the_source),
                     cmocka_unit_test(stripped_code_is_disassembled),
                     cmocka_unit_test(source_that_is_newer_than_the_binary_is_doubted),
                     cmocka_unit_test(page_faults_by_function),
                     cmocka_unit_test(mistakes_in_the_flags_are_named));
}
