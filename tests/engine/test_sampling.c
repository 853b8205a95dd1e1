/* The live source, on the real kernel and real programs. */
#include "support/sampled.h"

#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define FOLDED " record -q -o - --format folded "
#define JSON " record -q -o - --format json "
#define CLOCK "-e cpu-clock "

static void assert_shares(const char *folded, double tolerance)
{
    assert_near(stacks_share_of(folded, ";main;phase_a;sixty", ";main;"), 60, tolerance);
    assert_near(stacks_share_of(folded, ";main;phase_b;qsort", ";main;"), 30, tolerance);
    assert_near(stacks_share_of(folded, ";thirty", ";main;phase_b;qsort"), 100, 2);
    assert_near(stacks_share_of(folded, ";main;phase_c;ten", ";main;"), 10, tolerance);
    assert_near(stacks_share_of(folded, "shares;_start;", "shares;"), 100, 2);
}

TEST(a_program_without_frame_pointers_shows_its_shares_and_callers)
{
    need_perf_events();
    build_program("shares");
    SCOPED(free) char *folded = run_output(PTOP FOLDED "-- ./shares 2");
    assert_shares(folded, 3);
}

TEST(each_stack_method_gives_what_it_can)
{
    need_perf_events();
    build_program("shares");
    SCOPED(free) char *none = run_output(PTOP FOLDED "--call-graph none -- ./shares 0.2");
    assert_contains(none, "shares;sixty ");
    assert_lacks(none, "[truncated]");
    SCOPED(free) char *tiny = run_output(PTOP FOLDED "--call-graph dwarf,16 -- ./shares 0.2");
    assert_contains(tiny, "shares;[truncated];");
    run_ok("cc -O0 -fno-omit-frame-pointer -o framed " PROGRAMS "/shares.c");
    SCOPED(free) char *chains = run_output(PTOP FOLDED "--call-graph fp -- ./framed 0.2");
    assert_contains(chains, ";main;phase_a;sixty ");
}

TEST(the_rate_is_as_asked_and_periods_add_up_to_the_time)
{
    need_perf_events();
    build_program("shares");
    SCOPED(json_decref) json_t *slow = run_json(PTOP JSON CLOCK "-F 200 -- ./shares 0.4");
    assert_near(event_number(slow, "period") / event_number(slow, "samples"), 5e6, 2e5);
    SCOPED(json_decref) json_t *fixed = run_json(PTOP JSON CLOCK "-c 2000000 -- ./shares 0.4");
    assert_near(event_number(fixed, "period") / event_number(fixed, "samples"), 2e6, 1e5);
    assert_true(event_number(fixed, "period") > 3.5e8);
    assert_near(event_number(fixed, "lost"), 0, 0);
}

TEST(processes_that_live_20_ms_have_their_names)
{
    need_perf_events();
    build_program("threads");
    write_file("go", "");
    SCOPED(free)
    char *folded =
        run_output(PTOP FOLDED CLOCK "-- sh -c 'for i in $(seq 15); do cp threads brief; ./brief 0 "
                                     "1 20; rm brief; sleep 0.01; done'");
    assert_true(stacks_weight(folded, ";late_work") > 0.8 * 15 * 20e6);
    assert_lacks(folded, "[brief+");
}

static char *profile_threads(const char *prefix, const char *flag, int sleepers)
{
    build_program("threads");
    run_ok("rm -rf out/*; mkdir -p out");
    pid_t target = spawn("%s env -C out ../threads %d 10 40", prefix, sleepers);
    await_file("out/ready");
    pid_t ptop = spawn("%s %s record -q " CLOCK "%s %d -o out/late.folded 2>/dev/null", prefix,
                       *prefix ? "./ptop" : PTOP, flag, target);
    await_sampling(ptop, "out/late.folded");
    write_file("out/go", "");
    assert_int_equal(finish(ptop, 0), 0);
    assert_int_equal(finish(target, 0), 0);
    return run_output("cat out/late.folded");
}

TEST(threads_that_start_after_the_attach_count_once)
{
    need_perf_events();
    SCOPED(free) char *folded = profile_threads("", "-p", 3);
    assert_near(stacks_weight(folded, ";late_work"), 400e6, 100e6);
}

TEST(one_thread_is_watched_without_those_that_it_starts)
{
    need_perf_events();
    SCOPED(free) char *folded = profile_threads("", "-t", 0);
    assert_lacks(folded, "late_work");
}

