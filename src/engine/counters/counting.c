#include "engine/counters/counting.h"

#include "base/file.h"
#include "base/hash.h"
#include "engine/counters/sites.h"
#include "engine/counters/stand_ins.h"
#include "engine/events/cgroup.h"
#include "engine/events/open.h"

#include <errno.h>
#include <string.h>

struct counting {
    slot_list slots; /* one for each counter of the log */
    VEC(struct place) places;
    struct number_set cpus; /* that the target may use */
    struct channels channels;
    struct stand_ins *stand_ins;
    uint64_t time; /* of the last reading */
};

static bool counts_command(const struct counting_options *options)
{
    const struct target *target = options->target;
    return !target_is_cpu_wide(target) && !target_attaches(target);
}

static bool same_cgroup(const struct slot *a, const struct slot *b)
{
    return a->cgroup && b->cgroup ? strcmp(a->cgroup, b->cgroup) == 0 : a->cgroup == b->cgroup;
}

static bool is_alone(const struct event_list *list, const struct event *event)
{
    size_t index = (size_t)(event - list->events.items);
    return event->leader == index && (index + 1 == list->events.count || event[1].leader != index);
}

/* Reading another CPU's counter interrupts that CPU, so software counters share one reading. They
 * need no room on a PMU, which makes their group harmless. */
static bool shares_reading(const struct counting_options *options, const struct slot *slot)
{
    return target_is_cpu_wide(options->target) && slot->attr.type == PERF_TYPE_SOFTWARE &&
           !slot->attr.pinned && !slot->attr.exclusive && is_alone(options->events, slot->event);
}

static bool go_together(const struct counting_options *options, const struct slot *a,
                        const struct slot *b)
{
    if (!a->instance || !b->instance || !same_cgroup(a, b))
        return false;
    if (a->event->leader != b->event->leader)
        return shares_reading(options, a) && shares_reading(options, b);
    if (a->event->instances.count > 1 || b->event->instances.count > 1 ||
        a->instance->cpu_wide_only || b->instance->cpu_wide_only)
        return strcmp(a->instance->pmu, b->instance->pmu) == 0;
    return true;
}

static struct error *add_slot(struct counting *counting, const struct counting_options *options,
                              size_t index, const struct event_instance *instance)
{
    struct slot slot = {
        .event = &options->events->events.items[index],
        .instance = instance,
        .cgroup = options->cgroups ? options->cgroups[index] : options->target->cgroup,
        .cgroup_fd = -1,
        .group = counting->slots.count,
    };
    if (slot.event->tool == TOOL_DURATION)
        slot.cgroup = NULL;
    if (instance) {
        bool follows_tasks = !target_is_cpu_wide(options->target) && !instance->cpu_wide_only;
        slot.attr = instance->attr;
        slot.attr.sample_period = 0;
        slot.attr.freq = 0;
        slot.attr.precise_ip = 0;
        slot.attr.inherit = follows_tasks && !options->no_inherit;
        slot.attr.enable_on_exec = follows_tasks && counts_command(options) && !options->is_delayed;
        if (slot.cgroup)
            TRY(cgroup_open(options->host, slot.cgroup, &slot.cgroup_fd));
    }
    VEC_FOR_EACH (earlier, &counting->slots) {
        if (go_together(options, earlier, &slot)) {
            slot.group = earlier->group;
            break;
        }
    }
    VEC_PUSH(&counting->slots, slot);
    return NULL;
}

/* Repeated runs share the log, so a CPU or thread may have its site already. */
static uint32_t site_for(struct counter_log *log, const struct counting_options *options,
                         const struct map *known, pid_t tid, int cpu)
{
    const union map_value *site = map_find(known, (uint64_t)(tid < 0 ? cpu : tid));
    return site      ? (uint32_t)site->number
           : tid < 0 ? sites_add_cpu(log, options->host, cpu, options->in_detail)
                     : sites_add_thread(log, tid);
}

static void add_thread_places(struct counting *counting, const struct counting_options *options,
                              struct counter_log *log, const struct map *known)
{
    const struct target *target = options->target;
    SCOPED_VALUE(number_set_deinit) struct number_set tids = {0};
    target_threads(target, &tids);
    NUMBER_SET_FOR_EACH (tid, &tids) {
        uint32_t site =
            options->in_detail ? site_for(log, options, known, tid, -1) : sites_whole(log);
        NUMBER_SET_FOR_EACH (cpu, &target->cpus)
            VEC_PUSH(&counting->places, (struct place){tid, cpu, site});
        if (!target->cpus.ranges.count)
            VEC_PUSH(&counting->places, (struct place){tid, -1, site});
    }
}

