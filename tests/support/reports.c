#include "support/reports.h"

#include "base/text.h"

#include <string.h>

void boot_machine(struct perf_data *data)
{
    write_file("kallsyms", "ffffffff81000000 T _text\n"
                           "ffffffff81001000 T alpha\n"
                           "ffffffff81002000 T beta\n"
                           "ffffffff81003000 T gamma\n"
                           "ffffffff81004000 T sys_read\n"
                           "ffffffff81005000 T _etext\n"
                           "ffffffff81006000 D jiffies\n"
                           "ffffffff81006100 D after_jiffies\n");
    perf_data_text_feature(data, FEATURE_HOSTNAME, "elsewhere");
    perf_data_text_feature(data, FEATURE_OS_RELEASE, "1.2.3");
    perf_data_map(data, UINT32_MAX, KERNEL_CODE, 0x5000, "[kernel.kallsyms]_text");
    perf_data_exec(data, APP, "app");
    perf_data_map(data, APP, APP_CODE, 0x10000, "/nowhere/app");
    perf_data_map(data, APP, FOO_CODE, 0x10000, "/nowhere/libfoo.so");
}

void save_recording(struct perf_data *data)
{
    assert_true(perf_data_write(data, "perf.data", LAYOUT_FILE));
}

void assert_report(const char *flags, const char *expected)
{
    SCOPED(free) char *out = run_output(REPORT "-q -t, %s | sed '/^$/d'", flags);
    assert_that(strcmp(text_trim(out), expected) == 0, "with %s the rows are\n%s\nand not\n%s",
                flags, out, expected);
}

void assert_refusal(const char *flags, int status, const char *part)
{
    RUN_RESULT result = run(PTOP " report %s", flags);
    assert_contains(result.err, part);
    assert_int_equal(result.status, status);
    assert_string_equal(result.out, "");
}
