#include "engine/live/sampler.h"

#include "engine/events/open.h"
#include "engine/live/drain.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    RING_FOR_DUMPS = 8 << 20,
    RING_FOR_CHAINS = 1 << 20,
    RING_FOR_TRACKING = 256 << 10,
    ALL_RINGS = 64 << 20,
    SMALLEST_USEFUL_RING = 512 << 10, /* a smaller one loses full-size dumps under load */
};

struct open_event {
    int fd;
    pid_t thread; /* or 0 */
    bool samples, on_exec, counts_losses;
};

struct sampler {
    struct sampling_plan *plan;
    size_t cpu_count;
    VEC(struct ring) rings; /* a tracking ring for each CPU, then a sample ring for each */
    struct drain *drain;
    VEC(struct open_event) events;
    uint64_t lost_by_closed;
    bool started;
};

static void close_rings(struct sampler *sampler)
{
    VEC_FOR_EACH (ring, &sampler->rings)
        ring_close(ring);
    sampler->rings.count = 0;
}

static bool add_rings(struct sampler *sampler, const struct number_set *cpus, size_t size,
                      size_t wake_bytes)
{
    NUMBER_SET_FOR_EACH (cpu, cpus) {
        struct ring ring;
        if (!ring_open(&ring, cpu, size, wake_bytes))
            return false;
        VEC_PUSH(&sampler->rings, ring);
    }
    return true;
}

static struct error *open_rings(struct sampler *sampler, const struct number_set *cpus)
{
    size_t page = (size_t)getpagesize();
    size_t size = plan_dumps_stacks(sampler->plan) ? RING_FOR_DUMPS : RING_FOR_CHAINS;
    while (size * sampler->cpu_count > ALL_RINGS && size > SMALLEST_USEFUL_RING)
        size /= 2;
    for (;; size /= 2) {
        size_t tracking = MAX(MIN(size / 4, RING_FOR_TRACKING), page);
        if (add_rings(sampler, cpus, tracking, 1) && add_rings(sampler, cpus, size, size / 4)) {
            plan_fit_ring(sampler->plan, size);
            return NULL;
        }
        int failure = errno;
        close_rings(sampler);
        if (failure != EPERM && failure != ENOMEM)
            return error_errno(failure, "cannot open a sample buffer");
        if (size <= MAX(page, 8192))
            return error_hint(error_new("this user may lock no more memory for sample buffers"),
                              "end other profilers, or raise 'ulimit -l'");
    }
}

struct error *sampler_create(struct sampling_plan *plan, const struct number_set *cpus,
                             struct record_queue *queue, struct sampler **out)
{
    struct sampler *sampler = *out = xcalloc(1, sizeof *sampler);
    sampler->plan = plan;
    sampler->cpu_count = number_set_count(cpus);
    TRY(open_rings(sampler, cpus));
    return drain_create(sampler->rings.items, sampler->rings.count, sampler->cpu_count, queue,
                        &sampler->drain);
}

static void close_events_from(struct sampler *sampler, size_t first)
{
    while (sampler->events.count > first)
        close(sampler->events.items[--sampler->events.count].fd);
}

void sampler_destroy(struct sampler *sampler)
{
    if (!sampler)
        return;
    drain_destroy(sampler->drain);
    close_events_from(sampler, 0);
    close_rings(sampler);
    VEC_FREE(&sampler->events);
    VEC_FREE(&sampler->rings);
    free(sampler);
}

