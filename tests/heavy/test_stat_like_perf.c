/* The same command lines under perf stat and ptop stat. */
#include "base/buffer.h"
#include "support/test.h"

#include <ctype.h>
#include <signal.h>
#include <string.h>

/* Text with each number, and what depends on its size, made alike. */
static char *shape_of(const char *text)
{
    struct buffer shape = {0};
    while (*text) {
        if (isdigit((unsigned char)*text)) {
            text += strspn(text, "0123456789");
            size_t decimals = *text == '.' ? strspn(text + 1, "0123456789") : 0;
            text += decimals + (decimals > 0);
            buffer_printf(&shape, "N%zu", decimals);
        } else if (strchr("KMG", *text) && strncmp(text + 1, "/sec", 4) == 0) {
            text++;
        } else if (strncmp(text, "(null)", 6) == 0) { /* perf's unit of no metric */
            text += 6;
        } else {
            buffer_add_char(&shape, *text++);
        }
    }
    return buffer_release(&shape);
}

/* perf mounts tracefs where it finds none, so it gets mounts of its own. */
static char *output_of(const char *program, const char *arguments)
{
    return run_output("unshare -m %s stat --log-fd 1 %s", program, arguments);
}

static void assert_same_shape(const char *arguments)
{
    static const char *const formats[] = {"-x,", "-j"};
    for (size_t i = 0; i < ARRAY_LENGTH(formats); i++) {
        SCOPED(free) char *all = xasprintf("%s %s", formats[i], arguments);
        SCOPED(free) char *theirs = output_of("perf", all), *ours = output_of(PTOP, all);
        SCOPED(free) char *their_shape = shape_of(theirs), *our_shape = shape_of(ours);
        assert_that(*ours && strcmp(their_shape, our_shape) == 0, "stat %s\nperf:\n%sptop:\n%s",
                    all, theirs, ours);
    }
}

TEST(csv_and_json_have_the_same_shape)
{
    static const char *const lines[] = {
        "-e task-clock,cs,migrations,faults true",
        "-e '{task-clock,minor-faults}',duration_time -e faults:u,cs true",
        "-r3 -e task-clock,faults true",
        "-i -e software/config=2,name=mine/,mem:0x1000:w true",
        "-e 'sched:sched_process_e*' true",
        "-a -e cpu-clock,cs sleep .01",
        "-C0 -e cpu-clock,cs -I 10 --interval-count 2",
        "-a -A -e cpu-clock,cs,duration_time sleep .01",
        "-a -A -e cpu-clock -I 10 --interval-count 2",
        "-a --per-core -e cpu-clock,cs,duration_time sleep .01",
        "-a --per-die -e cpu-clock,cs sleep .01",
        "-a --per-socket -e cpu-clock,cs -I 10 --interval-count 1",
        "-a --per-node -r2 -e cpu-clock,cs sleep .01",
        "-a -e cpu-clock -I 10 --interval-count 1 --summary",
    };
    need_root();
    for (size_t i = 0; i < ARRAY_LENGTH(lines); i++)
        assert_same_shape(lines[i]);

    pid_t busy = spawn("sh -c 'while :; do :; done'");
    SCOPED(free)
    char *threads = xasprintf("--per-thread -p %d -e task-clock,faults sleep .2", busy);
    run_ok("until grep -q while /proc/%d/cmdline && ! grep -q exec /proc/%d/cmdline; do :; done",
           busy, busy);
    assert_same_shape(threads);
    finish(busy, SIGKILL);
}

TEST(deterministic_counts_are_the_same)
{
    static const char *const lines[] = {
        "-e syscalls:sys_enter_getpriority ./exact calls 1234",
        "-e raw_syscalls:sys_enter ./exact calls 1234",
        "-e syscalls:sys_enter_getpriority --filter 'who != 0' ./exact calls 1000",
        "-e mem:0x10000000:w:u ./exact writes 4321",
        "-e mem:0x10000000:w:u ./exact children 7",
        "-i -e syscalls:sys_enter_wait4 sh -c './exact children 7; true'",
        "-e faults:u ./exact pages 5000",
    };
    need_root();
    run_ok("cc -O1 -pthread -o exact " PROGRAMS "/exact.c");
    for (size_t i = 0; i < ARRAY_LENGTH(lines); i++) {
        SCOPED(free) char *all = xasprintf("-x, %s", lines[i]);
        SCOPED(free) char *theirs = output_of("perf", all), *ours = output_of(PTOP, all);
        assert_true(strtod(ours, NULL) > 0);
        assert_near(strtod(ours, NULL), strtod(theirs, NULL), strstr(all, "faults") ? 10 : 0);
    }
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(csv_and_json_have_the_same_shape),
                     cmocka_unit_test(deterministic_counts_are_the_same));
}
