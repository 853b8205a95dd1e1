/* perf report's flags and settings, on recordings whose every sample is known. */
#include "support/reports.h"
#include "support/tty.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define FLAT "-g none --no-children "

/* The periods add up to 100. */
static void add_calls(struct perf_data *data)
{
    perf_data_event(data, "cycles", USUAL_FIELDS | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_CPU);
    boot_machine(data);
    perf_data_fork(data, APP, APP, 11);
    perf_data_fork(data, APP, 20, 20);
    perf_data_exec(data, 20, "child");
    SAMPLE(data, APP, ALPHA, 50, .chain = WORDS(PERF_CONTEXT_KERNEL, ALPHA, BETA, SYS_READ));
    SAMPLE(data, APP, ALPHA, 25, .tid = 11, .cpu = 1,
           .chain = WORDS(PERF_CONTEXT_KERNEL, ALPHA, GAMMA));
    SAMPLE(data, 20, BETA, 20, .cpu = 1, .chain = WORDS(PERF_CONTEXT_KERNEL, BETA, SYS_READ));
    SAMPLE(data, APP, FOO_CODE, 5, .chain = WORDS(PERF_CONTEXT_USER, FOO_CODE));
}

static void save_calls(void)
{
    PERF_DATA data = {0};
    add_calls(&data);
    save_recording(&data);
}

