#include "model/counters/log.h"

#include "base/hash.h"
#include "base/text.h"

#include <math.h>

struct counter_log *counter_log_create(void)
{
    struct counter_log *log = xcalloc(1, sizeof *log);
    log->title = log->missing = "";
    return log;
}

void counter_log_destroy(struct counter_log *log)
{
    if (!log)
        return;
    counter_log_forget(log);
    VEC_FREE(&log->counters);
    VEC_FREE(&log->sites);
    arena_deinit(&log->arena);
    free(log);
}

struct counter_log *counter_log_copy(const struct counter_log *log)
{
    if (!log)
        return NULL;
    struct counter_log *copy = counter_log_create();
    copy->title = counter_log_text(copy, log->title);
    copy->missing = counter_log_text(copy, log->missing);
    copy->cpu_count = log->cpu_count;
    copy->timing = log->timing;
    copy->cpu_wide = log->cpu_wide;
    copy->has_usage = log->has_usage;
    copy->chosen = log->chosen;
    VEC_FOR_EACH (counter, &log->counters)
        counter_log_add_counter(copy, *counter);
    VEC_FOR_EACH (site, &log->sites)
        counter_log_add_site(copy, *site);
    VEC_FOR_EACH (interval, &log->intervals) {
        struct counter_interval twin = *interval;
        twin.readings.capacity = twin.readings.count;
        twin.readings.items = twin.readings.count
                                  ? xmemdup(interval->readings.items, VEC_BYTES(&twin.readings))
                                  : NULL;
        VEC_PUSH(&copy->intervals, twin);
    }
    return copy;
}

size_t counter_log_bytes(const struct counter_log *log)
{
    if (!log)
        return 0;
    size_t bytes = sizeof *log + log->arena.bytes + VEC_BYTES(&log->counters) +
                   VEC_BYTES(&log->sites) + VEC_BYTES(&log->intervals);
    VEC_FOR_EACH (interval, &log->intervals)
        bytes += VEC_BYTES(&interval->readings);
    return bytes;
}

void counter_log_forget(struct counter_log *log)
{
    if (!log)
        return;
    VEC_FOR_EACH (interval, &log->intervals)
        VEC_FREE(&interval->readings);
    VEC_FREE(&log->intervals);
}

static uint64_t reading_key(const struct counter_reading *reading)
{
    return (uint64_t)reading->counter << 32 | reading->site;
}

/* Moves the content of `later` into `earlier`. */
static void merge(struct counter_interval *earlier, struct counter_interval *later)
{
    SCOPED_VALUE(map_deinit) struct map positions = {0}; /* plus one */
    for (size_t i = 0; i < earlier->readings.count; i++)
        map_at(&positions, reading_key(&earlier->readings.items[i]))->number = i + 1;
    VEC_FOR_EACH (reading, &later->readings) {
        uint64_t *position = &map_at(&positions, reading_key(reading))->number;
        if (!*position) {
            *position = VEC_PUSH(&earlier->readings, *reading) + 1;
            continue;
        }
        struct counter_reading *sum = &earlier->readings.items[*position - 1];
        sum->value += reading->value;
        sum->enabled += reading->enabled;
        sum->running += reading->running;
    }
    earlier->end = later->end;
    earlier->user_ns += later->user_ns;
    earlier->system_ns += later->system_ns;
    VEC_FREE(&later->readings);
}

void counter_log_age(struct counter_log *log, uint64_t pinned_start, uint64_t pinned_end)
{
    /* An interval may grow to this fraction of its age. */
    enum { AGE_PER_LENGTH = 32 };
    if (!log || !log->intervals.count || log->timing == TIMING_REPEATS)
        return;
    uint64_t now = VEC_LAST(&log->intervals).end;
    struct counter_interval *kept = log->intervals.items;
    for (size_t i = 1; i < log->intervals.count; i++) {
        struct counter_interval *next = &log->intervals.items[i];
        bool pinned = next->end > pinned_start && kept->start < pinned_end;
        if (!pinned && next->end - kept->start <= (now - next->end) / AGE_PER_LENGTH)
            merge(kept, next);
        else
            *++kept = *next;
    }
    log->intervals.count = (size_t)(kept - log->intervals.items) + 1;
}

const char *counter_log_text(struct counter_log *log, const char *text)
{
    if (!text || !*text)
        return "";
    SCOPED(free) char *clean = text_clean(text);
    return arena_strdup(&log->arena, clean);
}

uint32_t counter_log_add_counter(struct counter_log *log, struct counter counter)
{
    const char **texts[] = {&counter.name, &counter.kind, &counter.pmu, &counter.cgroup,
                            &counter.unit};
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++)
        *texts[i] = counter_log_text(log, *texts[i]);
    return (uint32_t)VEC_PUSH(&log->counters, counter);
}

uint32_t counter_log_add_site(struct counter_log *log, struct counter_site site)
{
    site.comm = counter_log_text(log, site.comm);
    return (uint32_t)VEC_PUSH(&log->sites, site);
}

struct counter_interval *counter_log_add_interval(struct counter_log *log, uint64_t start,
                                                  uint64_t end)
{
    VEC_PUSH(&log->intervals, (struct counter_interval){.start = start, .end = end});
    return &VEC_LAST(&log->intervals);
}

bool counter_log_is_valid(const struct counter_log *log)
{
    if (log->timing >= COUNTER_TIMING_COUNT || log->counters.count > COUNTER_LOG_MAX_COUNTERS ||
        log->counters.count * log->sites.count > COUNTER_LOG_MAX_PAIRS ||
        (log->counters.count && log->counters.items[0].continues))
        return false;
    VEC_FOR_EACH (counter, &log->counters)
        if (counter->state >= COUNTER_STATE_COUNT || !isfinite(counter->scale) ||
            counter->scale < 0)
            return false;
    uint64_t time = 0;
    VEC_FOR_EACH (interval, &log->intervals) {
        if (interval->start < time || interval->end < interval->start)
            return false;
        time = interval->end;
        VEC_FOR_EACH (reading, &interval->readings)
            if (reading->counter >= log->counters.count || reading->site >= log->sites.count)
                return false;
    }
    return true;
}
