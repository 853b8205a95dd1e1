#include "cli/report/settings.h"

#include "base/clock.h"
#include "base/text.h"
#include "model/filter.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define USUAL_PARENT "^sys_|^do_page_fault"

void report_settings_init(struct report_settings *settings)
{
    *settings = (struct report_settings){
        .query = {.percent_limit = -1, .takes_every_key = true},
        .graph.style = GRAPH_STYLE_USUAL,
    };
}

void report_settings_deinit(struct report_settings *settings)
{
    query_settings_deinit(&settings->query);
}

static void add_key(struct key_list *keys, enum sort_key key)
{
    if (!key_list_has(keys, key))
        keys->keys[keys->count++] = key;
}

static const char *usual_keys(const struct report_settings *settings)
{
    switch (settings->reading.mode) {
    case RECORDING_BRANCHES:
        return "comm,dso_from,symbol_from,symbol_to,cycles";
    case RECORDING_BRANCH_HISTORY:
        return "srcline,symbol,dso";
    case RECORDING_MEMORY:
        return "local_weight,mem,symbol,dso,symbol_daddr,dso_daddr,snoop,tlb,locked";
    default:
        return "comm,dso,symbol";
    }
}

unsigned report_key_traits(const struct report_settings *settings)
{
    unsigned traits = key_list_traits(&settings->query.levels);
    const struct text_fields *fields = &settings->style.fields;
    for (size_t i = 0; i < fields->count; i++)
        traits |= fields->items[i].is_key ? sort_keys[fields->items[i].id].traits : 0;
    VEC_FOR_EACH (term, &settings->query.filters)
        traits |= filter_traits(*term);
    return traits;
}

static struct error *settle_mode(struct report_settings *settings)
{
    unsigned traits = report_key_traits(settings);
    bool history = settings->branch_history || settings->graph.style.has_branches;
    bool branches = (settings->branches == CHOICE_YES && !history) || traits & KEY_OF_BRANCH;
    settings->reading.has_accesses = settings->memory || traits & KEY_OF_MEMORY;
    if (history + branches + settings->reading.has_accesses > 1)
        return error_usage(
            "choose one of -b and its keys, --branch-history, and --mem-mode and its keys");
    settings->reading.mode = branches           ? RECORDING_BRANCHES
                             : history          ? RECORDING_BRANCH_HISTORY
                             : settings->memory ? RECORDING_MEMORY
                                                : RECORDING_SAMPLES;
    if (history) {
        settings->graph.style.by_line = true;
        settings->query.totals = CHOICE_NO;
    }
    if (settings->reading.mode != RECORDING_SAMPLES && !settings->query.hierarchy)
        settings->query.hierarchy = CHOICE_NO;
    return NULL;
}

static struct error *settle_keys(struct report_settings *settings)
{
    struct key_list *levels = &settings->query.levels, keys = {0};
    const struct text_fields *fields = &settings->style.fields;
    struct reshape_rules *reshape = &settings->reading.reshape;
    bool has_parent = reshape->parent || settings->excludes_other, names_keys = false;
    for (size_t i = 0; i < fields->count; i++) {
        struct text_field field = fields->items[i];
        names_keys |= field.is_key;
        if (!field.is_key && field.id == VALUE_CHILDREN)
            settings->query.totals = CHOICE_YES;
    }
    if (settings->query.extends_levels || (!levels->count && (!names_keys || fields->extends)))
        TRY(key_list_parse(&keys, usual_keys(settings)));
    for (size_t i = 0; i < levels->count; i++)
        add_key(&keys, levels->keys[i]);
    for (size_t i = 0; i < fields->count; i++)
        if (fields->items[i].is_key)
            add_key(&keys, fields->items[i].id);
    if (reshape->parent && !settings->excludes_other)
        add_key(&keys, SORT_PARENT);
    /* Left alone, a snapshot opens as it was saved. */
    if (levels->count || names_keys || has_parent || settings->reading.mode != RECORDING_SAMPLES)
        *levels = keys;

    VEC_FOR_EACH (term, &settings->query.filters)
        has_parent |= text_after(*term + strspn(*term, "!"), "parent:") != NULL;
    if (!reshape->parent && (has_parent || key_list_has(levels, SORT_PARENT)))
        reshape->parent = USUAL_PARENT;
    if (!reshape->time_quantum && key_list_has(levels, SORT_TIME))
        reshape->time_quantum = 100 * NS_PER_MS;
    return NULL;
}