TEST(a_process_with_many_threads_is_sifted_from_the_whole_machine)
{
    need_whole_machine();
    build_program("shares");
    pid_t bystander = spawn("./shares 30");
    SCOPED(free) char *folded = profile_threads("", "-p", 600);
    finish(bystander, SIGKILL);
    assert_near(stacks_weight(folded, ";late_work"), 400e6, 100e6);
    assert_lacks(folded, "sixty");
}

TEST(the_whole_machine_shows_running_programs_and_no_idling)
{
    need_whole_machine();
    build_program("shares");
    pid_t busy = spawn("./shares 30");
    SCOPED(free) char *folded = run_output(PTOP FOLDED "--duration 0.6");
    SCOPED(free)
    char *own = run_output(PTOP FOLDED "--duration 0.4 -u %d --filter pid:%d", geteuid(), busy);
    SCOPED(free) char *others = run_output(PTOP FOLDED "--duration 0.3 -u 54321");
    assert_int_equal(waitpid(busy, NULL, WNOHANG), 0);
    finish(busy, SIGKILL);
    assert_contains(folded, ";main;phase_a;sixty");
    assert_lacks(folded, "swapper");
    assert_lacks(folded, "do_idle");
    assert_contains(own, ";main;phase_a;sixty");
    assert_string_equal(others, "");
}

TEST(one_cpu_shows_only_that_cpu)
{
    need_whole_machine();
    build_program("shares");
    int cpu = sched_getcpu();
    SCOPED(json_decref)
    json_t *profile =
        run_json(PTOP JSON "-C %d --sort cpu -- taskset -c %d ./shares 0.2", cpu, cpu);
    json_int_t seen = -1;
    assert_int_equal(
        json_unpack(profile, "{s:[{s:[{s:{s:I}}!]}]}", "events", "rows", "keys", "cpu", &seen), 0);
    assert_int_equal(seen, cpu);
}

/* In a mount namespace of its own, ptop sees a list of online CPUs that we write. */
TEST(a_cpu_that_comes_online_is_sampled)
{
    need_whole_machine();
    RUN_RESULT probe = run("taskset -c 0 true && taskset -c 1 true && unshare -m true");
    if (probe.status)
        test_skip("it needs CPUs 0 and 1, and a mount namespace");
    build_program("shares");
    write_file("online", "0\n");
    run_ok("cp shares plugged");
    pid_t busy = spawn("taskset -c 1 ./plugged 60");
    pid_t ptop =
        spawn("unshare -m sh -c 'mount --bind online /sys/devices/system/cpu/online && exec " PTOP
              " record -q -d 0.2 --comms plugged -o plug.folded' 2>/dev/null");
    await_sampling(ptop, "plug.folded");
    run_ok("! grep -q sixty plug.folded");
    write_file("online", "0-1\n");
    run_ok("for i in $(seq 200); do grep -q 'main;phase_a;sixty' plug.folded && exit; kill -USR1 "
           "%d; sleep 0.2; done; false",
           ptop);
    finish(busy, SIGKILL);
    assert_int_equal(finish(ptop, SIGTERM), 0);
}

TEST(kernel_frames_stand_on_top_of_the_users)
{
    need_kernel_samples();
    SCOPED(free)
    char *folded =
        run_output(PTOP FOLDED "-- dd if=/dev/zero of=/dev/null bs=1M count=3000 status=none");
    assert_true(stacks_share_of(folded, "_\\[k]$", "dd;") > 80);
    assert_true(stacks_share_of(folded, "\\[truncated]", "dd;") < 10);
}

TEST(samples_lost_while_ptop_is_stopped_count_once)
{
    need_perf_events();
    build_program("threads");
    run_ok("rm -f go ready");
    pid_t ptop = spawn(PTOP " record -q " CLOCK "-o lost.json -- ./threads 0 1 1000 2>/dev/null");
    await_sampling(ptop, "lost.json");
    await_file("ready");
    kill(ptop, SIGSTOP);
    write_file("go", "");
    run_ok("until ps --ppid %d -o stat= | grep -q Z; do sleep 0.05; done", ptop);
    assert_int_equal(finish(ptop, SIGCONT), 0);
    SCOPED(json_decref) json_t *profile = run_json("cat lost.json");
    assert_true(event_number(profile, "lost") > 500);
    assert_near(event_number(profile, "samples") + event_number(profile, "lost"), 1030, 200);
}

