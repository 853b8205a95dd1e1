#include "cli/stat/settings.h"

#include "base/text.h"
#include "engine/counters/presets.h"
#include "engine/procfs.h"

#include <string.h>

void stat_settings_init(struct stat_settings *settings)
{
    *settings = (struct stat_settings){.session.runs = 1};
}

void stat_settings_deinit(struct stat_settings *settings)
{
    target_deinit(&settings->target);
    VEC_FREE(&settings->events.flags);
}

void stat_events_deinit(struct stat_events *events)
{
    event_list_deinit(&events->list);
    string_list_deinit(&events->cgroups);
}

/* Gives the events that have no cgroup yet this one. "" stands for none. */
static void assign_rest(struct stat_events *events, const char *name)
{
    while (events->cgroups.count < events->list.events.count)
        VEC_PUSH(&events->cgroups, *name ? xstrdup(name) : NULL);
}

static struct error *assign_each(struct stat_events *events, const char *names)
{
    SCOPED(free) char *copy = xstrdup(names);
    for (char *rest = copy; rest;) {
        const char *name = text_trim(strsep(&rest, ","));
        if (events->cgroups.count == events->list.events.count)
            return error_usage("-G %s has more cgroups than there are events before it; "
                               "--for-each-cgroup counts every event in each",
                               names);
        VEC_PUSH(&events->cgroups, *name ? xstrdup(name) : NULL);
    }
    return NULL;
}

static struct error *add_presets(struct stat_settings *settings, const struct event_host *host,
                                 struct event_list *list, size_t first)
{
    const struct event_settings *chosen = &settings->events;
    bool cpu_wide = target_is_cpu_wide(&settings->target), per_core = false;
    if (chosen->transactions)
        TRY(preset_transactions(list, host));
    if (chosen->smi_cost)
        TRY(preset_smi(list, host));
    if (chosen->topdown)
        TRY(preset_topdown(list, host, &per_core));
    if (per_core && cpu_wide && settings->output.style.table.split == SPLIT_NONE)
        settings->output.style.table.split = SPLIT_CORE;
    if (list->events.count == first)
        TRY(preset_usual(list, host, cpu_wide));
    return preset_detail(list, host, chosen->detail);
}

/* One copy of all the events; `cgroup` is for those that -G leaves without. */
static struct error *add_events(struct stat_settings *settings, const struct event_host *host,
                                struct stat_events *events, const char *cgroup)
{
    struct event_list *list = &events->list;
    size_t first = list->events.count, latest = first, cgroup_flags = 0;
    VEC_FOR_EACH (flag, &settings->events.flags) {
        if (flag->kind == FLAG_EVENTS) {
            latest = list->events.count;
            TRY(event_list_parse(list, host, flag->text));
        } else if (flag->kind == FLAG_FILTER) {
            TRY(event_list_filter(list, latest, flag->text));
        } else if (strchr(flag->text, ',')) {
            TRY(assign_each(events, flag->text));
            cgroup = "";
            cgroup_flags++;
        } else {
            assign_rest(events, flag->text);
            cgroup = cgroup_flags++ ? "" : flag->text;
        }
    }
    TRY(add_presets(settings, host, list, first));
    assign_rest(events, cgroup);
    for (size_t i = first; i < list->events.count; i++) {
        struct event *event = &list->events.items[i];
        if (settings->events.group)
            event->leader = first;
        if (settings->events.all_user || settings->events.all_kernel)
            event_choose_levels(event, settings->events.all_user ? "u" : "k");
    }
    return NULL;
}

static struct error *refuse_both(bool first, bool second, const char *flags)
{
    return first && second ? error_usage("%s do not go together; drop one", flags) : NULL;
}

static struct error *check_flags(const struct stat_settings *settings, bool has_cgroup_flag)
{
    const struct event_settings *events = &settings->events;
    const struct session_options *session = &settings->session;
    const struct output_settings *output = &settings->output;
    bool has_events = events->flags.count || events->detail || events->topdown ||
                      events->transactions || events->smi_cost;
    TRY(refuse_both(events->null_run, has_events, "-n and events"));
    TRY(refuse_both(events->all_user, events->all_kernel, "--all-user and --all-kernel"));
    TRY(refuse_both(has_cgroup_flag, events->each_cgroup, "-G and --for-each-cgroup"));
    TRY(refuse_both(has_cgroup_flag || events->each_cgroup,
                    target_attaches(&settings->target) || output->style.table.split == SPLIT_THREAD,
                    "cgroups and -p, -t or --per-thread"));
    TRY(refuse_both(session->interval, session->runs != 1, "-I and -r"));
    if (session->interval_count && !session->interval)
        return error_usage("--interval-count needs -I MS");
    if (session->runs != 1 && !settings->target.command)
        return error_usage("-r needs a command to repeat");
    if (output->style.list_runs && session->runs == 1)
        return error_usage("--table needs -r N");
    return NULL;
}

static struct error *prepare_split(struct stat_settings *settings)
{
    struct target *target = &settings->target;
    enum counter_split split = settings->output.style.table.split;
    if (split == SPLIT_NONE)
        return NULL;
    if (split != SPLIT_THREAD)
        return target_is_cpu_wide(target)
                   ? NULL
                   : error_usage("counts by %s need whole CPUs; use -a or -C",
                                 counter_split_name(split));
    if (target_is_cpu_wide(target)) {
        target->all_cpus = false;
        procfs_processes(&target->pids);
        settings->output.style.hide_idle = true;
    }
    return target_attaches(target) ? NULL : error_usage("--per-thread needs -p, -t or -a");
}

struct error *stat_settings_resolve(struct stat_settings *settings, const struct event_host *host,
                                    struct stat_events *events)
{
    const struct event_settings *chosen = &settings->events;
    bool has_cgroup_flag = false;
    VEC_FOR_EACH (flag, &chosen->flags)
        has_cgroup_flag |= flag->kind == FLAG_CGROUPS;
    TRY(check_flags(settings, has_cgroup_flag));
    settings->target.all_cpus |= has_cgroup_flag || chosen->each_cgroup;
    TRY(target_check(&settings->target));
    TRY(prepare_split(settings));

    SCOPED_VALUE(string_list_deinit) string_list each = {0};
    string_list_split(&each, chosen->each_cgroup ? chosen->each_cgroup : "", ',');
    if (!each.count && !chosen->null_run)
        string_list_add(&each, "");
    VEC_FOR_EACH (cgroup, &each)
        TRY(add_events(settings, host, events, *cgroup));

    if (settings->output.metric_only == CHOICE_UNSET && (chosen->topdown || chosen->smi_cost))
        settings->output.metric_only = CHOICE_YES;
    struct session_options *session = &settings->session;
    session->freeze_on_smi = chosen->smi_cost;
    session->counting.host = host;
    session->counting.target = &settings->target;
    session->counting.events = &events->list;
    session->counting.cgroups = (const char *const *)events->cgroups.items;
    session->counting.in_detail =
        settings->snapshot_path || settings->output.style.table.split != SPLIT_NONE;
    return NULL;
}
