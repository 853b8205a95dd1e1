#include "engine/counters/channels.h"

#include "base/file.h"
#include "engine/events/open.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* A task's event on one CPU is enabled, but not running, while the task is on another. A
 * reference event tells that apart from multiplexing: it runs whenever the task is here. */
#define SLOT_REFERENCE UINT32_MAX

/* The channels of a place follow its reference, and those of a group its leader. */
struct channel {
    int fd;
    uint32_t slot, site;
    uint32_t members; /* of the group that it leads, itself included; 0 for a follower */
    bool reads_group, starts_at_exec, has_reference, is_always_enabled;
    uint64_t value, enabled, running;
};

static int compare_by_group(const void *first, const void *second)
{
    const struct slot *a = *(struct slot *const *)first, *b = *(struct slot *const *)second;
    return a->group != b->group ? COMPARE(a->group, b->group) : COMPARE(a, b);
}

static bool belongs_at(const struct slot *slot, const struct place *place)
{
    if (slot->refusal || !slot->instance || !event_instance_allows(slot->instance, place->cpu))
        return false;
    return slot->instance->cpu_wide_only ? place->tid < 0 : !place->only_cpu_wide;
}

static struct event_place place_for(const struct slot *slot, const struct place *place,
                                    int leader_fd)
{
    if (slot->cgroup_fd >= 0)
        return (struct event_place){slot->cgroup_fd, place->cpu, leader_fd, PERF_FLAG_PID_CGROUP};
    return (struct event_place){place->tid, place->cpu, leader_fd};
}

static int open_slot(const struct event_host *host, struct slot *slot, struct event_place place,
                     bool in_group)
{
    struct perf_event_attr attr = slot->attr;
    attr.read_format = TIMES | (in_group ? PERF_FORMAT_GROUP : 0);
    attr.disabled = place.group_fd < 0;
    if (place.group_fd >= 0)
        attr.enable_on_exec = attr.pinned = attr.exclusive = 0;
    int fd = event_open(host, &attr, place, slot->event->modes_chosen);
    if (fd >= 0) {
        attr.enable_on_exec = slot->attr.enable_on_exec;
        attr.pinned = slot->attr.pinned;
        attr.exclusive = slot->attr.exclusive;
        slot->attr = attr;
    }
    return fd;
}

/* The kernel checks permissions first, but no permission would help with an event that is not
 * there. Our own thread needs the least. */
static struct error *refusal_of(const struct event_host *host, const struct slot *slot,
                                struct event_place place, int errnum)
{
    if (errnum == EACCES && slot->attr.type != PERF_TYPE_SOFTWARE) {
        struct perf_event_attr attr = slot->attr;
        attr.disabled = 1;
        SCOPED(close) int fd = event_open(host, &attr, (struct event_place){0, -1, -1}, false);
        errnum = fd < 0 && errno == ENOENT ? ENOENT : errnum;
    }
    return event_refusal(host, slot->event->name, &slot->attr, place, errnum);
}

static struct error *open_group(struct channels *channels, const slot_list *slots,
                                struct slot **members, size_t count, const struct place *place,
                                bool has_reference)
{
    const struct event_host *host = channels->host;
    size_t leader = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        struct slot *slot = members[i];
        if (!belongs_at(slot, place))
            continue;
        struct event_place where =
            place_for(slot, place, leader == SIZE_MAX ? -1 : channels->items.items[leader].fd);
        int fd = open_slot(host, slot, where, count > 1);
        if (fd < 0 && where.group_fd >= 0 &&
            (errno == EINVAL || errno == E2BIG || errno == ENOSPC)) {
            where.group_fd = -1;
            fd = open_slot(host, slot, where, true);
            slot->left_group |= fd >= 0;
        }
        if (fd < 0) {
            /* A thread may end at any moment. */
            if (errno != ESRCH)
                slot->refusal = refusal_of(host, slot, where, errno);
            continue;
        }
        size_t index = VEC_PUSH(&channels->items, (struct channel){
                                                      .fd = fd,
                                                      .slot = (uint32_t)(slot - slots->items),
                                                      .site = place->site,
                                                      .reads_group = count > 1,
                                                      .starts_at_exec = slot->attr.enable_on_exec,
                                                      .has_reference = has_reference,
                                                      .is_always_enabled = where.pid == -1,
                                                  });
        leader = where.group_fd < 0 ? index : leader;
        channels->items.items[leader].members++;
        TRY(event_apply_filter(host, slot->event, fd));
    }
    return NULL;
}

static bool open_reference(struct channels *channels, const struct slot *model,
                           const struct place *place)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .read_format = TIMES,
        .disabled = 1,
        .inherit = model->attr.inherit,
    };
    int fd =
        event_open(channels->host, &attr, (struct event_place){place->tid, place->cpu, -1}, false);
    if (fd >= 0)
        VEC_PUSH(&channels->items,
                 (struct channel){.fd = fd, .slot = SLOT_REFERENCE, .members = 1});
    return fd >= 0;
}

