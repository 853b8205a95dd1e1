#include "model/counters/layout.h"

#include <math.h>
#include <string.h>

/* "cycles:u" on cpu_atom is "cpu_atom/cycles:u/"; "imc/reads/" on one box is "imc/reads/ [imc_1]".
 */
static const char *name_on_pmu(struct arena *arena, const struct counter *counter)
{
    return strchr(counter->name, '/') ? arena_printf(arena, "%s [%s]", counter->name, counter->pmu)
                                      : arena_printf(arena, "%s/%s/", counter->pmu, counter->name);
}

/* Whether both count on the same PMUs, as far as that matters: one type of core's instructions
 * must not be divided by another's cycles, or by those of all cores. */
static bool same_cores(const struct table_event *a, const struct table_event *b, bool is_hybrid)
{
    return !is_hybrid ||
           (a->counter_count == b->counter_count && strcmp(a->counter->pmu, b->counter->pmu) == 0);
}

static bool on_core_pmu(const struct table_event *event)
{
    return event->role >= ROLE_CYCLES && event->role <= ROLE_ELISIONS;
}

struct pairing {
    struct counter_table *table;
    VEC(int32_t) with_role; /* the events that have one and work */
    bool is_hybrid;
};

static bool may_pair(const struct pairing *pairing, const struct table_event *a,
                     const struct table_event *b)
{
    if (strcmp(a->counter->cgroup, b->counter->cgroup) != 0)
        return false;
    if (a->counter->without != b->counter->without)
        return false;
    if (on_core_pmu(a) && on_core_pmu(b))
        return same_cores(a, b, pairing->is_hybrid);
    /* One type of core's events match a clock only on that core's own CPUs. */
    enum counter_split split = pairing->table->options.split;
    bool is_partial = pairing->is_hybrid && (on_core_pmu(a) ? a : b)->counter_count == 1 &&
                      (on_core_pmu(a) || on_core_pmu(b));
    return !is_partial || split == SPLIT_CPU || split == SPLIT_CORE;
}

static void pair(const struct pairing *pairing, struct table_event *event)
{
    struct counter_table *table = pairing->table;
    int32_t partners[ROLE_COUNT], self = (int32_t)(event - table->events.items);
    memset(partners, -1, sizeof partners);
    VEC_FOR_EACH (index, &pairing->with_role) {
        const struct table_event *other = &table->events.items[*index];
        /* Of several, the nearest is likeliest to be in the same group. */
        int32_t *partner = &partners[other->role];
        if (event->role && may_pair(pairing, event, other) &&
            (*partner < 0 || abs(*index - self) < abs(*partner - self)))
            *partner = *index;
        if (role_is_clock(other->role) && !strcmp(event->counter->cgroup, other->counter->cgroup) &&
            (event->clock < 0 || other->role < table->events.items[event->clock].role))
            event->clock = *index;
    }
    for (enum counter_role role = ROLE_CPU_CLOCK; role_is_clock(role); role--)
        if (partners[role] >= 0)
            partners[ROLE_CPU_TIME] = partners[role];

    /* A formula that gives a value for some counts has all that it needs. */
    double trial[ROLE_COUNT];
    for (enum counter_role role = 0; role < ROLE_COUNT; role++)
        trial[role] = partners[role] >= 0 || role == ROLE_ELAPSED ? 1 : NAN;
    for (const struct metric *metric = metrics; metric->subject; metric++)
        if (metric->subject == event->role && !isnan(metric_compute(metric, trial)))
            event->metrics[event->metric_count++] = metric;
    if (event->metric_count)
        event->partners =
            memcpy(arena_alloc(&table->arena, sizeof partners), partners, sizeof partners);
}