static struct error *check_path(const char *flag, const char *path)
{
    return path && access(path, R_OK) != 0 ? error_errno(errno, "%s: cannot read %s", flag, path)
                                           : NULL;
}

struct error *report_settings_settle(struct report_settings *settings)
{
    TRY(check_path("--symfs", settings->reading.symbols.symfs));
    TRY(check_path("--kallsyms", settings->reading.symbols.kallsyms));
    TRY(check_path("--vmlinux", settings->reading.symbols.vmlinux));
    TRY(settle_mode(settings));
    TRY(settle_keys(settings));
    if (settings->hides_unnamed)
        string_list_add(&settings->query.filters, "!sym:/^\\[/");
    if (settings->excludes_other)
        string_list_add(&settings->query.filters, "!parent:=" PARENT_OTHER);
    if (settings->callers_first)
        settings->graph.style.order = GRAPH_FROM_CALLERS;
    settings->reading.times = settings->query.spans;
    return NULL;
}

static bool filters_by(const struct report_settings *settings, const char *prefix)
{
    VEC_FOR_EACH (term, &settings->query.filters)
        if (text_after(*term, prefix))
            return true;
    return false;
}

static bool needs_stacks(const struct report_settings *settings)
{
    const struct reshape_rules *reshape = &settings->reading.reshape;
    return settings->reading.mode != RECORDING_BRANCH_HISTORY &&
           ((settings->graph.is_given && settings->graph.style.kind != GRAPH_NONE) ||
            settings->callers_first || reshape->parent || reshape->ignore_callees);
}

static struct error *check_recording(const struct report_settings *settings, const char *name,
                                     struct recording *recording)
{
    uint64_t fields = recording_fields(recording);
    bool has_thread_counts = false;
    VEC_FOR_EACH (event, &recording_header(recording)->events)
        has_thread_counts |= event->attr.inherit_stat;
    const struct {
        bool is_needed, is_there;
        const char *what, *flag;
    } needs[] = {
        {needs_stacks(settings), fields & RECORDING_STACK_FIELDS, "call chains", "-g"},
        {filters_by(settings, "cpu:") || filters_by(settings, "socket:"), fields & PERF_SAMPLE_CPU,
         "CPU numbers", "--sample-cpu"},
        {filters_by(settings, "cgroup:") || key_list_has(&settings->query.levels, SORT_CGROUP),
         fields & PERF_SAMPLE_CGROUP, "cgroups", "--all-cgroups"},
        {settings->reading.counts_threads, has_thread_counts, "counts by thread", "-s"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(needs); i++)
        if (needs[i].is_needed && !needs[i].is_there)
            return error_new("%s has no %s; record with 'perf record %s'", name, needs[i].what,
                             needs[i].flag);
    return NULL;
}

static struct error *check_store(const struct report_settings *settings, const char *name,
                                 const struct store *store)
{
    const struct symbols_options *symbols = &settings->reading.symbols;
    bool has_stacks = !store->events.count;
    VEC_FOR_EACH (event, &store->events)
        has_stacks |= event->has_stacks;
    if (needs_stacks(settings) && !has_stacks)
        return error_new("%s has no call chains; record without '--call-graph none'", name);
    if (settings->stats || settings->header_only || settings->reading.counts_threads ||
        settings->reading.mode == RECORDING_BRANCH_HISTORY || symbols->symfs || symbols->kallsyms ||
        symbols->vmlinux)
        return error_new("%s is no perf.data, which --stats, --header-only, -T, --branch-history, "
                         "--symfs, --kallsyms and --vmlinux need",
                         name);
    const struct key_list *levels = &settings->query.levels;
    for (size_t i = 0; i < levels->count; i++) {
        enum sort_key key = levels->keys[i];
        if (key != SORT_PARENT && key != SORT_TIME && !sort_key_applies(key, store))
            return error_new("%s has nothing for the key %s; open the perf.data itself", name,
                             sort_keys[key].name);
    }
    return NULL;
}

struct error *report_settings_check(const struct report_settings *settings, const char *name,
                                    struct recording *recording, const struct store *store)
{
    return recording ? check_recording(settings, name, recording)
                     : check_store(settings, name, store);
}
