#include "engine/events/resolve.h"

#include "base/file.h"
#include "base/text.h"
#include "engine/events/catalog.h"
#include "engine/events/generic.h"
#include "engine/events/pfm.h"
#include "engine/events/pmu.h"
#include "engine/events/tracefs.h"

#include <errno.h>
#include <string.h>

static struct event *add_event(struct event_list *list)
{
    VEC_EXTEND(&list->events, list->events.count + 1);
    event_init(&VEC_LAST(&list->events));
    return &VEC_LAST(&list->events);
}

static void drop_last_instance(struct event *event)
{
    free(VEC_LAST(&event->instances).pmu);
    number_set_deinit(&VEC_LAST(&event->instances).cpus);
    event->instances.count--;
}

/* Takes `suggestion`, which may be NULL. */
static struct error *with_suggestion(struct error *error, char *suggestion, const char *otherwise)
{
    error_hint(error, "%s", suggestion ? suggestion : otherwise);
    free(suggestion);
    return error;
}

static bool parse_raw(const char *text, uint64_t *config)
{
    if (*text != 'r' && *text != 'R')
        return false;
    SCOPED(free)
    char *hex = xasprintf("%s%s", strncasecmp(text + 1, "0x", 2) ? "0x" : "", text + 1);
    return pmu_parse_number(hex, config);
}

/* Turns an instance of a core's PMU into a generic event, which names that PMU in its upper bits
 * where there are several. */
static void make_generic(struct event_instance *instance, const struct generic_event *generic,
                         bool is_hybrid)
{
    uint64_t pmu = is_hybrid ? (uint64_t)instance->attr.type << PERF_PMU_TYPE_SHIFT : 0;
    instance->attr.type = generic->type;
    instance->attr.config = generic->config | pmu;
}

static void describe_generic(struct event *event, const struct generic_event *generic)
{
    bool is_clock =
        generic->tool == TOOL_BUSY_TIME ||
        (generic->type == PERF_TYPE_SOFTWARE && generic->config <= PERF_COUNT_SW_TASK_CLOCK);
    event_set_text(&event->kind, generic->name);
    event_set_text(&event->unit, is_clock ? "msec" : generic->tool ? "ns" : "");
    event->scale = is_clock ? 1e-6 : 1;
    event->tool = generic->tool;
    event->modes_chosen = generic->in_kernel;
}

static bool resolve_generic(const struct event_host *host, const char *name, struct event *event)
{
    struct generic_event generic;
    if (!generic_event_find(name, &generic))
        return false;
    describe_generic(event, &generic);
    if (generic.tool)
        return true;
    SCOPED_VALUE(string_list_deinit) string_list cores = {0};
    if (generic.type != PERF_TYPE_SOFTWARE)
        pmu_hybrid_cores(host, &cores);
    VEC_FOR_EACH (core, &cores)
        make_generic(pmu_add_instance(host, *core, event), &generic, true);
    if (!cores.count)
        event_add_instance(event, "", generic.type, generic.config);
    return true;
}

static bool resolve_raw(const struct event_host *host, const char *name, struct event *event)
{
    uint64_t config;
    if (!parse_raw(name, &config))
        return false;
    SCOPED_VALUE(string_list_deinit) string_list cores = {0};
    pmu_hybrid_cores(host, &cores);
    VEC_FOR_EACH (core, &cores)
        pmu_add_instance(host, *core, event)->attr.config = config;
    if (!cores.count)
        event_add_instance(event, "", PERF_TYPE_RAW, config);
    return true;
}

/* A bare word between a PMU's slashes that is none of its terms. */
static struct error *set_named_event(const struct event_host *host, struct event *event,
                                     const char *name, string_list *open_terms)
{
    struct event_instance *instance = &VEC_LAST(&event->instances);
    struct generic_event generic;
    bool is_core = pmu_is_core(host, instance->pmu);
    bool is_generic = is_core && generic_event_find(name, &generic) && !generic.tool &&
                      generic.type != PERF_TYPE_SOFTWARE;
    struct error *error = pmu_set_event(host, event, instance, name, open_terms);
    if (is_generic)
        event_set_text(&event->kind, generic.name);
    if (!error || error->errnum != ENOENT)
        return error;

    uint64_t config;
    SCOPED_VALUE(event_deinit) struct event model = {0};
    SCOPED_VALUE(string_list_deinit) string_list cores = {0};
    if (is_generic) {
        pmu_hybrid_cores(host, &cores);
        make_generic(instance, &generic, cores.count);
    } else if (parse_raw(name, &config)) {
        instance->attr.config = config;
    } else if (is_core && pfm_add_instances(host, name, instance->pmu, &model)) {
        instance->attr = model.instances.items[0].attr;
    } else {
        return error;
    }
    error_destroy(error);
    return NULL;
}