TEST(a_normal_user_gets_whole_stacks_of_a_command)
{
    const char *user = as_normal_user();
    build_program("shares");
    SCOPED(free) char *folded = run_output("%s ./ptop" FOLDED "-- ./shares 1", user);
    assert_shares(folded, 5);
}

TEST(a_normal_user_sees_system_time)
{
    const char *user = as_normal_user();
    SCOPED(free)
    char *folded = run_output(
        "%s ./ptop" FOLDED "-- dd if=/dev/urandom of=/dev/null bs=1M count=150 status=none", user);
    assert_true(stacks_share_of(folded, "_\\[k]$", "^") > 80);
}

TEST(a_normal_user_sees_their_own_new_processes)
{
    const char *user = as_normal_user();
    build_program("shares");
    pid_t ptop = spawn("%s ./ptop record -q -o out/own.folded 2>/dev/null", user);
    await_sampling(ptop, "out/own.folded");
    pid_t busy = spawn("%s ./shares 60", user);
    run_ok("for i in $(seq 200); do grep -q 'main;phase_a;sixty' out/own.folded && exit; kill "
           "-USR1 %d; sleep 0.2; done; false",
           ptop);
    finish(busy, SIGKILL);
    assert_int_equal(finish(ptop, SIGTERM), 0);
}

TEST(a_normal_user_with_few_descriptors_gets_the_busiest_threads)
{
    SCOPED(free) char *limited = xasprintf("prlimit --nofile=256:1024 %s", as_normal_user());
    SCOPED(free) char *folded = profile_threads(limited, "-p", 5000);
    assert_near(stacks_weight(folded, ";late_work"), 400e6, 100e6);
}

TEST(rings_shrink_to_the_lock_limit_beside_another_ptop)
{
    const char *user = as_normal_user();
    build_program("shares");
    pid_t first = spawn("%s ./ptop record -q -o out/first.ptop -- sleep 60 2>/dev/null", user);
    await_sampling(first, "out/first.ptop");
    SCOPED(free)
    char *folded = run_output("prlimit --memlock=%ld %s ./ptop" FOLDED "-- ./shares 0.3",
                              MIN(sysconf(_SC_NPROCESSORS_ONLN) << 19, 8 << 20), user);
    finish(first, SIGTERM);
    assert_contains(folded, "sixty");
}

TEST(a_command_keeps_its_own_limit_on_files)
{
    need_perf_events();
    SCOPED(free)
    char *limit = run_output("ulimit -Sn 20; " PTOP " record -q -o limit.ptop -e "
                             "faults,faults,faults,faults,faults,faults -- sh -c 'ulimit -Sn'");
    assert_string_equal(limit, "20\n");
}

int main(void)
{
    return RUN_TESTS(
        cmocka_unit_test(a_program_without_frame_pointers_shows_its_shares_and_callers),
        cmocka_unit_test(each_stack_method_gives_what_it_can),
        cmocka_unit_test(the_rate_is_as_asked_and_periods_add_up_to_the_time),
        cmocka_unit_test(processes_that_live_20_ms_have_their_names),
        cmocka_unit_test(threads_that_start_after_the_attach_count_once),
        cmocka_unit_test(one_thread_is_watched_without_those_that_it_starts),
        cmocka_unit_test(a_process_with_many_threads_is_sifted_from_the_whole_machine),
        cmocka_unit_test(the_whole_machine_shows_running_programs_and_no_idling),
        cmocka_unit_test(one_cpu_shows_only_that_cpu),
        cmocka_unit_test(a_cpu_that_comes_online_is_sampled),
        cmocka_unit_test(kernel_frames_stand_on_top_of_the_users),
        cmocka_unit_test(samples_lost_while_ptop_is_stopped_count_once),
        cmocka_unit_test(a_normal_user_gets_whole_stacks_of_a_command),
        cmocka_unit_test(a_normal_user_sees_system_time),
        cmocka_unit_test(a_normal_user_sees_their_own_new_processes),
        cmocka_unit_test(a_normal_user_with_few_descriptors_gets_the_busiest_threads),
        cmocka_unit_test(rings_shrink_to_the_lock_limit_beside_another_ptop),
        cmocka_unit_test(a_command_keeps_its_own_limit_on_files));
}