static struct error *open_all(struct channels *channels, slot_list *slots,
                              const struct place *places, size_t place_count)
{
    SCOPED(vec) VEC(struct slot *) order = {0};
    VEC_FOR_EACH (slot, slots)
        if (slot->instance && !slot->refusal)
            VEC_PUSH(&order, slot);
    VEC_SORT(&order, compare_by_group);
    for (const struct place *place = places; order.count && place < places + place_count; place++) {
        bool has_reference =
            place->tid >= 0 && place->cpu >= 0 && open_reference(channels, order.items[0], place);
        for (size_t first = 0, end; first < order.count; first = end) {
            for (end = first + 1;
                 end < order.count && order.items[end]->group == order.items[first]->group;)
                end++;
            TRY(open_group(channels, slots, order.items + first, end - first, place,
                           has_reference));
        }
    }
    return NULL;
}

static bool holds_refused(const struct channels *channels, const slot_list *slots)
{
    VEC_FOR_EACH (channel, &channels->items)
        if (channel->slot != SLOT_REFERENCE && slots->items[channel->slot].refusal)
            return true;
    return false;
}

struct error *channels_open(struct channels *channels, slot_list *slots, const struct place *places,
                            size_t place_count)
{
    /* Waiting and reading /proc need descriptors too, so the events must not take the last two. */
    SCOPED(close) int spare = eventfd(0, EFD_CLOEXEC);
    SCOPED(close) int second_spare = eventfd(0, EFD_CLOEXEC);
    TRY(open_all(channels, slots, places, place_count));
    /* What counts in only some places would be a wrong number, and holds descriptors. */
    while (holds_refused(channels, slots)) {
        channels_deinit(channels);
        TRY(open_all(channels, slots, places, place_count));
    }
    return NULL;
}

void channels_deinit(struct channels *channels)
{
    /* Followers first, or the kernel would reschedule each as a leader of its own. */
    for (size_t i = channels->items.count; i-- > 0;)
        close(channels->items.items[i].fd);
    VEC_FREE(&channels->items);
    VEC_FREE(&channels->buffer);
}

void channels_start(struct channels *channels)
{
    VEC_FOR_EACH (channel, &channels->items)
        if (channel->members && !channel->starts_at_exec)
            channels->host->ioctl(channels->host, channel->fd, PERF_EVENT_IOC_ENABLE, 0);
}

void channels_stop(struct channels *channels)
{
    VEC_FOR_EACH (channel, &channels->items)
        if (channel->members)
            channels->host->ioctl(channels->host, channel->fd, PERF_EVENT_IOC_DISABLE, 0);
}

static uint64_t advance(uint64_t *last, uint64_t now)
{
    uint64_t gain = now > *last ? now - *last : 0;
    *last += gain;
    return gain;
}

/* Alone it is value, enabled, running; a group is count, enabled, running, values. */
static const uint64_t *read_words(struct channels *channels, const struct channel *leader)
{
    /* ECHILD lasts while a child that inherits the group is being made or is ending. */
    enum { TRIES = 20 };
    size_t words = 3 + (leader->reads_group ? leader->members : 0), size = words * sizeof(uint64_t);
    VEC_RESERVE(&channels->buffer, words);
    for (int try = 0; try < TRIES; try++) {
        ssize_t got =
            channels->host->read(channels->host, leader->fd, channels->buffer.items, size);
        if (got >= 0 || errno != ECHILD)
            return got == (ssize_t)size ? channels->buffer.items : NULL;
        usleep(100);
    }
    return NULL;
}

void channels_read(struct channels *channels, struct counter_interval *interval)
{
    uint64_t time_here = 0;
    channels->has_stalled = false;
    VEC_FOR_EACH (leader, &channels->items) {
        const uint64_t *words = leader->members ? read_words(channels, leader) : NULL;
        if (!words)
            continue;
        uint64_t enabled = advance(&leader->enabled, words[1]);
        uint64_t running = advance(&leader->running, words[2]);
        if (leader->slot == SLOT_REFERENCE) {
            time_here = running;
            continue;
        }
        channels->has_stalled |= leader->is_always_enabled && !enabled;
        if (leader->has_reference)
            enabled = MAX(time_here, running);
        for (uint32_t i = 0; i < leader->members; i++) {
            struct channel *member = leader + i;
            uint64_t value = advance(&member->value, words[leader->reads_group ? 3 + i : 0]);
            if (value || enabled)
                VEC_PUSH(&interval->readings, (struct counter_reading){member->slot, member->site,
                                                                       value, enabled, running});
        }
    }
}
