#include "engine/live/wait_poller.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    STACK_SIZE = 64 * 1024,
    USUAL_PAUSE_MS = 8,
    PAUSE_PER_WORK = 20, /* so that many threads make the rounds rarer, not ptop busier */
};
/* Blocked time that waits this long for a stack is given up on. */
static const uint64_t LONGEST_UNSEEN = 500 * NS_PER_MS;

struct schedstat {
    uint64_t ran, queued, turns;
};

struct followed {
    pid_t pid, tid;
    uint64_t looked_at; /* 0 before the first look */
    struct schedstat last;
    int64_t blocked;  /* ns not yet reported; below 0 while the sums in /proc run ahead */
    bool stack_holds; /* it has not run since its stack was read */
};

struct wait_poller {
    wait_sink *sink;
    void *context;
    int stop;
    struct worker thread;

    pthread_mutex_t mutex;
    struct map known; /* tids, whether followed or arriving */
    VEC(struct followed) arrivals;

    VEC(struct followed) threads;
    char stack[STACK_SIZE];
};

static bool read_task_file(const struct followed *thread, const char *name, char *text, size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", thread->pid, thread->tid, name);
    SCOPED(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);
    text[MAX(length, 0)] = '\0';
    return length > 0;
}

static bool read_schedstat(const struct followed *thread, struct schedstat *sums)
{
    char text[96], *at = text;
    if (!read_task_file(thread, "schedstat", text, sizeof text))
        return false;
    sums->ran = strtoull(at, &at, 10);
    sums->queued = strtoull(at, &at, 10);
    sums->turns = strtoull(at, &at, 10);
    return true;
}

enum place_kind { PLACE_HIDDEN, PLACE_RUNNING, PLACE_BLOCKED, PLACE_ENDED };

struct place {
    enum place_kind kind;
    uint64_t sp_pc[2];
};

static struct place read_place(const struct followed *thread)
{
    char text[256];
    if (!read_task_file(thread, "syscall", text, sizeof text))
        return (struct place){PLACE_HIDDEN};
    /* "running", or a call's number and arguments that end in the two registers. */
    struct place place = {PLACE_RUNNING};
    for (char *at = strchr(text, ' '); at && *at == ' ';) {
        place.sp_pc[0] = place.sp_pc[1];
        place.sp_pc[1] = strtoull(at + 1, &at, 16);
        place.kind = place.sp_pc[0] ? PLACE_BLOCKED : PLACE_ENDED;
    }
    return place;
}

static struct record record_of(const struct followed *thread, uint32_t type, uint64_t ns)
{
    return (struct record){type,      PERF_RECORD_MISC_USER, .pid = thread->pid, .tid = thread->tid,
                           .cpu = -1, .sample.period = ns};
}

static void report(struct wait_poller *poller, const struct followed *thread, uint32_t type,
                   uint64_t ns)
{
    struct record record = record_of(thread, type, ns);
    poller->sink(poller->context, &record);
}

static void report_blocked(struct wait_poller *poller, struct followed *thread, uint32_t type)
{
    if (thread->blocked > 0)
        report(poller, thread, type, (uint64_t)thread->blocked);
    thread->blocked = MIN(thread->blocked, 0);
}

static void report_stack(struct wait_poller *poller, struct followed *thread, struct place place)
{
    struct iovec ours = {poller->stack, STACK_SIZE}, theirs = {(void *)place.sp_pc[0], STACK_SIZE};
    ssize_t size = process_vm_readv(thread->tid, &ours, 1, &theirs, 1, 0);
    /* A thread that moved on meanwhile has torn the copy. */
    struct place after = read_place(thread);
    if (memcmp(after.sp_pc, place.sp_pc, sizeof place.sp_pc) != 0)
        return;

    struct record record = record_of(thread, RECORD_BLOCKED, (uint64_t)thread->blocked);
    struct sample_record *sample = &record.sample;
    sample->ip = place.sp_pc[1];
    sample->register_abi =
        (place.sp_pc[0] | place.sp_pc[1]) >> 32 ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_32;
    sample->register_mask = unwind_sp_pc_mask();
    sample->registers = (struct record_bytes){place.sp_pc, sizeof place.sp_pc};
    sample->stack = (struct record_bytes){poller->stack, (size_t)MAX(size, 0)};
    sample->stack_size_asked = sample->stack.size;
    poller->sink(poller->context, &record);
    thread->blocked = 0;
    thread->stack_holds = true;
}

