/* `ptop stat`, `ptop list` and the panels on hardware that a fake stands in for. */
#include "base/buffer.h"
#include "base/clock.h"
#include "cli/stat/stat.h"
#include "engine/counters/panels.h"
#include "engine/events/pmu.h"
#include "model/counters/summary.h"
#include "support/fake_host.h"

#include <signal.h>
#include <unistd.h>

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define PLAIN_HOST(name) SCOPED(fake_host_destroy) struct fake_host *name = plain_host()
#define HYBRID_HOST(name) SCOPED(fake_host_destroy) struct fake_host *name = hybrid_host()
#define FREEZE_ON_SMI PMU_FOLDER "/cpu/freeze_on_smi"

static struct fake_host *plain_host(void)
{
    struct fake_host *fake = fake_host_create();
    fake_pmu(fake, "cpu", FAKE_CORE_TYPE, NULL, NULL);
    fake_rate(fake, HARDWARE(CPU_CYCLES), 3e9);
    fake_rate(fake, HARDWARE(INSTRUCTIONS), 6e9);
    fake_rate(fake, HARDWARE(BRANCH_INSTRUCTIONS), 1e9);
    fake_rate(fake, HARDWARE(BRANCH_MISSES), 2e7);
    return fake;
}

/* Big cores run 4 GHz at 2 instructions a cycle, and small ones 2 GHz at 1. */
static struct fake_host *hybrid_host(void)
{
    const uint64_t core = (uint64_t)FAKE_CORE_TYPE << 32, atom = (uint64_t)FAKE_ATOM_TYPE << 32;
    struct fake_host *fake = fake_host_create();
    fake_hybrid(fake);
    fake_rate(fake, HARDWARE(CPU_CYCLES) | core, 4e9);
    fake_rate(fake, HARDWARE(INSTRUCTIONS) | core, 8e9);
    fake_rate(fake, HARDWARE(CPU_CYCLES) | atom, 2e9);
    fake_rate(fake, HARDWARE(INSTRUCTIONS) | atom, 2e9);
    return fake;
}

static void assert_prints(struct fake_host *fake, const char *arguments, const char *expected)
{
    RUN_RESULT result = fake_run(fake, stat_main, arguments);
    assert_contains(result.err, expected);
    assert_int_equal(result.status, 0);
}

static void assert_refuses(struct fake_host *fake, const char *arguments, const char *expected)
{
    RUN_RESULT result = fake_run(fake, stat_main, arguments);
    assert_contains(result.err, expected);
    assert_ptr_equal(__builtin_strchr(result.err, '\n'), __builtin_strrchr(result.err, '\n'));
    assert_int_equal(result.status, 1);
}

TEST(multiplexed_counts_are_scaled)
{
    PLAIN_HOST(fake);
    assert_prints(fake, "-x, true",
                  "3000000000,,cycles,1000000000,100.00,3.000,GHz\n"
                  "6000000000,,instructions,1000000000,100.00,2.00,insn per cycle\n"
                  "1000000000,,branches,1000000000,100.00,1000.000,M/sec\n"
                  "20000000,,branch-misses,1000000000,100.00,2.00,of all branches\n");
    fake->counters = 2;
    assert_prints(fake, "-x, true", "3000000000,,cycles,500000000,50.00,3.000,GHz\n");
    assert_prints(fake, "-x, --no-scale true", "1500000000,,cycles,500000000,50.00,");
    assert_prints(fake, "true", "GHz                      (50.00%)\n");
    assert_prints(fake, "-x, -a -I1 --interval-count 3 --summary",
                  "summary,72000000000,,cycles,12000000000,50.00,");
}

