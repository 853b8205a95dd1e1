/* The forms that a perf.data takes, whole and broken. */
#include "base/clock.h"
#include "support/reports.h"

#include <string.h>
#include <sys/stat.h>

#define USUAL_ROWS "30,[k] alpha\n20,[.] [app]\n10,[.] [libfoo.so]"

static void add_usual(struct perf_data *data, uint64_t fields)
{
    perf_data_event(data, "cycles", fields);
    boot_machine(data);
    SAMPLE(data, APP, ALPHA, 30, .cgroup = 7);
    SAMPLE(data, APP, APP_CODE, 20, .cgroup = 7);
    perf_data_end_round(data);
    SAMPLE(data, APP, FOO_CODE, 10, .cgroup = 7);
}

static void assert_says(const char *flags, const char *part)
{
    SCOPED(free) char *out = run_output(REPORT "%s", flags);
    assert_contains(out, part);
}

TEST(both_layouts_read_from_a_file_and_from_stdin)
{
    PERF_DATA data = {0};
    add_usual(&data, USUAL_FIELDS);
    for (enum perf_layout layout = LAYOUT_FILE; layout <= LAYOUT_PIPE; layout++) {
        assert_true(perf_data_write(&data, "perf.data", layout));
        assert_report("-F period,sym", USUAL_ROWS);
        SCOPED(free) char *out = run_output("cat perf.data | " REPORT "-i - -t, -F period,sym");
        assert_contains(out, USUAL_ROWS);
        assert_contains(out, "# Total Lost Samples: 0\n#\n# Samples: 3  of event 'cycles'\n"
                             "# Event count (approx.): 60\n");
    }
}

TEST(both_kinds_of_zstd_record_may_cut_records_anywhere)
{
    const uint32_t types[] = {TOOL_RECORD_COMPRESSED, TOOL_RECORD_COMPRESSED2};
    for (size_t i = 0; i < ARRAY_LENGTH(types); i++) {
        PERF_DATA data = {0};
        add_usual(&data, USUAL_FIELDS);
        perf_data_compress(&data, types[i], 13);
        save_recording(&data);
        assert_report("-F period,sym", USUAL_ROWS);
    }
}

TEST(every_sample_field_is_stepped_over)
{
    uint64_t all = ((uint64_t)PERF_SAMPLE_CODE_PAGE_SIZE << 1) - 1;
    for (uint64_t left_out = PERF_SAMPLE_ADDR; left_out < all; left_out <<= 1) {
        if (left_out & (PERF_SAMPLE_PERIOD | PERF_SAMPLE_CGROUP))
            continue;
        PERF_DATA data = {0};
        add_usual(&data, all & ~(left_out | PERF_SAMPLE_READ | PERF_SAMPLE_AUX));
        data.time = 1;
        perf_data_record(&data, PERF_RECORD_CGROUP, 0, WORDS(7), "/web");
        save_recording(&data);
        assert_report("-g none -F period,cgroup", "60,/web");
    }
}

TEST(a_sample_with_no_period_and_no_time_weighs_the_events_period)
{
    PERF_DATA data = {0};
    perf_data_event(&data, "cycles", PERF_SAMPLE_IP | PERF_SAMPLE_TID)->sample_id_all = 0;
    boot_machine(&data);
    SAMPLE(&data, APP, APP_CODE);
    SAMPLE(&data, APP, APP_CODE);
    save_recording(&data);
    assert_report("-F period,comm,dso", "2000,app,app");
    assert_refusal("--time 1,2", 1, "perf record -T");
}

TEST(events_of_different_layouts_are_told_apart_by_id)
{
    PERF_DATA data = {0};
    uint64_t fields = USUAL_FIELDS | PERF_SAMPLE_IDENTIFIER;
    perf_data_event(&data, "cpu_core/cycles/", fields);
    perf_data_event(&data, "cpu_atom/cycles/", fields | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU);
    boot_machine(&data);
    SAMPLE(&data, APP, ALPHA, 5);
    SAMPLE(&data, APP, BETA, 7, .event = 1);
    save_recording(&data);
    assert_report("-F period,sym", "5,[k] alpha\n7,[k] beta");
    assert_says("", "of event 'cpu_atom/cycles/'\n# Event count (approx.): 7\n");
    assert_report("--group -F period,sym", "5,0,[k] alpha\n0,7,[k] beta");
}

