/* Going back to a moment, and annotating what perf recorded. */
#include "support/shares.h"
#include "support/tty.h"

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

/* From a screen that shows `drill line`, with the cursor on the top row. */
static void tour_the_views(struct tty *tty)
{
    tty_type(tty, "2");
    tty_await_selected(tty, "long_function");
    tty_type(tty, ENTER);
    tty_await(tty, "← main");
    tty_await(tty, "→ shared_work");
    tty_type(tty, "j");
    tty_await_selected(tty, "[its own code]");
    tty_type(tty, "a");
    tty_await_selected(tty, "HOT LINE");
    tty_type(tty, "3");
    /* Not main: it is folded away unless a sample happens to fall in it. */
    tty_await(tty, "▾ _start");
    tty_await_selected(tty, "long_function");
    tty_type(tty, "4");
    tty_await(tty, "▏long_function");
    tty_type(tty, "5");
    tty_await(tty, "CPUs in drill");
    tty_type(tty, "q");
    assert_int_equal(tty_finish(tty), 0);
}

TEST(every_view_shows_a_perf_data)
{
    need_perf_events();
    run_ok(BUILD_DRILL " && perf record -q -N -e cpu-clock --call-graph dwarf -F 999 -o tour.data "
                       "-- ./drill line 1");
    TTY tty = tty_start(100, 30, PTOP " tour.data");
    tty_await(tty, "long_function");
    tour_the_views(tty);
}

TEST(every_view_shows_a_paused_run)
{
    need_perf_events();
    run_ok(BUILD_DRILL);
    TTY tty = tty_start(100, 30, PTOP " -e cpu-clock -d 0.1 -- ./drill line 600");
    tty_await(tty, "shared_work");
    tty_await(tty, "1,");
    tty_type(tty, " ");
    tty_await(tty, "PAUSED");
    tour_the_views(tty);
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(a_half_second_spike_is_found_30_seconds_later),
                     cmocka_unit_test(a_perf_data_is_annotated),
                     cmocka_unit_test(every_view_shows_a_perf_data),
                     cmocka_unit_test(every_view_shows_a_paused_run));
}
