#include "cli/query_options.h"

#include "base/number.h"
#include "base/text.h"
#include "formats/text/style.h"
#include "model/filter.h"

#include <string.h>

struct error *query_option_sort(void *field, const char *value)
{
    struct query_settings *settings =
        (void *)((char *)field - offsetof(struct query_settings, levels));
    /* perf also takes the names of columns here, for an order that is the usual one anyway. */
    struct text_fields fields;
    TRY(text_fields_parse(&fields, value));
    struct key_list keys = {0};
    if (fields.extends && !settings->takes_every_key)
        TRY(key_list_parse(&keys, "comm,dso,symbol"));
    for (size_t i = 0; i < fields.count; i++) {
        enum sort_key key = fields.items[i].id;
        if (!fields.items[i].is_key || key_list_has(&keys, key))
            continue;
        if (sort_keys[key].traits & KEY_OF_REPORT && !settings->takes_every_key)
            return error_usage("only 'ptop report' can sort by %s", sort_keys[key].name);
        keys.keys[keys.count++] = key;
    }
    settings->levels = keys;
    settings->extends_levels = fields.extends;
    return keys.count ? NULL : error_usage("no sort key is given; try comm,dso,symbol");
}

static struct error *add_term(string_list *filters, char *term)
{
    VEC_PUSH(filters, term);
    return filter_check(term);
}

static struct error *parse_filter(void *field, const char *value)
{
    SCOPED_VALUE(string_list_deinit) string_list terms = {0};
    filter_split(value, &terms);
    /* The shell has already made this one word, so a space in it parts terms only before a prefix.
     */
    bool is_one_term = false;
    for (size_t i = 1; i < terms.count; i++)
        is_one_term |= !filter_has_prefix(terms.items[i]);
    if (is_one_term || !terms.count)
        return add_term(field, xstrdup(value));
    VEC_FOR_EACH (term, &terms)
        TRY(add_term(field, xstrdup(*term)));
    return NULL;
}

struct error *query_option_comms(void *field, const char *value)
{
    return add_term(field, filter_term_for_names(SORT_COMM, value));
}

struct error *query_option_dsos(void *field, const char *value)
{
    return add_term(field, filter_term_for_names(SORT_DSO, value));
}

struct error *query_option_symbols(void *field, const char *value)
{
    return add_term(field, filter_term_for_names(SORT_SYMBOL, value));
}

static struct error *parse_percentage(void *field, const char *value)
{
    static const char *const names[] = {[CHOICE_YES] = "absolute", [CHOICE_NO] = "relative"};
    size_t choice;
    TRY(option_choose(value, names, ARRAY_LENGTH(names), &choice));
    *(enum choice *)field = (enum choice)choice;
    return NULL;
}

static struct error *parse_clock(void *field, const char *value)
{
    static const char *const names[] = {
        [CLOCK_ON_CPU] = "cpu", [CLOCK_OFF_CPU] = "off", [CLOCK_WALL] = "wall"};
    size_t clock;
    TRY(option_choose(value, names, ARRAY_LENGTH(names), &clock));
    *(enum clock_choice *)field = (enum clock_choice)clock;
    return NULL;
}

static struct error *parse_times(void *field, const char *value)
{
    return time_spans_parse(field, value);
}

#define AT(field) offsetof(struct query_settings, field)