TEST(a_leader_gives_each_member_its_gain)
{
    PERF_DATA data = {0};
    uint64_t fields = USUAL_FIELDS | PERF_SAMPLE_ID | PERF_SAMPLE_READ;
    perf_data_event(&data, "cycles", fields)->read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
    perf_data_event(&data, "misses", fields)->read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
    perf_data_group(&data);
    boot_machine(&data);
    SAMPLE(&data, APP, ALPHA, 1, .counts = WORDS(2, 500, FIRST_EVENT_ID, 3, FIRST_EVENT_ID + 1));
    SAMPLE(&data, APP, BETA, 1, .counts = WORDS(2, 700, FIRST_EVENT_ID, 10, FIRST_EVENT_ID + 1));
    save_recording(&data);
    assert_report("-F period,sym", "500,3,[k] alpha\n200,7,[k] beta");
    assert_report("--time 1.0005, -F period,sym", "200,7,[k] beta");
    assert_report("--no-group -F period,sym",
                  "500,[k] alpha\n200,[k] beta\n7,[k] beta\n3,[k] alpha");
}

TEST(a_record_of_the_next_round_may_come_first_in_time)
{
    PERF_DATA data = {0};
    perf_data_event(&data, "cycles", USUAL_FIELDS);
    boot_machine(&data);
    SAMPLE(&data, APP, APP_CODE, 1);
    uint64_t between = data.time - 1;
    SAMPLE(&data, APP, APP_CODE, 2);
    perf_data_end_round(&data);
    data.time = between;
    perf_data_exec(&data, APP, "next");
    perf_data_map(&data, APP, APP_CODE, 0x1000, "/nowhere/next");
    perf_data_end_round(&data);
    save_recording(&data);
    assert_report("-F period,comm,dso", "2,next,next\n1,app,app");
}

TEST(each_address_belongs_to_the_last_mapping_over_it)
{
    enum { PAGES = 600, PAGE = 4096, START = 0x10000000, LIBRARIES = 4 };
    PERF_DATA data = {0};
    perf_data_event(&data, "cycles", USUAL_FIELDS);
    boot_machine(&data);
    uint32_t owners[PAGES + 8] = {0}; /* plus one */
    uint64_t seed = 7, periods[LIBRARIES + 1] = {0};
    for (uint32_t step = 0; step < 3000; step++) {
        /* First downwards, as mmap does it, and then anywhere. */
        uint32_t first = step < PAGES / 2 ? PAGES - 2 * step : test_random(&seed, PAGES);
        uint32_t length = 1 + test_random(&seed, step < PAGES / 2 ? 2 : 8);
        uint32_t owner = 1 + test_random(&seed, LIBRARIES), page = test_random(&seed, PAGES);
        SCOPED(free) char *path = xasprintf("/nowhere/lib%u", owner);
        perf_data_map(&data, APP, START + (uint64_t)first * PAGE, (uint64_t)length * PAGE, path);
        while (length--)
            owners[first + length] = owner;
        SAMPLE(&data, APP, START + (uint64_t)page * PAGE, step);
        periods[owners[page]] += step;
    }
    save_recording(&data);
    SCOPED(free)
    char *rows = xasprintf("[unknown],%ju\nlib1,%ju\nlib2,%ju\nlib3,%ju\nlib4,%ju", periods[0],
                           periods[1], periods[2], periods[3], periods[4]);
    assert_report("-F dso,period", rows);
}

