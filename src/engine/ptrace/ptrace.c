#include "engine/ptrace/ptrace.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/thread.h"
#include "engine/counters/panels.h"
#include "engine/machine.h"
#include "engine/ptrace/channel.h"
#include "engine/ptrace/registers.h"
#include "engine/ptrace/tracer.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    USUAL_FREQUENCY = 99,
    HIGHEST_FREQUENCY = 4999,
    USUAL_DUMP = 65536,
    QUEUE_LIMIT = 32 << 20,
};
static const uint64_t PUMP_TIME = 20 * NS_PER_MS;

struct traced {
    struct source source;
    const struct live_options *options;
    bool stands_in;
    uint64_t frequency;
    struct tracer_settings tracer;
    pid_t own_tracer; /* 0 where it is the keeper of a launched command */
    int channel;
    struct record_queue *queue;
    struct worker receiver;
    atomic_bool tracer_is_gone;
    struct panel_counters *counters;
    uint64_t sampled; /* ns, in all */
};

static struct traced *traced_of(struct source *source)
{
    return (struct traced *)source;
}

static void receive(void *argument)
{
    struct traced *traced = argument;
    channel_receive(traced->channel, traced->queue);
    traced->tracer_is_gone = true;
    record_queue_flush(traced->queue);
}

static void send_order(const struct traced *traced, enum order order)
{
    send(traced->channel, &(char){(char)order}, 1, MSG_NOSIGNAL);
}

static void stop_receiving(struct traced *traced)
{
    if (!traced->receiver.has_started)
        return;
    send_order(traced, ORDER_STOP);
    shutdown(traced->channel, SHUT_RD);
    worker_join(&traced->receiver);
}

static void destroy(struct source *source)
{
    struct traced *traced = traced_of(source);
    stop_receiving(traced);
    if (source->child)
        launch_stop(source->child->launch);
    scoped_close(&traced->channel);
    scoped_close(&traced->tracer.fd);
    /* One that is still finishing a transfer for the target is left to it. */
    for (int tries = 0; traced->own_tracer > 0 && tries < 100; tries++)
        if (waitpid(traced->own_tracer, NULL, WNOHANG) != 0 || usleep(1000) != 0)
            break;
    record_queue_destroy(traced->queue);
    panel_counters_close(traced->counters);
    free(traced);
}

static void describe(const struct traced *traced, struct store *store)
{
    const struct live_options *options = traced->options;
    SCOPED(free) char *target = target_describe(&options->target);
    store_set_fact(store, FACT_TARGET, target);
    store_set_fact(store, FACT_SAMPLER, "ptrace");
    SCOPED(free)
    char *stacks = xasprintf("unwind tables, on up to %zu KiB of stack",
                             (traced->tracer.dump_size + 512) / 1024);
    store_set_fact(store, FACT_STACKS, traced->tracer.dump_size ? stacks : "none");
    VEC_PUSH(&store->events, {.name = store_string(store, "cpu-clock"),
                              .unit = store_string(store, "ns"),
                              .frequency = traced->frequency,
                              .has_stacks = traced->tracer.dump_size});
    store_notice(store, "%s",
                 traced->stands_in
                     ? "sampling by ptrace, with no kernel stacks or PMU: perf events are refused "
                       "(see 'ptop doctor')"
                     : "sampling by ptrace, with no kernel stacks");
    if (options->frequency != UINT64_MAX && options->frequency > traced->frequency)
        store_notice(store, "sampling at %d Hz, the most that ptrace is used for",
                     HIGHEST_FREQUENCY);
    SCOPED_VALUE(number_set_deinit) struct number_set cpus = {0};
    error_destroy(target_cpus(&options->target, &cpus));
    store->cpu_count = (uint32_t)number_set_count(&cpus);
    machine_describe(store);
}

static struct error *start(struct source *source, struct engine_status *status)
{
    struct traced *traced = traced_of(source);
    struct store *store = source->converter->store;
    status->live = true;
    describe(traced, store);
    TRY(worker_start(&traced->receiver, "ptop-receive", receive, traced));
    store->clock_origin = clock_now();
    store->counters = panel_counters_start(traced->counters, 0);
    if (source->child)
        TRY(launch_release(source->child->launch));
    send_order(traced, ORDER_START);
    return NULL;
}

