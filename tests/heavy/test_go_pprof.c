/* pprof files both ways, with `go tool pprof` as the judge. */
#include "formats/format.h"
#include "support/exports.h"
#include "support/test.h"

#include <string.h>

#define GO "GOCACHE=$PWD/go-cache GOPROXY=off GOTOOLCHAIN=local HOME=$PWD go"
#define TOP GO " tool pprof -symbolize=none -top -nodefraction=0 -nodecount=100000"

static json_int_t number_in(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static const json_t *event_named(const json_t *report, const char *name)
{
    const json_t *events = json_object_get(report, "events");
    for (size_t i = 0; i < json_array_size(events); i++)
        if (strcmp(json_string_value(json_object_get(json_array_get(events, i), "name")), name) ==
            0)
            return json_array_get(events, i);
    test_fail("there is no event %s", name);
}

static json_int_t total_in(const char *top)
{
    assert_contains(top, "% of ");
    return strtoll(strstr(top, "% of ") + strlen("% of "), NULL, 10);
}

/* Each line of pprof's table has flat, flat%, sum%, cum, cum% and the name. */
static void assert_same_rows(const json_t *event, char *top)
{
    assert_int_equal(total_in(top), number_in(event, "period"));
    const json_t *rows = json_object_get(event, "rows");
    size_t checked = 0;
    char *rest = strstr(top, "cum%\n") + strlen("cum%\n");
    for (char *line; (line = strsep(&rest, "\n")) && *line; checked++) {
        char flat[32], cumulative[32];
        int name_at = 0;
        assert_int_equal(sscanf(line, "%31s %*s %*s %31s %*s %n", flat, cumulative, &name_at), 2);
        char *name = line + name_at, *mark = strstr(name, " (inline)");
        if (mark || (mark = strstr(name, " (partial-inline)")))
            *mark = '\0';
        json_int_t self = 0, total = 0, largest = 0, theirs = strtoll(cumulative, NULL, 10);
        for (size_t i = 0; i < json_array_size(rows); i++) {
            const json_t *row = json_array_get(rows, i);
            const json_t *symbol = json_object_get(json_object_get(row, "keys"), "symbol");
            if (strcmp(json_string_value(symbol), name) == 0) {
                self += number_in(row, "self");
                total += number_in(row, "total");
                largest = MAX(largest, number_in(row, "total"));
            }
        }
        /* pprof makes one row of namesakes, as of libc's clock_gettime and the vDSO's under it. */
        assert_that(self == strtoll(flat, NULL, 10) && theirs >= largest && theirs <= total,
                    "ptop has %lld and %lld for: %s", self, total, line);
    }
    assert_true(checked >= 3);
}

TEST(we_show_the_totals_of_gos_own_profiles)
{
    run_ok(GO " build -o profiled " PROGRAMS "/profiled.go && ./profiled");
    SCOPED(json_decref)
    json_t *cpu = run_json(PTOP " report --sort symbol --format json cpu.pb.gz");
    SCOPED(free) char *times = run_output(TOP " -unit=ns cpu.pb.gz");
    SCOPED(free) char *counts = run_output(TOP " -sample_index=samples cpu.pb.gz");
    assert_contains(times, "main.hash");
    assert_same_rows(event_named(cpu, "cpu"), times);
    assert_int_equal(number_in(event_named(cpu, "cpu"), "samples"), total_in(counts));

    SCOPED(json_decref)
    json_t *heap = run_json(PTOP " report --sort symbol --format json heap.pb.gz");
    SCOPED(free) char *bytes = run_output(TOP " -unit=B -sample_index=alloc_space heap.pb.gz");
    assert_same_rows(event_named(heap, "alloc_space"), bytes);
}

TEST(go_shows_our_totals_lines_and_labels)
{
    need_perf_events();
    run_ok("cc -O2 -g -Wl,--build-id -o shares " PROGRAMS "/shares.c && " PTOP
           " record -e cpu-clock -o ours.pb.gz -- ./shares 1");
    SCOPED(json_decref)
    json_t *ours = run_json(PTOP " report --sort symbol --format json ours.pb.gz");
    SCOPED(free) char *top = run_output(TOP " -unit=ns ours.pb.gz");
    assert_contains(top, "File: shares\nBuild ID: ");
    assert_contains(top, "Type: cpu\nTime: ");
    assert_same_rows(event_named(ours, "cpu"), top);

    SCOPED(free) char *lines = run_output(TOP " -lines ours.pb.gz");
    assert_contains(lines, "shares.c:");
    SCOPED(free) char *tags = run_output(GO " tool pprof -symbolize=none -tags ours.pb.gz");
    static const char *const labels[] = {"comm: Total", "pid: Total", "tid: Total", "cpu: Total"};
    for (size_t i = 0; i < ARRAY_LENGTH(labels); i++)
        assert_contains(tags, labels[i]);
}

TEST(go_reads_several_events_hostile_names_and_a_comparison)
{
    SCOPED(store_destroy) struct store *store = random_profile(7);
    QUERY(query);
    const struct format *format;
    assert_ok(format_choose("pprof", NULL, &format));
    assert_ok(format_save(format, "random.pb.gz", false, store, &query));
    assert_ok(format_choose("json", NULL, &format));
    assert_ok(format_save(format, "random.json", false, store, &query));
    SCOPED(json_decref) json_t *ours = run_json("cat random.json");
    SCOPED(free) char *times = run_output(TOP " -unit=ns random.pb.gz");
    assert_int_equal(total_in(times), number_in(event_named(ours, "cpu-clock"), "period"));
    SCOPED(free) char *faults = run_output(TOP " -sample_index=page-faults random.pb.gz");
    assert_int_equal(total_in(faults), number_in(event_named(ours, "page-faults"), "period"));

    write_file("old.folded", "app;main;f 400\napp;main;g 100\n");
    write_file("new.folded", "app;main;f 100\napp;main;g 100\n");
    run_ok(PTOP " diff old.folded new.folded -o diff.pb.gz");
    SCOPED(free) char *changes = run_output(TOP " diff.pb.gz");
    assert_int_equal(total_in(changes), 500);
    assert_contains(changes, "-300");
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(we_show_the_totals_of_gos_own_profiles),
                     cmocka_unit_test(go_shows_our_totals_lines_and_labels),
                     cmocka_unit_test(go_reads_several_events_hostile_names_and_a_comparison));
}