TEST(a_group_is_stopped_and_then_read_in_one_call)
{
    PLAIN_HOST(fake);
    assert_prints(fake, "-x, -e {cycles,instructions,faults} true", "6000000000,,instructions,");
    assert_true(fake->reads == 1 && fake->reads_while_counting == 0);
    assert_prints(fake, "-x, -g -e ref-cycles,cycles -e instructions true",
                  "<not supported>,,ref-cycles,0,100.00,,\n3000000000,,cycles,");
    assert_int_equal(fake->reads, 1);
}

TEST(a_group_that_does_not_fit)
{
    PLAIN_HOST(fake);
    fake->counters = 2;
    const char *arguments = "-e {cycles,instructions,branches,branch-misses} true";
    assert_prints(fake, arguments, "2.00% of all branches          (50.00%)");
    assert_prints(fake, arguments, "branches does not fit into its group");
    fake->counters = 4;
    fake->taken = 1;
    fake_file(fake, "1", "/proc/sys/kernel/nmi_watchdog");
    assert_prints(fake, arguments, "<not counted>      instructions");
    assert_prints(fake, arguments, "sysctl kernel.nmi_watchdog=0");
}

TEST(a_task_on_a_hybrid_cpu_is_not_scaled_for_its_time_on_the_other_cores)
{
    HYBRID_HOST(fake);
    assert_prints(fake, "-x, -e task-clock,{cycles,instructions} true",
                  "3500000000,,cycles,1000000000,100.00,3.500,GHz\n"
                  "6500000000,,instructions,1000000000,100.00,1.86,insn per cycle\n");
    assert_prints(fake, "-x, --no-merge -e cycles,instructions true",
                  "500000000,,cpu_atom/cycles/,250000000,25.00,,\n"
                  "3000000000,,cpu_core/cycles/,750000000,75.00,,\n"
                  "500000000,,cpu_atom/instructions/,250000000,25.00,1.00,insn per cycle\n"
                  "6000000000,,cpu_core/instructions/,750000000,75.00,2.00,insn per cycle\n");
    assert_prints(fake, "-x, -e task-clock,cpu_atom/cycles/ true",
                  "\n500000000,,cpu_atom/cycles/,250000000,25.00,500.000,M/sec\n");
    fake->counters = 1;
    assert_prints(fake, "-x, -e cycles,instructions true",
                  "3500000000,,cycles,500000000,50.00,,\n");
}

TEST(each_hybrid_cpu_counts_its_own_type)
{
    HYBRID_HOST(fake);
    assert_prints(fake, "-x, -a -e cycles true", "24000000000,,cycles,8000000000,100.00,,\n");
    assert_prints(fake, "-x, -a -A --no-merge -e cpu-clock,cycles true",
                  "CPU7,2000000000,,cpu_atom/cycles/,1000000000,100.00,2.000,GHz\n"
                  "CPU0,4000000000,,cpu_core/cycles/,1000000000,100.00,4.000,GHz\n");
    RUN_RESULT merged = fake_run(fake, stat_main, "-x, -a -e cpu-clock,cpu_atom/cycles/ true");
    assert_lacks(merged.err, "GHz");
}

TEST(two_sockets_break_down_in_every_way_also_from_a_recording)
{
    static const char *const cases[][2] = {
        {"", "36000,,cycles,8000000000,"},
        {"-A", "CPU6,7000,,cycles,1000000000,100.00,,\nCPU7,8000,"},
        {"--per-core", "S0-D0-C1,2,8000,,cycles,2000000000,100.00,,\nS1-D0-C0,2,10000,"},
        {"--per-die", "S0-D0,4,14000,,cycles,4000000000,100.00,,\nS1-D0,4,22000,"},
        {"--per-socket", "S0,4,14000,,cycles,4000000000,100.00,,\nS1,4,22000,"},
        {"--per-node", "N0,4,14000,,cycles,4000000000,100.00,,\nN1,4,22000,"},
    };
    FAKE_HOST(fake);
    fake_rate(fake, HARDWARE(CPU_CYCLES), 1000);
    fake->grows_with_cpu = true;
    assert_prints(fake, "record -o sockets.ptop -a -e cycles true", "36000");
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        SCOPED(free) char *live = xasprintf("-x, -a -e cycles %s true", cases[i][0]);
        SCOPED(free) char *saved = xasprintf("report -x, -i sockets.ptop %s", cases[i][0]);
        assert_prints(fake, live, cases[i][1]);
        assert_prints(fake, saved, cases[i][1]);
    }
}

