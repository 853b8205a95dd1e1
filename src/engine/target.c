#include "engine/target.h"

#include "base/buffer.h"
#include "base/file.h"
#include "engine/procfs.h"

#include <errno.h>
#include <string.h>

void target_deinit(struct target *target)
{
    number_set_deinit(&target->pids);
    number_set_deinit(&target->tids);
    number_set_deinit(&target->cpus);
}

bool target_attaches(const struct target *target)
{
    return target->pids.ranges.count || target->tids.ranges.count;
}

bool target_is_cpu_wide(const struct target *target)
{
    return !target_attaches(target) &&
           (target->all_cpus || target->cgroup || target->cpus.ranges.count || !target->command);
}

static struct error *online_cpus(struct number_set *cpus)
{
    static const char path[] = "/sys/devices/system/cpu/online";
    SCOPED(free) char *list = file_read_value("%s", path);
    if (!list)
        return error_errno(errno, "cannot read %s (is /sys mounted?)", path);
    return number_set_parse(cpus, list);
}

static struct error *check_cpus(const struct number_set *cpus)
{
    SCOPED_VALUE(number_set_deinit) struct number_set online = {0};
    TRY(online_cpus(&online));
    NUMBER_SET_FOR_EACH (cpu, cpus) {
        if (!number_set_has(&online, (uint32_t)cpu)) {
            SCOPED(free) char *list = number_set_text(&online);
            return error_new("CPU %d is not online; choose from %s", cpu, list);
        }
    }
    return NULL;
}

struct error *target_check(const struct target *target)
{
    if (target->all_cpus && target_attaches(target))
        return error_usage("-a watches everything, so it cannot go with -p or -t; drop one");
    if (target->cgroup && target_attaches(target))
        return error_usage("-G watches a whole cgroup, so it cannot go with -p or -t; drop one");
    NUMBER_SET_FOR_EACH (pid, &target->pids) {
        pid_t process = procfs_process_of(pid);
        if (process < 0)
            return error_new("there is no process %d; 'pgrep NAME' finds a program's pid", pid);
        if (process != pid)
            return error_new("%d is a thread, not a process; use -t %d or -p %d", pid, pid,
                             process);
    }
    NUMBER_SET_FOR_EACH (tid, &target->tids)
        if (procfs_process_of(tid) < 0)
            return error_new("there is no thread %d; 'ps -T -p PID' lists a process's threads",
                             tid);
    return target->cpus.ranges.count ? check_cpus(&target->cpus) : NULL;
}

struct error *target_cpus(const struct target *target, struct number_set *cpus)
{
    VEC_FOR_EACH (range, &target->cpus.ranges)
        number_set_add(cpus, range->first, range->last);
    return target->cpus.ranges.count ? NULL : online_cpus(cpus);
}

void target_threads(const struct target *target, struct number_set *tids)
{
    NUMBER_SET_FOR_EACH (pid, &target->pids)
        procfs_threads(pid, tids);
    VEC_FOR_EACH (range, &target->tids.ranges)
        number_set_add(tids, range->first, range->last);
}

static void describe_set(struct buffer *text, const char *kind, const struct number_set *set)
{
    if (!set->ranges.count)
        return;
    SCOPED(free) char *list = number_set_text(set);
    buffer_printf(text, "%s%s %s", text->size ? ", " : "", kind, list);
}

static void describe_tasks(struct buffer *text, const char *kind, const struct number_set *set)
{
    describe_set(text, kind, set);
    struct thread_stat stat;
    int only = number_set_next(set, -1);
    if (number_set_count(set) == 1 && procfs_thread_stat(only, only, &stat))
        buffer_printf(text, " (%s)", stat.comm);
}

char *target_describe(const struct target *target)
{
    struct buffer text = {0};
    describe_tasks(&text, "pid", &target->pids);
    describe_tasks(&text, "tid", &target->tids);
    if (target->cgroup)
        buffer_printf(&text, "cgroup %s", target->cgroup);
    describe_set(&text, "CPU", &target->cpus);
    if (!text.size && target_is_cpu_wide(target))
        buffer_add_text(&text, "whole machine");
    if (!text.size)
        for (char *const *word = target->command; *word; word++)
            buffer_printf(&text, "%s%s", text.size ? " " : "", *word);
    return buffer_release(&text);
}
