/* Parsing -e strings, and the fallbacks of opening, on fake machines. */
#include "engine/events/open.h"
#include "engine/events/pmu.h"
#include "support/fake_host.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define PARSED(list, fake, text)                                                                   \
    SCOPED_VALUE(event_list_deinit) struct event_list list = {0};                                  \
    assert_ok(event_list_parse(&(list), &(fake)->host, text))

static const struct perf_event_attr *attr_of(const struct event_list *list, size_t event)
{
    return &list->events.items[event].instances.items[0].attr;
}

static struct fake_host *intel_host(void)
{
    struct fake_host *fake = fake_host_create();
    fake_pmu(fake, "cpu", FAKE_CORE_TYPE, NULL, NULL);
    fake_file(fake, "event=0xcd,umask=0x1,ldlat=3", PMU_FOLDER "/cpu/events/mem-loads");
    fake_file(fake, "event=0x1,umask=?", PMU_FOLDER "/cpu/events/needy");
    fake_pmu(fake, "power", 20, "cpumask", "0,2");
    fake_named_event(fake, "power", "energy-pkg", 2, 0);
    fake_file(fake, "Joules", PMU_FOLDER "/power/events/energy-pkg.unit");
    fake_file(fake, "2.5e-10", PMU_FOLDER "/power/events/energy-pkg.scale");
    for (int box = 0; box < 2; box++) {
        fake_pmu(fake, box ? "uncore_imc_1" : "uncore_imc_0", 30 + (uint32_t)box, "cpumask", "0");
        fake_named_event(fake, box ? "uncore_imc_1" : "uncore_imc_0", "reads", 4, 0);
    }
    fake_file(fake, "300", "/sys/kernel/tracing/events/sched/sched_switch/id");
    fake_file(fake, "301", "/sys/kernel/tracing/events/sched/sched_wakeup/id");
    fake_file(fake, "0", "/sys/kernel/tracing/events/sched/enable");
    return fake;
}
#define INTEL_HOST(name) SCOPED(fake_host_destroy) struct fake_host *name = intel_host()

TEST(every_spelling_has_its_encoding)
{
    static const struct {
        const char *text;
        uint32_t type;
        uint64_t config;
        const char *kind;
    } cases[] = {
        {"cycles", PERF_TYPE_HARDWARE, 0, "cycles"},
        {"CPU-Cycles", PERF_TYPE_HARDWARE, 0, "cycles"},
        {" branch-instructions\r\n", PERF_TYPE_HARDWARE, 4, "branches"},
        {"\xef\xbb\xbfidle-cycles-backend", PERF_TYPE_HARDWARE, 8, "stalled-cycles-backend"},
        {"CS", PERF_TYPE_SOFTWARE, 3, "context-switches"},
        {"software/config=2/", PERF_TYPE_SOFTWARE, 2, "page-faults"},
        {"L1-dcache-loads", PERF_TYPE_HW_CACHE, 0, "L1-dcache-loads"},
        {"l1d-miss", PERF_TYPE_HW_CACHE, 0x10000, "L1-dcache-load-misses"},
        {"llc-write-misses", PERF_TYPE_HW_CACHE, 0x10102, "LLC-store-misses"},
        {"Data-TLB-speculative-read-refs", PERF_TYPE_HW_CACHE, 0x203, "dTLB-prefetches"},
        {"branch-load-misses", PERF_TYPE_HW_CACHE, 0x10005, "branch-load-misses"},
        {"r1a8", PERF_TYPE_RAW, 0x1a8, ""},
        {"r0x1A8:u", PERF_TYPE_RAW, 0x1a8, ""},
        {"cpu/r1a8/", FAKE_CORE_TYPE, 0x1a8, ""},
        {"cpu/event=0x3c, umask=1,any,cmask=2/", FAKE_CORE_TYPE, 0x220013c, ""},
        {"CPU/Event=0x28f/", FAKE_CORE_TYPE, 0x20000008f, ""},
        {"cpu/cycles/", PERF_TYPE_HARDWARE, 0, "cycles"},
        {"cpu/mem-loads/", FAKE_CORE_TYPE, 0x1cd, "mem-loads"},
        {"cpu/umask=2,mem-loads/", FAKE_CORE_TYPE, 0x2cd, ""},
        {"cpu/needy,umask=3/", FAKE_CORE_TYPE, 0x301, ""},
        {"Mem-Loads:p", FAKE_CORE_TYPE, 0x1cd, "mem-loads"},
        {"sched:sched_switch", PERF_TYPE_TRACEPOINT, 300, ""},
    };
    INTEL_HOST(fake);
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        PARSED(list, fake, cases[i].text);
        assert_int_equal(list.events.count, 1);
        assert_that(attr_of(&list, 0)->type == cases[i].type &&
                        attr_of(&list, 0)->config == cases[i].config,
                    "%s is %u:%#llx", cases[i].text, attr_of(&list, 0)->type,
                    attr_of(&list, 0)->config);
        assert_string_equal(list.events.items[0].kind, cases[i].kind);
    }
}

