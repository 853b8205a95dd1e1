#include "base/thread.h"

#include <errno.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

enum { SIGNAL_STACK_SIZE = 1 << 16, MOST_HELPERS = 3 };

struct start {
    void (*run)(void *);
    void *argument;
    /* A crash handler needs it after the thread's own stack has overflowed. */
    char signal_stack[SIGNAL_STACK_SIZE];
};

static void *run_with_signal_stack(void *argument)
{
    SCOPED(free) struct start *start = argument;
    stack_t before;
    sigaltstack(&(stack_t){.ss_sp = start->signal_stack, .ss_size = SIGNAL_STACK_SIZE}, &before);
    start->run(start->argument);
    sigaltstack(&before, NULL);
    return NULL;
}

struct error *worker_start(struct worker *worker, const char *name, void (*run)(void *),
                           void *argument)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    /* A thread's own heap takes 64 MiB of addresses, however little it holds. */
    struct rlimit addresses;
    if (getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, 1);
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < ARRAY_LENGTH(crashes); i++)
        sigdelset(&blocked, crashes[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    struct start *start = xmalloc(sizeof *start);
    start->run = run;
    start->argument = argument;
    int failure = pthread_create(&worker->thread, NULL, run_with_signal_stack, start);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure) {
        free(start);
        return error_hint(error_errno(failure, "cannot start the thread %s", name),
                          "memory or tasks have run out; raise 'ulimit -v' or 'ulimit -u'");
    }
    pthread_setname_np(worker->thread, name);
    worker->has_started = true;
    return NULL;
}

void worker_join(struct worker *worker)
{
    if (worker->has_started)
        pthread_join(worker->thread, NULL);
    worker->has_started = false;
}

void worker_stop(struct worker *worker, int wakeup)
{
    if (worker->has_started)
        wakeup_signal(wakeup);
    worker_join(worker);
}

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

void workers_share(size_t count, bool may_share, void (*work)(void *context, size_t job),
                   void *context)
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

struct error *wakeup_open(int *fd)
{
    *fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return *fd < 0 ? error_errno(errno, "cannot make an event descriptor") : NULL;
}

void wakeup_signal(int fd)
{
    eventfd_write(fd, 1);
}

void wakeup_clear(int fd)
{
    eventfd_t ignored;
    eventfd_read(fd, &ignored);
}