static void take_record(void *context, const struct record *record)
{
    struct traced *traced = context;
    struct converter *converter = traced->source.converter;
    if (record->type == RECORD_NOTICE) {
        store_notice(converter->store, "%s", record->text);
    } else if (record->type != PERF_RECORD_SAMPLE) {
        converter_apply(converter, record);
    } else {
        struct thread *thread = tasks_thread(&converter->tasks, record->pid, record->tid);
        converter_unwind(converter, thread, record);
        /* A thread in a system call stops on its way out, so only its caller is known. */
        if (record->misc != PERF_RECORD_MISC_USER)
            converter->frames[0] = symbols_hidden_kernel(converter->symbols);
        converter_add(converter, thread, record, 0);
        traced->sampled += record->sample.period;
    }
}

static void pump(struct source *source, struct engine_status *status)
{
    struct traced *traced = traced_of(source);
    record_queue_consume(traced->queue, UINT64_MAX, clock_now() + PUMP_TIME, take_record, traced);
    if (!traced->tracer_is_gone)
        return;
    status->collecting = false;
    int tracer_status = 0;
    if (!source->child && waitpid(traced->own_tracer, &tracer_status, 0) > 0)
        traced->own_tracer = 0;
    if (source->child ? procfs_is_alive(launch_pid(source->child->launch), true) : tracer_status)
        snprintf(status->ending, sizeof status->ending, "the tracer process was killed");
    else if (!source->child)
        snprintf(status->ending, sizeof status->ending, "the target has exited");
}

static uint64_t catch_up(struct traced *traced)
{
    struct converter *converter = traced->source.converter;
    uint64_t now = clock_now();
    panel_counters_read(traced->counters, converter->store->counters,
                        converter_time(converter, now));
    record_queue_consume(traced->queue, now, UINT64_MAX, take_record, traced);
    return now;
}

static void seal(struct source *source)
{
    converter_seal(source->converter, catch_up(traced_of(source)));
}

static uint64_t ns_of(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * NS_PER_US;
}

/* A task's time after its last sample is known only as part of the command's total. */
static void add_unsampled_time(struct traced *traced, const struct rusage *usage, uint64_t time)
{
    struct converter *converter = traced->source.converter;
    struct store *store = converter->store;
    uint64_t total = ns_of(usage->ru_utime) + ns_of(usage->ru_stime);
    if (total < traced->sampled + MAX(2 * traced->tracer.interval, total / 100))
        return;
    struct task task = {launch_pid(traced->source.child->launch), -1,
                        store_string(store, "[not sampled]")};
    store_add(store, converter_time(converter, time),
              (struct cell){store_task(store, task), store_stack(store, STACK_ROOT, FRAME_UNKNOWN),
                            .cpu = CPU_UNKNOWN, .period = total - traced->sampled});
}

static void stop(struct source *source, struct engine_status *status)
{
    struct traced *traced = traced_of(source);
    struct child *child = source->child;
    bool has_ended = child && traced->tracer_is_gone && !*status->ending;
    stop_receiving(traced);
    uint64_t now = catch_up(traced);
    struct launch_end end;
    if (has_ended && launch_ended(child->launch, true, &end))
        add_unsampled_time(traced, &end.usage, now - 1);
    if (child)
        child_report_end(child, status);
    converter_seal(source->converter, now);
}

struct error *ptrace_source_check(const struct live_options *options)
{
    const struct target *target = &options->target;
    if (target->all_cpus || target->cpus.ranges.count || target->cgroup || options->user ||
        target_attaches(target) == (target->command != NULL))
        return error_usage("ptrace samples either a command or running tasks; give -- COMMAND, or "
                           "-p or -t, and no other target");
    VEC_FOR_EACH (event, &options->events)
        if (strcmp(*event, "cpu-clock") != 0 && strcmp(*event, "task-clock") != 0)
            return error_usage("ptrace samples only CPU time, not '%s'; leave out -e", *event);
    if (options->level)
        return error_usage("ptrace samples all CPU time; to hide the kernel's, filter !dso:kernel");
    if (options->off_cpu || options->call_graph.method == STACKS_LBR)
        return error_usage("%s needs perf events; leave it out to sample by ptrace",
                           options->off_cpu ? "--off-cpu" : "--call-graph lbr");
    return NULL;
}