TEST(keys_and_filters_part_the_samples)
{
    save_calls();
    const char *cases[][2] = {
        {"-s pid", "80.00%,10:app\n20.00%,20:child"},
        {"-s tid", "55.00%,10:app\n25.00%,11:app\n20.00%,20:child"},
        {"-s cpu -n --show-total-period", "55.00%,2,55,0\n45.00%,2,45,1"},
        {"-s comm --showcpuutilization", "80.00%,75.00%,5.00%,app\n20.00%,20.00%,0.00%,child"},
        {"-s time --time-quantum 2ms", "75.00%,1.000000\n25.00%,1.002000"},
        {"-s sym --comms child", "20.00%,[k] beta"},
        {"-s sym --comms child --percentage relative", "100.00%,[k] beta"},
        {"-s comm --dsos libfoo.so", "5.00%,app"},
        {"-s comm --symbols alpha,gamma", "75.00%,app"},
        {"-s comm --symbol-filter et", "20.00%,child"},
        {"-s sym --pid 20", "20.00%,[k] beta"},
        {"-s sym --tid 11", "25.00%,[k] alpha"},
        {"-s sym --cpu 1", "25.00%,[k] alpha\n20.00%,[k] beta"},
        {"-s sym -U", "75.00%,[k] alpha\n20.00%,[k] beta"},
        {"-s sym --percent-limit 21", "75.00%,[k] alpha"},
        {"-F period,sym --time 1.001,1.002", "25,[k] alpha\n20,[k] beta"},
        {"-F period,sym --time 50%-100%", "20,[k] beta\n5,[.] [libfoo.so]"},
        {"-s parent", "70.00%,sys_read\n30.00%,[other]"},
        {"-s comm --parent gamma -x", "25.00%,app"},
        {"-s sym --ignore-callees sys_ -U", "70.00%,[k] sys_read\n25.00%,[k] alpha"},
        {"-s comm --filter under:sys_", "50.00%,app\n20.00%,child"},
        {"-F overhead_us,comm", "5.00%,app\n0.00%,child"},
        {"-s comm -w 0,3", "80.00%,app\n20.00%,chi"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        SCOPED(free) char *flags = xasprintf(FLAT "%s", cases[i][0]);
        assert_report(flags, cases[i][1]);
    }
}

TEST(every_format_says_the_same_of_a_recording_as_of_its_snapshot)
{
    save_calls();
    run_ok(REPORT "-o whole.ptop && " REPORT "-o direct.pb.gz");
    const char *queries[] = {"--format json", "--format csv -s tid,cpu,dso", "--format folded",
                             "--view timeline -s tid -q", "-s comm -g none --no-children -q"};
    for (size_t i = 0; i < ARRAY_LENGTH(queries); i++) {
        SCOPED(free) char *direct = run_output(REPORT "perf.data %s", queries[i]);
        SCOPED(free) char *saved = run_output(PTOP " whole.ptop %s", queries[i]);
        assert_string_equal(direct, saved);
    }
    SCOPED(free) char *labels = run_output(PTOP " direct.pb.gz -q -t, -F period,tid,cpu");
    assert_contains(labels, "55,10:app,0\n25,11:app,1\n20,20:child,1\n");
    run_ok("rm whole.ptop");
}

TEST(call_chains_give_totals_and_graphs)
{
    save_calls();
    assert_report("-g none -s sym -U", "75.00%,75.00%,[k] alpha\n70.00%,20.00%,[k] beta\n"
                                       "70.00%,0.00%,[k] sys_read\n25.00%,0.00%,[k] gamma");
#define OF_ALPHA "--no-children -s sym -S alpha "
    assert_report(OF_ALPHA "-g folded",
                  "75.00%,[k] alpha\n50.00% alpha;beta;sys_read\n25.00% alpha;gamma");
    assert_report(OF_ALPHA "-g folded,30,period -G", "75.00%,[k] alpha\n50 sys_read;beta;alpha");
    assert_report(OF_ALPHA "-g folded,count --max-stack 2",
                  "75.00%,[k] alpha\n1 alpha;beta;[truncated]\n1 alpha;gamma");
    assert_report(OF_ALPHA "-g flat,30", "75.00%,[k] alpha\n           50.00%\n"
                                         "                alpha\n"
                                         "                beta\n"
                                         "                sys_read");
    assert_report(OF_ALPHA "-g fractal", "75.00%,[k] alpha\n"
                                         "            |\n"
                                         "            ---alpha\n"
                                         "               |          \n"
                                         "               |--66.67%--beta\n"
                                         "               |          sys_read\n"
                                         "               |          \n"
                                         "                --33.33%--gamma");
}

TEST(the_header_and_the_counts_of_threads_are_printed)
{
    PERF_DATA data = {0};
    add_calls(&data);
    data.events.items[0].inherit_stat = 1;
    perf_data_record(&data, PERF_RECORD_READ, 0, WORDS(UINT64_C(11) << 32 | APP, 4321), NULL);
    save_recording(&data);
    SCOPED(free) char *header = run_output(REPORT "--header-only");
    assert_contains(header, "# hostname : elsewhere\n# os release : 1.2.3\n");
    assert_lacks(header, "alpha");
    SCOPED(free) char *all = run_output(REPORT "--header -T | tr -s ' '");
    assert_contains(all, "# hostname : elsewhere\n");
    assert_contains(all, "[k] alpha\n");
    assert_contains(all, "# PID TID cycles\n 10 11 4321\n");
}

static uint64_t branch_flags(bool mispredicted, uint64_t cycles, uint64_t type)
{
    return (mispredicted ? 1 : 2) | cycles << 4 | type << 20;
}

TEST(branch_mode_counts_each_branch)
{
    PERF_DATA data = {0};
    perf_data_event(&data, "cycles", USUAL_FIELDS | PERF_SAMPLE_BRANCH_STACK)->branch_sample_type =
        PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_HW_INDEX;
    boot_machine(&data);
    uint64_t call = branch_flags(false, 7, PERF_BR_CALL), miss = branch_flags(true, 9, PERF_BR_RET);
    SAMPLE(&data, APP, ALPHA, 10, .branches = WORDS(BETA, ALPHA, call, GAMMA, BETA, call, 0, 0, 0));
    SAMPLE(&data, APP, ALPHA, 10, .branches = WORDS(BETA, ALPHA, call, BETA, FOO_CODE, miss));
    save_recording(&data);
    assert_report("-F period,sym", "20,[k] alpha");
    assert_report("-b", "50.00%,app,[kernel.kallsyms],[k] beta,[k] alpha,7\n"
                        "25.00%,app,[kernel.kallsyms],[k] beta,[.] [libfoo.so],9\n"
                        "25.00%,app,[kernel.kallsyms],[k] gamma,[k] beta,7");
    assert_report("-s mispredict,dso_to,branch_type",
                  "75.00%,N,[kernel.kallsyms],CALL\n25.00%,Y,libfoo.so,RET");
    assert_report("-s symbol_from --filter mispredict:Y", "25.00%,[k] beta");
    SCOPED(free) char *out = run_output(REPORT "-b");
    assert_contains(out, "CALL:  75.0%\n         RET:  25.0%\n");
    assert_report("--branch-history -s sym --time ,1.0005 -g folded,branch",
                  "100.00%,[k] alpha\n100.00% alpha;alpha;beta;beta;gamma;[truncated]");
}

TEST(the_processors_record_of_calls_is_a_call_chain)
{
    PERF_DATA data = {0};
    perf_data_event(&data, "cycles",
                    USUAL_FIELDS | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK)
        ->branch_sample_type = PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_USER;
    boot_machine(&data);
    SAMPLE(&data, APP, ALPHA, 3,
           .chain = WORDS(PERF_CONTEXT_KERNEL, ALPHA, PERF_CONTEXT_USER, FOO_CODE),
           .branches = WORDS(APP_CODE + 5, FOO_CODE, 0));
    save_recording(&data);
    assert_report("--format folded", "app;[truncated];[app];[libfoo.so];alpha_[k] 3");
}

TEST(memory_mode_weighs_each_access)
{
    PERF_DATA data = {0};
    perf_data_event(&data, "loads",
                    USUAL_FIELDS | PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT_STRUCT |
                        PERF_SAMPLE_DATA_SRC);
    boot_machine(&data);
    perf_data_record(&data, PERF_RECORD_MMAP, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_DATA,
                     WORDS((uint64_t)APP << 32 | APP, 0x900000, 0x1000, 0), "[heap]");
    uint64_t near = PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, L1) | PERF_MEM_S(SNOOP, NONE) |
                    PERF_MEM_S(TLB, HIT) | PERF_MEM_S(TLB, L1);
    uint64_t far = PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVLNUM, RAM) | PERF_MEM_S(REMOTE, REMOTE) |
                   PERF_MEM_S(SNOOP, HITM) | PERF_MEM_S(LOCK, LOCKED) | PERF_MEM_S(TLB, MISS) |
                   PERF_MEM_S(TLB, L2);
    uint64_t other_latency = UINT64_C(77) << 32;
    SAMPLE(&data, APP, APP_CODE, 1, .address = 0x900010, .weight = other_latency | 10,
           .data_source = near);
    SAMPLE(&data, APP, APP_CODE, 1, .address = 0x900010, .weight = 10, .data_source = near);
    SAMPLE(&data, APP, ALPHA, 1, .address = KERNEL_CODE + 0x6008, .weight = 80, .data_source = far);
    save_recording(&data);
    assert_report("--mem-mode", "80.00%,80,Remote RAM hit,[k] alpha,[kernel.kallsyms],jiffies+0x8,"
                                "[kernel.kallsyms],HitM,L2 miss,Yes\n"
                                "20.00%,10,L1 hit,[.] [app],app,[0x900010],[heap],None,L1 hit,No");
    assert_report("-F period,mem", "2,L1 hit\n1,Remote RAM hit");
    assert_refusal("--mem-mode -b", 2, "choose one of");
}