static struct error *add_places(struct counting *counting, const struct counting_options *options,
                                struct counter_log *log)
{

    SCOPED_VALUE(map_deinit) struct map known = {0};
    TRY(sites_cpus(options->host, options->target, &counting->cpus));
    log->cpu_count = (uint32_t)number_set_count(&counting->cpus);
    log->cpu_wide = target_is_cpu_wide(options->target);
    VEC_FOR_EACH (site, &log->sites)
        map_at(&known, (uint64_t)MAX(site->cpu, site->tid))->number =
            (uint64_t)(site - log->sites.items);

    if (counts_command(options))
        VEC_PUSH(&counting->places, (struct place){options->launched, -1, sites_whole(log)});
    else if (!log->cpu_wide)
        add_thread_places(counting, options, log, &known);
    bool has_cpu_wide_only = false;
    VEC_FOR_EACH (slot, &counting->slots)
        has_cpu_wide_only |= slot->instance && slot->instance->cpu_wide_only;
    NUMBER_SET_FOR_EACH (cpu, &counting->cpus) {
        if (log->cpu_wide)
            VEC_PUSH(&counting->places,
                     (struct place){-1, cpu, site_for(log, options, &known, -1, cpu)});
        else if (has_cpu_wide_only)
            VEC_PUSH(&counting->places, (struct place){-1, cpu, sites_whole(log), true});
    }
    if (!log->sites.count)
        sites_whole(log);
    return NULL;
}

static void keep_within_files(struct counting *counting, const struct counting_options *options)
{
    if (!options->most_files || target_is_cpu_wide(options->target) ||
        counting->places.count * counting->slots.count <= options->most_files)
        return;
    VEC_FOR_EACH (slot, &counting->slots) {
        if (!slot->instance)
            continue;
        /* One try tells whether the number of threads is the real obstacle. */
        struct perf_event_attr attr = slot->attr;
        struct event_place self = {0, -1, -1};
        SCOPED(close) int fd = event_open(options->host, &attr, self, slot->event->modes_chosen);
        slot->refusal = fd < 0 ? event_refusal(options->host, slot->event->name, &attr, self, errno)
                               : error_new("cannot open %s: the target has too many threads\n"
                                           "name some with -t, or use 'ptop stat'",
                                           slot->event->name);
    }
}

static uint32_t modes_left_out(const struct slot *slot, const struct perf_event_attr *attr)
{
    /* Guests are left out by default, but only some PMUs are told so. */
    return (attr->exclude_user ? WITHOUT_USER : 0U) | (attr->exclude_kernel ? WITHOUT_KERNEL : 0U) |
           (attr->exclude_hv ? WITHOUT_HV : 0U) | (attr->exclude_host ? WITHOUT_HOST : 0U) |
           (attr->exclude_guest || !slot->event->modes_chosen ? WITHOUT_GUEST : 0U);
}

static bool is_on_some_cores(const struct counting *counting, const struct target *target,
                             const struct event_instance *instance)
{
    /* Tasks on chosen CPUs are opened on each, where the time of their own type is known. */
    if (instance->cpu_wide_only || (target_attaches(target) && target->cpus.ranges.count))
        return false;
    NUMBER_SET_FOR_EACH (cpu, &counting->cpus)
        if (!event_instance_allows(instance, cpu))
            return true;
    return false;
}

static void describe_slot(const struct counting *counting, const struct counting_options *options,
                          size_t index, struct counter_log *log)
{
    const struct slot *slot = &counting->slots.items[index];
    const struct event *event = slot->event;
    const struct event_instance *instance = slot->instance;
    const struct error *refusal = counting_refusal(counting, index);
    bool lost_kernel =
        instance && !slot->refusal && slot->attr.exclude_kernel && !instance->attr.exclude_kernel;
    SCOPED(free) char *name = lost_kernel ? event_name_at_level(event, "u") : xstrdup(event->name);
    counter_log_add_counter(
        log, (struct counter){
                 .name = name,
                 .kind = event->kind,
                 .pmu = instance ? instance->pmu : "",
                 .cgroup = slot->cgroup,
                 .unit = event->unit,
                 .scale = event->scale,
                 .without = modes_left_out(slot, instance && slot->refusal ? &instance->attr
                                                                           : &slot->attr),
                 .state = !refusal                                ? COUNTER_WORKS
                          : event_is_unsupported(refusal->errnum) ? COUNTER_UNSUPPORTED
                                                                  : COUNTER_FORBIDDEN,
                 .continues = index && slot[-1].event == event,
                 .shares_time = instance && is_on_some_cores(counting, options->target, instance),
             });
}

