#include "engine/procfs.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"

#include <string.h>
#include <unistd.h>

static void add_numbered_entries(const char *path, struct number_set *numbers)
{
    SCOPED(closedir) DIR *folder = opendir(path);
    uint64_t number;
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (number_parse(entry->d_name, &number) && number <= INT32_MAX)
            number_set_add(numbers, (uint32_t)number, (uint32_t)number);
}

void procfs_processes(struct number_set *pids)
{
    add_numbered_entries("/proc", pids);
}

void procfs_threads(pid_t pid, struct number_set *tids)
{
    SCOPED(free) char *path = xasprintf("/proc/%d/task", pid);
    add_numbered_entries(path, tids);
}

char *procfs_status(pid_t tid)
{
    return file_read_value("/proc/%d/status", tid);
}

uint64_t procfs_status_field(const char *status, const char *name, int base)
{
    char label[64];
    int length = snprintf(label, sizeof label, "\n%s:", name);
    const char *line = status ? strstr(status, label) : NULL;
    return line ? strtoull(line + length, NULL, base) : 0;
}

/* The number in this column, from 0, of the line of a task's status that starts with `label`. */
static long status_number(pid_t tid, const char *label, int column)
{
    SCOPED(free) char *status = procfs_status(tid);
    char *at = status ? strstr(status, label) : NULL;
    long number = -1;
    for (at = at ? at + strlen(label) : NULL; at && column >= 0; column--)
        number = strtol(at, &at, 10);
    return number;
}

pid_t procfs_process_of(pid_t tid)
{
    return (pid_t)status_number(tid, "\nTgid:", 0);
}

uid_t procfs_user_of(pid_t pid)
{
    return (uid_t)status_number(pid, "\nUid:", 1);
}

static bool parse_stat(const char *line, struct thread_stat *stat)
{
    /* Field numbers as in proc(5). */
    enum { STATE = 3, PARENT = 4, FLAGS = 9, USER_TIME = 14, SYSTEM_TIME = 15, PROCESSOR = 39 };
    enum { MINOR = 10, CHILDREN_MINOR, MAJOR, CHILDREN_MAJOR, CHILDREN_USER = 16, CHILDREN_SYSTEM };
    enum { PF_KTHREAD = 0x00200000 };

    /* The name may hold anything, brackets too. */
    char *open = line ? strchr(line, '(') : NULL, *close = line ? strrchr(line, ')') : NULL;
    if (!open || !close || close < open || strlen(close) < 3)
        return false;
    uint64_t fields[PROCESSOR + 1] = {0};
    char *at = close + 3;
    for (int field = STATE + 1; field <= PROCESSOR; field++)
        fields[field] = strtoull(at, &at, 10);

    uint64_t tick = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    *stat = (struct thread_stat){
        .state = close[2],
        .parent = (pid_t)fields[PARENT],
        .is_kernel_thread = fields[FLAGS] & PF_KTHREAD,
        .user_ns = fields[USER_TIME] * tick,
        .system_ns = fields[SYSTEM_TIME] * tick,
        .cpu = (int)fields[PROCESSOR],
        .minor_faults = fields[MINOR],
        .major_faults = fields[MAJOR],
        .children_user_ns = fields[CHILDREN_USER] * tick,
        .children_system_ns = fields[CHILDREN_SYSTEM] * tick,
        .children_minor_faults = fields[CHILDREN_MINOR],
        .children_major_faults = fields[CHILDREN_MAJOR],
    };
    snprintf(stat->comm, sizeof stat->comm, "%.*s", (int)(close - open - 1), open + 1);
    return true;
}

bool procfs_thread_stat(pid_t pid, pid_t tid, struct thread_stat *stat)
{
    SCOPED(free) char *line = file_read_value("/proc/%d/task/%d/stat", pid, tid);
    return parse_stat(line, stat);
}

bool procfs_process_stat(pid_t pid, struct thread_stat *stat)
{
    SCOPED(free) char *line = file_read_value("/proc/%d/stat", pid);
    return parse_stat(line, stat);
}

void procfs_descendants(pid_t ancestor, struct number_set *pids)
{
    SCOPED_VALUE(number_set_deinit) struct number_set all = {0};
    SCOPED_VALUE(map_deinit) struct map parents = {0};
    procfs_processes(&all);
    struct thread_stat stat;
    NUMBER_SET_FOR_EACH (pid, &all)
        if (procfs_thread_stat(pid, pid, &stat))
            map_at(&parents, (uint64_t)pid)->number = (uint64_t)stat.parent;
    MAP_FOR_EACH (entry, &parents) {
        const union map_value *parent = &entry->value;
        for (size_t steps = 0; parent && parent->number != (uint64_t)ancestor; steps++)
            parent = steps < parents.count ? map_find(&parents, parent->number) : NULL;
        if (parent)
            number_set_add(pids, (uint32_t)entry->key, (uint32_t)entry->key);
    }
}

static bool thread_runs(pid_t pid, pid_t tid)
{
    struct thread_stat stat;
    return procfs_thread_stat(pid, tid, &stat) && stat.state != 'Z' && stat.state != 'X';
}

bool procfs_is_alive(pid_t id, bool any_thread)
{
    if (thread_runs(id, id))
        return true;
    SCOPED_VALUE(number_set_deinit) struct number_set tids = {0};
    if (any_thread)
        procfs_threads(id, &tids);
    NUMBER_SET_FOR_EACH (tid, &tids)
        if (thread_runs(id, tid))
            return true;
    return false;
}

char *procfs_cgroup(pid_t pid)
{
    SCOPED(free) char *lines = file_read_value("/proc/%d/cgroup", pid);
    const char *longest = NULL;
    for (char *rest = lines; rest;) {
        const char *path = strstr(strsep(&rest, "\n"), ":/");
        if (path && (!longest || strlen(path + 1) >= strlen(longest)))
            longest = path + 1;
    }
    return longest ? xstrdup(longest) : NULL;
}