void layout_events(struct counter_table *table)
{
    const struct counter_log *log = table->log;
    struct pairing pairing = {.table = table};
    VEC_FOR_EACH (counter, &log->counters) {
        enum counter_role role = counter_role_of(counter->kind);
        bool has_siblings =
            counter->continues || (counter < &VEC_LAST(&log->counters) && counter[1].continues);
        struct table_event event = {
            counter, 1, counter->name, role, counter->state == COUNTER_WORKS, .clock = -1};
        pairing.is_hybrid |=
            on_core_pmu(&event) && *counter->pmu && (has_siblings || counter->shares_time);
        if (counter->continues && !table->options.no_merge) {
            VEC_LAST(&table->events).counter_count++;
            VEC_LAST(&table->events).works |= event.works;
            continue;
        }
        if (has_siblings && table->options.no_merge)
            event.name = name_on_pmu(&table->arena, counter);
        VEC_PUSH(&table->events, event);
    }
    const char *core_pmu = NULL;
    VEC_FOR_EACH (event, &table->events) {
        if (event->role && event->works)
            VEC_PUSH(&pairing.with_role, (int32_t)(event - table->events.items));
        if (on_core_pmu(event) && *event->counter->pmu) {
            pairing.is_hybrid |= core_pmu && strcmp(core_pmu, event->counter->pmu) != 0;
            core_pmu = event->counter->pmu;
        }
    }
    VEC_FOR_EACH (event, &table->events)
        pair(&pairing, event);
    VEC_FREE(&pairing.with_role);
}

/* What a split tells sites apart by, the most significant first. */
struct site_key {
    int32_t numbers[3];
    uint32_t site;
};

static struct site_key key_of(const struct counter_site *site, enum counter_split split)
{
    int32_t die = MAX(site->die, 0);
    switch (split) {
    case SPLIT_CPU:
        return (struct site_key){{site->cpu}};
    case SPLIT_CORE:
        return (struct site_key){{site->socket, die, site->core}};
    case SPLIT_DIE:
        return (struct site_key){{site->socket, die}};
    case SPLIT_SOCKET:
        return (struct site_key){{site->socket}};
    case SPLIT_NODE:
        return (struct site_key){{site->node}};
    case SPLIT_THREAD:
        return (struct site_key){{site->tid}};
    default:
        return (struct site_key){0};
    }
}

static bool is_known(struct site_key key)
{
    return key.numbers[0] >= 0 && key.numbers[2] >= 0;
}

bool counter_log_can_split(const struct counter_log *log, enum counter_split split)
{
    VEC_FOR_EACH (site, &log->sites)
        if (is_known(key_of(site, split)))
            return true;
    return split == SPLIT_NONE;
}

static int compare_keys(const void *first, const void *second)
{
    const struct site_key *a = first, *b = second;
    for (size_t i = 0; i < ARRAY_LENGTH(a->numbers); i++)
        if (a->numbers[i] != b->numbers[i])
            return COMPARE(a->numbers[i], b->numbers[i]);
    return COMPARE(a->site, b->site);
}

static const char *label_of(struct counter_table *table, const struct site_key *key)
{
    static const char *const forms[] = {
        [SPLIT_NONE] = "",       [SPLIT_CPU] = "CPU%d",  [SPLIT_CORE] = "S%d-D%d-C%d",
        [SPLIT_DIE] = "S%d-D%d", [SPLIT_SOCKET] = "S%d", [SPLIT_NODE] = "N%d",
    };
    const int32_t *numbers = key->numbers;
    if (table->options.split == SPLIT_THREAD)
        return arena_printf(&table->arena, "%s-%d", table->log->sites.items[key->site].comm,
                            numbers[0]);
    return arena_printf(&table->arena, forms[table->options.split], numbers[0], numbers[1],
                        numbers[2]);
}

void layout_parts(struct counter_table *table, uint32_t *part_of_site)
{
    const struct counter_log *log = table->log;
    SCOPED(vec) VEC(struct site_key) keys = {0};
    for (uint32_t site = 0; site < log->sites.count; site++) {
        struct site_key key = key_of(&log->sites.items[site], table->options.split);
        key.site = site;
        part_of_site[site] = NO_PART;
        if (is_known(key))
            VEC_PUSH(&keys, key);
    }
    VEC_SORT(&keys, compare_keys);
    VEC_FOR_EACH (key, &keys) {
        if (key == keys.items || memcmp(key->numbers, key[-1].numbers, sizeof key->numbers) != 0)
            VEC_PUSH(&table->parts,
                     (struct table_part){label_of(table, key), log->sites.items[key->site]});
        VEC_LAST(&table->parts).site_count++;
        part_of_site[key->site] = (uint32_t)table->parts.count - 1;
    }
    if (!table->parts.count && table->options.split == SPLIT_NONE)
        VEC_PUSH(&table->parts, (struct table_part){"", COUNTER_SITE_NOWHERE});
}
