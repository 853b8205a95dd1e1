/* The real `ptop stat` on the real kernel. */
#include "base/file.h"
#include "engine/events/open.h"
#include "support/tty.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define STAT "./ptop stat "
#define REFUSED "./exact refused " STAT

/* The copy is for other users, who may not reach the build folder. */
static void prepare(void)
{
    if (access("exact", X_OK) != 0)
        run_ok("cp " PTOP " . && cc -O1 -pthread -o exact " PROGRAMS "/exact.c");
}

static void need_event(const char *name)
{
    SCOPED_VALUE(event_list_deinit) struct event_list list = {0};
    char reason[512] = "";
    struct error *error = event_list_parse(&list, &real_host, name);
    if (!error) {
        struct perf_event_attr *attr = &list.events.items[0].instances.items[0].attr;
        struct event_place self = {0, -1, -1};
        SCOPED(close)
        int fd = event_open(&real_host, attr, self, list.events.items[0].modes_chosen);
        error = fd < 0 ? event_refusal(&real_host, name, attr, self, errno) : NULL;
    }
    if (error)
        snprintf(reason, sizeof reason, "%.*s", (int)strcspn(error->message, "\n"), error->message);
    error_destroy(error);
    event_list_deinit(&list);
    if (*reason)
        test_skip("%s", reason);
}

/* What makes the rest of a command line run as a user who may watch only user mode. */
static const char *as_normal_user(void)
{
    need_perf_events();
    if (host_number(&real_host, 2, "/proc/sys/kernel/perf_event_paranoid") != 2)
        test_skip("the kernel's perf_event_paranoid is not 2");
    return geteuid() ? "" : "setpriv --reuid=65534 --regid=65534 --clear-groups ";
}

/* The sum of the CSV fields before each ",UNIT,EVENT" in `text`; NAN if one is no number. */
static double sum_of(const char *text, const char *unit_and_event)
{
    double sum = 0;
    assert_contains(text, unit_and_event);
    for (const char *at = text; (at = strstr(at, unit_and_event)); at++) {
        const char *start = at;
        while (start > text && !strchr(",\n", start[-1]))
            start--;
        sum += *start == '<' ? NAN : strtod(start, NULL);
    }
    return sum;
}

static double counted(const char *prefix, const char *unit_and_event, const char *arguments)
{
    prepare();
    RUN_RESULT result = run("%s -x, %s", prefix, arguments);
    assert_that(result.status == 0, "status %d: %s", result.status, result.err);
    return sum_of(result.err, unit_and_event);
}

static size_t lines_in(const char *text)
{
    size_t lines = 0;
    for (; *text; text++)
        lines += *text == '\n';
    return lines;
}

TEST(system_calls_are_counted_exactly)
{
    need_event("syscalls:sys_enter_getpriority");
    SCOPED(free) char *mounts = file_read_value("/proc/self/mounts");
    prepare();
    RUN_RESULT result =
        run(STAT "-x, -e 'syscalls:sys_exit_getprio*' -e syscalls:sys_enter_getpriority "
                 "--filter 'who != 0' ./exact calls 1000");
    assert_near(sum_of(result.err, ",,syscalls:sys_exit_getpriority"), 1000, 0);
    assert_near(sum_of(result.err, ",,syscalls:sys_enter_getpriority"), 250, 0);
    SCOPED(free) char *mounts_after = file_read_value("/proc/self/mounts");
    assert_int_equal(!strstr(mounts, "tracefs"), !strstr(mounts_after, "tracefs"));

    RUN_RESULT bad =
        run(STAT "-e syscalls:sys_enter_getpriority --filter 'nonesuch == 1' touch ran");
    assert_contains(bad.err, "rejects the filter");
    assert_true(bad.status == EXIT_USAGE && access("ran", F_OK) != 0);
}