static struct error *set_term(const struct event_host *host, struct event *event,
                              struct event_instance *instance, const struct event_term *term)
{
    uint64_t value = 1;
    if (term->value && strcasecmp(term->key, "name") == 0) {
        event_set_text(&event->name, term->value);
        return NULL;
    }
    if (term->value && !pmu_parse_number(term->value, &value)) {
        SCOPED(error_destroy) struct error *probe = pmu_set_term(host, instance, term->key, 0);
        return probe ? TAKE(probe)
                     : error_usage("'%s' is not a number, such as 60 or 0x3c", term->value);
    }
    return pmu_set_term(host, instance, term->key, value);
}

static struct error *unknown_term(const struct event_host *host, const char *pmu,
                                  const struct event_term *term)
{
    SCOPED_VALUE(string_list_deinit) string_list names = {0};
    SCOPED_VALUE(buffer_deinit) struct buffer all = {0};
    pmu_term_names(host, pmu, &names);
    VEC_FOR_EACH (name, &names)
        buffer_printf(&all, "%s %s", all.size ? "," : "the terms are", *name);
    if (!term->value)
        pmu_event_names(host, pmu, &names);
    struct error *error = error_usage("%s has no %s '%s'", *pmu ? pmu : "this event",
                                      term->value || !*pmu ? "term" : "event or term", term->key);
    error->errnum = ENOENT;
    return with_suggestion(error, suggest_words(term->key, &names), all.bytes);
}

/* Adds an instance of `pmu`. A named event goes first, so that terms can change it. */
static struct error *add_on_pmu(const struct event_host *host, const char *pmu,
                                const struct event_words *words, struct event *event,
                                size_t *column)
{
    struct event_instance *instance = pmu_add_instance(host, pmu, event);
    SCOPED_VALUE(string_list_deinit) string_list open_terms = {0};
    const struct event_term *named = NULL;
    VEC_FOR_EACH (term, &words->terms) {
        if (term->value || named)
            continue;
        struct event_instance scratch = {.pmu = instance->pmu};
        SCOPED(error_destroy) struct error *error = pmu_set_term(host, &scratch, term->key, 1);
        if (error && error->errnum == ENOENT)
            named = term;
    }
    const struct event_term *current = named;
    struct error *error = named ? set_named_event(host, event, named->key, &open_terms) : NULL;
    for (size_t i = 0; !error && i < words->terms.count; i++) {
        if ((current = &words->terms.items[i]) == named)
            continue;
        error = set_term(host, event, instance, current);
        /* A changed event, such as cycles with a mask, must not feed the metrics of the plain. */
        if (strcasecmp(current->key, "name") != 0 && !instance->attr.sample_period)
            event_set_text(&event->kind, "");
        VEC_FOR_EACH (open, &open_terms)
            if (strcasecmp(*open, current->key) == 0)
                **open = '\0';
    }
    if (error) {
        *column = current->column;
        if (error->errnum != ENOENT)
            return error;
        error_destroy(error);
        return unknown_term(host, pmu, current);
    }
    VEC_FOR_EACH (open, &open_terms)
        if (**open)
            return error_usage("this event needs a value for '%s': add %s=N", *open, *open);

    struct generic_event generic;
    for (size_t i = 0; instance->attr.type == PERF_TYPE_SOFTWARE && generic_event_at(i, &generic);
         i++)
        if (generic.type == PERF_TYPE_SOFTWARE && generic.config == instance->attr.config)
            describe_generic(event, &generic);
    return NULL;
}

/* PMUs that lack a term or the named event are passed over, unless all do. */
static struct error *resolve_on_pmus(const struct event_host *host, const string_list *pmus,
                                     const struct event_words *words, struct event *event,
                                     size_t *column)
{
    SCOPED(error_destroy) struct error *lacking = NULL;
    VEC_FOR_EACH (pmu, pmus) {
        struct error *error = add_on_pmu(host, *pmu, words, event, column);
        if (!error)
            continue;
        if (error->errnum != ENOENT)
            return error;
        drop_last_instance(event);
        error_destroy(lacking);
        lacking = error;
    }
    return event->instances.count ? NULL : TAKE(lacking);
}