TEST(sysfs_gives_units_scales_cpus_and_boxes)
{
    INTEL_HOST(fake);
    PARSED(list, fake,
           "power/energy-pkg/,imc/reads/,cpu/mem-loads,ldlat=30,name='a,b'/,cycles/period=1000/u");
    const struct event *energy = &list.events.items[0];
    assert_string_equal(energy->unit, "Joules");
    assert_near(energy->scale, 2.5e-10, 1e-20);
    assert_true(energy->instances.items[0].cpu_wide_only);
    assert_true(event_instance_allows(&energy->instances.items[0], 2));
    assert_false(event_instance_allows(&energy->instances.items[0], 1));
    assert_int_equal(list.events.items[1].instances.count, 2);
    assert_int_equal(attr_of(&list, 2)->config1, 30);
    assert_string_equal(list.events.items[2].name, "a,b");
    assert_int_equal(attr_of(&list, 3)->sample_period, 1000);
    assert_true(attr_of(&list, 3)->exclude_kernel);
}

TEST(modifiers_and_groups)
{
    INTEL_HOST(fake);
    PARSED(list, fake, "cycles:upp,{instructions,branches:k}:u,cycles:G,cycles:hH,sched:sched_*:k");
    assert_int_equal(list.events.count, 7);
    const struct perf_event_attr *attr = attr_of(&list, 0);
    assert_true(!attr->exclude_user && attr->exclude_kernel && attr->exclude_hv &&
                attr->precise_ip == 2);
    assert_true(attr_of(&list, 1)->exclude_kernel);
    assert_true(!attr_of(&list, 2)->exclude_kernel && !attr_of(&list, 2)->exclude_user);
    assert_true(attr_of(&list, 3)->exclude_host && !attr_of(&list, 3)->exclude_guest);
    assert_true(attr_of(&list, 4)->exclude_guest && !attr_of(&list, 4)->exclude_hv &&
                attr_of(&list, 4)->exclude_user);
    static const size_t leaders[] = {0, 1, 1, 3, 4, 5, 6};
    for (size_t i = 0; i < ARRAY_LENGTH(leaders); i++)
        assert_int_equal(list.events.items[i].leader, leaders[i]);
    assert_string_equal(list.events.items[attr_of(&list, 5)->config == 301 ? 5 : 6].name,
                        "sched:sched_wakeup:k");
    assert_ok(event_list_filter(&list, 0, "pid > 1"));
    assert_null(list.events.items[0].filter);
    assert_string_equal(list.events.items[5].filter, "pid > 1");
}

TEST(breakpoints)
{
    INTEL_HOST(fake);
    PARSED(list, fake, "mem:0x1000,mem:4096/8:w:u,mem:0x1000:k,mem:0x1000:x");
    assert_true(attr_of(&list, 0)->bp_addr == 0x1000 &&
                attr_of(&list, 0)->bp_type == HW_BREAKPOINT_RW && attr_of(&list, 0)->bp_len == 4);
    assert_true(attr_of(&list, 1)->bp_type == HW_BREAKPOINT_W && attr_of(&list, 1)->bp_len == 8 &&
                attr_of(&list, 1)->exclude_kernel);
    assert_true(attr_of(&list, 2)->exclude_user);
    assert_int_equal(attr_of(&list, 3)->bp_type, HW_BREAKPOINT_X);
}

TEST(a_hybrid_event_has_an_instance_for_each_type_of_core)
{
    FAKE_HOST(fake);
    fake_hybrid(fake);
    PARSED(list, fake, "instructions,r3c,cpu/event=0x3c/,cpu_atom/instructions/,faults");
    static const size_t instances[] = {2, 2, 2, 1, 1};
    for (size_t i = 0; i < ARRAY_LENGTH(instances); i++)
        assert_int_equal(list.events.items[i].instances.count, instances[i]);
    assert_int_equal(attr_of(&list, 0)->config,
                     (uint64_t)FAKE_ATOM_TYPE << 32 | PERF_COUNT_HW_INSTRUCTIONS);
    assert_int_equal(attr_of(&list, 3)->config, attr_of(&list, 0)->config);
    assert_int_equal(attr_of(&list, 1)->type, FAKE_ATOM_TYPE);
    assert_false(event_instance_allows(&list.events.items[0].instances.items[0], 3));
}