#define SETTINGS "[report]\n\tchildren = false\n\tsort_order = sym\n\tpercent-limit = 10\n"

static struct run report_under(const char *settings, const char *flags)
{
    write_file(".perfconfig", settings);
    return run("env -u PERF_CONFIG HOME=. " REPORT "-q -t, -g none %s", flags);
}

TEST(the_report_section_of_perfconfig_applies_however_it_was_typed)
{
    save_calls();
    const char *forms[] = {
        SETTINGS,
        "\xef\xbb\xbf[report]\r\nchildren=no\r\nsort_order=sym\r\npercent-limit=10\r\n",
        ("# mine\n[top]\nchildren = true\n[Report]\n  Children = OFF ; why\n"
         "  sort_order = \"sym\"\n  percent-limit\xc2\xa0= 10.0 # small\n  queue-size = 4M\nx = y"),
    };
    for (size_t i = 0; i < ARRAY_LENGTH(forms); i++) {
        RUN_RESULT result = report_under(forms[i], "");
        assert_string_equal(result.err, "");
        assert_string_equal(result.out, "75.00%,[k] alpha\n20.00%,[k] beta\n\n");
    }
    RUN_RESULT flags_win = report_under(SETTINGS, "--children -s comm --percent-limit 50");
    assert_string_equal(flags_win.out, "80.00%,80.00%,app\n\n");
    RUN_RESULT bad = report_under(SETTINGS "percent-limit = lots\n", "");
    assert_contains(bad.err, "report.percent-limit is ignored");
    assert_string_equal(bad.out, "75.00%,[k] alpha\n20.00%,[k] beta\n\n");
}