TEST(touched_pages_are_counted)
{
    need_perf_events();
    /* Starting takes a few faults more or less, as the program's place in memory varies. */
    double few = counted(STAT, ",,faults", "-e faults:u ./exact pages 1000");
    assert_near(counted(STAT, ",,faults", "-e faults:u ./exact pages 6000") - few, 5000, 8);
    assert_near(counted(STAT, ",,faults", "-r3 -e faults:u ./exact pages 1000"), few, 8);
}

TEST(watched_writes_are_counted_exactly_with_and_without_children)
{
    need_event("mem:0x10000000:w:u");
    assert_near(counted(STAT, ",,mem:", "-e mem:0x10000000:w:u ./exact writes 777"), 777, 0);
    assert_near(counted(STAT, ",,mem:", "-e mem:0x10000000:w:u ./exact children 5"), 50, 0);
    assert_near(counted(STAT, ",,mem:", "-e '{task-clock,mem:0x10000000:w}:u' ./exact children 5"),
                50, 0);
    assert_near(counted(STAT, ",,mem:", "-i -e mem:0x10000000:w:u ./exact children 5"), 0, 0);
    assert_true(isnan(counted(STAT, ",,mem:", "-D 60000 -e mem:0x10000000:w:u ./exact writes 9")));

    /* The runs write 100, 200 and 300 times. */
    RUN_RESULT repeats =
        run("echo 0 >n; " STAT "-x, -r3 -e mem:0x10000000:w:u --pre 'echo $(($(cat n) + 100)) >n' "
            "--post 'echo done' sh -c './exact writes $(cat n)'");
    assert_contains(repeats.err, "200,,mem:0x10000000:w:u,28.87%,");
    assert_string_equal(repeats.out, "done\ndone\ndone\n");
}

TEST(the_real_pmu_counts_plausibly)
{
    need_event("instructions:u");
    double few =
        counted(STAT, ",,instructions", "-e '{cycles,instructions}:u' ./exact writes 1000000");
    double many =
        counted(STAT, ",,instructions", "-e '{cycles,instructions}:u' ./exact writes 11000000");
    assert_in_range((many - few) / 1e7, 2, 6);
}

TEST(a_normal_user_gets_real_context_switches)
{
    SCOPED(free) char *stat = xasprintf("%s" STAT, as_normal_user());
    assert_in_range(counted(stat, ",,cs", "-e cs ./exact sleeps 100"), 100, 400);
    assert_in_range(counted(stat, ",,cs", "-e cs -I 20 ./exact children 20"), 200, 800);
    assert_true(isnan(counted(stat, ",,cpu-migrations", "true")));
    assert_true(counted(stat, ",,page-faults:u", "true") > 10);
    assert_true(counted(stat, ",,cs", "-a -e cs ./exact sleeps 100") >= 100);
    RUN_RESULT kernel = run("%s -e faults:k true", stat);
    assert_contains(kernel.err, "perf_event_paranoid=1");
    assert_int_equal(kernel.status, 1);
}

TEST(without_perf_events_proc_and_rusage_answer)
{
    prepare();
    RUN_RESULT result = run(REFUSED "-x, sh -c './exact pages 5000; ./exact sleeps 100'");
    assert_in_range(sum_of(result.err, ",,page-faults"), 5000, 6000);
    assert_in_range(sum_of(result.err, ",,context-switches"), 100, 400);
    assert_true(sum_of(result.err, ",msec,task-clock") > 0);
    assert_true(isnan(sum_of(result.err, ",,cycles")));
    assert_in_range(
        counted(REFUSED, ",,faults",
                "-I 5 -e faults sh -c 'for i in 1 2 3 4; do ./exact pages 2000; sleep .01; done'"),
        8000, 10000);
    RUN_RESULT table = run(REFUSED "true");
    assert_contains(table.err, "seccomp");
}

static pid_t start_threads(int count)
{
    prepare();
    unlink("ready");
    pid_t pid = spawn("./exact threads %d", count);
    await_file("ready");
    return pid;
}

