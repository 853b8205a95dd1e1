#include "engine/events/pfm.h"

#include "base/text.h"
#include "engine/events/pmu.h"

#include <ctype.h>
#include <dlfcn.h>
#include <string.h>

#if __has_include(<perfmon/pfmlib.h>)
#include <perfmon/pfmlib.h>

#define PFM_FUNCTIONS(X)                                                                           \
    X(initialize)                                                                                  \
    X(get_os_event_encoding)                                                                       \
    X(get_pmu_info) X(get_event_info) X(get_event_next) X(get_event_attr_info)

struct library {
#define AS_FIELD(name) __typeof__(pfm_##name) *name;
    PFM_FUNCTIONS(AS_FIELD)
};

/* pfm_perf_encode_arg_t, whose header brings a copy of linux/perf_event.h that clashes with it. */
struct encoding {
    struct perf_event_attr *attr;
    char **full_name;
    size_t size;
    int index, cpu, flags, padding;
};

/* The library stays loaded, so later calls are cheap. */
static bool load(struct library *pfm)
{
    void *handle = dlopen("libpfm.so.4", RTLD_LAZY | RTLD_NODELETE);
    if (!handle)
        return false;
#define AS_LOOKUP(name) (pfm->name = dlsym(handle, "pfm_" #name)) &&
    return PFM_FUNCTIONS(AS_LOOKUP) pfm->initialize() == PFM_SUCCESS;
}

const char *pfm_absence(void)
{
    struct library pfm;
    return load(&pfm) ? NULL : "install libpfm4 for the events that only this model of CPU has";
}

/* Steps `*id` to the next model of hardware PMU that this machine has. */
static bool next_pmu(const struct library *pfm, int *id, pfm_pmu_info_t *info)
{
    /* The library may be newer than its header, and know more than PFM_PMU_MAX. */
    while (++*id < 2 * PFM_PMU_MAX) {
        *info = (pfm_pmu_info_t){.size = sizeof *info};
        if (pfm->get_pmu_info((pfm_pmu_t)*id, info) == PFM_SUCCESS && info->is_present &&
            info->type != PFM_PMU_TYPE_OS_GENERIC)
            return true;
    }
    return false;
}

/* The name in sysfs of the PMU of this type, or NULL. The caller frees it. */
static char *pmu_of_type(const struct event_host *host, uint32_t type)
{
    SCOPED_VALUE(string_list_deinit) string_list pmus = {0};
    host_list(host, &pmus, PMU_FOLDER);
    VEC_FOR_EACH (pmu, &pmus)
        if (host_number(host, -1, PMU_FOLDER "/%s/type", *pmu) == type)
            return xstrdup(*pmu);
    return NULL;
}

static void add_encoded(const struct library *pfm, const struct event_host *host, const char *name,
                        const char *only_pmu, struct event *event)
{
    /* Leaves room for a library that was built with a longer attr. */
    struct perf_event_attr attr[2] = {0};
    struct encoding encoding = {.attr = attr, .size = sizeof encoding};
    if (pfm->get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3 | PFM_PLMH, PFM_OS_PERF_EVENT,
                                   &encoding) != PFM_SUCCESS)
        return;
    SCOPED(free) char *pmu = pmu_of_type(host, attr->type);
    if (only_pmu && pmu && strcmp(pmu, only_pmu) != 0)
        return;
    VEC_FOR_EACH (earlier, &event->instances)
        if (earlier->attr.type == attr->type)
            return;
    struct event_instance *instance =
        pmu ? pmu_add_instance(host, pmu, event) : event_add_instance(event, "", attr->type, 0);
    instance->attr.config = attr->config;
    instance->attr.config1 = attr->config1;
    instance->attr.config2 = attr->config2;
    if (attr->exclude_user != attr->exclude_kernel) {
        instance->attr.exclude_user = attr->exclude_user;
        instance->attr.exclude_kernel = attr->exclude_kernel;
        instance->attr.exclude_hv = 1;
        event->modes_chosen = true;
    }
}

bool pfm_add_instances(const struct event_host *host, const char *name, const char *only_pmu,
                       struct event *event)
{
    struct library pfm;
    if (!load(&pfm))
        return false;
    size_t before = event->instances.count;
    if (strstr(name, "::")) {
        add_encoded(&pfm, host, name, only_pmu, event);
        return event->instances.count > before;
    }
    pfm_pmu_info_t pmu;
    for (int id = 0; next_pmu(&pfm, &id, &pmu);) {
        SCOPED(free) char *qualified = xasprintf("%s::%s", pmu.name, name);
        add_encoded(&pfm, host, qualified, only_pmu, event);
    }
    return event->instances.count > before;
}

static void visit_lower(pfm_visitor *visit, void *context, const char *event, const char *mask,
                        const char *help)
{
    SCOPED(free) char *name = xasprintf("%s%s%s", event, *mask ? "." : "", mask);
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    visit(context, name, help ? help : "");
}

void pfm_list(pfm_visitor *visit, void *context)
{
    struct library pfm;
    if (!load(&pfm))
        return;
    pfm_pmu_info_t pmu;
    for (int id = 0; next_pmu(&pfm, &id, &pmu);) {
        for (int index = pmu.first_event; index >= 0; index = pfm.get_event_next(index)) {
            pfm_event_info_t event = {.size = sizeof event};
            if (pfm.get_event_info(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS)
                continue;
            bool has_masks = false;
            for (int i = 0; i < event.nattrs; i++) {
                pfm_event_attr_info_t mask = {.size = sizeof mask};
                if (pfm.get_event_attr_info(index, i, PFM_OS_PERF_EVENT, &mask) == PFM_SUCCESS &&
                    mask.type == PFM_ATTR_UMASK) {
                    visit_lower(visit, context, event.name, mask.name, mask.desc);
                    has_masks = true;
                }
            }
            if (!has_masks)
                visit_lower(visit, context, event.name, "", event.desc);
        }
    }
}

#else

const char *pfm_absence(void)
{
    return "install libpfm4 and build ptop again for the events that only this model of CPU has";
}

bool pfm_add_instances(const struct event_host *host, const char *name, const char *only_pmu,
                       struct event *event)
{
    (void)host, (void)name, (void)only_pmu, (void)event;
    return false;
}

void pfm_list(pfm_visitor *visit, void *context)
{
    (void)visit, (void)context;
}

#endif