TEST(the_files_of_a_directory_are_merged_by_time)
{
    PERF_DATA data = {0};
    perf_data_event(&data, "cycles", USUAL_FIELDS);
    boot_machine(&data);
    assert_int_equal(mkdir("threads", 0700), 0);
    assert_true(perf_data_write(&data, "threads/data", LAYOUT_FILE));
    const char *paths[] = {"threads/data.0", "threads/data.1"};
    for (size_t i = 0; i < ARRAY_LENGTH(paths); i++) {
        buffer_truncate(&data.records, 0);
        data.time = (3 - i) * NS_PER_SECOND;
        SAMPLE(&data, APP, APP_CODE, i + 1);
        if (i)
            perf_data_exec(&data, APP, "next");
        SCOPED(fclose) FILE *file = fopen(paths[i], "we");
        assert_int_equal(fwrite(data.records.bytes, data.records.size, 1, file), 1);
    }
    assert_report("threads -F period,comm", "2,app\n1,next");
}

TEST(unknown_records_and_aux_data_are_skipped_and_counted)
{
    PERF_DATA data = {0};
    add_usual(&data, USUAL_FIELDS);
    perf_data_record(&data, 50, 0, WORDS(1, 2), NULL);
    perf_data_record(&data, 9000, 0, WORDS(1, 2), NULL);
    perf_data_record(&data, TOOL_RECORD_AUXTRACE, 0, WORDS(300000, 0, 0, 0, 0), NULL);
    memset(buffer_extend(&data.records, 300000), PERF_RECORD_SAMPLE, 300000);
    perf_data_record(&data, PERF_RECORD_LOST, 0, WORDS(FIRST_EVENT_ID, 17), NULL);
    SAMPLE(&data, APP, BETA, 1);
    save_recording(&data);
    assert_report("-F period,sym", USUAL_ROWS "\n1,[k] beta");
    assert_says("", "records of unknown types, skipped: 2");
    assert_says("", "300,000 bytes of AUX trace data were skipped");
    assert_says("", "# Total Lost Samples: 17\n");
    assert_says("--stats", "SAMPLE events:          4");
    assert_says("--stats", "UNKNOWN events:          2");
}

/* Large enough to be read on a second thread, and summed in several batches. */
static void add_many(struct perf_data *data, bool has_rounds)
{
    perf_data_event(data, "cycles", USUAL_FIELDS | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_IDENTIFIER);
    boot_machine(data);
    uint64_t seed = 1;
    for (uint32_t i = 0; i < 140000; i++) {
        uint64_t leaf = (i % 4 ? ALPHA : BETA) + test_random(&seed, 0xf00);
        uint64_t caller = (test_random(&seed, 2) ? GAMMA : SYS_READ) + test_random(&seed, 8);
        SAMPLE(data, APP, leaf, 2, .chain = WORDS(PERF_CONTEXT_KERNEL, leaf, caller));
        if (has_rounds && i % 9000 == 0)
            perf_data_end_round(data);
        if (i % 30000 == 0)
            perf_data_record(data, TOOL_RECORD_EVENT_UPDATE, 0, WORDS(0, FIRST_EVENT_ID), "unit");
        if (i == 99999)
            perf_data_exec(data, APP, "next");
    }
}

TEST(a_large_file_gives_the_same_whether_it_is_summed_kept_whole_or_piped)
{
    for (int has_rounds = 0; has_rounds < 2; has_rounds++) {
        PERF_DATA data = {0};
        add_many(&data, has_rounds);
        save_recording(&data);
        assert_report("--queue-size 1M -g none -F period,comm,sym",
                      "150000,app,[k] alpha\n60000,next,[k] alpha\n50000,app,[k] beta\n"
                      "20000,next,[k] beta");
        assert_true(perf_data_write(&data, "pipe.data", LAYOUT_PIPE));
        run_ok(REPORT "perf.data -o summed.folded && " REPORT "perf.data -o whole.ptop && " PTOP
                      " whole.ptop --format folded | cmp summed.folded - && cat pipe.data | " REPORT
                      "-i - --format folded | cmp summed.folded - && rm whole.ptop");
    }
}

