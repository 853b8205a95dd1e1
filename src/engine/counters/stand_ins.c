#include "engine/counters/stand_ins.h"

#include "engine/counters/sites.h"
#include "engine/counters/switch_rings.h"
#include "engine/counters/usage.h"

#include <errno.h>
#include <string.h>

enum source {
    SOURCE_NONE,
    SOURCE_ELAPSED,
    SOURCE_CPU_CLOCKS, /* the elapsed time, on each CPU */
    SOURCE_CPUS,
    SOURCE_MACHINE,
    SOURCE_TASKS,
    SOURCE_SWITCH_RINGS,
};

struct stand_in {
    enum source source;
    enum usage_kind kind;
};

struct stand_ins {
    const struct event_host *host;
    VEC(struct stand_in) slots;
    VEC(struct place) cpus;
    struct map site_of_thread;
    uint32_t whole_site;
    VEC(struct usage) gains; /* by site */
    struct machine_usage *machine;
    struct task_usage *tasks;
    struct switch_rings *rings;
    bool rings_start_at_exec;
};

static const struct {
    const char *event;
    enum usage_kind kind;
    enum source on_cpus;
} usable[] = {
    {"busy-time", USAGE_CPU_TIME, SOURCE_CPUS},
    {"user_time", USAGE_USER_TIME, SOURCE_CPUS},
    {"system_time", USAGE_SYSTEM_TIME, SOURCE_CPUS},
    {"task-clock", USAGE_CPU_TIME, SOURCE_CPU_CLOCKS},
    {"cpu-clock", USAGE_CPU_TIME, SOURCE_CPU_CLOCKS},
    {"page-faults", USAGE_FAULTS, SOURCE_MACHINE},
    {"major-faults", USAGE_MAJOR_FAULTS, SOURCE_MACHINE},
    {"minor-faults", USAGE_MINOR_FAULTS, SOURCE_MACHINE},
    {"context-switches", USAGE_SWITCHES, SOURCE_MACHINE},
    {"cpu-migrations", USAGE_MIGRATIONS, SOURCE_NONE},
};

static struct stand_in choose(const struct counting_options *options, const struct slot *slot)
{
    const struct target *target = options->target;
    const struct stand_in none = {SOURCE_NONE};
    enum event_tool tool = slot->event->tool;
    if (tool == TOOL_DURATION)
        return (struct stand_in){SOURCE_ELAPSED};
    if (slot->cgroup || (slot->instance && (!slot->refusal || slot->instance->attr.exclude_user ||
                                            slot->instance->attr.exclude_kernel)))
        return none;
    size_t row = 0;
    while (row < ARRAY_LENGTH(usable) && strcmp(usable[row].event, slot->event->kind) != 0)
        row++;
    if (row == ARRAY_LENGTH(usable))
        return none;

    struct stand_in stand_in = {SOURCE_TASKS, usable[row].kind};
    bool on_all_cpus = !target->cpus.ranges.count;
    if (target_is_cpu_wide(target)) {
        /* As in perf, these two are the command's own even when whole CPUs are counted. */
        if (!options->launched || (tool != TOOL_USER_TIME && tool != TOOL_SYSTEM_TIME))
            stand_in.source = usable[row].on_cpus;
        return stand_in.source == SOURCE_MACHINE && !on_all_cpus ? none : stand_in;
    }
    /* rusage has no migrations, so those of a command's short-lived children would be lost. */
    if (stand_in.kind == USAGE_MIGRATIONS &&
        !(target_attaches(target) && task_usage_has_migrations()))
        return none;
    return on_all_cpus ? stand_in : none;
}

/* rusage is exact for a whole run, and only /proc tells threads apart. */
static bool open_switch_rings(struct stand_ins *stand_ins, const struct counting_options *options,
                              const struct slot *slot, const struct place *places,
                              size_t place_count)
{
    enum { MOST_FILES = 512 };
    if (target_attaches(options->target) ? options->in_detail
                                         : !options->in_intervals && !options->is_delayed)
        return false;
    if (stand_ins->rings)
        return true;
    SCOPED_VALUE(number_set_deinit) struct number_set tids = {0}, cpus = {0};
    SCOPED(error_destroy) struct error *error = sites_cpus(options->host, options->target, &cpus);
    for (size_t i = 0; i < place_count; i++)
        if (places[i].tid >= 0)
            number_set_add(&tids, (uint32_t)places[i].tid, (uint32_t)places[i].tid);
    if (error || number_set_count(&tids) * number_set_count(&cpus) > MOST_FILES)
        return false;
    stand_ins->rings_start_at_exec = slot->attr.enable_on_exec;
    stand_ins->rings = switch_rings_create(options->host, &slot->attr, &tids, &cpus);
    return stand_ins->rings;
}

