/* Why the kernel would not open an event, and what to do about it. */
#include "base/file.h"
#include "engine/events/open.h"
#include "engine/events/pmu.h"

#include <errno.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* A number in /proc/PID/status, such as "\nUid:"; 0 when it is not there. */
static uint64_t status_field(const char *status, const char *label, int base)
{
    const char *line = status ? strstr(status, label) : NULL;
    return line ? strtoull(line + strlen(label), NULL, base) : 0;
}

static bool opens_anything(const struct event_host *host)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .disabled = 1};
    SCOPED(close) int fd = event_open(host, &attr, (struct event_place){0, -1, -1}, false);
    return fd >= 0;
}

static struct error *explain_forbidden(const struct event_host *host,
                                       const struct perf_event_attr *attr, struct event_place place,
                                       int errnum)
{
    SCOPED(free) char *own = host_value(host, "/proc/self/status");
    bool privileged =
        status_field(own, "\nCapEff:", 16) & (1ULL << CAP_SYS_ADMIN | 1ULL << CAP_PERFMON);
    bool is_filtered = status_field(own, "\nSeccomp:", 10);
    bool is_cpu_wide = place.pid == -1 || place.flags & PERF_FLAG_PID_CGROUP;
    bool is_tracepoint = attr->type == PERF_TYPE_TRACEPOINT;
    if (errnum == ENOSYS && !is_filtered)
        return error_new("this kernel has no perf events\nuse one built with CONFIG_PERF_EVENTS");
    if (errnum != EACCES && is_filtered && !(is_tracepoint && opens_anything(host)))
        return error_new("a seccomp filter refuses perf_event_open\nin a container, start it with "
                         "--cap-add PERFMON (or --security-opt seccomp=unconfined)");

    SCOPED(free)
    char *other =
        place.pid > 0 && !is_cpu_wide ? host_value(host, "/proc/%d/status", place.pid) : NULL;
    if (other && !privileged && status_field(other, "\nUid:", 10) != getuid())
        return error_new("task %d belongs to another user\nrun ptop with sudo", place.pid);

    long level = host_number(host, 2, "/proc/sys/kernel/perf_event_paranoid");
    bool needs_kernel = attr->exclude_user || (!attr->exclude_kernel && level <= 2);
    long needed = errnum == EPERM && is_tracepoint ? -1 : is_cpu_wide ? 0 : needs_kernel ? 1 : 2;
    static const char *const what[] = {"raw tracepoint data", "watching whole CPUs",
                                       "watching the kernel", "all perf events"};
    if (!privileged && level > needed)
        return error_new("kernel.perf_event_paranoid is %ld, which keeps %s for root\n"
                         "run ptop with sudo, or: sudo sysctl kernel.perf_event_paranoid=%ld",
                         level, what[needed + 1], needed);
    if (!privileged)
        return error_new("this user lacks the permission\nrun ptop with sudo");
    return error_new("the kernel refuses it even with CAP_PERFMON\nrun ptop as root outside any "
                     "user namespace, and check SELinux, AppArmor and kernel lockdown");
}

static struct error *explain_unsupported(const struct event_host *host,
                                         const struct perf_event_attr *attr,
                                         struct event_place place, int errnum)
{
    SCOPED_VALUE(string_list_deinit) string_list cores = {0};
    pmu_find(host, "cpu", &cores);
    bool is_hardware = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
                       attr->type == PERF_TYPE_RAW;
    if (is_hardware && !cores.count)
        return error_new("this machine has no hardware counters\n"
                         "use a software event such as cpu-clock; 'ptop list' shows them");
    if (errnum == ENODEV && place.cpu >= 0)
        return error_new("CPU %d is offline or lacks this event\nchoose other CPUs with -C",
                         place.cpu);
    if (attr->type == PERF_TYPE_BREAKPOINT)
        return error_new("the CPU cannot watch that\nalign the address to the length, and use "
                         ":w, :rw or :x");
    if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
        return error_new("it cannot record branches here\nsample without them");
    if (errnum == ENOENT && place.flags & PERF_FLAG_PID_CGROUP && !is_hardware)
        return error_new("that cgroup's hierarchy lacks perf_event\nname a cgroup of cgroup2");
    if (errnum == EINVAL && place.group_fd >= 0)
        return error_new("it does not fit into its group\nmake the group smaller");
    if (errnum != ENOENT && attr->sample_period)
        return error_new(
            "it cannot be sampled with these settings\n'ptop stat' may still count it");
    return error_new("this machine does not support it\n'ptop list' shows the events that it has");
}

static struct error *explain(const struct event_host *host, const struct perf_event_attr *attr,
                             struct event_place place, int errnum)
{
    struct rlimit files = {0};
    switch (errnum) {
    case EACCES:
    case EPERM:
    case ENOSYS:
        return explain_forbidden(host, attr, place, errnum);
    case EMFILE:
        getrlimit(RLIMIT_NOFILE, &files);
        return error_new("all %llu file descriptors are in use\nname fewer events, threads or "
                         "CPUs, or raise the hard limit (ulimit -Hn)",
                         (unsigned long long)files.rlim_cur);
    case ESRCH:
        return error_new("task %d has ended", place.pid);
    case ENOSPC:
        return error_new("the CPU's breakpoint registers are all in use\nwatch fewer addresses");
    case EBUSY:
        return error_new("another program holds the PMU for itself\nstop that profiler first");
    default:
        return event_is_unsupported(errnum) ? explain_unsupported(host, attr, place, errnum)
                                            : error_errno(errnum, "perf_event_open");
    }
}

struct error *event_refusal(const struct event_host *host, const char *name,
                            const struct perf_event_attr *attr, struct event_place place,
                            int errnum)
{
    struct error *error = explain(host, attr, place, errnum);
    error->errnum = errnum;
    error_context(error, "cannot open %s", name);
    return error;
}