TEST(threads_are_told_apart_and_their_names_stay_text)
{
    pid_t pid = start_threads(2);
    static const char *const ways[] = {STAT, REFUSED};
    for (size_t i = 0; i < ARRAY_LENGTH(ways); i++) {
        RUN_RESULT csv = run("%s -x, --per-thread -p %d -e cs ./exact sleeps 100", ways[i], pid);
        assert_int_equal(lines_in(csv.err), 3);
        assert_contains(csv.err, "\"'=a,\"\"b\\x1b[31m-");
        assert_true(sum_of(csv.err, ",,cs") > 3);
    }
    SCOPED(json_decref)
    json_t *json = run_json(STAT "-j -o - --per-thread -t %d -e task-clock ./exact sleeps 10", pid);
    assert_contains(json_string_value(json_object_get(json, "thread")), "=a,\"b\\x1b[31m-");
    finish(pid, SIGKILL);
}

TEST(too_few_descriptors_give_no_false_zero)
{
    pid_t pid = start_threads(30);
    RUN_RESULT result =
        run("ulimit -n 32; " STAT "-x, -p %d -e task-clock,cs,alignment-faults ./exact sleeps 100",
            pid);
    finish(pid, SIGKILL);
    assert_true(sum_of(result.err, ",msec,task-clock") > 0 && sum_of(result.err, ",,cs") > 0);
    assert_true(isnan(sum_of(result.err, ",,alignment-faults")));
}

TEST(ctrl_c_is_the_commands_until_it_comes_twice)
{
    prepare();
    TTY once = tty_start(100, 40, STAT "sh -c 'echo ready$((1+1)); exec sleep 100'");
    tty_await(once, "ready2");
    tty_type(once, CTRL_C);
    tty_await(once, "seconds time elapsed");
    assert_int_equal(tty_finish(once), 128 + SIGINT);

    write_file("stubborn", "trap 'echo caught' INT; echo ready; while :; do sleep .01; done");
    TTY twice = tty_start(100, 40, STAT "sh stubborn");
    tty_await(twice, "ready");
    tty_type(twice, CTRL_C);
    tty_await(twice, "caught");
    run_ok("while grep -q '^ShdPnd.*[2367abef]$' /proc/%d/status; do :; done", tty_pid(twice));
    assert_lacks(tty_text(twice), "seconds");
    tty_type(twice, CTRL_C);
    tty_await(twice, "seconds time elapsed");
    assert_int_equal(tty_finish(twice), 128 + SIGINT);
}

TEST(a_task_on_some_cpus_is_not_scaled_to_the_others)
{
    need_perf_events();
    if (sysconf(_SC_NPROCESSORS_ONLN) < 2)
        test_skip("the machine has one CPU");
    pid_t pid = start_threads(3);
    RUN_RESULT result = run(STAT "-x, -p %d -C0 -e task-clock ./exact sleeps 100", pid);
    finish(pid, SIGKILL);
    assert_contains(result.err, ",100.00,");
}

TEST(counting_ends_with_the_process)
{
    pid_t pid = start_threads(1);
    pid_t stat = spawn(STAT "-p %d -I 10 -o ended.txt", pid);
    run_ok("until grep -qs task-clock ended.txt; do sleep .01; done");
    kill(pid, SIGKILL);
    assert_int_equal(finish(stat, 0), 0);
    finish(pid, 0);
}