TEST(an_event_that_a_large_file_adds_late_gets_its_samples)
{
    PERF_DATA data = {0};
    add_many(&data, true);
    struct perf_event_attr late = *perf_data_event(&data, "late", data.events.items->sample_type);
    uint64_t body[sizeof late / sizeof(uint64_t) + 1] = {0};
    memcpy(body, &late, sizeof late);
    body[ARRAY_LENGTH(body) - 1] = FIRST_EVENT_ID + 1;
    perf_data_record(&data, TOOL_RECORD_ATTR, 0, (struct words){body, ARRAY_LENGTH(body)}, NULL);
    SAMPLE(&data, APP, GAMMA, 9, .event = 1);
    data.events.count--;
    assert_true(perf_data_write(&data, "perf.data", LAYOUT_PIPE));
    assert_report("-g none -F period,sym", "210000,[k] alpha\n70000,[k] beta\n9,[k] gamma");
}

TEST(a_file_cut_anywhere_gives_the_samples_before_the_cut)
{
    PERF_DATA data = {0};
    add_usual(&data, USUAL_FIELDS);
    enum { SAMPLE_SIZE = 40 };
    for (enum perf_layout layout = LAYOUT_PIPE; layout <= LAYOUT_UNFINISHED; layout++) {
        assert_true(perf_data_write(&data, "whole.data", layout));
        for (int missing = 1; missing < SAMPLE_SIZE; missing += 6) {
            run_ok("head -c -%d whole.data >perf.data", missing);
            assert_report("-F period,sym", "30,[k] alpha\n20,[.] [app]");
        }
        assert_says("2>&1 >/dev/null", layout == LAYOUT_PIPE ? "cut short" : "unfinished");
    }
    assert_report("whole.data -F period,sym", USUAL_ROWS);
    assert_true(perf_data_write(&data, "finished.data", LAYOUT_FILE));
    run_ok("head -c $(($(wc -c <whole.data) - 9)) finished.data >perf.data");
    assert_report("-F period,sym", "30,[k] alpha\n20,[.] [app]");
    assert_says("", "perf.data is cut short; the samples before the cut are shown");
}

TEST(no_count_within_a_record_is_trusted)
{
    PERF_DATA data = {0};
    add_usual(&data, USUAL_FIELDS | PERF_SAMPLE_CALLCHAIN);
    SAMPLE(&data, APP, BETA, 1);
    memset(data.records.bytes + data.records.size - 8, 0xff, 8);
    SAMPLE(&data, APP, GAMMA, UINT64_MAX);
    memset(buffer_extend(&data.records, 8), 0, 8);
    SAMPLE(&data, APP, GAMMA, 1);
    save_recording(&data);
    assert_report("-g none -F period,sym", USUAL_ROWS);
    assert_says("", "malformed records, skipped: 2");
    assert_says("", "is damaged near byte");
}

TEST(what_is_no_recording_is_named)
{
    PERF_DATA data = {0};
    add_usual(&data, USUAL_FIELDS);
    save_recording(&data);
    run_ok(": >empty; head -c 60 perf.data >short; mkdir folder;"
           "printf '2ELIFREP\\0\\0\\0\\0\\0\\0\\0h' >big-endian");
    assert_refusal("empty", 1, "empty is empty");
    assert_refusal("short", 1, "cut short inside its header");
    assert_refusal("folder", 1, "not one that perf record wrote");
    assert_refusal("big-endian", 1, "big-endian machine");
    assert_refusal(PTOP, 1, "is not a snapshot, a perf.data");
}

