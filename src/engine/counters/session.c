#include "engine/counters/session.h"

#include "base/clock.h"
#include "engine/counters/smi_freeze.h"
#include "engine/counters/usage.h"
#include "engine/counters/waiter.h"
#include "engine/events/open.h"

#include <sys/resource.h>
#include <unistd.h>

struct session {
    const struct session_options *options;
    struct counter_log *log;
    struct session_result *result;
    struct waiter waiter;
    struct rlimit file_limit; /* as we got it, which is what commands get */
    uint64_t origin;          /* of the log's times, by clock_now() */
    uint64_t finished_runs;
};

/* While the last run's counters stay open, the kernel keeps their tracepoints for the next. They
 * hold nothing else that it needs, if their command is gone and they are few. */
static bool may_overlap(const struct counting_options *options)
{
    enum { MOST_EVENTS = 128 };
    return !target_is_cpu_wide(options->target) && !target_attaches(options->target) &&
           options->events->events.count <= MOST_EVENTS;
}

static void close_last_counting(struct session_result *result)
{
    if (result->last_counting)
        counting_close(TAKE(result->last_counting));
}

void session_result_deinit(struct session_result *result)
{
    close_last_counting(result);
    string_list_deinit(&result->notes);
}

static struct error *start_command(const struct session *session, char *const *command,
                                   struct launch **launch)
{
    if (!may_overlap(&session->options->counting))
        close_last_counting(session->result);
    setrlimit(RLIMIT_NOFILE, &session->file_limit);
    return launch_create(&(struct launch_options){.command = command, .output_fd = -1}, launch);
}

static struct error *run_hook(struct session *session, const char *flag, const char *script)
{
    if (!script)
        return NULL;
    char *command[] = {"/bin/sh", "-c", (char *)script, NULL};
    SCOPED(launch_destroy) struct launch *launch = NULL;
    TRY(start_command(session, command, &launch));
    TRY(launch_release(launch));
    waiter_watch(&session->waiter, launch, session->options->counting.target);
    struct launch_end end;
    if (waiter_wait(&session->waiter, UINT64_MAX) != WAIT_ENDED ||
        !launch_ended(launch, true, &end))
        end.status = 128 + session->waiter.interruption;
    if (!end.status)
        return NULL;
    struct error *error = error_new("%s '%s' failed with status %d", flag, script, end.status);
    error->exit_status = end.status;
    return error;
}

/* With events forbidden and none that works, running the command would only waste it. */
static struct error *check_something_counts(const struct counting *counting,
                                            const struct counter_log *log)
{
    const struct error *forbidden = NULL;
    for (size_t i = 0; i < log->counters.count; i++) {
        const struct error *refusal = counting_refusal(counting, i);
        if (!refusal)
            return NULL;
        if (!forbidden && !event_is_unsupported(refusal->errnum))
            forbidden = refusal;
    }
    return forbidden ? error_new("%s", forbidden->message) : NULL;
}

static uint64_t later_by(uint64_t time, uint64_t length)
{
    return length && length < UINT64_MAX - time ? time + length : UINT64_MAX;
}

/* Reads all intervals but the last. Their ends lie on a grid, so lateness does not add up. */
static struct error *count_until_end(struct session *session, struct counting *counting,
                                     uint64_t start, enum wait_result *ending)
{
    const struct session_options *options = session->options;
    uint64_t limit = later_by(start, options->timeout), due = later_by(start, options->interval);
    for (uint64_t count = 1;; count++) {
        *ending = waiter_wait(&session->waiter, MIN(due, limit));
        if (*ending != WAIT_DEADLINE || due >= limit || count == options->interval_count)
            return NULL;
        uint64_t now = clock_now();
        counting_read(counting, session->log, now - session->origin);
        TRY(options->on_interval(options->context, session->log));
        due = later_by(now - (now - start) % options->interval, options->interval);
    }
}

static void finish_command(struct session *session, struct launch *launch, enum wait_result ending)
{
    const struct target *target = session->options->counting.target;
    struct counter_log *log = session->log;
    struct launch_end end = {0};
    if (ending == WAIT_ENDED)
        launch_ended(launch, true, &end);
    else if (ending == WAIT_INTERRUPTED)
        end.status = 128 + session->waiter.interruption;
    log->has_usage = ending == WAIT_ENDED && !log->cpu_wide && !target_attaches(target);
    VEC_LAST(&log->intervals).user_ns = timeval_ns(end.usage.ru_utime);
    VEC_LAST(&log->intervals).system_ns = timeval_ns(end.usage.ru_stime);

    /* A run that was cut short would spoil the mean of those that were not. */
    if (session->waiter.interruption && session->finished_runs) {
        VEC_FREE(&VEC_LAST(&log->intervals).readings);
        log->intervals.count--;
        end.status = session->options->runs ? 128 + session->waiter.interruption : 0;
    }
    if (end.status)
        session->result->exit_status = end.status;
}

