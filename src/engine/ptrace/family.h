/* The threads of the target and of all that it starts. The tracer is attached to a thread only for
 * the moment of a sample, so it learns of new tasks, names and mappings from /proc. */
#pragma once

#include "base/hash.h"
#include "engine/procfs.h"
#include "engine/ptrace/channel.h"
#include "engine/target.h"

struct known_mapping {
    uint64_t start, end, identity;
};

struct traced_process {
    pid_t pid;
    unsigned threads;
    bool is_whole; /* all its threads and children are wanted */
    bool is_32_bit;
    VEC(struct known_mapping) mappings; /* as ptop was told, ascending */
    uint64_t program;                   /* the identity of the mapping that only an exec removes */
    uint64_t next_mappings;             /* when they may be read again without need */
};

struct traced_thread {
    pid_t tid;
    struct traced_process *process;
    char comm[COMM_SIZE]; /* as ptop was told, or "" */
    uint64_t counted;     /* ns of its CPU time that samples stand for, or that came before us */
    uint64_t counted_in_kernel; /* the same for its system time */
    uint64_t ticks;             /* its CPU time as /proc rounds it, at the last look */
    uint64_t busy_at;           /* when it was last seen at work */

    bool is_held; /* we are attached */
    /* As they were just before: */
    int cpu;
    uint64_t turns, preemptions, system_ns;
    bool was_preempted; /* since the time before that */
    struct transfer *transfer;
};

/* Set the first three, and zero the rest. */
struct family {
    struct outbox *outbox;
    const struct target *target;
    bool adopts; /* every child of the tracer belongs to it */
    struct map threads, processes;
    long newest_pid; /* on the machine, at the last search */
    uint64_t started, next_full_search;
};

/* Adds the tasks that are new. Those that the first call finds in a running target count from
 * then on, and all others from their start. */
void family_search(struct family *family);
void family_forget(struct family *family, struct traced_thread *thread);

/* Tells ptop of the thread's name and its process's mappings, as far as they have changed. Where
 * there are very many mappings, they are read less often, unless `at_once` is set. */
void family_describe(struct family *family, struct traced_thread *thread, const char *comm,
                     bool at_once);
bool family_knows_address(const struct traced_process *process, uint64_t address);

struct thread_clock {
    uint64_t ns;    /* on a CPU */
    uint64_t turns; /* how often it was given one; 0 where the kernel does not say */
};
struct thread_clock family_read_clock(const struct traced_thread *thread);