struct stand_ins *stand_ins_create(const struct counting_options *options, slot_list *slots,
                                   const struct place *places, size_t place_count,
                                   struct counter_log *log)
{
    struct stand_ins *stand_ins = xcalloc(1, sizeof *stand_ins);
    stand_ins->host = options->host;
    bool needs_machine = false, needs_faults = false, needs_tasks = false, needs_whole = false;
    VEC_FOR_EACH (slot, slots) {
        struct stand_in stand_in = choose(options, slot);
        if (stand_in.source == SOURCE_TASKS && stand_in.kind == USAGE_SWITCHES &&
            open_switch_rings(stand_ins, options, slot, places, place_count))
            stand_in.source = SOURCE_SWITCH_RINGS;
        if (!stand_in.source && !slot->instance) {
            slot->refusal = error_new("cannot open %s: /proc does not tell it for this target\n"
                                      "count task-clock instead",
                                      slot->event->name);
            slot->refusal->errnum = EOPNOTSUPP;
        }
        needs_machine |= stand_in.source == SOURCE_MACHINE || stand_in.source == SOURCE_CPUS;
        needs_whole |= stand_in.source == SOURCE_MACHINE;
        needs_faults |= stand_in.source == SOURCE_MACHINE && stand_in.kind != USAGE_SWITCHES;
        needs_tasks |= stand_in.source == SOURCE_TASKS;
        VEC_PUSH(&stand_ins->slots, stand_in);
    }
    for (const struct place *place = places; place < places + place_count; place++) {
        if (place->tid >= 0)
            map_at(&stand_ins->site_of_thread, (uint64_t)place->tid)->number = place->site;
        else if (!place->only_cpu_wide)
            VEC_PUSH(&stand_ins->cpus, *place);
    }
    if (needs_whole)
        stand_ins->whole_site = sites_whole(log);
    if (needs_machine)
        stand_ins->machine = machine_usage_create(options->host, needs_faults);
    if (needs_tasks) {
        stand_ins->tasks =
            task_usage_create(options->target, options->launched, !options->no_inherit);
        VEC_EXTEND(&stand_ins->gains, log->sites.count);
        /* The first look at thousands of threads is slow; this keeps it out of the counted time. */
        if (target_attaches(options->target))
            task_usage_read(stand_ins->tasks, &stand_ins->site_of_thread, NULL);
    }
    return stand_ins;
}

void stand_ins_destroy(struct stand_ins *stand_ins)
{
    if (!stand_ins)
        return;
    machine_usage_destroy(stand_ins->machine);
    task_usage_destroy(stand_ins->tasks);
    switch_rings_destroy(stand_ins->rings);
    map_deinit(&stand_ins->site_of_thread);
    VEC_FREE(&stand_ins->slots);
    VEC_FREE(&stand_ins->cpus);
    VEC_FREE(&stand_ins->gains);
    free(stand_ins);
}

bool stand_ins_serve(const struct stand_ins *stand_ins, size_t slot)
{
    return stand_ins->slots.items[slot].source != SOURCE_NONE;
}

void stand_ins_start(struct stand_ins *stand_ins)
{
    if (stand_ins->machine)
        machine_usage_read(stand_ins->machine, 0);
    if (stand_ins->tasks)
        task_usage_read(stand_ins->tasks, &stand_ins->site_of_thread, NULL);
    if (stand_ins->rings && !stand_ins->rings_start_at_exec)
        switch_rings_control(stand_ins->rings, PERF_EVENT_IOC_ENABLE);
}

void stand_ins_stop(struct stand_ins *stand_ins)
{
    if (stand_ins->rings)
        switch_rings_control(stand_ins->rings, PERF_EVENT_IOC_DISABLE);
}

static void add(struct counter_interval *interval, uint32_t slot, uint32_t site, uint64_t value)
{
    uint64_t length = MAX(interval->end - interval->start, 1);
    VEC_PUSH(&interval->readings, (struct counter_reading){slot, site, value, length, length});
}

void stand_ins_read(struct stand_ins *stand_ins, struct counter_interval *interval)
{
    uint64_t length = interval->end - interval->start;
    bool has_machine = stand_ins->machine && machine_usage_read(stand_ins->machine, length);
    uint64_t switches = stand_ins->rings ? switch_rings_read(stand_ins->rings) : 0;
    if (stand_ins->tasks) {
        memset(stand_ins->gains.items, 0, stand_ins->gains.count * sizeof(struct usage));
        task_usage_read(stand_ins->tasks, &stand_ins->site_of_thread, stand_ins->gains.items);
    }
    for (uint32_t slot = 0; slot < stand_ins->slots.count; slot++) {
        enum usage_kind kind = stand_ins->slots.items[slot].kind;
        switch (stand_ins->slots.items[slot].source) {
        case SOURCE_NONE:
            break;
        case SOURCE_ELAPSED:
            add(interval, slot, 0, length);
            break;
        case SOURCE_CPU_CLOCKS:
            VEC_FOR_EACH (place, &stand_ins->cpus)
                add(interval, slot, place->site, length);
            break;
        case SOURCE_CPUS:
            VEC_FOR_EACH (place, &stand_ins->cpus) {
                const struct usage *gain = machine_usage_gain(stand_ins->machine, place->cpu);
                if (gain)
                    add(interval, slot, place->site, gain->of[kind]);
            }
            break;
        case SOURCE_MACHINE:
            if (has_machine)
                add(interval, slot, stand_ins->whole_site,
                    machine_usage_gain(stand_ins->machine, -1)->of[kind]);
            break;
        case SOURCE_TASKS:
            for (uint32_t site = 0; site < stand_ins->gains.count; site++) {
                const struct usage *gain = &stand_ins->gains.items[site];
                if (!site || gain->of[kind] || gain->of[USAGE_CPU_TIME])
                    add(interval, slot, site, gain->of[kind]);
            }
            break;
        case SOURCE_SWITCH_RINGS:
            add(interval, slot, 0, switches);
            break;
        }
    }
}
