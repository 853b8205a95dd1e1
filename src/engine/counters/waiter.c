#include "engine/counters/waiter.h"

#include "base/clock.h"
#include "base/file.h"
#include "engine/procfs.h"

#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

struct error *waiter_init(struct waiter *waiter)
{
    *waiter = (struct waiter){.pid_fd = -1};
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGCHLD);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* as by nohup */
        sigaddset(&signals, SIGHUP);
    waiter->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    int failure = errno;
    /* A reader that goes away must not end us before we have ended the command. */
    sigaddset(&signals, SIGPIPE);
    sigprocmask(SIG_BLOCK, &signals, &waiter->old_mask);
    return waiter->signal_fd < 0 ? error_errno(failure, "cannot wait for signals") : NULL;
}

void waiter_deinit(struct waiter *waiter)
{
    struct signalfd_siginfo late;
    while (read(waiter->signal_fd, &late, sizeof late) > 0)
        continue;
    scoped_close(&waiter->signal_fd);
    scoped_close(&waiter->pid_fd);
    sigprocmask(SIG_SETMASK, &waiter->old_mask, NULL);
}

void waiter_watch(struct waiter *waiter, struct launch *launch, const struct target *target)
{
    scoped_close(&waiter->pid_fd);
    waiter->pid_fd = -1;
    waiter->launch = launch;
    waiter->target = target;
    waiter->patience = 0;
    waiter->pid = number_set_next(&target->pids, -1);
    waiter->tid = number_set_next(&target->tids, -1);
}

static bool thread_lives(pid_t pid, pid_t tid)
{
    struct thread_stat stat;
    return procfs_thread_stat(pid, tid, &stat) && stat.state != 'Z' && stat.state != 'X';
}

/* Its first thread may be a zombie while others go on. */
static bool process_lives(pid_t pid)
{
    if (thread_lives(pid, pid))
        return true;
    SCOPED_VALUE(number_set_deinit) struct number_set tids = {0};
    procfs_threads(pid, &tids);
    return number_set_count(&tids) > 1;
}

/* All must end, so it is enough to watch one at a time. */
static bool tasks_have_ended(struct waiter *waiter)
{
    while (waiter->pid >= 0 && !process_lives(waiter->pid)) {
        scoped_close(&waiter->pid_fd);
        waiter->pid_fd = -1;
        waiter->pid = number_set_next(&waiter->target->pids, waiter->pid);
    }
    if (waiter->pid >= 0 && waiter->pid_fd < 0)
        waiter->pid_fd = (int)syscall(SYS_pidfd_open, waiter->pid, 0);
    while (waiter->pid < 0 && waiter->tid >= 0 && !thread_lives(waiter->tid, waiter->tid))
        waiter->tid = number_set_next(&waiter->target->tids, waiter->tid);
    return waiter->pid < 0 && waiter->tid < 0;
}

static bool command_has_ended(const struct launch *launch)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)launch_pid(launch), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           info.si_pid;
}

static void take_signals(struct waiter *waiter)
{
    for (struct signalfd_siginfo info; read(waiter->signal_fd, &info, sizeof info) > 0;) {
        int number = (int)info.ssi_signo;
        if (number == SIGCHLD)
            continue;
        bool is_from_keyboard = number == SIGINT && info.ssi_code == SI_KERNEL;
        if (waiter->launch && !is_from_keyboard)
            launch_signal(waiter->launch, number);
        if (!waiter->launch || (is_from_keyboard && waiter->interruption))
            waiter->patience = 1;
        else if (!is_from_keyboard && !waiter->patience)
            waiter->patience = clock_now() + NS_PER_SECOND;
        if (!waiter->interruption)
            waiter->interruption = number;
    }
}

enum wait_result waiter_wait(struct waiter *waiter, uint64_t deadline)
{
    const uint64_t poll_period = 20 * NS_PER_MS; /* for threads, and before Linux 5.3 */
    bool has_tasks = !waiter->launch && target_attaches(waiter->target);
    for (bool has_news = false, has_polled = false;; has_polled = true) {
        if (waiter->launch && has_news && command_has_ended(waiter->launch))
            return WAIT_ENDED;
        if (has_tasks && (has_news || waiter->pid_fd < 0) && tasks_have_ended(waiter))
            return WAIT_ENDED;
        uint64_t now = clock_now(), wake = deadline;
        if (waiter->patience && now >= waiter->patience)
            return WAIT_INTERRUPTED;
        if (now >= deadline && has_polled)
            return WAIT_DEADLINE;
        if (waiter->patience)
            wake = MIN(wake, waiter->patience);
        if (has_tasks && waiter->pid_fd < 0)
            wake = MIN(wake, now + poll_period);

        uint64_t left = wake > now ? wake - now : 0;
        struct timespec timeout = {(time_t)(left / NS_PER_SECOND), (long)(left % NS_PER_SECOND)};
        struct pollfd fds[] = {{waiter->signal_fd, POLLIN}, {waiter->pid_fd, POLLIN}};
        has_news = ppoll(fds, ARRAY_LENGTH(fds), wake == UINT64_MAX ? NULL : &timeout, NULL) > 0;
        if (fds[0].revents)
            take_signals(waiter);
    }
}
