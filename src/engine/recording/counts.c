/* The files of `perf stat record`. */
#include "base/text.h"
#include "engine/events/generic.h"
#include "engine/recording/parts.h"
#include "model/counters/log.h"

#include <math.h>
#include <poll.h>

enum { MOST_THREADS = 1 << 20 };

typedef VEC(int32_t) cpu_list;

struct counted_thread {
    int32_t tid;
    const char *comm;
};

struct replay {
    struct header *header;
    struct counter_log *log;
    cpu_places places;
    cpu_list cpus;
    VEC(cpu_list) own_cpus; /* by event; empty where it has none */
    VEC(struct counted_thread) threads;
    struct map sites;                 /* by CPU and thread: the index plus one */
    struct map places_of_sums;        /* by counter and site: an index into `sums` plus one */
    VEC(struct counter_reading) sums; /* perf writes the sum so far */
    VEC(struct counter_reading) gains;
    uint64_t time;
    bool has_cpu_numbers; /* rather than indexes */
};

static void replay_deinit(struct replay *replay)
{
    counter_log_destroy(replay->log);
    VEC_FREE(&replay->places);
    VEC_FREE(&replay->cpus);
    VEC_FOR_EACH (cpus, &replay->own_cpus)
        VEC_FREE(cpus);
    VEC_FREE(&replay->own_cpus);
    VEC_FREE(&replay->threads);
    map_deinit(&replay->sites);
    map_deinit(&replay->places_of_sums);
    VEC_FREE(&replay->sums);
    VEC_FREE(&replay->gains);
}

/* -1 stands for any CPU. */
static void read_cpus(struct cursor in, cpu_list *cpus)
{
    enum { LIST, MASK, RANGE };
    cpus->count = 0;
    uint16_t kind = cursor_u16(&in), count = cursor_u16(&in);
    if (kind == LIST) {
        for (; count && in.left; count--)
            VEC_PUSH(cpus, (int16_t)cursor_u16(&in));
    } else if (kind == MASK) {
        uint16_t word_size = cursor_u16(&in);
        cursor_take(&in, word_size == sizeof(uint64_t) ? 4 : 0);
        struct cursor mask = cursor_split(&in, MIN((size_t)count * word_size, HEADER_MAX_CPUS / 8));
        for (size_t cpu = 0; cpu < mask.left * 8; cpu++)
            if (mask.at[cpu / 8] >> cpu % 8 & 1)
                VEC_PUSH(cpus, (int32_t)cpu);
    } else if (kind == RANGE) {
        int32_t first = (int16_t)cursor_u16(&in), last = (int16_t)cursor_u16(&in);
        if (count & 0xff)
            VEC_PUSH(cpus, -1);
        for (int32_t cpu = MAX(first, 0); cpu <= last; cpu++)
            VEC_PUSH(cpus, cpu);
    }
}

static void read_threads(struct replay *replay, struct cursor in)
{
    enum { COMM_ROOM = 16 };
    replay->threads.count = 0;
    for (uint64_t left = cursor_u64(&in); left && in.left > COMM_ROOM; left--) {
        int32_t tid = (int32_t)cursor_u64(&in);
        char comm[COMM_ROOM + 1] = "";
        cursor_read(&in, comm, COMM_ROOM);
        VEC_PUSH(&replay->threads, {tid, counter_log_text(replay->log, comm)});
    }
}

static void add_counter(struct replay *replay, size_t index)
{
    const struct recorded_event *event = &replay->header->events.items[index];
    const struct perf_event_attr *attr = &event->attr;
    const char *name = header_event_name(replay->header, index);
    struct counter counter = {
        .name = name,
        .kind = name,
        .unit = event->unit,
        .scale = isfinite(event->scale) && event->scale > 0 ? event->scale : 1,
        .without =
            (attr->exclude_user ? WITHOUT_USER : 0U) | (attr->exclude_kernel ? WITHOUT_KERNEL : 0U),
        .state = COUNTER_UNSUPPORTED,
    };
    struct generic_event generic;
    for (size_t i = 0; counter.kind == name && generic_event_at(i, &generic); i++)
        if (generic.type == attr->type && generic.config == (attr->config & UINT32_MAX) &&
            !generic.tool)
            counter.kind = generic.name;
    if (attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK) {
        counter.unit = "msec";
        counter.scale = 1e-6;
    }
    counter_log_add_counter(replay->log, counter);
    VEC_EXTEND(&replay->own_cpus, index + 1);
    if (event->cpu_map.left)
        read_cpus(event->cpu_map, &replay->own_cpus.items[index]);
}

static uint32_t site_of(struct replay *replay, int32_t cpu, uint32_t thread)
{
    union map_value *index = map_at(&replay->sites, (uint64_t)(uint32_t)cpu << 32 | thread);
    if (!index->number) {
        struct counter_site site = COUNTER_SITE_NOWHERE;
        site.cpu = MAX(cpu, -1);
        if ((uint32_t)cpu < replay->places.count) {
            struct cpu_place place = replay->places.items[cpu];
            site =
                (struct counter_site){cpu, place.core, place.die, place.socket, place.node, -1, ""};
        }
        if (thread < replay->threads.count && replay->threads.items[thread].tid > 0) {
            site.tid = replay->threads.items[thread].tid;
            site.comm = replay->threads.items[thread].comm;
        }
        replay->log->cpu_wide |= site.cpu >= 0 && site.tid < 0;
        index->number = counter_log_add_site(replay->log, site) + 1;
    }
    return (uint32_t)index->number - 1;
}

