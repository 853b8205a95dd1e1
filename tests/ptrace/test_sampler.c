/* The ptrace sampler, on real programs, under a filter that refuses perf_event_open. */
#include "engine/procfs.h"
#include "engine/ptrace/ptrace.h"
#include "support/sampled.h"
#include "support/tty.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#define REFUSED "./exact refused "
#define RECORD REFUSED PTOP " record -q "
#define UNDISTURBED "0 interrupted, 0 cut short, 0 garbled, 0 signals lost\n"

static void need_ptrace(void)
{
    SCOPED(error_destroy) struct error *refusal = ptrace_refusal(0);
    if (refusal)
        test_skip("%.*s", (int)strcspn(refusal->message, "\n"), refusal->message);
    if (access("exact", X_OK) != 0) {
        build_program("exact");
        build_program("shares");
        build_program("undisturbed");
    }
    run_ok("rm -f ready verdict");
}

/* The periods of the folded stacks that match an extended regular expression. */
static double period_of(const char *path, const char *pattern)
{
    SCOPED(free)
    char *sum = run_output("grep -E '%s' %s | awk '{ sum += $NF } END { printf \"%%.0f\", sum }'",
                           pattern, path);
    return strtod(sum, NULL);
}

static double share_of(const char *path, const char *pattern)
{
    return 100 * period_of(path, pattern) / period_of(path, ".");
}

static void assert_shares(const char *path)
{
    assert_near(share_of(path, "^shares;_start;.*;main;phase_a;sixty "), 60, 5);
    assert_near(share_of(path, "^shares;_start;.*;main;phase_b;.*;thirty "), 30, 5);
    assert_near(share_of(path, "^shares;_start;.*;main;phase_c;ten "), 10, 5);
}

TEST(it_takes_over_for_nobody_and_gets_the_shares)
{
    need_ptrace();
    run_ok("cp " PTOP " ptop && mkdir -m 777 free");
    RUN_RESULT result =
        run("%s " REFUSED "./ptop record -F 999 -o free/shares.folded -- ./shares 2",
            geteuid() ? "" : "setpriv --reuid=65534 --regid=65534 --clear-groups");
    assert_int_equal(result.status, 0);
    assert_contains(result.err, "sampling by ptrace");
    assert_shares("free/shares.folded");
    assert_near(period_of("free/shares.folded", ".") / 1e9, 2, 0.1);
}

TEST(it_follows_children_and_their_execs)
{
    need_ptrace();
    run_ok(RECORD "-F 499 -o family.folded -- sh -c '(./shares 0.3 &); exec ./shares 0.6'");
    assert_near(period_of("family.folded", "^shares;_start;.*;main;") / 1e9, 0.9, 0.15);
    assert_near(share_of("family.folded", "truncated"), 0, 2);
}

TEST(short_lived_children_still_count)
{
    need_ptrace();
    SCOPED(free)
    char *seconds = run_output(
        RECORD "-o short.folded -- bash -c 'TIMEFORMAT=\"%%U %%S\"; "
               "time for i in {1..300}; do /bin/true; done' 2>&1 | awk '{ print $1 + $2 }'");
    assert_near(period_of("short.folded", ".") / 1e9, strtod(seconds, NULL), 0.04);
}

TEST(system_calls_show_under_their_callers)
{
    need_ptrace();
    run_ok(RECORD
           "-F 499 -o calls.folded -- dd if=/dev/urandom of=/dev/null bs=1M count=100 2>log");
    assert_that(share_of("calls.folded", "read.*;\\[kernel\\]") > 80, "too little kernel time");
    run_ok("grep -F '100+0 records in' log");
}

static void assert_undisturbed(void)
{
    await_file("verdict");
    SCOPED(free) char *verdict = run_output("cat verdict");
    assert_string_equal(verdict, UNDISTURBED);
}

TEST(waits_signals_and_transfers_are_undisturbed)
{
    need_ptrace();
    SCOPED(json_decref)
    json_t *profile = run_json(RECORD "-F 999 --format json -o - -- ./undisturbed busy 4");
    assert_undisturbed();
    assert_that(event_number(profile, "samples") > 200, "too few stops to prove anything");
}

TEST(only_a_handled_signal_cuts_a_write_short)
{
    need_ptrace();
    run_ok(RECORD "-F 999 -- ./undisturbed signalled");
    assert_undisturbed();
}

TEST(killing_ptop_disturbs_nothing)
{
    need_ptrace();
    pid_t ptop = spawn(RECORD "-F 4999 -- ./undisturbed busy 1");
    await_file("ready");
    assert_int_equal(finish(ptop, SIGKILL), 128 + SIGKILL);
    assert_undisturbed();
}

TEST(the_exit_status_is_passed_on)
{
    need_ptrace();
    static const struct {
        const char *command;
        int status;
    } ends[] = {
        {"true", 0},
        {"sh -c './shares 0.05; exit 7'", 7},
        {"sh -c './shares 0.05; kill -USR2 $$'", 128 + SIGUSR2},
        {"no-such-command", 127},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(ends); i++) {
        RUN_RESULT result = run(RECORD "-F 999 -- %s", ends[i].command);
        assert_int_equal(result.status, ends[i].status);
    }
}

