/* Counts that need no perf event: those of /proc and rusage. */
#pragma once

#include "base/clock.h"
#include "base/hash.h"
#include "engine/events/host.h"
#include "engine/target.h"

#include <sys/time.h>

static inline uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * NS_PER_US;
}

enum usage_kind {
    USAGE_CPU_TIME, /* ns, like the next two */
    USAGE_USER_TIME,
    USAGE_SYSTEM_TIME,
    USAGE_FAULTS,
    USAGE_MAJOR_FAULTS,
    USAGE_MINOR_FAULTS,
    USAGE_SWITCHES,
    USAGE_MIGRATIONS,
    USAGE_KIND_COUNT
};

struct usage {
    uint64_t of[USAGE_KIND_COUNT];
};

/* Adds to `gain` by how much `now` is above `last`, and raises `last` to it. */
static inline void usage_advance(struct usage *last, const struct usage *now, struct usage *gain)
{
    for (size_t kind = 0; kind < USAGE_KIND_COUNT; kind++) {
        gain->of[kind] += MAX(now->of[kind], last->of[kind]) - last->of[kind];
        last->of[kind] = MAX(now->of[kind], last->of[kind]);
    }
}

/* The number after `label` and any blanks and colon in a file of /proc, or 0. Takes a NULL text. */
uint64_t usage_field(const char *text, const char *label);

/* The CPUs' times, and the whole machine's switches and faults. */
struct machine_usage;

NEVER_NULL struct machine_usage *machine_usage_create(const struct event_host *host,
                                                      bool with_faults);
void machine_usage_destroy(struct machine_usage *machine);
/* Reads what was gained in the `elapsed` ns since the last call. False if /proc does not tell. */
bool machine_usage_read(struct machine_usage *machine, uint64_t elapsed);
/* The times of one CPU, or NULL if it was offline; for -1, the switches and faults of all. */
const struct usage *machine_usage_gain(const struct machine_usage *machine, int cpu);

/* Threads, and those that they start. Switches and migrations of a thread that starts or ends
 * between two readings are seen only in part, but a launched command's totals are exact once it
 * has ended. */
struct task_usage;

/* Watches the target's threads or, if it names none, the `launched` command. */
NEVER_NULL struct task_usage *task_usage_create(const struct target *target, pid_t launched,
                                                bool inherits);
void task_usage_destroy(struct task_usage *tasks);
/* Adds what was gained since the last call to `gains`, at the index that `sites` maps the thread
 * to, else its process's first thread, else 0. With NULL it sets the baseline. */
void task_usage_read(struct task_usage *tasks, const struct map *sites, struct usage *gains);
/* Whether this kernel tells a thread's migrations. */
bool task_usage_has_migrations(void);
