#include "base/clock.h"
#include "base/file.h"
#include "engine/counters/usage.h"
#include "engine/procfs.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

struct watched_thread {
    pid_t tid;
    struct usage last;
};

struct watched_process {
    pid_t pid;
    pid_t only_thread;                  /* or 0 for all */
    pid_t ancestor;                     /* the process of the target that it descends from */
    VEC(struct watched_thread) threads; /* ascending */
    /* The whole process's counts include its ended threads: what the others do not explain. */
    struct usage baseline, explained;
};

struct task_usage {
    VEC(struct watched_process) processes; /* parents first */
    struct map known;                      /* pids that are watched, or were there before */
    pid_t launched;                        /* if that is what is watched, else 0 */
    bool inherits;
    struct usage tree_baseline, tree_explained; /* of a launched command */
};

static void watch(struct task_usage *tasks, pid_t pid, pid_t only_thread, pid_t ancestor)
{
    map_at(&tasks->known, (uint64_t)pid);
    VEC_PUSH(&tasks->processes, (struct watched_process){pid, only_thread, ancestor});
}

struct task_usage *task_usage_create(const struct target *target, pid_t launched, bool inherits)
{
    struct task_usage *tasks = xcalloc(1, sizeof *tasks);
    tasks->inherits = inherits;
    NUMBER_SET_FOR_EACH (pid, &target->pids)
        watch(tasks, pid, 0, pid);
    NUMBER_SET_FOR_EACH (tid, &target->tids) {
        pid_t pid = procfs_process_of(tid);
        if (pid > 0 && !number_set_has(&target->pids, (uint32_t)pid))
            watch(tasks, pid, tid, tid);
    }
    if (launched && !target_attaches(target)) {
        watch(tasks, launched, inherits ? 0 : launched, launched);
        tasks->launched = inherits ? launched : 0;
    }
    return tasks;
}

void task_usage_destroy(struct task_usage *tasks)
{
    if (!tasks)
        return;
    VEC_FOR_EACH (process, &tasks->processes)
        VEC_FREE(&process->threads);
    VEC_FREE(&tasks->processes);
    map_deinit(&tasks->known);
    free(tasks);
}

bool task_usage_has_migrations(void)
{
    SCOPED(free) char *sched = file_read_value("/proc/self/sched");
    return sched && strstr(sched, "\nse.nr_migrations");
}

static struct usage make_usage(uint64_t user_ns, uint64_t system_ns, uint64_t minor, uint64_t major)
{
    return (struct usage){{
        [USAGE_CPU_TIME] = user_ns + system_ns,
        [USAGE_USER_TIME] = user_ns,
        [USAGE_SYSTEM_TIME] = system_ns,
        [USAGE_FAULTS] = minor + major,
        [USAGE_MAJOR_FAULTS] = major,
        [USAGE_MINOR_FAULTS] = minor,
    }};
}

static void add(struct usage *sum, const struct usage *more)
{
    for (size_t kind = 0; kind < USAGE_KIND_COUNT; kind++)
        sum->of[kind] += more->of[kind];
}

/* Most threads of a big process sleep, and cost only the first of these files. */
static bool read_thread(pid_t pid, const struct watched_thread *thread, struct usage *now)
{
    SCOPED(free) char *schedstat = file_read_value("/proc/%d/task/%d/schedstat", pid, thread->tid);
    uint64_t cpu_ns = usage_field(schedstat, "");
    struct thread_stat stat;
    if ((cpu_ns && cpu_ns == thread->last.of[USAGE_CPU_TIME]) ||
        !procfs_thread_stat(pid, thread->tid, &stat))
        return false;
    SCOPED(free) char *sched = file_read_value("/proc/%d/task/%d/sched", pid, thread->tid);
    SCOPED(free)
    char *status = sched ? NULL : file_read_value("/proc/%d/task/%d/status", pid, thread->tid);
    *now = make_usage(stat.user_ns, stat.system_ns, stat.minor_faults, stat.major_faults);
    if (cpu_ns)
        now->of[USAGE_CPU_TIME] = cpu_ns;
    /* `sched` starts with the raw name of the thread, which is too short to forge these labels. */
    now->of[USAGE_SWITCHES] = usage_field(sched, "\nnr_switches     ") +
                              usage_field(status, "\nvoluntary_ctxt_switches") +
                              usage_field(status, "\nnonvoluntary_ctxt_switches");
    now->of[USAGE_MIGRATIONS] = usage_field(sched, "\nse.nr_migrations");
    return true;
}

static void find_children(struct task_usage *tasks, size_t parent, pid_t tid, bool is_baseline)
{
    struct watched_process process = tasks->processes.items[parent];
    SCOPED(free) char *list = file_read_value("/proc/%d/task/%d/children", process.pid, tid);
    pid_t child;
    for (char *at = list; at && (child = (pid_t)strtol(at, &at, 10)) > 0;) {
        if (is_baseline && !tasks->launched)
            map_at(&tasks->known, (uint64_t)child);
        else if (!map_find(&tasks->known, (uint64_t)child))
            watch(tasks, child, 0, process.ancestor);
    }
}

static struct usage *gain_of(const struct map *sites, struct usage *gains, pid_t tid,
                             pid_t ancestor)
{
    const union map_value *site = map_find(sites, (uint64_t)tid);
    site = site ? site : map_find(sites, (uint64_t)ancestor);
    return &gains[site ? site->number : 0];
}