TEST(asking_for_what_was_not_recorded_names_the_flag)
{
    PERF_DATA data = {0};
    add_usual(&data, USUAL_FIELDS);
    save_recording(&data);
    const char *cases[][2] = {
        {"-g", "perf record -g"},
        {"--parent x", "perf record -g"},
        {"-b", "perf record -b"},
        {"--branch-history", "perf record -b"},
        {"--mem-mode", "perf record -d -W"},
        {"--cpu 0", "perf record --sample-cpu"},
        {"--sort cgroup", "perf record --all-cgroups"},
        {"-T", "perf record -s"},
        {"--time 5,6", "covers 1.000000 to 1.002000 seconds"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
        assert_refusal(cases[i][0], 1, cases[i][1]);
}

TEST(another_machine_gets_no_names_from_this_one)
{
    PERF_DATA data = {0};
    add_usual(&data, USUAL_FIELDS);
    save_recording(&data);
    SCOPED(free) char *out = run_output(PTOP " report -t, -F period,sym");
    assert_contains(out, "\n30,[k] [kernel]\n");
    assert_contains(out, "no file here matches app, libfoo.so, [kernel.kallsyms]");

    run_ok("sed s/ffff81/ffff9a/ kallsyms >moved");
    assert_report("--kallsyms moved -F period,sym", USUAL_ROWS);
    assert_says("--kallsyms perf.data", "perf.data: it lists no kernel addresses");
    assert_says("--vmlinux moved", "moved: it is not an ELF file");
}

TEST(hidden_kernel_addresses_are_told)
{
    PERF_DATA data = {0};
    perf_data_event(&data, "cycles", USUAL_FIELDS);
    perf_data_record(&data, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, WORDS(UINT32_MAX, 0, 0, 0),
                     "[kernel.kallsyms]_text");
    SAMPLE(&data, APP, ALPHA, 1);
    save_recording(&data);
    SCOPED(free) char *out = run_output(PTOP " report");
    assert_contains(out, "kernel addresses were hidden");
    assert_contains(out, "[k] [kernel]\n");
}

TEST(a_binary_gives_names_only_if_its_build_id_matches)
{
    run_ok(
        "mkdir -p root/nowhere && cc -no-pie -Wl,--build-id=0x%040d -o root/nowhere/app " PROGRAMS
        "/shares.c",
        11);
    SCOPED(free) char *address = run_output("nm root/nowhere/app | grep -w sixty");
    for (uint64_t last_byte = 0x11; last_byte <= 0x12; last_byte++) {
        PERF_DATA data = {0};
        perf_data_event(&data, "cycles", USUAL_FIELDS);
        perf_data_record(&data, TOOL_RECORD_BUILD_ID, PERF_RECORD_MISC_USER,
                         WORDS(UINT32_MAX, 0, last_byte << 56, 0), NULL);
        /* The path starts within the last word. */
        memcpy(buffer_extend(&data.records, 16) - 4, "/nowhere/app\0\0\0\0\0\0\0", 20);
        data.records.bytes[offsetof(struct perf_event_header, size)] += 16;
        boot_machine(&data);
        SAMPLE(&data, APP, strtoull(address, NULL, 16), 1);
        assert_true(perf_data_write(&data, "perf.data", LAYOUT_PIPE));
        assert_report("--symfs root -F sym", last_byte == 0x11 ? "[.] sixty" : "[.] [app]");
    }
}

int main(void)
{
    return RUN_TESTS(
        cmocka_unit_test(both_layouts_read_from_a_file_and_from_stdin),
        cmocka_unit_test(both_kinds_of_zstd_record_may_cut_records_anywhere),
        cmocka_unit_test(every_sample_field_is_stepped_over),
        cmocka_unit_test(a_sample_with_no_period_and_no_time_weighs_the_events_period),
        cmocka_unit_test(events_of_different_layouts_are_told_apart_by_id),
        cmocka_unit_test(a_leader_gives_each_member_its_gain),
        cmocka_unit_test(a_record_of_the_next_round_may_come_first_in_time),
        cmocka_unit_test(each_address_belongs_to_the_last_mapping_over_it),
        cmocka_unit_test(the_files_of_a_directory_are_merged_by_time),
        cmocka_unit_test(unknown_records_and_aux_data_are_skipped_and_counted),
        cmocka_unit_test(a_large_file_gives_the_same_whether_it_is_summed_kept_whole_or_piped),
        cmocka_unit_test(an_event_that_a_large_file_adds_late_gets_its_samples),
        cmocka_unit_test(a_file_cut_anywhere_gives_the_samples_before_the_cut),
        cmocka_unit_test(no_count_within_a_record_is_trusted),
        cmocka_unit_test(what_is_no_recording_is_named),
        cmocka_unit_test(asking_for_what_was_not_recorded_names_the_flag),
        cmocka_unit_test(another_machine_gets_no_names_from_this_one),
        cmocka_unit_test(hidden_kernel_addresses_are_told),
        cmocka_unit_test(a_binary_gives_names_only_if_its_build_id_matches));
}