TEST(uncore_events_count_once_a_socket)
{
    FAKE_HOST(fake);
    for (uint32_t box = 0; box < 2; box++) {
        const char *pmu = box ? "uncore_imc_1" : "uncore_imc_0";
        fake_pmu(fake, pmu, 30 + box, "cpumask", "0,2");
        fake_named_event(fake, pmu, "reads", 4, 1000 * (box + 1));
        fake_file(fake, "MiB", PMU_FOLDER "/%s/events/reads.unit", pmu);
        fake_file(fake, "0.5", PMU_FOLDER "/%s/events/reads.scale", pmu);
    }
    assert_prints(fake, "-x, -e imc/reads/,task-clock true",
                  "3000.00,MiB,imc/reads/,4000000000,100.00,");
    assert_prints(fake, "-x, -a --per-socket -e imc/reads/ true", "S1,1,1500.00,MiB,imc/reads/,");
    assert_prints(fake, "-x, -a -A --no-merge -e imc/reads/ true",
                  "CPU2,500.00,MiB,imc/reads/ [uncore_imc_0],1000000000,100.00,,\nCPU0,1000.00,");
}

TEST(topdown_from_ice_lake_on)
{
    PLAIN_HOST(fake);
    assert_refuses(fake, "--topdown true", "no topdown events");
    fake_named_event(fake, "cpu", "slots", 1, 1000);
    fake_named_event(fake, "cpu", "topdown-retiring", 2, 400);
    fake_named_event(fake, "cpu", "topdown-bad-spec", 3, 100);
    fake_named_event(fake, "cpu", "topdown-fe-bound", 4, 200);
    fake_named_event(fake, "cpu", "topdown-be-bound", 5, 100);
    assert_prints(fake, "-x, --topdown true",
                  "retiring,bad speculation,frontend bound,backend bound,\n50.0,12.5,25.0,12.5,\n");
    assert_true(fake->events.items[0].attr.config == 1 && fake->reads == 1);
}

TEST(topdown_before_ice_lake)
{
    PLAIN_HOST(fake);
    fake_named_event(fake, "cpu", "topdown-total-slots", 1, 250);
    fake_file(fake, "4", PMU_FOLDER "/cpu/events/topdown-total-slots.scale");
    fake_named_event(fake, "cpu", "topdown-slots-retired", 2, 300);
    fake_named_event(fake, "cpu", "topdown-slots-issued", 3, 350);
    fake_named_event(fake, "cpu", "topdown-fetch-bubbles", 4, 200);
    fake_named_event(fake, "cpu", "topdown-recovery-bubbles", 5, 10);
    fake_file(fake, "4", PMU_FOLDER "/cpu/events/topdown-recovery-bubbles.scale");
    assert_prints(fake, "-x, -a --topdown true",
                  "core,cpus,retiring,bad speculation,frontend bound,backend "
                  "bound,\nS0-D0-C0,2,30.0,9.0,20.0,41.0,\n");
}

TEST(transactions)
{
    PLAIN_HOST(fake);
    assert_refuses(fake, "-T true", "no transaction events");
    fake_named_event(fake, "cpu", "cycles-t", 1, 1.5e9);
    fake_named_event(fake, "cpu", "tx-start", 2, 1e6);
    assert_prints(fake, "-x, -T --metric-only true", "2.00,3.000,50.00,1500,\n");
    fake_named_event(fake, "cpu", "cycles-ct", 3, 1.2e9);
    fake_named_event(fake, "cpu", "el-start", 4, 5e6);
    assert_prints(fake, "-x, -T --metric-only true",
                  "transactional cycles,cycles / transaction,cycles / elision,aborted cycles,\n"
                  "2.00,3.000,50.00,1500,300,10.00,\n");
}

