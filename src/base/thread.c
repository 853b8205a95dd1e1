#include "base/thread.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

enum { SIGNAL_STACK_SIZE = 1 << 16 };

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