static struct error *check_same_counters(const struct counting *counting,
                                         const struct counter_log *log)
{
    for (size_t i = 0; i < log->counters.count; i++)
        if (log->counters.items[i].state == COUNTER_WORKS && counting_refusal(counting, i))
            return error_new("%s", counting_refusal(counting, i)->message);
    return NULL;
}

static struct error *run_once(struct session *session)
{
    const struct session_options *options = session->options;
    struct counting_options counting_options = options->counting;
    const struct target *target = counting_options.target;
    SCOPED(launch_destroy) struct launch *launch = NULL;
    if (target->command)
        TRY(start_command(session, target->command, &launch));
    counting_options.launched = launch ? launch_pid(launch) : 0;
    counting_options.is_delayed = options->delay;
    counting_options.in_intervals = options->interval || options->timeout;
    struct counting *counting;
    TRY(counting_open(&counting_options, session->log, &counting));
    close_last_counting(session->result);
    session->result->last_counting = counting;
    TRY(check_same_counters(counting, session->log));
    TRY(check_something_counts(counting, session->log));
    if (!session->finished_runs)
        counting_explain(counting, &session->result->notes);

    waiter_watch(&session->waiter, launch, target);
    enum wait_result ending = WAIT_DEADLINE;
    if (options->delay) {
        if (launch)
            TRY(launch_release(launch));
        ending = waiter_wait(&session->waiter, later_by(clock_now(), options->delay));
    }
    uint64_t start = clock_now();
    if (!session->finished_runs)
        session->origin = start;
    counting_start(counting, start - session->origin);
    if (launch && !options->delay)
        TRY(launch_release(launch));
    if (ending == WAIT_DEADLINE)
        TRY(count_until_end(session, counting, start, &ending));
    counting_stop(counting);
    counting_read(counting, session->log, clock_now() - session->origin);
    if (launch)
        finish_command(session, launch, ending);
    return options->interval ? options->on_interval(options->context, session->log) : NULL;
}

static struct error *run_all(struct session *session)
{
    const struct session_options *options = session->options;
    SCOPED_VALUE(smi_freeze_deinit) struct smi_freeze freeze = {0};
    if (options->freeze_on_smi)
        TRY(smi_freeze_init(&freeze, options->counting.host));
    while (!session->waiter.interruption &&
           (!options->runs || session->finished_runs < options->runs)) {
        TRY(run_hook(session, "--pre", options->before));
        if (options->sync)
            sync();
        TRY(run_once(session));
        session->finished_runs++;

        TRY(run_hook(session, "--post", options->after));
    }
    return NULL;
}

/* A group can open and yet never find enough free counters. */
static void explain_starved(const struct session *session)
{
    const struct counter_log *log = session->log;
    if (!log->intervals.count || log->timing == TIMING_INTERVALS)
        return;
    VEC_FOR_EACH (reading, &VEC_LAST(&log->intervals).readings) {
        const struct counter *counter = &log->counters.items[reading->counter];
        /* The kernel may count for a cgroup and yet leave its times at 0. */
        if (reading->running || reading->value || (counter->shares_time && !log->cpu_wide))
            continue;
        bool has_watchdog =
            host_number(session->options->counting.host, 0, "/proc/sys/kernel/nmi_watchdog");
        VEC_PUSH(&session->result->notes,
                 xasprintf("%s never got a counter; use smaller groups or a longer run%s",
                           counter->name,
                           has_watchdog ? ", or free one: sudo sysctl kernel.nmi_watchdog=0" : ""));
        return;
    }
}

struct error *session_run(const struct session_options *options, struct counter_log *log,
                          struct session_result *result)
{
    struct session session = {.options = options, .log = log, .result = result};
    log->timing = options->interval    ? TIMING_INTERVALS
                  : options->runs != 1 ? TIMING_REPEATS
                                       : TIMING_WHOLE;
    getrlimit(RLIMIT_NOFILE, &session.file_limit);
    struct error *error = waiter_init(&session.waiter);
    if (!error)
        error = run_all(&session);
    waiter_deinit(&session.waiter);
    explain_starved(&session);
    return error;
}