/* A PMU's event that was typed without its PMU. */
static bool resolve_pmu_name(const struct event_host *host, const char *name, struct event *event)
{
    SCOPED_VALUE(string_list_deinit) string_list pmus = {0}, open_terms = {0};
    host_list(host, &pmus, PMU_FOLDER);
    VEC_FOR_EACH (pmu, &pmus) {
        SCOPED(error_destroy)
        struct error *error =
            pmu_set_event(host, event, pmu_add_instance(host, *pmu, event), name, &open_terms);
        if (error || open_terms.count)
            drop_last_instance(event);
        string_list_deinit(&open_terms);
    }
    return event->instances.count;
}

static struct error *resolve_tracepoints(struct event_list *list, const struct event_host *host,
                                         const char *head)
{
    SCOPED(free) char *system = xstrndup(head, strcspn(head, ":"));
    SCOPED(close) int events_fd = -1;
    SCOPED_VALUE(string_list_deinit) string_list names = {0};
    TRY(tracefs_open(host, &events_fd));
    tracefs_find(events_fd, system, head + strlen(system) + 1, &names);
    VEC_FOR_EACH (name, &names) {
        uint64_t id = 0;
        TRY(tracefs_id(events_fd, *name, &id));
        struct event *event = add_event(list);
        event_set_text(&event->name, *name);
        event_add_instance(event, "", PERF_TYPE_TRACEPOINT, id);
        event->modes_chosen = !text_after(*name, "syscalls:");
    }
    return NULL;
}

static struct error *unknown_event(const struct event_host *host, const struct event_words *words)
{
    const char *head = words->head;
    if (!words->has_slashes || strchr(head, ':')) {
        const char *format = strpbrk(head, "*?[") ? "no event matches '%s'" : "unknown event '%s'";
        const char *absence = pfm_absence();
        return with_suggestion(error_usage(format, head), suggest_events(host, head),
                               absence ? absence : "'ptop list' shows this machine's events");
    }
    SCOPED_VALUE(string_list_deinit) string_list pmus = {0};
    host_list(host, &pmus, PMU_FOLDER);
    return with_suggestion(error_usage("this machine has no PMU '%s'", head),
                           suggest_words(head, &pmus), "'ptop list' shows this machine's events");
}

/* Everything but PMU/TERMS/. */
static struct error *resolve_head(struct event_list *list, const struct event_host *host,
                                  const struct event_words *words)
{
    const char *head = words->head;
    SCOPED(error_destroy) struct error *no_tracefs = NULL;
    size_t before = list->events.count;
    if (strchr(head, ':') && !strstr(head, "::")) {
        no_tracefs = resolve_tracepoints(list, host, head);
        if (list->events.count > before)
            return TAKE(no_tracefs);
    }
    struct event *event = add_event(list);
    if (resolve_generic(host, head, event) || resolve_raw(host, head, event) ||
        resolve_pmu_name(host, head, event) || pfm_add_instances(host, head, NULL, event))
        return NULL;
    return no_tracefs ? TAKE(no_tracefs) : unknown_event(host, words);
}

struct error *event_resolve(struct event_list *list, const struct event_host *host,
                            const struct event_words *words, size_t *column)
{
    SCOPED_VALUE(string_list_deinit) string_list pmus = {0};
    if (words->has_slashes)
        pmu_find(host, words->head, &pmus);
    if (pmus.count)
        return resolve_on_pmus(host, &pmus, words, add_event(list), column);

    size_t first = list->events.count;
    TRY(resolve_head(list, host, words));
    for (struct event *event = &list->events.items[first]; event <= &VEC_LAST(&list->events);
         event++) {
        VEC_FOR_EACH (term, &words->terms) {
            *column = term->column;
            if (event->tool)
                return error_usage("%s takes no terms", event->kind);
            VEC_FOR_EACH (instance, &event->instances) {
                SCOPED(error_destroy) struct error *error = set_term(host, event, instance, term);
                if (error)
                    return error->errnum == ENOENT ? unknown_term(host, instance->pmu, term)
                                                   : TAKE(error);
            }
        }
    }
    return NULL;
}
