/* Real programs recorded by perf, and the same rows from perf report and ptop report. */
#include "base/text.h"
#include "support/test.h"

#include <string.h>

#define WORKLOAD "sh -c './shares 0.3 & ./other 0.2; sort -R /usr/include/*.h >/dev/null; wait'"
#define ROWS "--stdio --no-children --no-group -g none -t '|' "

/* perf mounts tracefs where it finds none, so it gets mounts of its own. */
static const char *perf(bool traces)
{
    return traces ? "unshare -m perf" : "perf";
}

static void record(bool traces, const char *flags)
{
    need_perf_events();
    run_ok(
        "rm -rf perf.data; test -e other || { cc -O1 -g -fno-omit-frame-pointer -o shares " PROGRAMS
        "/shares.c && cp shares other; }");
    run_ok("%s record -q --sample-cpu %s -- " WORKLOAD " >stream", perf(traces), flags);
    run_ok("test ! -s stream || mv stream perf.data");
}

/* From "EVENT|KEY" to its period. perf filters rows and not samples, so it must sort by every key,
 * and its rows are added up. */
static json_t *periods_of(const char *program, const char *key, const char *filter)
{
    SCOPED(free)
    char *out = run_output("%s report -i perf.data " ROWS "-s %s -F period,%s %s", program,
                           strcmp(program, PTOP) == 0 ? key : "comm,dso,sym", key, filter);
    json_t *periods = json_object();
    const char *event = "";
    for (char *rest = out, *line; (line = strsep(&rest, "\n"));) {
        if (text_after(line, "# Samples: "))
            event = strsep(&(char *){strchr(line, '\'') + 1}, "'");
        char *name = strchr(line, '|');
        if (*line == '#' || !name)
            continue;
        *strchrnul(name + 1, '|') = '\0';
        SCOPED(free) char *row = xasprintf("%s|%s", event, text_trim(name + 1));
        json_int_t sum =
            json_integer_value(json_object_get(periods, row)) + strtoll(line, NULL, 10);
        json_object_set_new(periods, row, json_integer(sum));
    }
    return periods;
}

static void assert_same_rows(const char *key, const char *filter)
{
    SCOPED(json_decref) json_t *theirs = periods_of("perf", key, filter);
    SCOPED(json_decref) json_t *ours = periods_of(PTOP, key, filter);
    assert_that(json_object_size(ours) && json_equal(theirs, ours), "by %s %s\nperf: %s\nptop: %s",
                key, filter, json_dumps(theirs, JSON_SORT_KEYS), json_dumps(ours, JSON_SORT_KEYS));
}

/* The two choose differently among aliases, and perf misnames the stubs of the PLT. */
static void assert_same_functions(const char *filter, const char *expected)
{
    SCOPED(json_decref) json_t *theirs = periods_of("perf", "sym", filter);
    SCOPED(json_decref) json_t *ours = periods_of(PTOP, "sym", filter);
    bool has_expected = false;
    const char *row;
    json_t *period;
    json_object_foreach(theirs, row, period)
    {
        json_t *own = json_object_get(ours, row);
        if (!own || text_ends_with(row, "@plt") || text_ends_with(row, " _init"))
            continue;
        assert_that(json_equal(period, own), "%s %s: %lld in perf, %lld in ptop", row, filter,
                    json_integer_value(period), json_integer_value(own));
        has_expected |= strstr(row, expected) != NULL;
    }
    assert_that(has_expected, "%s is not in both with %s", expected, filter);
}

static void assert_same_reports(void)
{
    const char *filters[] = {"", "--comms shares,sh", "--dsos other,libc.so.6",
                             "--symbols sixty,ten"};
    for (size_t i = 0; i < ARRAY_LENGTH(filters); i++) {
        assert_same_rows("comm", filters[i]);
        assert_same_rows("dso", filters[i]);
    }
    assert_same_functions("", "sixty");
    assert_same_functions("--comms shares,sh", "thirty");
    assert_same_functions("--dsos other,libc.so.6", "ten");
}

TEST(flat)
{
    record(false, "-e cpu-clock:u");
    assert_same_reports();
    assert_same_rows("comm", "--time 10%-90%");
    SCOPED(free) char *cpu = run_output("perf script -F cpu | head -1 | tr -dc 0-9");
    SCOPED(free) char *on_cpu = xasprintf("--cpu %ld", strtol(cpu, NULL, 10));
    assert_same_rows("dso", on_cpu);
}

TEST(frame_pointers)
{
    record(false, "-e cpu-clock:u -g");
    assert_same_reports();
    const char *children = "--stdio -q -g none -t '|' -s sym -F overhead_children,sym --children";
    SCOPED(free) char *theirs = run_output("perf report %s | tr -d ' ' | grep ']main$'", children);
    SCOPED(free) char *ours = run_output(PTOP " report %s | tr -d ' ' | grep ']main$'", children);
    assert_string_equal(ours, theirs);
}

TEST(stack_dumps)
{
    record(false, "-e cpu-clock:u -F 999 --call-graph dwarf");
    assert_same_reports();
    SCOPED(free) char *stacks = run_output(PTOP " report --format folded");
    assert_contains(stacks, ";main;phase_a;sixty ");
    assert_contains(stacks, ";main;phase_b;");
}

TEST(compressed)
{
    record(false, "-e cpu-clock:u -g -z");
    assert_same_reports();
}

TEST(piped)
{
    record(false, "-e cpu-clock:u -g -o -");
    assert_same_reports();
}

TEST(a_directory_of_threads)
{
    record(false, "-e cpu-clock:u --threads");
    assert_same_reports();
}

TEST(a_group)
{
    record(false, "-e '{cpu-clock:u,page-faults:u}'");
    assert_same_reports();
}

TEST(tracepoints)
{
    need_root();
    RUN_RESULT known =
        run("%s stat -e syscalls:sys_enter_mmap,sched:sched_switch true", perf(true));
    if (known.status)
        test_skip("this kernel gives no tracepoints");
    record(true, "-e syscalls:sys_enter_mmap -e sched:sched_switch -g");
    assert_same_rows("comm", "");
    assert_same_rows("dso", "");
    assert_same_rows("comm", "--comms sort,sh");
    assert_same_functions("", "sched_switch|[k] ");
}

TEST(the_kernels_functions)
{
    need_root();
    need_kernel_samples();
    record(false, "-e cpu-clock -F 10000");
    assert_same_rows("comm", "");
    assert_same_functions("", "|[k] ");
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(flat), cmocka_unit_test(frame_pointers),
                     cmocka_unit_test(stack_dumps), cmocka_unit_test(compressed),
                     cmocka_unit_test(piped), cmocka_unit_test(a_directory_of_threads),
                     cmocka_unit_test(a_group), cmocka_unit_test(tracepoints),
                     cmocka_unit_test(the_kernels_functions));
}
