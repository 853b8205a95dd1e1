/* Under each kind of overload the keys answer, losses are counted, and names are right after it. */
#include "support/sampled.h"
#include "support/tty.h"

#include <signal.h>
#include <unistd.h>

#define CLOCK " -e cpu-clock "

static void assert_keys_answer(struct tty *tty)
{
    tty_await(tty, "1 Tree");
    tty_type(tty, "2");
    tty_await(tty, "Total");
    tty_type(tty, " ");
    tty_await(tty, "PAUSED");
    tty_type(tty, " 1");
    tty_await_absence(tty, "PAUSED");
}

static void save_at_the_end(struct tty *tty)
{
    tty_await(tty, "exited");
    run_ok("rm -f saved.ptop");
    tty_type(tty, "ssaved.ptop" ENTER);
    await_file("saved.ptop");
}

static void assert_shares_are_named(void)
{
    STACKS stacks = run_output(PTOP " report saved.ptop --format folded --filter comm:=shares");
    assert_near(stacks_share(stacks, "^shares;_start;.*;main;phase_a;sixty"), 60, 6);
    assert_near(stacks_share(stacks, "^shares;_start;.*;main;phase_b;qsort"), 30, 6);
}

TEST(at_the_highest_rate)
{
    need_perf_events();
    build_program("shares");
    TTY tty = tty_start(80, 24, PTOP CLOCK "-F max -- ./shares 5");
    assert_keys_answer(tty);
    save_at_the_end(tty);
    assert_shares_are_named();
}

TEST(among_2000_short_processes_a_second)
{
    need_perf_events();
    build_program("shares");
    build_program("storm");
    TTY tty = tty_start(80, 24, PTOP CLOCK "-- ./storm 2000 4 ./shares 2");
    assert_keys_answer(tty);
    save_at_the_end(tty);
    assert_shares_are_named();
    STACKS stacks = run_output(PTOP " report saved.ptop --format folded --filter '!comm:=shares'");
    assert_share(stacks, "^storm(;|$)", 95);
}

TEST(among_5000_threads_with_1024_files)
{
    need_whole_machine();
    build_program("threads");
    run_ok("rm -f go ready");
    pid_t target = spawn("./threads 5000 20 100");
    await_file("ready");
    TTY tty = tty_start(80, 24, "prlimit --nofile=1024: " PTOP CLOCK "-p %d", target);
    assert_keys_answer(tty);
    write_file("go", "");
    assert_int_equal(finish(target, 0), 0);
    save_at_the_end(tty);
    STACKS stacks = run_output(PTOP " report saved.ptop --format folded");
    assert_near(stacks_weight(stacks, "^threads;.*;late_work"), 2e9, 4e8);
}

/* The news of the exec is lost in the storm, and nothing happens after it. */
TEST(after_five_seconds_of_being_stopped)
{
    need_perf_events();
    build_program("shares");
    build_program("storm");
    run_ok("rm -f go");
    write_file("late", "until [ -e go ]; do sleep 0.05; done; exec ./storm 2000 2 ./shares 8\n");
    TTY tty = tty_start(80, 24, PTOP CLOCK "-- sh late");
    assert_keys_answer(tty);
    kill(tty_pid(tty), SIGSTOP);
    write_file("go", "");
    run_ok("until ps --ppid %d -o comm= | grep -q shares; do sleep 0.05; done", tty_pid(tty));
    sleep(3);
    kill(tty_pid(tty), SIGCONT);
    assert_keys_answer(tty);
    save_at_the_end(tty);
    assert_shares_are_named();
    SCOPED(json_decref) json_t *profile = run_json(PTOP " report saved.ptop --format json");
    assert_true(event_number(profile, "lost") > 500);
    assert_true(event_number(profile, "samples") + event_number(profile, "lost") > 7000);
}

TEST(on_256_cpus_thinned_samples_keep_their_weights)
{
    need_perf_events();
    SCOPED(json_decref) json_t *result = run_json(BUILD_DIR "/bench/many_cpus 256 4000 4");
    assert_true(json_is_true(json_object_get(result, "thinned")));
    assert_near(json_number_value(json_object_get(result, "weight_kept")), 100, 0.5);
    assert_near(json_number_value(json_object_get(result, "worst_share_error")), 0, 2);
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(at_the_highest_rate),
                     cmocka_unit_test(among_2000_short_processes_a_second),
                     cmocka_unit_test(among_5000_threads_with_1024_files),
                     cmocka_unit_test(after_five_seconds_of_being_stopped),
                     cmocka_unit_test(on_256_cpus_thinned_samples_keep_their_weights));
}