TEST(perfconfig_can_part_a_group)
{
    PERF_DATA data = {0};
    perf_data_event(&data, "cycles", USUAL_FIELDS | PERF_SAMPLE_ID);
    perf_data_event(&data, "misses", USUAL_FIELDS | PERF_SAMPLE_ID);
    perf_data_group(&data);
    boot_machine(&data);
    SAMPLE(&data, APP, ALPHA, 5);
    SAMPLE(&data, APP, ALPHA, 7, .event = 1);
    save_recording(&data);
    RUN_RESULT parted = report_under("[report]\ngroup = false\n", "-F period,comm");
    assert_string_equal(parted.out, "5,app\n\n7,app\n\n");
    RUN_RESULT joined = report_under("[report]\ngroup = false\n", "-F period,comm --group");
    assert_string_equal(joined.out, "5,7,app\n\n");
}

/* A stream that has sent add_calls, and stays open until the result is closed. */
static int open_stream(struct perf_data *data)
{
    add_calls(data);
    perf_data_end_round(data);
    unlink("stream");
    assert_int_equal(mkfifo("stream", 0600), 0);
    int fd = open("stream", O_RDWR | O_CLOEXEC);
    assert_true(perf_data_write(data, "stream", LAYOUT_PIPE));
    return fd;
}

TEST(the_screen_follows_a_stream_and_then_opens_a_file)
{
    save_calls();
    PERF_DATA data = {0};
    int stream = open_stream(&data);
    TTY tty = tty_start(80, 24, REPORT "-i - <stream");
    tty_await(tty, "4 samples");
    tty_await(tty, "alpha");
    buffer_truncate(&data.records, 0);
    SAMPLE(&data, APP, GAMMA, 900);
    perf_data_end_round(&data);
    assert_int_equal(write(stream, data.records.bytes, data.records.size), data.records.size);
    tty_await(tty, "5 samples");
    tty_await(tty, "gamma");
    tty_type(tty, "O");
    tty_type(tty, "perf.data" ENTER);
    tty_await(tty, "4 samples");
    tty_await(tty, "alpha");
    tty_type(tty, "q");
    assert_int_equal(tty_finish(tty), 0);
    close(stream);
}

TEST(an_interrupt_prints_what_was_read)
{
    PERF_DATA data = {0};
    int stream = open_stream(&data);
    pid_t pid = spawn(REPORT "-i stream -q -t, -g none -F period,comm -o out.txt");
    /* The pipe is empty once all was read, and SIGINT is held back once it will be answered. */
    for (int waiting = 1; waiting; usleep(1000))
        assert_int_equal(ioctl(stream, FIONREAD, &waiting), 0);
    run_ok("until grep -q 'SigBlk:.00000000.*[2367abef]$' /proc/%d/status; do sleep 0.01; done",
           pid);
    assert_int_equal(finish(pid, SIGINT), 0);
    SCOPED(free) char *out = run_output("cat out.txt");
    assert_string_equal(out, "80,app\n20,child\n\n");
    close(stream);
}

int main(void)
{
    return RUN_TESTS(
        cmocka_unit_test(keys_and_filters_part_the_samples),
        cmocka_unit_test(every_format_says_the_same_of_a_recording_as_of_its_snapshot),
        cmocka_unit_test(call_chains_give_totals_and_graphs),
        cmocka_unit_test(the_header_and_the_counts_of_threads_are_printed),
        cmocka_unit_test(branch_mode_counts_each_branch),
        cmocka_unit_test(the_processors_record_of_calls_is_a_call_chain),
        cmocka_unit_test(memory_mode_weighs_each_access),
        cmocka_unit_test(the_report_section_of_perfconfig_applies_however_it_was_typed),
        cmocka_unit_test(perfconfig_can_part_a_group),
        cmocka_unit_test(the_screen_follows_a_stream_and_then_opens_a_file),
        cmocka_unit_test(an_interrupt_prints_what_was_read));
}
