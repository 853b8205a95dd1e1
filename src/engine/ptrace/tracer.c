#include "engine/ptrace/tracer.h"

#include "engine/ptrace/registers.h"

#include <unistd.h>

#if PTRACE_SAMPLER_WORKS_HERE

#include "base/clock.h"
#include "engine/ptrace/stop.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    IDLE_LOOKS = 32,       /* each round, at threads that have long been idle */
    MOST_UNSENT = 4 << 20, /* bytes; beyond it samples are put off, and weigh more */
};
static const uint64_t IDLE_AFTER = NS_PER_SECOND, LAST_WAIT = NS_PER_SECOND;

struct tracer {
    const struct tracer_settings *settings;
    pid_t command;
    struct outbox outbox;
    struct family family;
    struct stopper stopper;
    bool is_sampling, is_orphan;
    uint64_t command_ended_at; /* or 0 */
    uint64_t rounds, next_round;
};

static struct traced_thread *thread_of(const struct tracer *tracer, pid_t tid)
{
    return map_pointer(&tracer->family.threads, (uint64_t)tid);
}

static void forget(struct tracer *tracer, struct traced_thread *thread)
{
    stop_abandon(&tracer->stopper, thread);
    family_forget(&tracer->family, thread);
}

/* Only peeks: the command's status is for ptop, and a signal stays on its way if we die. */
static bool peek(idtype_t kind, pid_t id, siginfo_t *news)
{
    news->si_pid = 0;
    return waitid(kind, (id_t)id, news, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 && news->si_pid;
}

static bool next_news(struct tracer *tracer, siginfo_t *news)
{
    if (!tracer->command_ended_at) {
        if (!peek(P_ALL, 0, news))
            return false;
        if (news->si_pid != tracer->command || news->si_code == CLD_TRAPPED)
            return true;
        tracer->command_ended_at = clock_now();
        tracer->is_sampling = false;
        if (thread_of(tracer, tracer->command))
            forget(tracer, thread_of(tracer, tracer->command));
    }
    /* The command's end now hides the news of all others. */
    MAP_FOR_EACH (entry, &tracer->family.threads)
        if (((struct traced_thread *)entry->value.pointer)->is_held &&
            peek(P_PID, (pid_t)entry->key, news))
            return true;
    return false;
}

static void take_news(struct tracer *tracer)
{
    for (siginfo_t news; next_news(tracer, &news);) {
        struct traced_thread *thread = thread_of(tracer, news.si_pid);
        if (news.si_code != CLD_TRAPPED) {
            /* This hands it to its parent, or reaps an orphan. */
            waitpid(news.si_pid, NULL, WNOHANG | __WALL);
            if (thread)
                forget(tracer, thread);
        } else if (thread && thread->is_held) {
            stop_handle(&tracer->stopper, thread, news.si_status);
        } else {
            /* A thread that calls exec comes back under the id of its process. */
            stop_detach(news.si_pid, news.si_status);
        }
    }
}

static bool is_still_attached(pid_t tid)
{
    SCOPED(free) char *status = procfs_status(tid);
    return (pid_t)procfs_status_field(status, "TracerPid", 10) == getpid();
}

static void look_at(struct tracer *tracer, struct traced_thread *thread, uint64_t now)
{
    struct thread_stat stat;
    if (!procfs_thread_stat(thread->process->pid, thread->tid, &stat) || stat.state == 'Z') {
        forget(tracer, thread);
        return;
    }
    if (stat.state == 'R' || stat.user_ns + stat.system_ns != thread->ticks)
        thread->busy_at = now;
    thread->ticks = stat.user_ns + stat.system_ns;
    /* Another thread's exec takes one from us with no news. */
    if (thread->is_held && !is_still_attached(thread->tid))
        stop_abandon(&tracer->stopper, thread);
    if (!thread->is_held && stat.state == 'R' && tracer->is_sampling &&
        tracer->outbox.unsent.size < MOST_UNSENT)
        stop_request(&tracer->stopper, thread, &stat);
}

static void do_round(struct tracer *tracer, uint64_t now)
{
    uint64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    if (tracer->is_sampling)
        family_search(&tracer->family);
    uint64_t stride = tracer->family.threads.count / IDLE_LOOKS + 1;
    SCOPED(vec) VEC(pid_t) due = {0};
    MAP_FOR_EACH (entry, &tracer->family.threads) {
        const struct traced_thread *thread = entry->value.pointer;
        bool is_its_turn =
            thread->busy_at + IDLE_AFTER > now || (entry->key + tracer->rounds) % stride == 0;
        if (thread->is_held || (tracer->is_sampling && is_its_turn))
            VEC_PUSH(&due, thread->tid);
    }
    VEC_FOR_EACH (tid, &due) {
        if (thread_of(tracer, *tid))
            look_at(tracer, thread_of(tracer, *tid), now);
        if (tracer->stopper.held)
            take_news(tracer);
    }
    /* Uneven, so as not to keep in step with the target's timers. */
    uint64_t interval = tracer->settings->interval;
    tracer->next_round = MAX(tracer->next_round, now - interval) + interval * 3 / 4 +
                         hash_number(++tracer->rounds) % (interval / 2);
    /* With very many threads, rounds come less often rather than take over half a CPU. */
    uint64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - before;
    tracer->next_round = MAX(tracer->next_round, now + 2 * cost);
}

/* ptop learns of the command's end from ours, so a blocked descendant must not hold us for ever. */
static void give_up_transfers(struct tracer *tracer)
{
    tracer->stopper.gives_up = true;
    MAP_FOR_EACH (entry, &tracer->family.threads)
        if (((struct traced_thread *)entry->value.pointer)->transfer)
            ptrace(PTRACE_INTERRUPT, (pid_t)entry->key, NULL, NULL);
}

static void take_order(struct tracer *tracer)
{
    char order = 0;
    tracer->is_orphan = read(tracer->outbox.fd, &order, 1) != 1;
    tracer->is_sampling = order == ORDER_START && !tracer->command_ended_at;
    tracer->next_round = clock_now();
}

static void wait_for_work(struct tracer *tracer, int signal_fd)
{
    struct pollfd waits[] = {
        {signal_fd, POLLIN},
        {tracer->is_orphan ? -1 : tracer->outbox.fd,
         tracer->outbox.unsent.size ? POLLIN | POLLOUT : POLLIN},
    };
    uint64_t now = clock_now(), ns = tracer->next_round - MIN(now, tracer->next_round);
    struct timespec limit = {(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
    ppoll(waits, ARRAY_LENGTH(waits), tracer->is_sampling || tracer->stopper.held ? &limit : NULL,
          NULL);
    struct signalfd_siginfo ignored;
    if (waits[0].revents && read(signal_fd, &ignored, sizeof ignored) < 0)
        return;
    if (waits[1].revents & ~POLLOUT)
        take_order(tracer);
}

/* From Linux 6.12 on, a task that asks for short turns gets its CPU sooner when it wakes. That
 * keeps samples on time, and stops short, on a busy machine. */
static void ask_for_short_turns(void)
{
    /* struct sched_attr, whose header clashes with the C library's. */
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0)
        return;
    attributes.runtime = 300 * NS_PER_US;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

/* Returns a descriptor that is readable when a thread has stopped or ended. */
static int leave_ptop(void)
{
    /* Under another name, so that what kills ptop by name spares it. */
    prctl(PR_SET_NAME, "ptrace-sampler");
    int nothing = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    return signalfd(-1, &signals, SFD_NONBLOCK);
}

void tracer_run(const struct tracer_settings *settings, pid_t command)
{
    int signal_fd = leave_ptop();
    ask_for_short_turns();
    struct tracer tracer = {settings, command, .outbox = {settings->fd}};
    tracer.family = (struct family){&tracer.outbox, settings->target, .adopts = command};
    tracer.stopper = (struct stopper){&tracer.family, settings->dump_size};
    for (;;) {
        take_news(&tracer);
        uint64_t now = clock_now();
        if (now >= tracer.next_round)
            do_round(&tracer, now);
        if (tracer.command_ended_at && now > tracer.command_ended_at + LAST_WAIT)
            give_up_transfers(&tracer);
        outbox_send(&tracer.outbox);
        bool target_is_gone =
            command ? tracer.command_ended_at : tracer.is_sampling && !tracer.family.threads.count;
        if (!tracer.stopper.held &&
            (tracer.is_orphan || (target_is_gone && !tracer.outbox.unsent.size)))
            _exit(EXIT_SUCCESS);
        wait_for_work(&tracer, signal_fd);
    }
}

#else

void tracer_run(const struct tracer_settings *settings, pid_t command)
{
    (void)settings;
    (void)command;
    _exit(EXIT_FAILURE);
}

#endif