TEST(whole_cpus_and_cgroups)
{
    need_whole_machine();
    prepare();
    RUN_RESULT result = run(STAT "-x, -a -e faults,cs,cpu-clock,duration_time ./exact pages 3000");
    assert_true(sum_of(result.err, ",,faults") >= 3000 && sum_of(result.err, ",,cs") > 0);
    assert_true(sum_of(result.err, ",msec,cpu-clock") > 0 &&
                sum_of(result.err, ",ns,duration_time") > 0);

    RUN_RESULT missing = run(STAT "-e cs -G no/such/cgroup true");
    assert_int_equal(missing.status, 1);
    if (strstr(missing.err, "no cgroup hierarchy"))
        return;
    assert_contains(missing.err, "cannot open cgroup 'no/such/cgroup'");
    RUN_RESULT root = run(STAT "-x, -e faults,faults -G /, ./exact pages 3000");
    assert_true(sum_of(root.err, ",,faults,/,") >= 3000 && sum_of(root.err, ",,faults,,") >= 3000);
    RUN_RESULT clock = run(STAT "-e cpu-clock -G / sleep 0.1");
    assert_lacks(clock.err, "never got a counter");
}

TEST(intervals_lie_on_a_grid)
{
    prepare();
    SCOPED(free)
    char *text = run_output(STAT "-x, -o - -e duration_time -I 5 --interval-count 40 sleep 100");
    assert_int_equal(lines_in(text), 40);
    /* However late a reading is, the next belongs to a later step of the grid. */
    double last = 0, time = 0;
    for (char *rest = text; *rest; rest = strchr(rest, '\n') + 1) {
        time = strtod(rest, NULL);
        assert_true(floor(time / 0.005) > last);
        last = floor(time / 0.005);
    }
    assert_near(sum_of(text, ",ns,duration_time"), time * 1e9, 1);
}

TEST(the_status_of_the_command_passes_through)
{
    static const struct {
        const char *arguments;
        int status;
        const char *says;
    } cases[] = {
        {"sh -c 'exit 7'", 7, "seconds time elapsed"},
        {"-n sh -c 'kill -9 $$'", 137, "seconds user"},
        {"./missing", 127, "command not found"},
        {"--timeout 20 sleep 100", 0, "task-clock"},
        {"--pre 'exit 3' touch ran", 3, "--pre 'exit 3' failed"},
        {"--post false true", 1, "seconds time elapsed"},
        {"-o no/such/file touch ran", 1, "cannot write"},
        {"record -o no/such/file touch ran", 1, "cannot write"},
        {"-o /dev/full true", 1, "No space"},
        {"--log-fd 9 touch ran", 2, "not open for writing"},
        {"-e cycels touch ran", 2, "did you mean cycles"},
        {"-A touch ran", 2, "need whole CPUs"},
        {"--per-thread touch ran", 2, "needs -p"},
        {"-r2 -I5 touch ran", 2, "do not go together"},
        {"-x, -j touch ran", 2, "do not go together"},
        {"-e cs --filter x touch ran", 2, "must follow"},
        {"-p 2147483647", 1, "no process"},
        {"report exact", 1, "exact"},
    };
    prepare();
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        RUN_RESULT result = run(STAT "%s", cases[i].arguments);
        assert_contains(result.err, cases[i].says);
        assert_that(result.status == cases[i].status, "%s: status %d", cases[i].arguments,
                    result.status);
        assert_that(access("ran", F_OK) != 0, "%s ran the command", cases[i].arguments);
    }
}

TEST(a_signal_still_prints_the_counts)
{
    prepare();
    pid_t once = spawn(STAT "-o once.txt sh -c 'touch began; exec sleep 100'");
    await_file("began");
    assert_int_equal(finish(once, SIGINT), 128 + SIGINT);
    run_ok("grep -q 'seconds time elapsed' once.txt");

    pid_t ever = spawn(STAT "-r0 -o ever.txt sh -c 'echo >>runs; [ $(wc -l <runs) -lt 4 ] || { "
                            "touch fourth; exec sleep 100; }'");
    await_file("fourth");
    assert_int_equal(finish(ever, SIGINT), 0);
    run_ok("grep -q '(3 runs)' ever.txt");
}