/* False once the thread has ended. */
static bool look_at(struct wait_poller *poller, struct followed *thread)
{
    struct schedstat sums, last = thread->last;
    if (!read_schedstat(thread, &sums) || sums.ran < last.ran || sums.queued < last.queued)
        return false;
    uint64_t now = clock_now(), since = thread->looked_at;
    thread->last = sums;
    thread->looked_at = now;
    if (!since)
        return true;
    if (sums.queued > last.queued)
        report(poller, thread, RECORD_QUEUED, sums.queued - last.queued);
    thread->blocked += (int64_t)(now - since) - (int64_t)(sums.ran - last.ran) -
                       (int64_t)(sums.queued - last.queued);
    bool has_run = sums.turns != last.turns || sums.ran != last.ran;
    thread->stack_holds &= !has_run;
    if (thread->blocked <= 0)
        return true;
    if (thread->stack_holds) {
        report_blocked(poller, thread, RECORD_STILL_BLOCKED);
        return true;
    }
    struct place place = read_place(thread);
    if (place.kind == PLACE_BLOCKED)
        report_stack(poller, thread, place);
    /* Time in a run queue is told only when it is over, so until then it looks blocked. */
    if (has_run ? thread->blocked > (int64_t)LONGEST_UNSEEN : place.kind == PLACE_HIDDEN)
        report_blocked(poller, thread, RECORD_BLOCKED_UNSEEN);
    if (place.kind == PLACE_ENDED)
        thread->blocked = 0;
    return place.kind != PLACE_ENDED;
}

static void take_arrivals(struct wait_poller *poller)
{
    LOCK_SCOPE(&poller->mutex);
    VEC_FOR_EACH (thread, &poller->arrivals)
        VEC_PUSH(&poller->threads, *thread);
    poller->arrivals.count = 0;
}

static void look_at_all(struct wait_poller *poller)
{
    take_arrivals(poller);
    size_t kept = 0;
    VEC_FOR_EACH (thread, &poller->threads) {
        if (look_at(poller, thread)) {
            poller->threads.items[kept++] = *thread;
            continue;
        }
        report_blocked(poller, thread, RECORD_BLOCKED_UNSEEN);
        LOCK_SCOPE(&poller->mutex);
        map_remove(&poller->known, (uint64_t)thread->tid);
    }
    poller->threads.count = kept;
}

static void run(void *argument)
{
    struct wait_poller *poller = argument;
    struct pollfd stop = {poller->stop, POLLIN};
    for (uint64_t round = 0; !stop.revents; round++) {
        uint64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
        look_at_all(poller);
        uint64_t work = clock_read(CLOCK_THREAD_CPUTIME_ID) - before;
        uint64_t pause = MAX(USUAL_PAUSE_MS * NS_PER_MS, work * PAUSE_PER_WORK);
        /* Jitter, so as not to keep in step with a program that waits by the clock. */
        pause = pause / 2 + hash_number(round) % pause;
        ppoll(&stop, 1,
              &(struct timespec){(time_t)(pause / NS_PER_SECOND), (long)(pause % NS_PER_SECOND)},
              NULL);
    }
    look_at_all(poller);
    VEC_FOR_EACH (thread, &poller->threads)
        report_blocked(poller, thread, RECORD_BLOCKED_UNSEEN);
}

struct error *wait_poller_create(wait_sink *sink, void *context, struct wait_poller **out)
{
    struct wait_poller *poller = *out = xcalloc(1, sizeof *poller);
    poller->sink = sink;
    poller->context = context;
    pthread_mutex_init(&poller->mutex, NULL);
    TRY(wakeup_open(&poller->stop));
    if (access("/proc/self/schedstat", R_OK) != 0)
        return error_errno(
            errno, "--off-cpu needs a kernel built with CONFIG_SCHED_INFO: /proc/self/schedstat");
    return worker_start(&poller->thread, "ptop-waits", run, poller);
}

void wait_poller_destroy(struct wait_poller *poller)
{
    if (!poller)
        return;
    worker_stop(&poller->thread, poller->stop);
    scoped_close(&poller->stop);
    map_deinit(&poller->known);
    VEC_FREE(&poller->arrivals);
    VEC_FREE(&poller->threads);
    free(poller);
}

void wait_poller_follow(struct wait_poller *poller, pid_t pid, pid_t tid, uint64_t born)
{
    LOCK_SCOPE(&poller->mutex);
    union map_value *known = map_at(&poller->known, (uint64_t)tid);
    if (!known->number)
        VEC_PUSH(&poller->arrivals, {pid, tid, born});
    known->number = true;
}