struct error *counting_open(const struct counting_options *options, struct counter_log *log,
                            struct counting **out)
{
    SCOPED(counting_close) struct counting *counting = xcalloc(1, sizeof *counting);
    counting->channels.host = options->host;
    for (size_t i = 0; i < options->events->events.count; i++) {
        const struct event *event = &options->events->events.items[i];
        VEC_FOR_EACH (instance, &event->instances)
            TRY(add_slot(counting, options, i, instance));
        if (!event->instances.count)
            TRY(add_slot(counting, options, i, NULL));
    }
    TRY(add_places(counting, options, log));
    if (counting->slots.count > COUNTER_LOG_MAX_COUNTERS ||
        counting->slots.count * (log->sites.count + 1) > COUNTER_LOG_MAX_PAIRS)
        return error_usage("%zu counters on %zu CPUs or threads are too many; name fewer",
                           counting->slots.count, log->sites.count);
    keep_within_files(counting, options);
    TRY(channels_open(&counting->channels, &counting->slots, counting->places.items,
                      counting->places.count));
    counting->stand_ins = stand_ins_create(options, &counting->slots, counting->places.items,
                                           counting->places.count, log);
    for (size_t i = log->counters.count; i < counting->slots.count; i++)
        describe_slot(counting, options, i, log);
    *out = TAKE(counting);
    return NULL;
}

void counting_close(struct counting *counting)
{
    channels_deinit(&counting->channels);
    stand_ins_destroy(counting->stand_ins);
    VEC_FOR_EACH (slot, &counting->slots) {
        scoped_close(&slot->cgroup_fd);
        error_destroy(slot->refusal);
    }
    VEC_FREE(&counting->slots);
    VEC_FREE(&counting->places);
    number_set_deinit(&counting->cpus);
    free(counting);
}

const struct error *counting_refusal(const struct counting *counting, size_t counter)
{
    return stand_ins_serve(counting->stand_ins, counter) ? NULL
                                                         : counting->slots.items[counter].refusal;
}

/* What follows "cannot open NAME: ". */
static const char *cause_and_fix(const struct error *refusal)
{
    const char *colon = strstr(refusal->message, ": ");
    return colon ? colon + 2 : refusal->message;
}

char *refusal_cause(const struct error *refusal)
{
    return xstrndup(cause_and_fix(refusal), strcspn(cause_and_fix(refusal), "\n"));
}

void counting_explain(const struct counting *counting, string_list *lines)
{
    SCOPED(free) bool *told = xcalloc(counting->slots.count + 1, sizeof *told);
    for (size_t i = 0; i < counting->slots.count; i++) {
        const struct slot *slot = &counting->slots.items[i];
        const struct error *refusal = counting_refusal(counting, i);
        if (slot->left_group && slot->attr.type != PERF_TYPE_SOFTWARE)
            VEC_PUSH(lines, xasprintf("%s does not fit into its group, so it starts a new one",
                                      slot->event->name));
        if (!refusal || told[i])
            continue;
        size_t others = 0;
        const struct event *last = slot->event;
        for (size_t j = i + 1; j < counting->slots.count; j++) {
            const struct error *other = counting_refusal(counting, j);
            if (!other || strcmp(cause_and_fix(other), cause_and_fix(refusal)) != 0)
                continue;
            told[j] = true;
            others += counting->slots.items[j].event != last;
            last = counting->slots.items[j].event;
        }
        SCOPED(free) char *cause = refusal_cause(refusal);
        SCOPED(free) char *more = others ? xasprintf(" and %zu more", others) : xstrdup("");
        const char *fix = strchr(refusal->message, '\n');
        bool tells_fix = fix && !event_is_unsupported(refusal->errnum);
        VEC_PUSH(lines, xasprintf("%s%s: %s%s%s", slot->event->name, more, cause,
                                  tells_fix ? "; " : "", tells_fix ? fix + 1 : ""));
    }
}

void counting_start(struct counting *counting, uint64_t time)
{
    counting->time = time;
    stand_ins_start(counting->stand_ins);
    channels_start(&counting->channels);
}

void counting_stop(struct counting *counting)
{
    channels_stop(&counting->channels);
    stand_ins_stop(counting->stand_ins);
}

struct counter_interval *counting_read(struct counting *counting, struct counter_log *log,
                                       uint64_t time)
{
    struct counter_interval *interval =
        counter_log_add_interval(log, counting->time, MAX(time, counting->time));
    counting->time = interval->end;
    channels_read(&counting->channels, interval);
    stand_ins_read(counting->stand_ins, interval);
    return interval;
}

bool counting_has_stalled(const struct counting *counting)
{
    return counting->channels.has_stalled;
}