static bool is_frozen(const struct fake_host *fake)
{
    return host_number(&fake->host, -1, FREEZE_ON_SMI) != 0;
}

TEST(smi_cost_puts_its_setting_back_on_every_way_out)
{
    PLAIN_HOST(fake);
    assert_refuses(fake, "--smi-cost true", "no SMI events");
    fake_pmu(fake, "msr", 12, NULL, NULL);
    fake_named_event(fake, "msr", "aperf", 1, 4e9);
    fake_named_event(fake, "msr", "smi", 4, 7);
    fake_file(fake, "0", FREEZE_ON_SMI);
    SCOPED(free) char *look = xasprintf("-x, --smi-cost cat %s" FREEZE_ON_SMI, fake->host.root);
    RUN_RESULT result = fake_run(fake, stat_main, look);
    assert_string_equal(result.out, "1\n");
    assert_string_equal(result.err, "SMI cycles%,SMI#,\n25.0,7,\n");
    assert_false(is_frozen(fake));

    RUN_RESULT missing = fake_run(fake, stat_main, "--smi-cost ./missing");
    assert_true(missing.status == 127 && !is_frozen(fake));

    pid_t pid = fork();
    if (pid == 0)
        _exit(fake_run(fake, stat_main, "--smi-cost -a").status);
    while (!is_frozen(fake))
        usleep(1000);
    finish(pid, SIGKILL);
    for (uint64_t limit = clock_now() + 30 * NS_PER_SECOND; is_frozen(fake); usleep(1000))
        assert_true(clock_now() < limit);

    fake_file(fake, "1", FREEZE_ON_SMI);
    fake_rate(fake, 12, 4, 0);
    assert_prints(fake, "-x, --smi-cost true", "\n0.0,0,\n");
    assert_true(is_frozen(fake));
}

TEST(the_list_has_only_what_the_machine_has)
{
    PLAIN_HOST(fake);
    fake_named_event(fake, "cpu", "mem-loads", 0xcd, 1);
    RUN_RESULT all = fake_run(fake, list_main, "");
    assert_contains(all.out, "cycles or cpu-cycles");
    assert_contains(all.out, "cpu/mem-loads/");
    assert_lacks(all.out, "ref-cycles");
    RUN_RESULT some = fake_run(fake, list_main, "--raw-dump hw BRANCH");
    assert_string_equal(some.out, "branches\nbranch-misses\n");
    RUN_RESULT none = fake_run(fake, list_main, "nonesuch");
    assert_int_equal(none.status, 1);
}

/* The panels after one second in which four of the eight CPUs were busy. */
static char *panels_of(struct fake_host *fake, const char *events)
{
    SCOPED(panel_counters_close) struct panel_counters *counters = NULL;
    assert_ok(panel_counters_open(&fake->host, &(struct target){0}, 0, events, &counters));
    SCOPED(counter_log_destroy) struct counter_log *log = NULL;
    for (int second = 0; second < 2; second++) {
        struct buffer stat = {0};
        for (int cpu = 0; cpu < 8; cpu++)
            buffer_printf(&stat, "cpu%d 0 0 0 %d %d 0 0 0 0 0\n", cpu, 500 + 40 * second,
                          10 * second);
        fake_file(fake, stat.bytes, "/proc/stat");
        buffer_deinit(&stat);
        if (second)
            panel_counters_read(counters, log, NS_PER_SECOND);
        else
            log = panel_counters_start(counters, 0);
    }
    SCOPED(counter_summary_destroy)
    struct counter_summary *summary = counter_summary_create(log, 0, NS_PER_SECOND, SPLIT_NONE);
    struct buffer text = {0};
    VEC_FOR_EACH (panel, &summary->panels)
        buffer_printf(&text, "%s %s; ", panel->label, panel->text);
    buffer_add_text(&text, summary->missing);
    return buffer_release(&text);
}