/* Brings its list of threads up to date. Returns false once it is gone. */
static bool list_threads(struct watched_process *process, bool adds_new)
{
    SCOPED_VALUE(number_set_deinit) struct number_set tids = {0};
    if (process->only_thread)
        number_set_add(&tids, (uint32_t)process->only_thread, (uint32_t)process->only_thread);
    else
        procfs_threads(process->pid, &tids);
    __typeof__(process->threads) threads = {0};
    size_t old = 0;
    NUMBER_SET_FOR_EACH (tid, &tids) {
        while (old < process->threads.count && process->threads.items[old].tid < tid)
            old++;
        if (old < process->threads.count && process->threads.items[old].tid == tid)
            VEC_PUSH(&threads, process->threads.items[old]);
        else if (adds_new)
            VEC_PUSH(&threads, (struct watched_thread){tid});
    }
    VEC_FREE(&process->threads);
    process->threads = threads;
    return tids.ranges.count;
}

/* Whatever of `whole` lies above the baseline and what was explained so far is a further gain. */
static void add_remainder(const struct usage *whole, struct usage *baseline,
                          struct usage *explained, struct usage *gain)
{
    if (!gain) {
        *baseline = *whole;
        return;
    }
    struct usage since = {0}, floor = *baseline;
    usage_advance(&floor, whole, &since);
    usage_advance(explained, &since, gain);
}

static bool read_process(struct task_usage *tasks, size_t index, const struct map *sites,
                         struct usage *gains, struct usage *tree)
{
    struct watched_process *process = &tasks->processes.items[index];
    struct thread_stat stat;
    bool is_whole =
        tasks->inherits && !process->only_thread && procfs_process_stat(process->pid, &stat);
    if (!list_threads(process, tasks->inherits || !gains))
        return false;
    for (size_t i = 0; i < process->threads.count; i++) {
        struct watched_thread *thread = &process->threads.items[i];
        struct usage now, gain = {0};
        if (!read_thread(process->pid, thread, &now))
            continue;
        usage_advance(&thread->last, &now, &gain);
        if (gains) {
            add(gain_of(sites, gains, thread->tid, process->ancestor), &gain);
            add(tasks->launched ? &tasks->tree_explained : &process->explained, &gain);
        }
        if (tasks->inherits)
            find_children(tasks, index, thread->tid, !gains);
        process = &tasks->processes.items[index];
    }
    if (!is_whole)
        return true;
    struct usage whole =
        make_usage(stat.user_ns, stat.system_ns, stat.minor_faults, stat.major_faults);
    if (tasks->launched) {
        struct usage reaped = make_usage(stat.children_user_ns, stat.children_system_ns,
                                         stat.children_minor_faults, stat.children_major_faults);
        add(tree, &whole);
        add(tree, &reaped);
    } else {
        /* The baseline was rounded down to a tick, which must not pass for a gain. */
        if (!gains)
            whole.of[USAGE_CPU_TIME] += 2 * NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
        add_remainder(&whole, &process->baseline, &process->explained,
                      gains ? gain_of(sites, gains, process->pid, process->ancestor) : NULL);
    }
    return true;
}

/* Only the system call, not its wrapper, gives a child's rusage and leaves it to be reaped. */
static bool peek_at_ended(pid_t pid, struct usage *usage)
{
    siginfo_t info = {0};
    struct rusage used;
    if (syscall(SYS_waitid, P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT, &used) != 0 ||
        !info.si_pid || info.si_code == CLD_TRAPPED)
        return false;
    *usage = make_usage(timeval_ns(used.ru_utime), timeval_ns(used.ru_stime),
                        (uint64_t)used.ru_minflt, (uint64_t)used.ru_majflt);
    usage->of[USAGE_SWITCHES] = (uint64_t)(used.ru_nvcsw + used.ru_nivcsw);
    return true;
}

void task_usage_read(struct task_usage *tasks, const struct map *sites, struct usage *gains)
{
    struct usage tree = {0}, ended;
    /* Parents are read first: a child that is reaped meanwhile is then missed for now, instead of
     * being counted twice for good. */
    for (size_t i = 0; i < tasks->processes.count; i++)
        if (!read_process(tasks, i, sites, gains, &tree))
            tasks->processes.items[i].ancestor = 0;
    size_t kept = 0;
    VEC_FOR_EACH (process, &tasks->processes) {
        if (process->ancestor)
            tasks->processes.items[kept++] = *process;
        else
            map_remove(&tasks->known, (uint64_t)process->pid);
    }
    tasks->processes.count = kept;
    if (!tasks->launched)
        return;
    if (!gains && kept && tasks->processes.items[0].threads.count) {
        const struct usage *first = &tasks->processes.items[0].threads.items[0].last;
        tree.of[USAGE_SWITCHES] = first->of[USAGE_SWITCHES];
        tree.of[USAGE_CPU_TIME] = MAX(tree.of[USAGE_CPU_TIME], first->of[USAGE_CPU_TIME]);
    }
    add_remainder(&tree, &tasks->tree_baseline, &tasks->tree_explained, gains);
    if (gains && peek_at_ended(tasks->launched, &ended))
        add_remainder(&ended, &tasks->tree_baseline, &tasks->tree_explained, gains);
}
