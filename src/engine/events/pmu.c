#include "engine/events/pmu.h"

#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>

static bool is_box_of(const char *pmu, const char *typed)
{
    const char *bare = text_after(pmu, "uncore_");
    if (bare && is_box_of(bare, typed))
        return true;
    size_t length = strlen(typed);
    if (strncasecmp(pmu, typed, length) != 0)
        return false;
    const char *number = pmu + length + (pmu[length] == '_');
    return !number[strspn(number, "0123456789")];
}

void pmu_find(const struct event_host *host, const char *typed, string_list *pmus)
{
    SCOPED_VALUE(string_list_deinit) string_list all = {0};
    host_list(host, &all, PMU_FOLDER);
    size_t before = pmus->count;
    VEC_FOR_EACH (pmu, &all)
        if (fnmatch(typed, *pmu, FNM_CASEFOLD) == 0)
            string_list_add(pmus, *pmu);
    if (pmus->count > before)
        return;
    VEC_FOR_EACH (pmu, &all)
        if (is_box_of(*pmu, typed) || (strcasecmp(typed, "cpu") == 0 && pmu_is_core(host, *pmu)))
            string_list_add(pmus, *pmu);
}

bool pmu_is_core(const struct event_host *host, const char *pmu)
{
    if (strcmp(pmu, "cpu") == 0)
        return true;
    SCOPED(free) char *cpus = host_value(host, PMU_FOLDER "/%s/cpus", pmu);
    return cpus && *cpus;
}

void pmu_hybrid_cores(const struct event_host *host, string_list *pmus)
{
    if (host_number(host, -1, PMU_FOLDER "/cpu/type") >= 0)
        return;
    SCOPED_VALUE(string_list_deinit) string_list all = {0};
    SCOPED(vec) VEC(const char *) cores = {0};
    host_list(host, &all, PMU_FOLDER);
    VEC_FOR_EACH (pmu, &all)
        if (pmu_is_core(host, *pmu))
            VEC_PUSH(&cores, *pmu);
    for (size_t i = 0; cores.count > 1 && i < cores.count; i++)
        string_list_add(pmus, cores.items[i]);
}

struct event_instance *pmu_add_instance(const struct event_host *host, const char *pmu,
                                        struct event *event)
{
    long type = host_number(host, -1, PMU_FOLDER "/%s/type", pmu);
    struct event_instance *instance = event_add_instance(event, pmu, (uint32_t)type, 0);
    bool is_core = pmu_is_core(host, pmu);
    SCOPED(free)
    char *cpus = host_value(host, PMU_FOLDER "/%s/%s", pmu, is_core ? "cpus" : "cpumask");
    if (cpus && *cpus)
        error_destroy(number_set_parse(&instance->cpus, cpus));
    instance->cpu_wide_only = cpus && !is_core;
    /* Most other PMUs refuse every exclude_ bit. */
    instance->attr.exclude_guest = is_core || type == PERF_TYPE_SOFTWARE;
    return instance;
}

void pmu_event_names(const struct event_host *host, const char *pmu, string_list *names)
{
    SCOPED_VALUE(string_list_deinit) string_list files = {0};
    host_list(host, &files, PMU_FOLDER "/%s/events", pmu);
    VEC_FOR_EACH (file, &files)
        if (!text_ends_with(*file, ".unit") && !text_ends_with(*file, ".scale") &&
            !text_ends_with(*file, ".per-pkg") && !text_ends_with(*file, ".snapshot"))
            string_list_add(names, *file);
}

void pmu_term_names(const struct event_host *host, const char *pmu, string_list *names)
{
    if (*pmu)
        host_list(host, names, PMU_FOLDER "/%s/format", pmu);
    string_list_split(names, "config config1 config2 name period freq", ' ');
}

static const char *find_name(const string_list *names, const char *typed)
{
    VEC_FOR_EACH (name, names)
        if (strcasecmp(*name, typed) == 0)
            return *name;
    return NULL;
}