/* `event` is NULL for the tracker. */
static struct error *open_one(struct sampler *sampler, struct attachment attachment,
                              const struct ring *ring, const struct event *event,
                              const struct perf_event_attr *model)
{
    const char *name = event ? event->name : "task tracking";
    struct perf_event_attr attr = *model;
    attr.inherit = attachment.inherit;
    attr.enable_on_exec = attachment.on_exec;
    struct event_place place = {attachment.pid, ring->cpu, -1, attachment.flags};
    /* A process may have mapped its code before it joined the cgroup. */
    if (!event && attachment.flags)
        place = (struct event_place){-1, ring->cpu, -1};
    int fd = event_open(&real_host, &attr, place, true);
    if (fd < 0)
        return event_refusal(&real_host, name, &attr, place, errno);

    pid_t thread = attachment.flags ? 0 : MAX(attachment.pid, 0);
    VEC_PUSH(&sampler->events,
             {fd, thread, event != NULL, attachment.on_exec, attr.read_format & PERF_FORMAT_LOST});
    uint64_t id;
    if (ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0 ||
        ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0)
        return error_errno(errno, "cannot give %s a buffer", name);
    uint16_t index = event ? (uint16_t)(event - sampler->plan->list.events.items) : EVENT_TRACKING;
    drain_add_stream(sampler->drain, id, (struct stream){model, index, (uint32_t)thread});
    return event ? event_apply_filter(&real_host, event, fd) : NULL;
}

static struct error *open_all(struct sampler *sampler, struct attachment attachment)
{
    struct sampling_plan *plan = sampler->plan;
    for (size_t cpu = 0; cpu < sampler->cpu_count; cpu++)
        TRY(open_one(sampler, attachment, &sampler->rings.items[cpu], NULL, &plan->tracker));
    for (size_t cpu = 0; cpu < sampler->cpu_count; cpu++) {
        const struct ring *ring = &sampler->rings.items[sampler->cpu_count + cpu];
        VEC_FOR_EACH (event, &plan->list.events)
            VEC_FOR_EACH (instance, &event->instances)
                if (event_instance_allows(instance, ring->cpu))
                    TRY(open_one(sampler, attachment, ring, event, &instance->attr));
    }
    return NULL;
}

static void enable_from(struct sampler *sampler, size_t first)
{
    for (size_t i = first; i < sampler->events.count; i++)
        if (!sampler->events.items[i].on_exec)
            ioctl(sampler->events.items[i].fd, PERF_EVENT_IOC_ENABLE, 0);
}

struct error *sampler_attach(struct sampler *sampler, struct attachment attachment)
{
    size_t first = sampler->events.count;
    struct error *error = open_all(sampler, attachment);
    if (error)
        close_events_from(sampler, first);
    else if (sampler->started)
        enable_from(sampler, first);
    return error;
}

size_t sampler_attachment_cost(const struct sampler *sampler)
{
    return sampler->cpu_count * (1 + sampler->plan->list.events.count);
}

size_t sampler_descriptors(const struct sampler *sampler)
{
    return sampler->events.count;
}

static uint64_t lost_by(const struct open_event *event)
{
    struct {
        uint64_t value, lost;
    } reading;
    bool is_known = event->samples && event->counts_losses &&
                    read(event->fd, &reading, sizeof reading) == sizeof reading;
    return is_known ? reading.lost : 0;
}

void sampler_release_ended(struct sampler *sampler)
{
    size_t kept = 0;
    VEC_FOR_EACH (event, &sampler->events) {
        /* Polling takes the ring's wake-up for itself, which the drain's timer makes good. */
        struct pollfd state = {event->fd};
        if (event->thread && poll(&state, 1, 0) == 1 && (state.revents & POLLHUP)) {
            sampler->lost_by_closed += lost_by(event);
            close(event->fd);
        } else {
            sampler->events.items[kept++] = *event;
        }
    }
    sampler->events.count = kept;
}

void sampler_start(struct sampler *sampler)
{
    sampler->started = true;
    enable_from(sampler, 0);
}

void sampler_stop(struct sampler *sampler)
{
    sampler->started = false;
    VEC_FOR_EACH (event, &sampler->events)
        ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0);
}

void sampler_add_record(void *sampler, struct record *record)
{
    drain_add_record(((struct sampler *)sampler)->drain, record);
}

uint64_t sampler_flush(struct sampler *sampler)
{
    return drain_now(sampler->drain);
}

uint64_t sampler_lost(const struct sampler *sampler)
{
    uint64_t lost = sampler->lost_by_closed;
    VEC_FOR_EACH (event, &sampler->events)
        lost += lost_by(event);
    return lost;
}