const struct option_spec query_options[] = {
    {"sort", 's', "KEY,...", query_option_sort, AT(levels),
     "group by these, in this order: comm, pid, tid, cpu, cgroup, file, dso, symbol, srcfile, "
     "srcline; "
     "in report also socket, parent, time and those of branches and memory"},
    {"hierarchy", 0, NULL, option_choose_yes, AT(hierarchy), "nest a level for each key"},
    {"no-hierarchy", 0, NULL, option_choose_no, AT(hierarchy), "one flat row for each combination"},
    {"filter", 0, "TERM", parse_filter, AT(filters),
     "keep only what matches: TEXT, under:TEXT, comm:TEXT, dso:TEXT, pid:LIST, !TERM; may be "
     "repeated"},
    {"comms", 0, "NAME,...", query_option_comms, AT(filters),
     "keep only threads of these exact names"},
    {"dsos", 0, "NAME,...", query_option_dsos, AT(filters),
     "keep only these programs and libraries"},
    {"symbols", 0, "NAME,...", query_option_symbols, AT(filters), "keep only these functions"},
    {"percentage", 0, "MODE", parse_percentage, AT(absolute),
     "relative to what passes the filters, or absolute"},
    {"percent-limit", 0, "N", option_percent, AT(percent_limit), "hide rows below N percent"},
    {"time", 0, "START,END", parse_times, AT(spans),
     "keep only this time, in seconds or percent; either may be left out"},
    {"clock", 0, "CLOCK", parse_clock, AT(clock),
     "with --off-cpu data, show time on the cpu, off it, or wall for both"},
    {"children", 0, NULL, option_choose_yes, AT(totals), "also show totals, which include callees"},
    {"no-children", 0, NULL, option_choose_no, AT(totals),
     "show only the time in each function itself"},
    {"inline", 0, NULL, option_choose_yes, AT(inlines),
     "show inlined functions as frames of their own"},
    {"no-inline", 0, NULL, option_choose_no, AT(inlines),
     "count inlined functions as their callers"},
    {"full-names", 0, NULL, option_set_true, AT(full_names),
     "show parameters and template arguments"},
    {"view", 0, "NAME", view_option_view, AT(views),
     "tree, functions, calls, flame, timeline, callers or annotate"},
    {"invert", 0, NULL, option_set_true, AT(views.inverted),
     "start the call tree from the innermost functions"},
    {"side-by-side", 0, NULL, option_set_true, AT(views.side_by_side),
     "a column for each event, with each row's IPC and miss rates"},
    {"callers", 0, "SYMBOL", view_option_callers, AT(views),
     "show this function between its callers and its callees"},
    {"annotate", 0, "SYMBOL", view_option_annotate, AT(views),
     "show this function's lines and instructions, with the share of each"},
    {"annotate-mode", 0, "MODE", view_option_annotate_mode, AT(views), "source, assembly or both"},
    {"source-dir", 0, "FOLDER", view_option_source_dir, AT(views),
     "look for source files here first; may be repeated"},
    {0},
};

void query_settings_deinit(struct query_settings *settings)
{
    string_list_deinit(&settings->filters);
    view_settings_deinit(&settings->views);
}

static void apply_choice(enum choice choice, bool *value)
{
    if (choice != CHOICE_UNSET)
        *value = choice == CHOICE_YES;
}

void query_settings_apply(const struct query_settings *settings, struct query *query)
{
    if (settings->levels.count) {
        query->levels = settings->levels;
        query->view = VIEW_TREE;
    }
    view_settings_apply(&settings->views, &settings->levels, query);
    apply_choice(settings->hierarchy, &query->hierarchy);
    apply_choice(settings->absolute, &query->absolute);
    apply_choice(settings->inlines, &query->inlines);
    apply_choice(settings->totals, &query->totals);
    query->full_names |= settings->full_names;
    if (settings->percent_limit > 0)
        query->percent_limit = settings->percent_limit;
    VEC_FOR_EACH (term, &settings->filters)
        string_list_add(&query->filters, *term);
}

struct error *query_settings_apply_time(const struct query_settings *settings,
                                        const struct store *store, struct query *query)
{
    if (!settings->spans.count)
        return NULL;
    if (settings->spans.count > 1)
        return error_usage("--time takes several ranges only for a perf.data");
    uint64_t origin = store->clock_origin;
    struct time_range range =
        time_span_resolve(settings->spans.spans, origin,
                          (struct time_range){origin + store->start, origin + store->end});
    uint64_t start = MAX(range.start, origin + store->start) - origin;
    uint64_t end = MIN(MAX(range.end, origin) - origin, store->end);
    if (end <= start)
        return error_new("--time lies outside the profile, which covers %.3f to %.3f seconds",
                         (double)store->start / 1e9, (double)store->end / 1e9);
    query->window = (struct window){end, end - start};
    return NULL;
}

struct error *query_settings_apply_clock(const struct query_settings *settings,
                                         const struct store *store, struct query *query)
{
    if (settings->clock == CLOCK_UNSAID)
        return NULL;
    int event = settings->clock == CLOCK_ON_CPU
                    ? 0
                    : store_find_event(store, settings->clock == CLOCK_WALL ? EVENT_WALL_CLOCK
                                                                            : EVENT_OFF_CPU);
    if (event < 0)
        return error_new("this profile has no such clock; record it with --off-cpu, and with no -e "
                         "but cpu-clock");
    query->event = (uint16_t)event;
    return NULL;
}

void query_init_for_screen(struct query *query)
{
    query_init(query);
    query->hierarchy = true;
    query->absolute = false;
}