static __u64 *config_word(struct perf_event_attr *attr, const char *name)
{
    return strcasecmp(name, "config") == 0    ? &attr->config
           : strcasecmp(name, "config1") == 0 ? &attr->config1
           : strcasecmp(name, "config2") == 0 ? &attr->config2
                                              : NULL;
}

/* `format` is such as "config:0-7,32-35": the value's low bits go to the first range. */
static struct error *deposit(struct perf_event_attr *attr, const char *term, char *format,
                             uint64_t value)
{
    __u64 *word = config_word(attr, strsep(&format, ":"));
    SCOPED_VALUE(number_set_deinit) struct number_set bits = {0};
    SCOPED(error_destroy) struct error *error = format ? number_set_parse(&bits, format) : NULL;
    if (!word || !format || error || number_set_next(&bits, 63) >= 0)
        return error_usage("the kernel puts '%s' in a field that ptop does not know", term);
    size_t width = number_set_count(&bits);
    if (width < 64 && value >> width)
        return error_usage("'%s' is at most %#llx", term, (1ULL << width) - 1);
    NUMBER_SET_FOR_EACH (bit, &bits) {
        *word = (*word & ~(1ULL << bit)) | (value & 1) << bit;
        value >>= 1;
    }
    return NULL;
}

static struct error *unknown(const char *what, const char *name)
{
    struct error *error = error_usage("unknown %s '%s'", what, name);
    error->errnum = ENOENT;
    return error;
}

struct error *pmu_set_term(const struct event_host *host, struct event_instance *instance,
                           const char *term, uint64_t value)
{
    struct perf_event_attr *attr = &instance->attr;
    __u64 *word = config_word(attr, term);
    if (word) {
        *word = value;
        return NULL;
    }
    if (strcasecmp(term, "period") == 0 || strcasecmp(term, "freq") == 0) {
        attr->freq = strcasecmp(term, "freq") == 0;
        attr->sample_period = value;
        return NULL;
    }
    SCOPED_VALUE(string_list_deinit) string_list terms = {0};
    pmu_term_names(host, instance->pmu, &terms);
    const char *name = find_name(&terms, term);
    SCOPED(free)
    char *format = name ? host_value(host, PMU_FOLDER "/%s/format/%s", instance->pmu, name) : NULL;
    return format ? deposit(attr, name, format, value) : unknown("term", term);
}

struct error *pmu_set_event(const struct event_host *host, struct event *event,
                            struct event_instance *instance, const char *name,
                            string_list *open_terms)
{
    SCOPED_VALUE(string_list_deinit) string_list names = {0}, terms = {0};
    pmu_event_names(host, instance->pmu, &names);
    const char *found = find_name(&names, name);
    if (!found)
        return unknown("event", name);
    SCOPED(free) char *path = xasprintf(PMU_FOLDER "/%s/events/%s", instance->pmu, found);
    SCOPED(free) char *definition = host_value(host, "%s", path);
    if (!definition)
        return error_errno(errno, "cannot read %s", path);

    string_list_split(&terms, definition, ',');
    VEC_FOR_EACH (item, &terms) {
        char *text = *item;
        const char *term = strsep(&text, "=");
        uint64_t value = 1;
        if (text && strcmp(text, "?") == 0) {
            string_list_add(open_terms, term);
            continue;
        }
        struct error *error = text && !pmu_parse_number(text, &value)
                                  ? error_usage("'%s' is not a number", text)
                                  : pmu_set_term(host, instance, term, value);
        if (error) {
            error->errnum = 0;
            return error_context(error, "%s", path);
        }
    }
    SCOPED(free) char *unit = host_value(host, "%s.unit", path);
    SCOPED(free) char *scale = host_value(host, "%s.scale", path);
    event_set_text(&event->kind, found);
    event_set_text(&event->unit, unit ? unit : "");
    if (!scale || !number_parse_real(scale, &event->scale))
        event->scale = 1;
    return NULL;
}

bool pmu_parse_number(const char *text, uint64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    return isdigit((unsigned char)*text) && !*end && !errno;
}
