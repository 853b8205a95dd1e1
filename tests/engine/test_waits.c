/* --off-cpu, on programs whose waits are known. */
#include "support/sampled.h"

#include <signal.h>

#define FOLDED " record -q -o - --format folded "

TEST(a_thread_that_waits_for_a_lock_shows_how_long_and_where)
{
    const char *user = as_normal_user();
    build_program("waits");
    run_ok("%s ./ptop record -q --off-cpu -o out/waits.ptop -- ./waits mutex 2", user);
    SCOPED(free)
    char *wall = run_output(PTOP " out/waits.ptop --clock wall --format folded --comms waiter");
    assert_near(stacks_share_of(wall, ";waiter;take_lock;", "^"), 70, 5);
    SCOPED(free)
    char *off = run_output(PTOP " out/waits.ptop --clock off --format folded --comms waiter");
    SCOPED(free)
    char *on = run_output(PTOP " out/waits.ptop --clock cpu --format folded --comms waiter");
    assert_near(stacks_weight(off, "^") + stacks_weight(on, "^"), stacks_weight(wall, "^"), 0);
    assert_true(stacks_weight(on, "^") < stacks_weight(off, "^") / 10);
}

static void assert_deadlock_shows(const char *program)
{
    need_root();
    need_perf_events();
    pid_t stuck = spawn("./%s deadlock >%s.log", program, program);
    run_ok("until grep -qs stuck %s.log; do sleep 0.01; done", program);
    SCOPED(free) char *folded = run_output(PTOP FOLDED "--off-cpu --duration 0.5 -p %d", stuck);
    finish(stuck, SIGKILL);
    assert_near(stacks_share_of(folded, ";main;lock_both[^;]*;take_lock;", "^"), 50, 5);
    assert_near(stacks_share_of(folded, ";lock_backwards;lock_both[^;]*;take_lock;", "^"), 50, 5);
    assert_true(stacks_weight(folded, "^") > 0.8e9);
}

TEST(a_deadlock_older_than_ptop_has_its_stacks)
{
    build_program("waits");
    assert_deadlock_shows("waits");
}

TEST(so_has_one_in_code_that_keeps_frame_pointers)
{
    run_ok("cc -D_GNU_SOURCE -O0 -pthread -o framed " PROGRAMS "/waits.c");
    assert_deadlock_shows("framed");
}

TEST(time_without_a_free_cpu_is_told_apart)
{
    need_perf_events();
    build_program("waits");
    SCOPED(free) char *folded = run_output(PTOP FOLDED "--clock wall -- ./waits crowd 0.8");
    assert_true(stacks_share_of(folded, ";\\[run queue]$", "^") > 42);
    assert_true(stacks_share_of(folded, ";spin", "^") > 40);
}

TEST(a_clock_that_was_not_recorded_is_refused)
{
    need_perf_events();
    RUN_RESULT result =
        run(PTOP " record -q -o plain.ptop -- true && " PTOP " plain.ptop --clock off");
    assert_int_equal(result.status, 1);
    assert_contains(result.err, "--off-cpu");
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(a_thread_that_waits_for_a_lock_shows_how_long_and_where),
                     cmocka_unit_test(a_deadlock_older_than_ptop_has_its_stacks),
                     cmocka_unit_test(so_has_one_in_code_that_keeps_frame_pointers),
                     cmocka_unit_test(time_without_a_free_cpu_is_told_apart),
                     cmocka_unit_test(a_clock_that_was_not_recorded_is_refused));
}
