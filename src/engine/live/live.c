#include "engine/live/live.h"

#include "base/clock.h"
#include "engine/counters/panels.h"
#include "engine/live/intake.h"
#include "engine/live/waits.h"
#include "engine/machine.h"

static const uint64_t PUMP_TIME = 20 * NS_PER_MS;

struct live {
    struct source source;
    const struct live_options *options;
    struct scope scope;
    struct sampling_plan plan;
    struct record_queue *queue;
    struct sampler *sampler;
    struct panel_counters *counters;
    struct intake intake;

    /* Processes that ran before we came. They are read at their first sample, or else bit by bit,
     * so that one which wakes only to exit still has names. */
    struct number_set unread;
    int last_read;
    uint64_t refreshed_at;
};

static struct live *live_of(struct source *source)
{
    return (struct live *)source;
}

static void destroy(struct source *source)
{
    struct live *live = live_of(source);
    wait_poller_destroy(live->intake.poller);
    sampler_destroy(live->sampler);
    record_queue_destroy(live->queue);
    panel_counters_close(live->counters);
    intake_deinit(&live->intake);
    plan_deinit(&live->plan);
    scope_deinit(&live->scope);
    number_set_deinit(&live->unread);
    free(live);
}

static void read_old_processes(struct live *live, uint64_t deadline)
{
    struct tasks *tasks = &live->source.converter->tasks;
    for (int pid;
         (pid = number_set_next(&live->unread, live->last_read)) >= 0 && clock_now() < deadline;) {
        live->last_read = pid;
        if (procfs_is_alive(pid, true))
            tasks_thread(tasks, pid, pid);
    }
}

/* Makes known the threads that events follow one by one, so that their system time is. */
static void watch_attached_threads(struct live *live, uint64_t now)
{
    struct converter *converter = live->source.converter;
    MAP_FOR_EACH (entry, &live->scope.attached) {
        pid_t tid = (pid_t)entry->key;
        struct thread *thread = tasks_find(&converter->tasks, tid);
        pid_t pid = thread ? thread->process->pid : procfs_process_of(tid);
        if (pid > 0)
            tasks_thread(&converter->tasks, pid, tid)->is_watched = true;
    }
    system_time_look_at_all(&live->intake.system_time, converter, now);
}

/* Threads that start later are followed from their FORK; this finds the rest. */
static void follow_waiting_threads(struct live *live)
{
    SCOPED_VALUE(number_set_deinit) struct number_set pids = {0};
    scope_processes(&live->scope, &pids);
    NUMBER_SET_FOR_EACH (pid, &pids) {
        /* Kernel threads wait for work nearly always, and have no stack to show. */
        struct thread_stat stat;
        if (!procfs_thread_stat(pid, pid, &stat) || stat.is_kernel_thread)
            continue;
        SCOPED_VALUE(number_set_deinit) struct number_set tids = {0};
        procfs_threads(pid, &tids);
        NUMBER_SET_FOR_EACH (tid, &tids)
            if (scope_follows(&live->scope, pid, tid))
                wait_poller_follow(live->intake.poller, pid, tid, 0);
    }
}

static struct error *collect_waits(struct live *live)
{
    struct intake *intake = &live->intake;
    if (live->options->target.cpus.ranges.count)
        return error_usage("a waiting thread is on no CPU, so --off-cpu cannot go with -C");
    struct error *error = wait_poller_create(sampler_add_record, live->sampler, &intake->poller);
    if (error) {
        wait_poller_destroy(TAKE(intake->poller));
        return error;
    }
    if (!intake->off_cpu_event)
        intake->off_cpu_event = waits_describe(live->source.converter->store);
    follow_waiting_threads(live);
    return NULL;
}

static struct error *start(struct source *source, struct engine_status *status)
{
    struct live *live = live_of(source);
    struct converter *converter = source->converter;
    struct store *store = converter->store;
    status->live = true;
    scope_describe(&live->scope, store);
    plan_describe(&live->plan, live->options, store);
    machine_describe(store);
    live->intake.adds_system_time = live->plan.hides_kernel;

    /* The engine must be free when the command starts: its first files may not last long. */
    if (source->child && !live->plan.hides_kernel)
        symbols_prepare_kernel(converter->symbols);
    store->clock_origin = live->refreshed_at = clock_now();
    store->counters = panel_counters_start(live->counters, 0);
    sampler_start(live->sampler);
    if (live->scope.launched) {
        struct thread *command =
            tasks_thread(&converter->tasks, live->scope.launched, live->scope.launched);
        command->was_born = command->is_watched = true;
    } else {
        scope_processes(&live->scope, &live->unread);
    }
    if (live->intake.adds_system_time)
        watch_attached_threads(live, store->clock_origin);
    if (live->options->off_cpu)
        TRY(collect_waits(live));
    status->off_cpu_event = live->intake.off_cpu_event;
    return source->child ? launch_release(source->child->launch) : NULL;
}

static void notice_the_end(struct live *live, struct engine_status *status)
{
    const struct target *target = &live->options->target;
    struct child *child = live->source.child;
    if (!live->sampler) {
        snprintf(status->ending, sizeof status->ending,
                 "sampling could not go on after the CPUs changed");
    } else if (scope_has_ended(&live->scope)) {
        bool is_one = number_set_count(&target->pids) + number_set_count(&target->tids) == 1;
        snprintf(status->ending, sizeof status->ending, "%s has exited",
                 is_one ? store_fact(live->source.converter->store, FACT_TARGET) : "the target");
    } else if (!child || !launch_is_over(child->launch)) {
        return;
    }
    status->collecting = false;
}