static const cpu_list *cpus_of(const struct replay *replay, int event)
{
    return VEC_AT(&replay->own_cpus, (size_t)event).count ? &replay->own_cpus.items[event]
                                                          : &replay->cpus;
}

/* Old versions of perf give a count's CPU as an index into the event's list, and new ones by its
 * number. The two differ only for a list in which some number is too large for an index. */
static void learn_numbering(struct replay *replay, struct cursor in)
{
    int event = header_find_event(replay->header, cursor_u64(&in));
    int32_t cpu = (int32_t)cursor_u32(&in);
    replay->has_cpu_numbers |=
        event >= 0 && cpu > 0 && (size_t)cpu >= cpus_of(replay, event)->count;
}

static void read_count(struct replay *replay, struct cursor in)
{
    int event = header_find_event(replay->header, cursor_u64(&in));
    uint32_t cpu = cursor_u32(&in), thread = cursor_u32(&in);
    struct counter_reading now = {(uint32_t)event};
    now.value = cursor_u64(&in);
    now.enabled = cursor_u64(&in);
    now.running = cursor_u64(&in);
    if (event < 0 || in.failed || thread > MOST_THREADS)
        return;
    const cpu_list *cpus = cpus_of(replay, event);
    if (!replay->has_cpu_numbers)
        cpu = cpu < cpus->count ? (uint32_t)cpus->items[cpu] : UINT32_MAX;
    now.site = site_of(replay, cpu < HEADER_MAX_CPUS ? (int32_t)cpu : -1, thread);
    replay->log->counters.items[event].state = COUNTER_WORKS;

    union map_value *place =
        map_at(&replay->places_of_sums, (uint64_t)now.counter << 32 | now.site);
    if (!place->number)
        place->number = VEC_PUSH(&replay->sums, {0}) + 1;
    struct counter_reading *sum = &replay->sums.items[place->number - 1];
    VEC_PUSH(&replay->gains, {now.counter, now.site, now.value - MIN(sum->value, now.value),
                              now.enabled - MIN(sum->enabled, now.enabled),
                              now.running - MIN(sum->running, now.running)});
    *sum = now;
}

static void end_round(struct replay *replay, struct cursor in)
{
    enum { ROUND_INTERVAL = 0 };
    if (cursor_u64(&in) == ROUND_INTERVAL)
        replay->log->timing = TIMING_INTERVALS;
    uint64_t time = cursor_u64(&in);
    if (!replay->gains.count)
        return;
    time = MAX(time, replay->time + 1);
    struct counter_interval *interval = counter_log_add_interval(replay->log, replay->time, time);
    VEC_FOR_EACH (gain, &replay->gains)
        VEC_PUSH(&interval->readings, *gain);
    replay->gains.count = 0;
    replay->time = time;
}

static void replay_records(struct replay *replay, struct cursor in,
                           void (*take_count)(struct replay *, struct cursor))
{
    while (in.left) {
        struct perf_event_header record;
        cursor_read(&in, &record, sizeof record);
        struct cursor body = cursor_split(&in, record.size - sizeof record);
        if (record.type == TOOL_RECORD_THREAD_MAP)
            read_threads(replay, body);
        else if (record.type == TOOL_RECORD_CPU_MAP)
            read_cpus(body, &replay->cpus);
        else if (record.type == TOOL_RECORD_STAT)
            take_count(replay, body);
        else if (record.type == TOOL_RECORD_STAT_ROUND)
            end_round(replay, body);
    }
}

struct error *recording_read_counts(struct recording *recording, struct counter_log **log)
{
    struct reader *reader = &recording->reader;
    struct record record;
    for (enum reader_step step; (step = reader_next(reader, &record)) != READER_ENDED;) {
        if (step == READER_WAITS)
            poll(&(struct pollfd){reader->streams.items[0].fd, POLLIN}, 1, -1);
        if (step == READER_RECORD && record.type == PERF_RECORD_SAMPLE)
            return error_new("%s holds samples, not counts; open it with 'ptop report'",
                             reader->name);
    }
    SCOPED_VALUE(replay_deinit)
    struct replay replay = {&reader->header, counter_log_create(),
                            header_cpu_places(&reader->header)};
    for (size_t i = 0; i < reader->header.events.count; i++)
        add_counter(&replay, i);
    struct cursor records = cursor_over(reader->stat_records.bytes, reader->stat_records.size);
    replay_records(&replay, records, learn_numbering);
    replay_records(&replay, records, read_count);

    SCOPED_VALUE(buffer_deinit) struct buffer command = {0};
    header_command_line(&reader->header, 1, &command);
    SCOPED(free)
    char *title =
        command.size ? xasprintf("'perf %s'", command.bytes) : xasprintf("'%s'", reader->name);
    SCOPED(free) char *damage = reader_damage(reader);
    replay.log->title = counter_log_text(replay.log, title);
    replay.log->missing = counter_log_text(replay.log, damage);
    replay.log->cpu_count = replay.log->cpu_wide ? (uint32_t)replay.cpus.count : 0;
    replay.log->chosen = true;
    if (!counter_log_is_valid(replay.log))
        return error_new("%s is damaged: its counts or times are out of range", reader->name);
    *log = TAKE(replay.log);
    return NULL;
}
