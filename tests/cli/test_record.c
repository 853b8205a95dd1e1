/* `ptop record` and the live command without a screen: files, statuses, signals, bad input. */
#include "support/sampled.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static size_t count_lines(const char *text)
{
    size_t lines = 0;
    for (; *text; text++)
        lines += *text == '\n';
    return lines;
}

TEST(bad_input_gets_its_cause_before_anything_runs)
{
    need_perf_events();
    static const struct {
        const char *arguments;
        int status;
        const char *message;
    } cases[] = {
        {"--frek 5 -- touch ran", 2, "did you mean --freq?"},
        {"-Z -- touch ran", 2, "unknown flag -Z"},
        {"-F", 2, "needs a value"},
        {"-F fast -- touch ran", 2, "-F: 'fast' is not"},
        {"-F 99 -c 5 -- touch ran", 2, "only one"},
        {"--call-graph deep -- touch ran", 2, "auto, fp"},
        {"--sort sybmol -- touch ran", 2, "did you mean symbol?"},
        {"--filter pid:x -- touch ran", 2, "not a list of numbers"},
        {"--filter '/(/' -- touch ran", 2, "bad regex"},
        {"--duration -1", 2, "not a time above 0"},
        {"-p 4194305", 1, "no process 4194305"},
        {"-t 4194305", 1, "no thread 4194305"},
        {"-C 9999", 1, "CPU 9999 is not online"},
        {"-u nobody-at-all", 1, "no user"},
        {"-a -p 1", 2, "cannot go with"},
        {"-- ./absent", 127, "command not found"},
        {"record -- ./absent", 127, "command not found"},
        {"record -- /", 126, "cannot run"},
        {"record -o absent/x.ptop -- touch ran", 1, "cannot write absent/x.ptop"},
        {"record -o x.doc -- touch ran", 2, "names no format"},
        {"record --keep 2 -- touch ran", 2, "--every"},
        {"-K -U -- touch ran", 2, "drop one"},
        {"-n -- touch ran", 2, "for the screen"},
        {"--clock sundial -- touch ran", 2, "not cpu, off or wall"},
        {"recrod", 2, "did you mean 'ptop record'?"},
        {"absent.ptop", 1, "cannot open absent.ptop"},
        {"report", 1, "no profile.ptop or perf.data"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        RUN_RESULT result = run(PTOP " %s", cases[i].arguments);
        assert_contains(result.err, cases[i].message);
        assert_that(
            result.status == cases[i].status && !*result.out && count_lines(result.err) <= 2,
            "%s: status %d\n%s%s", cases[i].arguments, result.status, result.out, result.err);
    }
    RUN_RESULT event = run(PTOP " -e cylces -- touch ran");
    assert_int_equal(event.status, 2);
    assert_contains(event.err, "cycles");
    assert_int_not_equal(access("ran", F_OK), 0);
    assert_int_not_equal(access("profile.ptop", F_OK), 0);
}

TEST(another_users_process_is_refused_with_the_fix)
{
    need_root();
    RUN_RESULT result = run("%s ./ptop -p %d", as_normal_user(), getpid());
    assert_int_equal(result.status, 1);
    assert_contains(result.err, "sudo");
    assert_true(count_lines(result.err) <= 2);
}

TEST(the_commands_status_passes_through_and_the_file_is_still_written)
{
    need_perf_events();
    RUN_RESULT failed = run(PTOP " record -- sh -c 'echo own output; exit 7'");
    assert_int_equal(failed.status, 7);
    assert_string_equal(failed.out, "own output\n");
    RUN_RESULT killed = run(PTOP " record -- sh -c 'kill -TERM $$'");
    assert_int_equal(killed.status, 128 + SIGTERM);
    SCOPED(free) char *older = run_output(PTOP " report profile.ptop.old");
    assert_contains(older, "exit 7");
    struct stat status;
    assert_int_equal(stat("profile.ptop", &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
}

TEST(a_commands_output_stays_out_of_json)
{
    need_perf_events();
    SCOPED(json_decref) json_t *profile = run_json(PTOP " --format json -- echo noise");
    assert_int_equal(json_integer_value(json_object_get(profile, "version")), 1);
}

TEST(a_snapshot_reopens_without_the_binary)
{
    need_perf_events();
    build_program("shares");
    run_ok("cp shares gone && " PTOP " record -o gone.ptop -- ./gone 0.3 && rm gone");
    SCOPED(free) char *folded = run_output(PTOP " gone.ptop --format folded");
    assert_contains(folded, ";main;phase_a;sixty ");
    SCOPED(free) char *same = run_output(PTOP " --format folded -i - <gone.ptop");
    assert_string_equal(same, folded);
}

TEST(a_duration_ends_the_command_with_all_that_it_started)
{
    need_perf_events();
    run_ok(PTOP " record --duration 0.5 -o short.ptop -- sh -c 'sleep 600 & echo $! >inner; wait'");
    run_ok("for i in $(seq 500); do grep -qs ') [RSD] ' /proc/$(cat inner)/stat || exit 0; sleep "
           "0.01; done; false");
}

TEST(each_ending_signal_saves_first)
{
    need_perf_events();
    build_program("shares");
    pid_t busy = spawn("./shares 60");
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < ARRAY_LENGTH(signals); i++) {
        unlink("flight.ptop");
        pid_t ptop = spawn(
            "env --default-signal=HUP " PTOP " record -q -p %d -o flight.ptop 2>/dev/null", busy);
        await_sampling(ptop, "flight.ptop");
        unlink("flight.ptop");
        assert_int_equal(finish(ptop, signals[i]), 0);
        run_ok(PTOP " flight.ptop");
    }
    assert_int_equal(finish(busy, SIGKILL), 128 + SIGKILL);
}

TEST(a_series_keeps_its_newest_files)
{
    need_perf_events();
    pid_t ptop =
        spawn(PTOP " record -q --every 0.1 --keep 2 -o series.ptop -- sleep 600 2>series.log");
    run_ok("until [ \"$(grep -cs wrote series.log)\" -ge 4 ] 2>/dev/null; do sleep 0.02; done");
    assert_int_equal(finish(ptop, SIGTERM), 128 + SIGTERM);
    SCOPED(free) char *kept = run_output("ls series-*.ptop");
    SCOPED(free) char *newest = run_output("tail -n 2 series.log | cut -d' ' -f3");
    assert_string_equal(kept, newest);
    run_ok("for file in series*.ptop; do " PTOP " $file || exit; done");
}

TEST(a_failed_write_loses_nothing)
{
    need_perf_events();
    RUN_RESULT result =
        run("mkdir doomed; TMPDIR=$PWD " PTOP " record -o doomed/x.ptop -- rmdir doomed");
    assert_int_equal(result.status, 1);
    assert_contains(result.err, "the profile is safe in");
    run_ok(PTOP " ptop-*.ptop");
}

TEST(perfs_everyday_flags_keep_their_meaning)
{
    need_kernel_samples();
    const char *work = "dd if=/dev/zero of=/dev/null bs=64 count=1000000 status=none";
    SCOPED(free)
    char *user = run_output(
        PTOP " record -q -N -B -z -k 1 -m 64 -g --all-user -e cpu-clock --stdio -- %s", work);
    assert_contains(user, "cpu-clock:u");
    assert_contains(user, "[.]");
    assert_lacks(user, "[k]");
    SCOPED(free)
    char *kernel = run_output(PTOP " -U --tui --no-hierarchy -e cpu-clock -- %s", work);
    assert_contains(kernel, "[k]");
    assert_lacks(kernel, "[.]");
}

TEST(a_delay_drops_the_start)
{
    need_perf_events();
    build_program("shares");
    run_ok("cp shares early");
    SCOPED(free)
    char *folded = run_output(PTOP " record -q -D 3000 -o - --format folded -- sh -c "
                                   "'./early 0.05; sleep 4; ./shares 0.3'");
    assert_contains(folded, "shares;");
    assert_lacks(folded, "early;");
    RUN_RESULT brief = run(PTOP " record -D 600000 -o brief.ptop -- true");
    assert_contains(brief.err, "ended before --delay");
}

int main(void)
{
    return RUN_TESTS(
        cmocka_unit_test(bad_input_gets_its_cause_before_anything_runs),
        cmocka_unit_test(another_users_process_is_refused_with_the_fix),
        cmocka_unit_test(the_commands_status_passes_through_and_the_file_is_still_written),
        cmocka_unit_test(a_commands_output_stays_out_of_json),
        cmocka_unit_test(a_snapshot_reopens_without_the_binary),
        cmocka_unit_test(a_duration_ends_the_command_with_all_that_it_started),
        cmocka_unit_test(each_ending_signal_saves_first),
        cmocka_unit_test(perfs_everyday_flags_keep_their_meaning),
        cmocka_unit_test(a_delay_drops_the_start),
        cmocka_unit_test(a_series_keeps_its_newest_files),
        cmocka_unit_test(a_failed_write_loses_nothing));
}