TEST(output_goes_where_it_is_sent)
{
    prepare();
    run_ok(STAT "-x, -e cs -o to.csv true && " STAT "-x, -e faults -o to.csv --append true && "
                "grep -q ,cs, to.csv && grep -q ,faults to.csv && ! " STAT
                "-o to.csv ./missing && grep -q ,cs, to.csv && " STAT
                "-x, -e faults -o to.csv true && ! grep -q ,cs, to.csv");
    RUN_RESULT logged = run(STAT "-B -e duration_time --log-fd 3 true 3>&1");
    assert_string_equal(logged.err, "");
    assert_contains(logged.out, ",");
    assert_lacks(logged.out, "\033");
}

TEST(a_recording_prints_the_same_again)
{
    static const char *const ways[] = {"", "-r3", "-I 10"};
    prepare();
    for (size_t i = 0; i < ARRAY_LENGTH(ways); i++) {
        RUN_RESULT recorded = run(STAT "record -e task-clock,faults %s sleep .03", ways[i]);
        RUN_RESULT reported = run(STAT "report");
        assert_contains(recorded.err, "task-clock");
        assert_string_equal(reported.err, recorded.err);
    }
    RUN_RESULT split = run(STAT "report --per-core");
    assert_contains(split.err, "no counts by core; record with -a");
}

TEST(counting_loads_no_library_that_it_does_not_need)
{
    prepare();
    SCOPED(free) char *plain = run_output(STAT "--quiet sh -c 'cat /proc/$PPID/maps'");
    SCOPED(free) char *recording = run_output(STAT "record --quiet sh -c 'cat /proc/$PPID/maps'");
    assert_lacks(plain, "libzstd");
    assert_lacks(plain, "libncurses");
    assert_lacks(plain, "libpfm");
    assert_contains(recording, "libzstd");
}

TEST(libpfm4_names_the_events_of_a_model)
{
#ifdef __x86_64__
    prepare();
    RUN_RESULT result = run("LIBPFM_FORCE_PMU=skl " STAT
                            "-v -e inst_retired.any_p:u,UOPS_ISSUED:ANY:c=1,task-clock true");
    assert_contains(result.err, "config=0xc0,");
    assert_contains(result.err, "config=0x100010e,");
    RUN_RESULT misspelt = run("LIBPFM_FORCE_PMU=skl " STAT "-e inst_retird.any_p true");
    assert_contains(misspelt.err, "did you mean inst_retired.any_p");
    run_ok("LIBPFM_FORCE_PMU=skl ./ptop list model | grep -q br_misp_retired.all_branches");
#else
    test_skip("the hardware is not x86, whose events this names");
#endif
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(system_calls_are_counted_exactly),
                     cmocka_unit_test(touched_pages_are_counted),
                     cmocka_unit_test(watched_writes_are_counted_exactly_with_and_without_children),
                     cmocka_unit_test(the_real_pmu_counts_plausibly),
                     cmocka_unit_test(a_normal_user_gets_real_context_switches),
                     cmocka_unit_test(without_perf_events_proc_and_rusage_answer),
                     cmocka_unit_test(threads_are_told_apart_and_their_names_stay_text),
                     cmocka_unit_test(too_few_descriptors_give_no_false_zero),
                     cmocka_unit_test(ctrl_c_is_the_commands_until_it_comes_twice),
                     cmocka_unit_test(a_task_on_some_cpus_is_not_scaled_to_the_others),
                     cmocka_unit_test(counting_ends_with_the_process),
                     cmocka_unit_test(whole_cpus_and_cgroups),
                     cmocka_unit_test(intervals_lie_on_a_grid),
                     cmocka_unit_test(the_status_of_the_command_passes_through),
                     cmocka_unit_test(a_signal_still_prints_the_counts),
                     cmocka_unit_test(output_goes_where_it_is_sent),
                     cmocka_unit_test(a_recording_prints_the_same_again),
                     cmocka_unit_test(counting_loads_no_library_that_it_does_not_need),
                     cmocka_unit_test(libpfm4_names_the_events_of_a_model));
}