TEST(a_parent_sees_its_child_stop_and_go_on)
{
    need_ptrace();
    write_file("jobs", "./shares 100 & state() { cut -d' ' -f3 /proc/$!/stat; }\n"
                       "for round in 1 2 3 4 5 6 7 8 9 10; do\n"
                       "  kill -STOP $!; until [ $(state) = T ]; do :; done\n"
                       "  before=$(cut -d' ' -f14 /proc/$!/stat); sleep 0.03\n"
                       "  [ $(cut -d' ' -f14 /proc/$!/stat) = $before ] || echo it ran\n"
                       "  kill -CONT $!; until [ $(state) = R ]; do :; done\n"
                       "done; kill $!; wait $!; echo $?\n");
    SCOPED(free) char *said = run_output(RECORD "-F 4999 -- sh jobs");
    assert_string_equal(said, "143\n");
}

TEST(a_running_process_needs_the_flag)
{
    need_ptrace();
    pid_t target = spawn("./shares 100");
    RUN_RESULT refused = run(RECORD "-p %d --duration 0.1", target);
    RUN_RESULT traced = run(RECORD "-p %d --sampler ptrace --duration 0.5 -o p.folded", target);
    assert_int_equal(finish(target, SIGTERM), 128 + SIGTERM);
    assert_int_equal(refused.status, 1);
    assert_contains(refused.err, "--sampler ptrace");
    if (strstr(traced.err, "yama"))
        test_skip("Yama lets this user trace only descendants");
    assert_int_equal(traced.status, 0);
    assert_that(share_of("p.folded", ";main;") > 90, "the stacks are not whole");

    target = spawn("./shares 0.5");
    run_ok(RECORD "-p %d --sampler ptrace", target);
    assert_int_equal(finish(target, 0), 0);
}

TEST(what_cannot_be_sampled_is_said_in_a_few_lines)
{
    need_ptrace();
    RUN_RESULT machine = run(REFUSED PTOP " --stdio 2>&1 | tee said | wc -l");
    assert_string_equal(machine.out, "3\n");
    run_ok("grep -e '--cap-add PERFMON' said && grep 'ptop -- COMMAND' said");
    RUN_RESULT perf_only = run(RECORD "--sampler perf -- touch ran");
    RUN_RESULT other_event = run(RECORD "-e page-faults -- touch ran");
    RUN_RESULT misuse = run(RECORD "--sampler ptrace -a");
    assert_int_equal(perf_only.status, 1);
    assert_int_equal(other_event.status, 1);
    assert_int_equal(misuse.status, 2);
    assert_int_equal(access("ran", F_OK), -1);
}

TEST(the_screen_says_how_it_samples)
{
    need_ptrace();
    TTY tty = tty_start(120, 30, REFUSED PTOP " -- ./shares 100");
    tty_await(tty, "sixty");
    tty_await(tty, "99 Hz · by ptrace");
    tty_await(tty, "by ptrace, with no kernel stacks");
    tty_type(tty, "q");
    assert_int_equal(tty_finish(tty), 0);
}

TEST(the_doctor_names_the_cause_and_the_fix)
{
    need_ptrace();
    RUN_RESULT refused = run("ulimit -n 64; " REFUSED PTOP " doctor");
    assert_int_equal(refused.status, 1);
    assert_contains(refused.out, "no  your own processes\n"
                                 "      why: a seccomp filter refuses perf_event_open\n"
                                 "      fix: in a container, start it with --cap-add PERFMON");
    assert_contains(refused.out, "ok  commands, by ptrace\n");
    assert_contains(refused.out, "no  open files\n      why: the hard limit of 64 ");
    need_perf_events();
    SCOPED(free) char *allowed = run_output(PTOP " doctor");
    assert_contains(allowed, "ok  your own processes\n");
}

TEST(make_run_offers_sudo)
{
    need_ptrace();
    run_ok("cp " PTOP " " SOURCE_DIR "/scripts/run-or-offer-sudo . && mkdir bin && "
           "printf '#!/bin/sh\\necho \"as root: $*\"' >bin/sudo && chmod +x bin/sudo");
    TTY tty =
        tty_start(120, 30, "%s env PATH=$PWD/bin:$PATH " REFUSED "./run-or-offer-sudo ./ptop -F 5",
                  geteuid() ? "" : "setpriv --reuid=65534 --regid=65534 --clear-groups");
    tty_await(tty, "Run it with sudo?");
    tty_type(tty, "y" ENTER);
    tty_await(tty, "as root: ./ptop -F 5");
    assert_int_equal(tty_finish(tty), 0);
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(it_takes_over_for_nobody_and_gets_the_shares),
                     cmocka_unit_test(it_follows_children_and_their_execs),
                     cmocka_unit_test(short_lived_children_still_count),
                     cmocka_unit_test(system_calls_show_under_their_callers),
                     cmocka_unit_test(waits_signals_and_transfers_are_undisturbed),
                     cmocka_unit_test(only_a_handled_signal_cuts_a_write_short),
                     cmocka_unit_test(killing_ptop_disturbs_nothing),
                     cmocka_unit_test(the_exit_status_is_passed_on),
                     cmocka_unit_test(a_parent_sees_its_child_stop_and_go_on),
                     cmocka_unit_test(a_running_process_needs_the_flag),
                     cmocka_unit_test(what_cannot_be_sampled_is_said_in_a_few_lines),
                     cmocka_unit_test(the_screen_says_how_it_samples),
                     cmocka_unit_test(the_doctor_names_the_cause_and_the_fix),
                     cmocka_unit_test(make_run_offers_sudo));
}