TEST(a_fault_gets_a_caret_and_the_nearest_names)
{
    static const char *const cases[][2] = {
        {"cycles,instrutions", "cycles,instrutions\n       ^\ndid you mean instructions?"},
        {"sched_switch", "did you mean sched:sched_switch?"},
        {"sched:sched_swich", "did you mean sched:sched_switch"},
        {"sched:x*", "no event matches"},
        {"cpu/evnt=1/", "cpu/evnt=1/\n    ^\ndid you mean event?"},
        {"cpu/mem-lods/", "did you mean mem-loads?"},
        {"pwer/energy-pkg/", "did you mean power?"},
        {"cpu/umask=0x100/", "'umask' is at most 0xff"},
        {"cpu/event=zz/", "not a number"},
        {"cpu/needy/", "needs a value for 'umask'"},
        {"cpu/event=1", "closing '/'\ncpu/event=1\n           ^"},
        {"cycles:uz", "cycles:uz\n        ^"},
        {"cycles:", "expected a modifier"},
        {"cycles:pppp", "highest precision"},
        {"{cycles,faults", "closing '}'"},
        {"{cycles,{faults}}", "another group"},
        {"cycles,,faults", "cycles,,faults\n       ^"},
        {"cycles faults", "expected ','"},
        {"", "expected an event"},
        {"mem:main", "expected an address"},
        {"mem:0x10/3", "1, 2, 4 or 8"},
        {"mem:0x10:wx", "either execution"},
    };
    INTEL_HOST(fake);
    PARSED(list, fake, "faults");
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        SCOPED(error_destroy)
        struct error *error = event_list_parse(&list, &fake->host, cases[i][0]);
        assert_that(error, "'%s' passed", cases[i][0]);
        assert_contains(error->message, cases[i][1]);
        assert_int_equal(error->exit_status, EXIT_USAGE);
        assert_int_equal(list.events.count, 1);
    }
}

TEST(any_string_is_parsed_or_refused)
{
    static const char *const pieces[] = {
        "cycles", "cpu",  "/",    "/",     ",",     ":", "{", "}", "=",  "u",    "p",
        "mem:",   "0x10", "name", "event", "sched", "*", "'", " ", "r1", "\xff", "duration_time"};
    INTEL_HOST(fake);
    uint64_t seed = 1;
    size_t parsed = 0;
    for (int round = 0; round < 1500; round++) {
        char text[128] = "";
        for (uint32_t count = 1 + test_random(&seed, 6); count--;)
            strncat(text, pieces[test_random(&seed, ARRAY_LENGTH(pieces))], 16);
        SCOPED_VALUE(event_list_deinit) struct event_list list = {0};
        SCOPED(error_destroy) struct error *error = event_list_parse(&list, &fake->host, text);
        assert_that(!error == (list.events.count > 0), "'%s'", text);
        parsed += !error;
    }
    assert_true(parsed > 20);
}

static const struct event_place self = {0, -1, -1};

static struct perf_event_attr opened(struct fake_host *fake, struct perf_event_attr attr)
{
    attr.type = PERF_TYPE_SOFTWARE;
    int fd = event_open(&fake->host, &attr, self, false);
    assert_that(fd >= 0, "%s", strerror(errno));
    close(fd);
    return attr;
}

static int like_linux_5_4(const struct perf_event_attr *attr, struct event_place place)
{
    (void)place;
    bool is_newer = attr->read_format & PERF_FORMAT_LOST || attr->build_id || attr->cgroup ||
                    attr->sample_type & (PERF_SAMPLE_CGROUP | PERF_SAMPLE_WEIGHT_STRUCT);
    return is_newer || (attr->freq && attr->sample_freq > 500) ? EINVAL
           : attr->precise_ip > 2                              ? EOPNOTSUPP
                                                               : 0;
}

TEST(only_what_the_kernel_rejects_is_given_up)
{
    FAKE_HOST(fake);
    fake->refuse = like_linux_5_4;
    fake_file(fake, "500", "/proc/sys/kernel/perf_event_max_sample_rate");
    struct perf_event_attr attr =
        opened(fake, (struct perf_event_attr){.read_format = PERF_FORMAT_LOST | PERF_FORMAT_ID,
                                              .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CGROUP |
                                                             PERF_SAMPLE_WEIGHT_STRUCT,
                                              .sample_freq = 999,
                                              .freq = 1,
                                              .precise_ip = 3,
                                              .build_id = 1,
                                              .cgroup = 1,
                                              .ksymbol = 1,
                                              .exclude_guest = 1});
    assert_int_equal(attr.read_format, PERF_FORMAT_ID);
    assert_int_equal(attr.sample_type, PERF_SAMPLE_IP | PERF_SAMPLE_WEIGHT);
    assert_int_equal(attr.sample_freq, 500);
    assert_true(attr.precise_ip == 2 && attr.ksymbol && attr.exclude_guest && !attr.build_id);
}

