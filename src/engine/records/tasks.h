/* The threads and processes that records tell of, as they are at the time of the last record. */
#pragma once

#include "base/hash.h"
#include "engine/procfs.h"
#include "engine/records/record.h"
#include "model/store.h"

struct process {
    pid_t pid;
    unsigned threads;
    struct address_space *space;
    bool needs_proc; /* /proc may know mappings that we do not */
    char *cgroup;    /* NULL until it is first needed */
};

struct remembered_stack {
    VEC(code_address) frames; /* innermost first */
    bool whole;
};

struct thread {
    pid_t tid;
    struct process *process;
    char comm[COMM_SIZE];
    bool needs_proc;   /* /proc may know another name */
    bool was_born;     /* we saw it start */
    bool is_watched;   /* for the source: events follow it */
    bool in_exec;      /* its registers may still be those of the program that it left */
    uint64_t ended_at; /* or 0 */
    uint32_t task;     /* its id in the store plus one, or 0 */
    uint64_t origin;   /* for the source: the one attachment whose samples count, or 0 */

    /* Kept only while waits are collected: */
    struct remembered_stack last_blocked, last_running;
    bool ran_last; /* the second is the newer */
};

struct tasks {
    struct symbols *symbols;
    bool is_live; /* what records do not say is read from /proc */
    struct map threads, processes;
    struct thread *recent[64]; /* by tid, or NULL */
};

void tasks_deinit(struct tasks *tasks);

/* Takes in a FORK, COMM, EXIT or MMAP of a process. */
void tasks_apply(struct tasks *tasks, const struct record *record);

/* The thread, added if it is new, with its name and mappings ready. */
NEVER_NULL struct thread *tasks_thread(struct tasks *tasks, pid_t pid, pid_t tid);
/* NULL if it is not known. */
struct thread *tasks_find(const struct tasks *tasks, pid_t tid);
task_id tasks_intern(struct tasks *tasks, struct thread *thread, struct store *store);

/* Records were lost, so read each task from /proc again before its next use. */
void tasks_distrust(struct tasks *tasks);
/* Drops the threads that ended before `time`. */
void tasks_reap(struct tasks *tasks, uint64_t time);
/* The store was replaced. */
void tasks_forget_ids(struct tasks *tasks);

struct mapping_info mapping_info_of(const struct record *record);
