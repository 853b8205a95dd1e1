/* Going back to a moment, and annotating what perf recorded. */
#include "support/shares.h"
#include "support/test.h"

#include <string.h>

#define BUILD_DRILL "cc -O2 -g " PROGRAMS "/drill.c -o drill"

TEST(a_half_second_spike_is_found_30_seconds_later)
{
    need_perf_events();
    run_ok(BUILD_DRILL " && " PTOP " record -e cpu-clock -o spike.ptop -- ./drill spike 30");
    SCOPED(free) char *whole = run_output(PTOP " report spike.ptop --sort symbol");
    assert_true(share_in(whole, "spike", 0) < 50);

    SCOPED(free) char *timeline = run_output(PTOP " report spike.ptop --view timeline");
    const char *lane = strstr(timeline, "100.00%");
    assert_non_null(lane);
    double peak = strtod(lane + strlen("100.00%"), NULL);
    assert_that(peak > 1.5 && peak < 3.5, "the peak is not the spike in:\n%s", timeline);

    SCOPED(free)
    char *moment =
        run_output(PTOP " report spike.ptop --sort symbol --time %f,%f", peak, peak + 0.4);
    assert_true(share_in(moment, "spike", 0) > 70);
    SCOPED(free) char *later = run_output(PTOP " report spike.ptop --sort symbol --time 5,");
    assert_lacks(later, "[.] spike");
}

TEST(a_perf_data_is_annotated)
{
    need_perf_events();
    run_ok(BUILD_DRILL " && perf record -q -N -e cpu-clock --call-graph dwarf -F 999 -o line.data "
                       "-- ./drill line 1");
    const char *flags = "--annotate long_function --annotate-mode source";
    SCOPED(free) char *text = run_output(PTOP " report line.data %s", flags);
    assert_near(share_in(text, "HOT LINE", 0), 90, 7);
    assert_near(share_in(text, "CALLS OUT", 0), 9, 7);

    run_ok(PTOP " report line.data -o line.ptop && rm drill");
    SCOPED(free) char *kept = run_output(PTOP " report line.ptop %s", flags);
    assert_string_equal(strstr(kept, "# long_function"), strstr(text, "# long_function"));
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(a_half_second_spike_is_found_30_seconds_later),
                     cmocka_unit_test(a_perf_data_is_annotated));
}
