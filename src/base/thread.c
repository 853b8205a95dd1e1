#include "base/thread.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

struct error *thread_start(pthread_t *thread, const char *name, void *(*run)(void *),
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
    int failure = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure)
        return error_hint(error_errno(failure, "cannot start the thread %s", name),
                          "memory or tasks have run out; raise 'ulimit -v' or 'ulimit -u'");
    pthread_setname_np(*thread, name);
    return NULL;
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
