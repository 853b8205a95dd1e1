#include "engine/live/plan.h"

#include "base/file.h"
#include "engine/events/open.h"
#include "engine/live/drain.h"

#include <errno.h>
#include <inttypes.h>
#include <time.h>

enum {
    USUAL_FREQUENCY = 999, /* not 1000, so as not to keep in step with timers */
    LOWEST_FREQUENCY = 49,
    SAMPLES_A_SECOND = 16000, /* over all CPUs: keeps ptop within a fraction of one */
    LARGEST_DUMP = 65528,
    SMALLEST_DUMP = 8192,
};

static bool is_clock(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE &&
           (attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

static void set_rate(struct perf_event_attr *attr, const struct live_options *options,
                     size_t busy_cpus)
{
    if (!attr->sample_period) {
        size_t affordable = MAX(SAMPLES_A_SECOND / MAX(busy_cpus, 1), LOWEST_FREQUENCY) | 1;
        bool counts_each = attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT;
        attr->freq = !options->period && (options->frequency || !counts_each);
        attr->sample_period = options->period      ? options->period
                              : options->frequency ? MIN(options->frequency, INT32_MAX)
                              : counts_each        ? 1
                                                   : MIN(affordable, USUAL_FREQUENCY);
    }
    /* The kernel stretches a shorter period to this, but would still report the one asked for. */
    enum { SHORTEST_CLOCK_PERIOD = 10000 };
    if (is_clock(attr) && !attr->freq)
        attr->sample_period = MAX(attr->sample_period, SHORTEST_CLOCK_PERIOD);
    /* With a fixed period, this bit would make a software event sample every occurrence. */
    if (attr->freq)
        attr->sample_type |= PERF_SAMPLE_PERIOD;
}

static void set_stacks(struct perf_event_attr *attr, struct call_graph call_graph)
{
    attr->sample_type &= ~(uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
    attr->sample_regs_user = attr->sample_stack_user = 0;
    if (call_graph.method != STACKS_NONE)
        attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
    if (call_graph.method == STACKS_AUTO || call_graph.method == STACKS_DWARF) {
        attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attr->sample_regs_user = unwind_register_mask();
        attr->sample_stack_user = call_graph.dump_size;
    } else if (call_graph.method == STACKS_LBR) {
        attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
        attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
                                   PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES;
    }
}

static void set_common(struct perf_event_attr *attr)
{
    attr->sample_type |= DRAIN_SAMPLE_FIELDS;
    attr->read_format = PERF_FORMAT_LOST;
    attr->sample_id_all = attr->disabled = attr->use_clockid = 1;
    attr->clockid = CLOCK_MONOTONIC;
}

static struct error *try_attr(const char *name, struct perf_event_attr *attr,
                              struct event_place place, bool keep_modes)
{
    SCOPED(close) int fd = event_open(&real_host, attr, place, keep_modes);
    return fd < 0 ? event_refusal(&real_host, name, attr, place, errno) : NULL;
}

static struct error *try_event(struct sampling_plan *plan, struct event *event,
                               const struct live_options *options, struct event_place place,
                               const struct number_set *cpus, size_t busy_cpus)
{
    if (event->tool)
        return error_usage("%s cannot be sampled; count it with 'ptop stat'", event->name);
    if (options->level && !event->modes_chosen) {
        SCOPED(free) char *name = event_name_at_level(event, options->level);
        event_set_text(&event->name, name);
        event_choose_levels(event, options->level);
    }
    VEC_FOR_EACH (instance, &event->instances) {
        struct perf_event_attr *attr = &instance->attr;
        set_common(attr);
        set_rate(attr, options, busy_cpus);
        set_stacks(attr, plan->call_graph);
        attr->inherit = place.pid >= 0 && !place.flags;
        for (place.cpu = number_set_next(cpus, -1); !event_instance_allows(instance, place.cpu);)
            place.cpu = number_set_next(cpus, place.cpu);
        if (place.cpu < 0)
            continue;
        bool wanted_kernel = !attr->exclude_kernel;
        attr->exclude_callchain_kernel = attr->exclude_kernel;
        struct error *error = try_attr(event->name, attr, place, event->modes_chosen);
        if (error && plan->call_graph.method == STACKS_LBR && error->errnum != EACCES &&
            error->errnum != EPERM) {
            error_destroy(error);
            return error_hint(
                error_new("%s cannot record call stacks from the branch recorder here",
                          event->name),
                "--call-graph lbr needs a hardware event on an Intel CPU; leave it out for whole "
                "stacks");
        }
        TRY(error);
        plan->hides_kernel |= wanted_kernel && attr->exclude_kernel;
    }
    return NULL;
}

static struct error *try_events(struct sampling_plan *plan, const struct live_options *options,
                                struct event_place place, const struct number_set *cpus,
                                size_t busy_cpus)
{
    plan->hides_kernel = false;
    VEC_FOR_EACH (event, &plan->list.events)
        TRY(try_event(plan, event, options, place, cpus, busy_cpus));
    return NULL;
}

static struct error *choose_default(struct sampling_plan *plan, const struct live_options *options,
                                    struct event_place place, const struct number_set *cpus,
                                    size_t busy_cpus)
{
    SCOPED(error_destroy)
    struct error *refusal = event_list_parse(&plan->list, &real_host, "cycles");
    if (!refusal)
        refusal = try_events(plan, options, place, cpus, busy_cpus);
    /* Time that is not sampled, in the kernel or off the CPU, can only stand beside a clock. */
    bool needs_clock = plan->hides_kernel || options->off_cpu;
    if (!refusal && (!needs_clock || plan->call_graph.method == STACKS_LBR))
        return NULL;
    event_list_deinit(&plan->list);
    plan->list = (struct event_list){0};
    TRY(event_list_parse(&plan->list, &real_host, "cpu-clock"));
    return try_events(plan, options, place, cpus, busy_cpus);
}

struct error *plan_init(struct sampling_plan *plan, const struct live_options *options,
                        struct event_place place, const struct number_set *cpus, size_t busy_cpus)
{
    *plan = (struct sampling_plan){.call_graph = options->call_graph};
    if (!plan->call_graph.dump_size)
        plan->call_graph.dump_size = LARGEST_DUMP;
    VEC_FOR_EACH (text, &options->events)
        TRY(event_list_parse(&plan->list, &real_host, *text));
    if (plan->list.events.count >= STORE_MAX_EVENTS)
        return error_usage("%zu events are too many; name fewer than %d", plan->list.events.count,
                           STORE_MAX_EVENTS);
    if (options->event_filter)
        TRY(event_list_filter(&plan->list, 0, options->event_filter));
    TRY(options->events.count ? try_events(plan, options, place, cpus, busy_cpus)
                              : choose_default(plan, options, place, cpus, busy_cpus));

    plan->tracker = (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .mmap = 1,
        .mmap2 = 1,
        .comm = 1,
        .comm_exec = 1,
        .task = 1,
        .ksymbol = !plan->hides_kernel,
    };
    set_common(&plan->tracker);
    place.cpu = number_set_next(cpus, -1);
    return try_attr("task tracking", &plan->tracker, place, true);
}

void plan_deinit(struct sampling_plan *plan)
{
    event_list_deinit(&plan->list);
}

bool plan_dumps_stacks(const struct sampling_plan *plan)
{
    return plan->call_graph.method == STACKS_AUTO || plan->call_graph.method == STACKS_DWARF;
}

void plan_fit_ring(struct sampling_plan *plan, size_t ring_size)
{
    if (!plan_dumps_stacks(plan) || plan->call_graph.dump_size <= ring_size / 8)
        return;
    plan->call_graph.dump_size = (uint32_t)(ring_size / 8);
    if (plan->call_graph.dump_size < SMALLEST_DUMP)
        plan->call_graph.method = STACKS_FRAME_POINTER;
    VEC_FOR_EACH (event, &plan->list.events)
        VEC_FOR_EACH (instance, &event->instances)
            set_stacks(&instance->attr, plan->call_graph);
}

void plan_describe(const struct sampling_plan *plan, const struct live_options *options,
                   struct store *store)
{
    VEC_FOR_EACH (event, &plan->list.events) {
        const struct perf_event_attr *attr = &event->instances.items[0].attr;
        VEC_PUSH(&store->events, {
                                     .name = store_string(store, event->name),
                                     .unit = store_string(store, is_clock(attr) ? "ns" : "events"),
                                     .frequency = attr->freq ? attr->sample_freq : 0,
                                     .period = attr->freq ? 0 : attr->sample_period,
                                     .has_stacks = plan->call_graph.method != STACKS_NONE,
                                 });
        if (attr->freq && options->frequency != UINT64_MAX &&
            attr->sample_freq < options->frequency)
            store_notice(store,
                         "sampling at %" PRIu64
                         " Hz, the most that kernel.perf_event_max_sample_rate allows",
                         (uint64_t)attr->sample_freq);
    }
    static const char *const methods[] = {[STACKS_FRAME_POINTER] = "frame pointers",
                                          [STACKS_LBR] = "branch recorder",
                                          [STACKS_NONE] = "none"};
    SCOPED(free)
    char *dumps = xasprintf("unwind tables, on up to %u KiB of stack",
                            (plan->call_graph.dump_size + 512) / 1024);
    store_set_fact(store, FACT_STACKS,
                   plan_dumps_stacks(plan) ? dumps : methods[plan->call_graph.method]);
    if (plan->call_graph.method != options->call_graph.method)
        store_notice(store, "too little memory may be locked for stack dumps, so stacks come from "
                            "frame pointers; raise 'ulimit -l'");
    if (plan->hides_kernel)
        store_notice(store, "this user may not sample the kernel; run as root to see inside it");
}