TEST(panels_show_what_exists_and_say_why_the_rest_does_not)
{
    PLAIN_HOST(fake);
    fake->counters = 2;
    fake_rate(fake, HARDWARE(CPU_CYCLES), 1.5e9);
    fake_rate(fake, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, 150);
    SCOPED(free) char *usual = panels_of(fake, NULL);
    assert_string_equal(usual, "CPU 4.00 of 8; IPC 4.00; branch miss 2.0%; GHz 3.00; switches "
                               "1.2K/s; faults 0/s; migrations 0/s; ");
    SCOPED(free) char *chosen = panels_of(fake, "branches,branch-misses,ref-cycles");
    assert_string_equal(chosen, "CPU 4.00 of 8; branches 8.0G/s; branch miss 2.0%; ref-cycles: "
                                "this machine does not support it");
    FAKE_HOST(virtual);
    SCOPED(free) char *few = panels_of(virtual, NULL);
    assert_string_equal(few, "CPU 4.00 of 8; switches 0/s; faults 0/s; migrations 0/s; no IPC, "
                             "GHz, branch misses: this machine has no hardware counters");
}

TEST(panels_follow_cpus_that_come_and_go)
{
    FAKE_HOST(fake);
    fake_rate(fake, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 10);
    fake_file(fake, "0,2", "/sys/devices/system/cpu/online");
    SCOPED(panel_counters_close) struct panel_counters *counters = NULL;
    assert_ok(panel_counters_open(&fake->host, &(struct target){0}, 0, "faults", &counters));
    SCOPED(counter_log_destroy) struct counter_log *log = panel_counters_start(counters, 0);
    fake_file(fake, "0-2", "/sys/devices/system/cpu/online");
    static const double expected[] = {20, 30, 20, 30};
    for (uint64_t second = 0; second < ARRAY_LENGTH(expected); second++) {
        /* A CPU that was away only briefly, as in a suspend, leaves its counters dead. */
        if (second == 2)
            VEC_LAST(&fake->events).started = false;
        panel_counters_read(counters, log, (second + 1) * NS_PER_SECOND);
        SCOPED(counter_summary_destroy)
        struct counter_summary *summary = counter_summary_create(
            log, second * NS_PER_SECOND, (second + 1) * NS_PER_SECOND, SPLIT_NONE);
        assert_near(VEC_LAST(&summary->rows).value, expected[second], 0);
    }
    assert_true(log->cpu_count == 3 && log->sites.count == 3);
}

int main(void)
{
    return RUN_TESTS(
        cmocka_unit_test(multiplexed_counts_are_scaled),
        cmocka_unit_test(a_group_is_stopped_and_then_read_in_one_call),
        cmocka_unit_test(a_group_that_does_not_fit),
        cmocka_unit_test(a_task_on_a_hybrid_cpu_is_not_scaled_for_its_time_on_the_other_cores),
        cmocka_unit_test(each_hybrid_cpu_counts_its_own_type),
        cmocka_unit_test(two_sockets_break_down_in_every_way_also_from_a_recording),
        cmocka_unit_test(uncore_events_count_once_a_socket),
        cmocka_unit_test(topdown_from_ice_lake_on), cmocka_unit_test(topdown_before_ice_lake),
        cmocka_unit_test(transactions),
        cmocka_unit_test(smi_cost_puts_its_setting_back_on_every_way_out),
        cmocka_unit_test(the_list_has_only_what_the_machine_has),
        cmocka_unit_test(panels_show_what_exists_and_say_why_the_rest_does_not),
        cmocka_unit_test(panels_follow_cpus_that_come_and_go));
}
