#include "engine/counters/presets.h"

#include "base/buffer.h"
#include "engine/events/pmu.h"

static bool has_event(const struct event_host *host, const char *pmu, const char *name)
{
    SCOPED(free) char *definition = host_value(host, PMU_FOLDER "/%s/events/%s", pmu, name);
    return definition;
}

/* Appends the PMUs of the types of core that have this event. */
static void cores_with(const struct event_host *host, const char *name, string_list *pmus)
{
    SCOPED_VALUE(string_list_deinit) string_list cores = {0};
    pmu_find(host, "cpu", &cores);
    VEC_FOR_EACH (core, &cores)
        if (has_event(host, *core, name))
            string_list_add(pmus, *core);
}

struct error *preset_usual(struct event_list *list, const struct event_host *host, bool cpu_wide)
{
    TRY(event_list_parse(list, host, cpu_wide ? "cpu-clock" : "task-clock"));
    TRY(event_list_parse(list, host, "context-switches,cpu-migrations,page-faults,cycles"));
    static const char *const stalls[] = {"stalled-cycles-frontend", "stalled-cycles-backend"};
    for (size_t i = 0; i < ARRAY_LENGTH(stalls); i++)
        if (has_event(host, "cpu", stalls[i]))
            TRY(event_list_parse(list, host, stalls[i]));
    return event_list_parse(list, host, "instructions,branches,branch-misses");
}

struct error *preset_detail(struct event_list *list, const struct event_host *host, unsigned level)
{
    static const char *const levels[] = {
        "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
        ("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,"
         "iTLB-load-misses"),
        "L1-dcache-prefetches,L1-dcache-prefetch-misses",
    };
    for (size_t i = 0; i < MIN(level, ARRAY_LENGTH(levels)); i++)
        TRY(event_list_parse(list, host, levels[i]));
    return NULL;
}

/* Appends one group of those of `names` that `pmu` has. */
static struct error *add_group(struct event_list *list, const struct event_host *host,
                               const char *pmu, bool names_pmu, const char *names)
{
    SCOPED_VALUE(string_list_deinit) string_list members = {0};
    SCOPED_VALUE(buffer_deinit) struct buffer group = {0};
    string_list_split(&members, names, ',');
    VEC_FOR_EACH (name, &members)
        if (has_event(host, pmu, *name))
            buffer_printf(&group, "%c%s/%s/", group.size ? ',' : '{', pmu, *name);
    buffer_add_char(&group, '}');
    size_t first = list->events.count;
    TRY(event_list_parse(list, host, group.bytes));
    for (size_t i = first; !names_pmu && i < list->events.count; i++)
        event_set_text(&list->events.items[i].name, list->events.items[i].kind);
    return NULL;
}

struct error *preset_topdown(struct event_list *list, const struct event_host *host, bool *per_core)
{
    SCOPED_VALUE(string_list_deinit) string_list newer = {0}, older = {0};
    cores_with(host, "topdown-retiring", &newer);
    cores_with(host, "topdown-total-slots", &older);
    *per_core = !newer.count;
    VEC_FOR_EACH (pmu, &newer)
        TRY(add_group(list, host, *pmu, newer.count > 1,
                      "slots,topdown-retiring,topdown-bad-spec,topdown-fe-bound,topdown-be-bound"));
    if (newer.count)
        return NULL;
    if (!older.count)
        return error_new(
            "this CPU has no topdown events; they come with Intel cores, outside most VMs");
    return add_group(list, host, older.items[0], false,
                     "topdown-total-slots,topdown-slots-retired,topdown-slots-issued,"
                     "topdown-fetch-bubbles,topdown-recovery-bubbles");
}

struct error *preset_transactions(struct event_list *list, const struct event_host *host)
{
    if (!has_event(host, "cpu", "cycles-t") || !has_event(host, "cpu", "tx-start"))
        return error_new("this CPU has no transaction events; they need Intel TSX, switched on");
    TRY(event_list_parse(list, host, "task-clock"));
    bool is_full = has_event(host, "cpu", "el-start") && has_event(host, "cpu", "cycles-ct");
    SCOPED(free)
    char *group = xasprintf("{instructions,cycles,cpu/cycles-t/,cpu/tx-start/%s}",
                            is_full ? ",cpu/el-start/,cpu/cycles-ct/" : "");
    return event_list_parse(list, host, group);
}

struct error *preset_smi(struct event_list *list, const struct event_host *host)
{
    if (!has_event(host, "msr", "aperf") || !has_event(host, "msr", "smi"))
        return error_new(
            "this CPU has no SMI events; they need msr/aperf/ and msr/smi/ of an Intel CPU");
    return event_list_parse(list, host, "{msr/aperf/,msr/smi/,cycles}");
}