static int like_paranoid_2(const struct perf_event_attr *attr, struct event_place place)
{
    bool sees_kernel = !attr->exclude_kernel || (attr->sample_type & PERF_SAMPLE_CALLCHAIN &&
                                                 !attr->exclude_callchain_kernel);
    return place.pid < 0 || sees_kernel ? EACCES : 0;
}

TEST(a_normal_user_loses_the_kernel_unless_it_was_asked_for)
{
    FAKE_HOST(fake);
    fake->refuse = like_paranoid_2;
    struct perf_event_attr attr =
        opened(fake, (struct perf_event_attr){.sample_type = PERF_SAMPLE_CALLCHAIN});
    assert_true(attr.exclude_kernel && attr.exclude_callchain_kernel);
    attr = (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE};
    assert_int_equal(event_open(&fake->host, &attr, self, true), -1);
    assert_true(errno == EACCES && !attr.exclude_kernel);
}

TEST(the_soft_limit_on_files_is_raised)
{
    FAKE_HOST(fake);
    struct rlimit before, after;
    getrlimit(RLIMIT_NOFILE, &before);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, before.rlim_max});
    opened(fake, (struct perf_event_attr){0});
    getrlimit(RLIMIT_NOFILE, &after);
    setrlimit(RLIMIT_NOFILE, &before);
    assert_int_equal(after.rlim_cur, before.rlim_max);
}

TEST(a_refusal_names_the_fix_for_this_machine)
{
    FAKE_HOST(fake);
    const struct event_host *host = &fake->host;
    const struct perf_event_attr all = {.type = PERF_TYPE_SOFTWARE}, cycles = {0};
    const struct event_place cpu = {-1, 0, -1};
    fake_file(fake, "Name: x\nCapEff:\t0\nSeccomp:\t0", "/proc/self/status");
    fake_file(fake, "2", "/proc/sys/kernel/perf_event_paranoid");
    assert_error(event_refusal(host, "x", &all, cpu, EACCES),
                 "sysctl kernel.perf_event_paranoid=0");
    assert_error(event_refusal(host, "x", &all, self, EACCES),
                 "sysctl kernel.perf_event_paranoid=1");
    fake_file(fake, "4", "/proc/sys/kernel/perf_event_paranoid");
    assert_error(event_refusal(host, "x", &all, self, EACCES),
                 "sysctl kernel.perf_event_paranoid=2");
    fake_file(fake, "Name: x\nUid:\t54321", "/proc/77/status");
    assert_error(event_refusal(host, "x", &all, (struct event_place){77, -1, -1}, EACCES),
                 "another user");
    assert_error(event_refusal(host, "x", &all, self, ENOSYS), "CONFIG_PERF_EVENTS");
    fake_file(fake, "Name: x\nCapEff:\t0\nSeccomp:\t2", "/proc/self/status");
    assert_error(event_refusal(host, "x", &all, self, EPERM), "--cap-add PERFMON");
    assert_error(event_refusal(host, "cycles", &cycles, self, ENOENT), "no hardware counters");
    fake_pmu(fake, "cpu", FAKE_CORE_TYPE, NULL, NULL);
    assert_error(event_refusal(host, "cycles", &cycles, self, ENOENT), "does not support it");
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(every_spelling_has_its_encoding),
                     cmocka_unit_test(sysfs_gives_units_scales_cpus_and_boxes),
                     cmocka_unit_test(modifiers_and_groups), cmocka_unit_test(breakpoints),
                     cmocka_unit_test(a_hybrid_event_has_an_instance_for_each_type_of_core),
                     cmocka_unit_test(a_fault_gets_a_caret_and_the_nearest_names),
                     cmocka_unit_test(any_string_is_parsed_or_refused),
                     cmocka_unit_test(only_what_the_kernel_rejects_is_given_up),
                     cmocka_unit_test(a_normal_user_loses_the_kernel_unless_it_was_asked_for),
                     cmocka_unit_test(the_soft_limit_on_files_is_raised),
                     cmocka_unit_test(a_refusal_names_the_fix_for_this_machine));
}