struct error *ptrace_refusal(pid_t pid)
{
    if (!PTRACE_SAMPLER_WORKS_HERE)
        return error_new("sampling by ptrace works only on x86-64");
    /* No task has id 0, and nothing is at address 0, so only a refusal gives another error. */
    char byte;
    bool is_filtered = ptrace(PTRACE_SEIZE, 0, NULL, NULL) != 0 && errno != ESRCH;
    bool may_read = process_vm_readv(pid ? pid : getpid(), &(struct iovec){&byte, 1}, 1,
                                     &(struct iovec){NULL, 1}, 1, 0) >= 0 ||
                    (errno != EPERM && errno != ENOSYS);
    if (is_filtered || (!pid && !may_read))
        return error_new("a seccomp filter refuses ptrace\nin a container, start it with "
                         "--cap-add SYS_PTRACE");
    long yama = host_number(&real_host, 0, "/proc/sys/kernel/yama/ptrace_scope");
    if (yama >= 3)
        return error_new("kernel.yama.ptrace_scope is 3, which forbids ptrace until a reboot");
    if (pid ? may_read : yama < 2 || geteuid() == 0)
        return NULL;
    if (pid && procfs_user_of(pid) != geteuid())
        return error_new("task %d belongs to another user\nrun ptop with sudo", pid);
    if (!yama)
        return error_new("task %d may not be traced\nrun ptop with sudo", pid);
    return error_new("kernel.yama.ptrace_scope is %ld, which keeps that use of ptrace for root\n"
                     "run ptop with sudo, or: sudo sysctl kernel.yama.ptrace_scope=%d",
                     yama, pid ? 0 : 1);
}

static _Noreturn void become_tracer(void *context, pid_t command)
{
    struct traced *traced = context;
    close(traced->channel);
    tracer_run(&traced->tracer, command);
}

static struct error *start_tracer(struct traced *traced)
{
    const struct live_options *options = traced->options;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_errno(errno, "cannot start the tracer");
    traced->channel = ends[0];
    traced->tracer.fd = ends[1];
    if (options->target.command) {
        TRY(child_create_with_keeper(options->target.command, options->child_output,
                                     (struct keeper){become_tracer, traced},
                                     &traced->source.child));
    } else {
        traced->own_tracer = fork();
        if (traced->own_tracer < 0)
            return error_errno(errno, "cannot start the tracer");
        if (traced->own_tracer == 0) {
            /* What kills ptop's whole job must not kill it. */
            setsid();
            become_tracer(traced, 0);
        }
    }
    close(traced->tracer.fd);
    traced->tracer.fd = -1;
    return NULL;
}

static struct error *open_everything(struct traced *traced)
{
    const struct target *target = &traced->options->target;
    TRY(ptrace_source_check(traced->options));
    TRY(target_check(target));
    if (target->command)
        TRY(ptrace_refusal(0));
    NUMBER_SET_FOR_EACH (pid, &target->pids)
        TRY(ptrace_refusal(pid));
    NUMBER_SET_FOR_EACH (tid, &target->tids)
        TRY(ptrace_refusal(tid));
    TRY(start_tracer(traced));
    struct child *child = traced->source.child;
    TRY(panel_counters_open(&real_host, target, child ? launch_pid(child->launch) : 0,
                            traced->options->counters, &traced->counters));
    TRY(record_queue_create(QUEUE_LIMIT, &traced->queue));
    traced->source.fd = record_queue_fd(traced->queue);
    return NULL;
}

struct error *ptrace_source_create(const struct live_options *options, bool stands_in,
                                   struct source **out)
{
    static const struct source_ops ops = {start, pump, seal, stop, destroy};
    uint64_t asked = options->period      ? MAX(NS_PER_SECOND / options->period, 1)
                     : options->frequency ? options->frequency
                                          : USUAL_FREQUENCY;
    uint64_t frequency = MIN(asked, HIGHEST_FREQUENCY);
    size_t dump_size = options->call_graph.dump_size ? options->call_graph.dump_size : USUAL_DUMP;
    struct traced *traced = xmalloc(sizeof *traced);
    *traced = (struct traced){
        .source = {&ops, converter_create(&options->symbols)},
        .options = options,
        .stands_in = stands_in,
        .frequency = frequency,
        .tracer = {&options->target, -1, NS_PER_SECOND / frequency,
                   options->call_graph.method == STACKS_NONE ? 0 : dump_size},
        .channel = -1,
    };
    SCOPED(source_destroy) struct source *source = &traced->source;
    TRY(open_everything(traced));
    *out = TAKE(source);
    return NULL;
}
