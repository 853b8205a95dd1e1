/* `ptop doctor`: what this user can measure here, and what unlocks the rest. */
#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "engine/events/open.h"
#include "engine/events/pfm.h"
#include "engine/ptrace/ptrace.h"
#include "engine/samplers.h"
#include "symbols/address_space.h"
#include "symbols/kernel/kallsyms.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Each check returns NULL, or what is wrong and, on a second line, the fix. */

static struct error *own_processes(void)
{
    return samplers_perf_refusal(0, false);
}

static struct error *kernel_stacks(void)
{
    return samplers_perf_refusal(0, true);
}

static struct error *whole_machine(void)
{
    return samplers_perf_refusal(-1, true);
}

static struct error *commands_by_ptrace(void)
{
    return ptrace_refusal(0);
}

static struct error *hardware_counters(void)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_HARDWARE, .disabled = 1};
    SCOPED(close) int fd = event_open(&real_host, &attr, (struct event_place){0, -1, -1}, false);
    if (fd >= 0)
        return NULL;
    if (!event_is_unsupported(errno))
        return error_new("they need perf events");
    return error_new("there is no PMU, so ptop samples by a timer and shows no IPC\n"
                     "in a virtual machine, have the host pass it on (QEMU: -cpu host,pmu=on)");
}

static struct error *model_events(void)
{
    const char *absence = pfm_absence();
    return absence ? error_new("only the generic events are known by name\n%s", absence) : NULL;
}

static struct error *tracepoints(void)
{
    static const char *const places[] = {"/sys/kernel/tracing/events",
                                         "/sys/kernel/debug/tracing/events"};
    bool is_forbidden = false;
    for (size_t i = 0; i < ARRAY_LENGTH(places); i++) {
        if (access(places[i], R_OK | X_OK) == 0)
            return NULL;
        is_forbidden |= i == 0 && errno == EACCES;
    }
    return error_new(
        is_forbidden ? "only root may read tracefs\nrun ptop with sudo"
                     : "tracefs is not mounted\nsudo mount -t tracefs none /sys/kernel/tracing");
}

static struct error *locked_memory(void)
{
    /* Smaller rings lose samples or shorten stack dumps. */
    enum { KIB_PER_CPU = 512 + 128 };
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    unsigned long cpus = (unsigned long)sysconf(_SC_NPROCESSORS_ONLN), wanted = cpus * KIB_PER_CPU;
    long free_of_limit = host_number(&real_host, 0, "/proc/sys/kernel/perf_event_mlock_kb");
    unsigned long allowed = limit.rlim_cur / 1024 + cpus * (unsigned long)free_of_limit;
    if (geteuid() == 0 || allowed >= wanted)
        return NULL;
    return error_new("%lu KiB may be locked, and full-size rings take %lu\n"
                     "sudo prlimit --memlock=%lu --pid $$",
                     allowed, wanted, wanted * 1024);
}

static struct error *open_files(void)
{
    enum { THREADS = 500, OTHER_FILES = 384 };
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    rlim_t wanted = (rlim_t)sysconf(_SC_NPROCESSORS_ONLN) * 2 * THREADS + OTHER_FILES;
    if (limit.rlim_max >= wanted)
        return NULL;
    return error_new("the hard limit of %llu is too low to follow %d threads one by one\n"
                     "sudo prlimit --nofile=:%llu --pid $$",
                     (unsigned long long)limit.rlim_max, THREADS, (unsigned long long)wanted);
}

static struct error *kernel_names(void)
{
    SCOPED_VALUE(kallsyms_deinit) struct kallsyms names = {0};
    if (!kallsyms_read(&names, "/proc/kallsyms", false))
        return error_hint(error_errno(errno, "cannot read /proc/kallsyms"),
                          "give ptop the kernel's file with --vmlinux");
    if (names.symbols.count)
        return NULL;
    long level = host_number(&real_host, 0, "/proc/sys/kernel/kptr_restrict");
    return error_new("/proc/kallsyms hides its addresses\n%s",
                     level >= 2       ? "sudo sysctl kernel.kptr_restrict=1"
                     : geteuid() == 0 ? "in a container, start it with --cap-add SYSLOG"
                                      : "run ptop with sudo");
}

/* Nearly every stack passes through the C library, so it stands for the system's libraries. */
static struct error *debug_information(void)
{
    SCOPED(symbols_destroy) struct symbols *symbols = symbols_create(&(struct symbols_options){0});
    SCOPED(address_space_destroy) struct address_space *space = NULL;
    space = address_space_create(symbols, getpid());
    address_space_read_proc(space);
    code_address code = address_space_locate(space, (uintptr_t)gnu_get_libc_version, 0);
    const struct source_position *positions;
    if (symbols_source(symbols, code, &positions))
        return NULL;
    struct object_info libc = symbols_describe(symbols, code_object(code));
    return error_new("%s has none, so its inner functions have no names\n%s", libc.name,
                     *libc.advice ? libc.advice : "install its debug package");
}

static const struct check {
    const char *title;
    struct error *(*run)(void);
} checks[] = {
    {"your own processes", own_processes},
    {"time in the kernel", kernel_stacks},
    {"the whole machine", whole_machine},
    {"commands, by ptrace", commands_by_ptrace},
    {"hardware counters", hardware_counters},
    {"this CPU's own events", model_events},
    {"tracepoints", tracepoints},
    {"locked memory", locked_memory},
    {"open files", open_files},
    {"kernel names", kernel_names},
    {"debug information", debug_information},
};

static void print_result(const struct check *check, struct error *error)
{
    printf("%-4s%s\n", error ? "no" : "ok", check->title);
    const char *label = "why";
    for (char *rest = error ? error->message : NULL; rest; label = "fix") {
        SCOPED(free) char *line = text_clean(strsep(&rest, "\n"));
        printf("      %s: %s\n", label, line);
    }
}

static int run(int argc, char **argv)
{
    bool quiet = false;
    char **rest;
    /* Looking at the C library must not start a download. */
    unsetenv("DEBUGINFOD_URLS");
    struct error *misuse = options_parse(&doctor_command, argc, argv, &quiet, &rest);
    if (misuse || *rest)
        return error_print(misuse ? misuse : error_usage("doctor takes no argument"));
    struct utsname system = {0};
    uname(&system);
    if (!quiet)
        printf("ptop " PTOP_VERSION " on Linux %s, %s, as user %u\n\n", system.release,
               system.machine, geteuid());
    for (size_t i = 0; !quiet && i < ARRAY_LENGTH(checks); i++) {
        SCOPED(error_destroy) struct error *error = checks[i].run();
        print_result(&checks[i], error);
    }
    SCOPED(error_destroy) struct error *refusal = own_processes();
    return refusal ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct option_spec options[] = {
    {"quiet", 'q', NULL, option_set_true, 0,
     "give only the exit status, which is 1 where perf events are refused"},
    {0},
};

const struct command doctor_command = {
    .name = "doctor",
    .arguments = "[FLAGS]",
    .summary = "Shows what this user can measure here, and how to unlock the rest.",
    .groups = (const struct option_group[]){{"Output", options, 0}, {0}},
    .run = run,
};
