#include "engine/events/open.h"

#include "base/file.h"

#include <errno.h>
#include <string.h>

static int open_once(const struct event_host *host, struct perf_event_attr *attr,
                     struct event_place place)
{
    place.flags |= PERF_FLAG_FD_CLOEXEC;
    for (;;) {
        attr->size = sizeof *attr; /* E2BIG overwrites it */
        int fd = host->open(host, attr, place), failure = errno;
        if (fd >= 0 || failure != EMFILE || !file_raise_limit()) {
            errno = failure;
            return fd;
        }
    }
}

/* Tries what the PMU, as opposed to the kernel's age, may object to. Changes `attr` on success. */
static int open_on_pmu(const struct event_host *host, struct perf_event_attr *attr,
                       struct event_place place, bool keep_modes)
{
    for (int precision = attr->precise_ip; precision >= 0; precision--) {
        struct perf_event_attr tried = *attr;
        tried.precise_ip = (unsigned)precision & 3;
        int fd = open_once(host, &tried, place);
        if (fd < 0 && errno == EINVAL && tried.exclude_guest && !keep_modes) {
            tried.exclude_guest = 0;
            fd = open_once(host, &tried, place);
        }
        if (fd >= 0)
            *attr = tried;
        if (fd >= 0 || !event_is_unsupported(errno))
            return fd;
    }
    return -1;
}

#define DROP(field, bits) ((field) & (bits) ? ((field) &= ~(uint64_t)(bits), true) : false)
#define CLEAR(flag) ((flag) ? ((flag) = 0, true) : false)

/* Drops what the youngest Linux version among those that `attr` needs has added. */
static bool drop_newest(struct perf_event_attr *attr)
{
    if (DROP(attr->read_format, PERF_FORMAT_LOST)) /* 6.0 */
        return true;
    if (DROP(attr->branch_sample_type, PERF_SAMPLE_BRANCH_PRIV_SAVE))
        return true;
    if (CLEAR(attr->inherit_thread) || CLEAR(attr->remove_on_exec)) /* 5.13 */
        return true;
    if (DROP(attr->sample_type, PERF_SAMPLE_WEIGHT_STRUCT)) { /* 5.12 */
        attr->sample_type |= PERF_SAMPLE_WEIGHT;
        return true;
    }
    return CLEAR(attr->build_id) ||
           DROP(attr->sample_type, PERF_SAMPLE_CODE_PAGE_SIZE | PERF_SAMPLE_DATA_PAGE_SIZE) ||
           CLEAR(attr->text_poke) ||                                             /* 5.9 */
           CLEAR(attr->cgroup) || DROP(attr->sample_type, PERF_SAMPLE_CGROUP) || /* 5.7 */
           DROP(attr->branch_sample_type, PERF_SAMPLE_BRANCH_HW_INDEX) || CLEAR(attr->bpf_event) ||
           CLEAR(attr->ksymbol); /* 5.1 */
}

static bool lower_frequency(const struct event_host *host, struct perf_event_attr *attr)
{
    long most =
        attr->freq ? host_number(host, 0, "/proc/sys/kernel/perf_event_max_sample_rate") : 0;
    if (most <= 0 || attr->sample_freq <= (uint64_t)most)
        return false;
    attr->sample_freq = (uint64_t)most;
    return true;
}

static bool lower_stack_depth(const struct event_host *host, struct perf_event_attr *attr)
{
    long most = host_number(host, -1, "/proc/sys/kernel/perf_event_max_stack");
    if (most < 0 || attr->sample_max_stack <= most)
        return false;
    attr->sample_max_stack = (uint16_t)most;
    return true;
}

static bool drop_privileged(struct perf_event_attr *attr, bool keep_modes)
{
    struct perf_event_attr before = *attr;
    if (!keep_modes && !attr->exclude_user)
        attr->exclude_kernel = attr->exclude_hv = 1;
    if (attr->exclude_kernel) {
        attr->exclude_callchain_kernel |= (attr->sample_type & PERF_SAMPLE_CALLCHAIN) != 0;
        attr->branch_sample_type &= ~(uint64_t)(PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_HV);
    }
    attr->sample_type &= ~(uint64_t)PERF_SAMPLE_PHYS_ADDR;
    attr->namespaces = attr->text_poke = 0;
    return memcmp(&before, attr, sizeof before) != 0;
}

int event_open(const struct event_host *host, struct perf_event_attr *attr,
               struct event_place place, bool keep_modes)
{
    struct perf_event_attr tried = *attr;
    for (bool was_forbidden = false;;) {
        int fd = open_on_pmu(host, &tried, place, keep_modes), failure = errno;
        if (fd >= 0) {
            *attr = tried;
            return fd;
        }
        was_forbidden |= failure == EACCES;
        bool changed = failure == EACCES      ? drop_privileged(&tried, keep_modes)
                       : failure == EOVERFLOW ? lower_stack_depth(host, &tried)
                       : failure == EINVAL || failure == E2BIG
                           ? lower_frequency(host, &tried) || drop_newest(&tried)
                           : false;
        if (!changed) {
            /* A PMU that cannot tell modes apart rejects our fallback, not the user's event. */
            bool is_odd_pmu = attr->type >= PERF_TYPE_MAX;
            errno = was_forbidden && failure == EINVAL && is_odd_pmu ? EACCES : failure;
            return -1;
        }
    }
}

struct error *event_apply_filter(const struct event_host *host, const struct event *event, int fd)
{
    if (!event->filter ||
        host->ioctl(host, fd, PERF_EVENT_IOC_SET_FILTER, (uintptr_t)event->filter) == 0)
        return NULL;
    const char *name = event->name, *colon = strchrnul(name, ':'), *rest = colon + (*colon != 0);
    return error_hint(error_usage("the kernel rejects the filter '%s' on %s", event->filter, name),
                      "write it like 'fd == 1 && count > 0', with the fields in "
                      "/sys/kernel/tracing/events/%.*s/%.*s/format",
                      (int)(colon - name), name, (int)strcspn(rest, ":"), rest);
}

bool event_is_unsupported(int errnum)
{
    return errnum == ENOENT || errnum == EOPNOTSUPP || errnum == EINVAL || errnum == ENXIO ||
           errnum == ENODEV;
}
