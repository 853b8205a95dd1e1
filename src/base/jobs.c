#include "base/jobs.h"

#include "base/thread.h"

#include <sched.h>
#include <stdatomic.h>

enum { MOST_HELPERS = 3 };

struct jobs {
    atomic_size_t next;
    size_t count;
    void (*work)(void *context, size_t job);
    void *context;
};

static void take_jobs(void *argument)
{
    struct jobs *jobs = argument;
    for (size_t job; (job = jobs->next++) < jobs->count;)
        jobs->work(jobs->context, job);
}

void jobs_run(size_t count, bool may_share, void (*work)(void *context, size_t job), void *context)
{
    struct jobs jobs = {0, count, work, context};
    struct worker helpers[MOST_HELPERS] = {0};
    cpu_set_t allowed;
    size_t threads = 1;
    /* The call fails only where there are more processors than the set can hold. */
    if (may_share)
        threads = sched_getaffinity(0, sizeof allowed, &allowed) ? CPU_SETSIZE
                                                                 : (size_t)CPU_COUNT(&allowed);
    /* The jobs of a helper that cannot start fall to the others. */
    for (size_t i = 0; i < MOST_HELPERS && i + 1 < MIN(threads, count); i++) {
        SCOPED(error_destroy)
        struct error *error = worker_start(&helpers[i], "ptop-help", take_jobs, &jobs);
    }
    take_jobs(&jobs);
    for (size_t i = 0; i < MOST_HELPERS; i++)
        worker_join(&helpers[i]);
}
