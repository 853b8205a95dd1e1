/* Out of memory or of descriptors, ptop either does its whole job or says what it lacks. It gives
 * the terminal back, and saves what it sampled while it still can. */
#include "base/file.h"
#include "support/shop.h"
#include "support/tty.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MIB = 1 << 20 };

static void build_shares(void)
{
    run_ok("test -e shares || cc -O2 -g -o shares " PROGRAMS "/shares.c");
}

/* Lets a running child have only this much more than it has. */
static void leave_memory(pid_t pid, rlim_t more)
{
    SCOPED(free) char *pages = file_read_value("/proc/%d/statm", pid);
    rlim_t size = strtoul(pages, NULL, 10) * (rlim_t)getpagesize() + more;
    assert_int_equal(prlimit(pid, RLIMIT_AS, &(struct rlimit){size, size}, NULL), 0);
}

static void assert_holds_samples(const char *path)
{
    SCOPED(free) char *folded = run_output(PTOP " %s --format folded", path);
    assert_contains(folded, "main;phase_a;sixty");
}

TEST(a_report_is_whole_or_says_that_memory_ran_out)
{
    need_memory_limits();
    run_ok("seq 60000 | sed 's/.*/app;main;outer&;inner& 1/' | gzip >many.gz");
    SCOPED(free) char *whole = run_output(PTOP " many.gz --format folded | cksum");
    int refusals = 0;
    for (unsigned kib = 6000;; kib += kib / 5, refusals++) {
        RUN_RESULT result = run("ulimit -v %u; exec " PTOP " many.gz -o out.folded", kib);
        if (!result.status)
            break;
        assert_int_equal(result.status, 1);
        assert_contains(result.err, "raise 'ulimit -v'");
        assert_int_not_equal(access("out.folded", F_OK), 0);
    }
    assert_true(refusals > 3);
    SCOPED(free) char *written = run_output("cksum <out.folded");
    assert_string_equal(written, whole);
}

TEST(a_recording_is_saved_before_memory_runs_out)
{
    need_memory_limits();
    need_perf_events();
    build_shares();
    pid_t pid =
        spawn(PTOP " record -o early.ptop -- sh -c './shares 0.3; touch ran; sleep 600' 2>err");
    await_file("ran");
    leave_memory(pid, 20 * MIB);
    assert_int_equal(finish(pid, 0), 1);
    SCOPED(free) char *err = run_output("cat err");
    assert_contains(err, "sampling stopped because memory ran out; what came before is written");
    assert_holds_samples("early.ptop");
}

TEST(the_live_screen_stops_sampling_and_can_still_save)
{
    need_memory_limits();
    need_perf_events();
    build_shares();
    TTY tty = tty_start(120, 30, PTOP " -d 0.1 -- ./shares 600");
    tty_await(tty, "sixty");
    leave_memory(tty_pid(tty), 20 * MIB);
    tty_await(tty, "memory ran out");
    tty_type(tty, "s" ENTER);
    tty_await(tty, "Saved profile.ptop");
    tty_type(tty, "q");
    assert_int_equal(tty_finish(tty), 0);
    assert_holds_samples("profile.ptop");
}

TEST(a_failed_allocation_gives_the_terminal_back)
{
    need_memory_limits();
    run_ok("truncate -s 1G large");
    TTY tty = shop_open(80, 24, SHOP_PLAIN, "");
    tty_settle(tty);
    leave_memory(tty_pid(tty), 0);
    tty_type(tty, "O\025large" ENTER);
    assert_int_equal(tty_finish(tty), 1);
    assert_true(tty_is_restored(tty));
    assert_contains(tty_text(tty), "ptop: out of memory");
}

/* The steps grow, since a machine with many CPUs needs many. */
#define FOR_RISING_LIMIT(limit) for (unsigned(limit) = 8; true; (limit) += 1 + (limit) / 48)

TEST(a_recording_has_its_names_or_says_that_descriptors_ran_out)
{
    need_perf_events();
    build_shares();
    FOR_RISING_LIMIT (limit) {
        RUN_RESULT result =
            run("ulimit -n %u; exec " PTOP " record -o few.ptop -- ./shares 0.3", limit);
        if (!result.status)
            break;
        assert_contains(result.err, "ulimit -");
        assert_int_equal(result.status, 1);
    }
    assert_holds_samples("few.ptop");
}

TEST(a_report_is_whole_or_says_that_descriptors_ran_out)
{
    shop_write("shop.ptop", SHOP_PLAIN);
    FOR_RISING_LIMIT (limit) {
        RUN_RESULT result = run(
            "exec 3<&0 4<&0 5<&0 6<&0; ulimit -n %u; exec " PTOP " shop.ptop -o shop.txt", limit);
        if (!result.status)
            break;
        assert_contains(result.err, "raise 'ulimit -n'");
    }
    run_ok("grep -q dict_find shop.txt");
}

TEST(the_live_screen_can_save_with_as_few_descriptors_as_let_it_start)
{
    need_perf_events();
    build_shares();
    unlink("profile.ptop");
    FOR_RISING_LIMIT (limit) {
        TTY tty = tty_start(120, 30, "prlimit --nofile=%u " PTOP " -d 0.1 -- ./shares 600", limit);
        for (int i = 0;
             i < 6000 && !strstr(tty_text(tty), "ptop: ") && !strstr(tty_text(tty), "? help"); i++)
            tty_read(tty, 10);
        if (strstr(tty_text(tty), "? help")) {
            tty_await(tty, "sixty");
            tty_type(tty, "s" ENTER);
            tty_await(tty, "Saved profile.ptop");
            break;
        }
        tty_await(tty, "ulimit -");
        assert_int_equal(tty_finish(tty), 1);
        assert_true(tty_is_restored(tty));
    }
    assert_holds_samples("profile.ptop");
}

int main(void)
{
    return RUN_TESTS(
        cmocka_unit_test(a_report_is_whole_or_says_that_memory_ran_out),
        cmocka_unit_test(a_recording_is_saved_before_memory_runs_out),
        cmocka_unit_test(the_live_screen_stops_sampling_and_can_still_save),
        cmocka_unit_test(a_failed_allocation_gives_the_terminal_back),
        cmocka_unit_test(a_recording_has_its_names_or_says_that_descriptors_ran_out),
        cmocka_unit_test(a_report_is_whole_or_says_that_descriptors_ran_out),
        cmocka_unit_test(the_live_screen_can_save_with_as_few_descriptors_as_let_it_start));
}