static void pump(struct source *source, struct engine_status *status)
{
    struct live *live = live_of(source);
    record_queue_consume(live->queue, UINT64_MAX, clock_now() + PUMP_TIME, intake_record,
                         &live->intake);
    namer_catch_up(source->converter->namer);
    read_old_processes(live, clock_now() + PUMP_TIME / 4);
    notice_the_end(live, status);
}

static uint64_t catch_up(struct live *live)
{
    struct converter *converter = live->source.converter;
    uint64_t now = live->sampler ? sampler_flush(live->sampler) : clock_now();
    panel_counters_read(live->counters, converter->store->counters, converter_time(converter, now));
    record_queue_consume(live->queue, now, UINT64_MAX, intake_record, &live->intake);
    if (live->intake.adds_system_time)
        watch_attached_threads(live, now - 1);
    if (record_queue_has_thinned(live->queue))
        store_notice(converter->store, "samples came faster than they could be read, so some stand "
                                       "for several; a lower -F avoids that");
    return now;
}

/* Takes in the last of its records, and returns the time. */
static uint64_t close_sampler(struct live *live)
{
    struct converter *converter = live->source.converter;
    wait_poller_destroy(TAKE(live->intake.poller));
    if (!live->sampler)
        return catch_up(live);
    sampler_stop(live->sampler);
    uint64_t now = catch_up(live), lost = sampler_lost(live->sampler);
    if (lost > live->intake.lost)
        store_tally(converter->store, converter_time(converter, now - 1), 0)->lost +=
            lost - live->intake.lost;
    live->intake.lost = 0;
    sampler_destroy(TAKE(live->sampler));
    return now;
}

static struct error *open_sampler(struct live *live)
{
    TRY(sampler_create(&live->plan, &live->scope.cpus, live->queue, &live->sampler));
    return scope_attach(&live->scope, live->sampler);
}

/* An event does not outlive its CPU, and a new CPU has none, so all are opened again. */
static void follow_cpus(struct live *live)
{
    struct converter *converter = live->source.converter;
    if (!scope_update_cpus(&live->scope))
        return;
    close_sampler(live);
    SCOPED(error_destroy) struct error *error = open_sampler(live);
    if (!error) {
        sampler_start(live->sampler);
        tasks_distrust(&converter->tasks);
        scope_describe(&live->scope, converter->store);
        error = live->intake.off_cpu_event ? collect_waits(live) : NULL;
    }
    if (error) {
        store_notice(converter->store, "%s", error->message);
        sampler_destroy(TAKE(live->sampler));
        record_queue_flush(live->queue);
    }
}

static void seal(struct source *source)
{
    struct live *live = live_of(source);
    uint64_t now = catch_up(live);
    converter_seal(source->converter, now);
    if (!live->sampler || now - live->refreshed_at < NS_PER_SECOND / 2)
        return;
    live->refreshed_at = now;
    scope_refresh(&live->scope, live->sampler, &source->converter->tasks);
    if (live->intake.poller && (live->scope.by_user || live->options->target.cgroup))
        follow_waiting_threads(live);
    follow_cpus(live);
}

static void add_off_cpu(struct source *source)
{
    struct live *live = live_of(source);
    /* So that no slice has waits for only a part of its time. */
    seal(source);
    SCOPED(error_destroy)
    struct error *error = live->intake.poller || !live->sampler ? NULL : collect_waits(live);
    if (error)
        store_notice(source->converter->store, "%s", error->message);
}

static void stop(struct source *source, struct engine_status *status)
{
    struct live *live = live_of(source);
    struct converter *converter = source->converter;
    uint64_t now = close_sampler(live);
    struct launch_end end;
    if (source->child && child_report_end(source->child, status) && live->scope.launched &&
        live->intake.adds_system_time && launch_ended(source->child->launch, false, &end)) {
        uint64_t total = (uint64_t)end.usage.ru_stime.tv_sec * NS_PER_SECOND +
                         (uint64_t)end.usage.ru_stime.tv_usec * NS_PER_US;
        system_time_settle(&live->intake.system_time, converter, live->scope.launched, total,
                           now - 1);
    }
    converter_seal(converter, now);
}

static struct error *open_everything(struct live *live)
{
    const struct live_options *options = live->options;
    TRY(target_check(&options->target));
    if (options->user && (target_attaches(&options->target) || options->target.cgroup))
        return error_usage(
            "-u chooses processes by itself, so it cannot go with -p, -t or -G; drop one");
    /* First, so that the command inherits neither our descriptors nor a raised limit on them. */
    if (options->target.command)
        TRY(child_create(options->target.command, options->child_output, &live->source.child));
    pid_t launched = live->source.child ? launch_pid(live->source.child->launch) : 0;

    TRY(scope_init(&live->scope, options, launched));
    TRY(scope_plan(&live->scope, &live->plan));
    TRY(panel_counters_open(&real_host, &options->target, launched, options->counters,
                            &live->counters));
    TRY(record_queue_create(RECORD_QUEUE_USUAL_LIMIT, &live->queue));
    live->source.fd = record_queue_fd(live->queue);
    return open_sampler(live);
}

struct error *live_source_create(const struct live_options *options, struct source **out)
{
    static const struct source_ops ops = {start, pump, seal, stop, destroy, add_off_cpu};
    struct live *live = xcalloc(1, sizeof *live);
    SCOPED(source_destroy) struct source *source = &live->source;
    *source = (struct source){&ops, converter_create(&options->symbols)};
    live->options = options;
    live->scope.cgroup_fd = live->last_read = -1;
    intake_init(&live->intake, source->converter, &live->scope);
    TRY(open_everything(live));
    *out = TAKE(source);
    return NULL;
}
