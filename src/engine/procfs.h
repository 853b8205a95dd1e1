/* What /proc says about tasks. A task may end at any moment, so nothing here is an error. */
#pragma once

#include "base/number.h"

#include <sys/types.h>

void procfs_processes(struct number_set *pids);
void procfs_threads(pid_t pid, struct number_set *tids);

/* The text of a task's status file, which the caller frees, or NULL. */
char *procfs_status(pid_t tid);
/* The first number of a line there, such as "Tgid"; 0 if there is none, or no text. */
uint64_t procfs_status_field(const char *status, const char *name, int base);

/* The process that a thread belongs to, or -1. */
pid_t procfs_process_of(pid_t tid);

enum { COMM_SIZE = 64 };

struct thread_stat {
    char comm[COMM_SIZE];
    char state; /* 'R', 'S', 'D', 'Z', ... */
    pid_t parent;
    bool is_kernel_thread;
    uint64_t user_ns, system_ns; /* in steps of a clock tick */
    int cpu;                     /* where it last ran */
    uint64_t minor_faults, major_faults;
    /* Of the children that its process has waited for: */
    uint64_t children_user_ns, children_system_ns, children_minor_faults, children_major_faults;
};

bool procfs_thread_stat(pid_t pid, pid_t tid, struct thread_stat *stat);
/* The same, with the times and faults of all its threads, ended ones too. */
bool procfs_process_stat(pid_t pid, struct thread_stat *stat);

/* Adds the children of a process, and theirs, and so on. */
void procfs_descendants(pid_t ancestor, struct number_set *pids);

/* Whether a thread still runs, or with `any_thread`, whether any thread of that process does. */
bool procfs_is_alive(pid_t id, bool any_thread);

/* The path of a process's cgroup, which the caller frees, or NULL. Where hierarchies disagree,
 * the longest path wins, since it says the most. */
char *procfs_cgroup(pid_t pid);

/* The effective user of a process, or (uid_t)-1. */
uid_t procfs_user_of(pid_t pid);
