/* What can be said of a recording once it has been read. */
#include "base/text.h"
#include "engine/recording/parts.h"

#include <inttypes.h>

/* It lasts as long as the header. */
static const char *clean(struct header *header, const char *text)
{
    SCOPED(free) char *cleaned = text_clean(text);
    return arena_strdup(&header->arena, cleaned);
}

static void add_count(struct buffer *out, const char *name, uint64_t count, uint64_t total)
{
    buffer_printf(out, "%16s events: %10" PRIu64, name, count);
    if (total)
        buffer_printf(out, "  (%4.1f%%)", 100 * (double)count / (double)total);
    buffer_add_char(out, '\n');
}

void recording_describe_records(struct recording *recording, struct buffer *out)
{
    const struct record_counts *counts = &recording->reader.counts;
    uint64_t total = 0, unknown = 0;
    for (uint32_t type = 0; type < RECORD_TYPE_COUNT; type++)
        total += counts->by_type[type];
    buffer_add_text(out, "\nAggregated stats:\n");
    add_count(out, "TOTAL", total, 0);
    for (uint32_t type = 0; type < RECORD_TYPE_COUNT; type++) {
        if (!record_type_name(type))
            unknown += counts->by_type[type];
        else if (counts->by_type[type])
            add_count(out, record_type_name(type), counts->by_type[type], total);
    }
    if (unknown)
        add_count(out, "UNKNOWN", unknown, total);
    if (counts->malformed)
        add_count(out, "MALFORMED", counts->malformed, total);
    struct header *header = &recording->reader.header;
    for (size_t i = 0; i < recording->loader.events.count; i++) {
        uint64_t samples = recording->loader.events.items[i].sample_records;
        if (samples) {
            buffer_printf(out, "%s stats:\n", clean(header, header_event_name(header, i)));
            add_count(out, "SAMPLE", samples, 0);
        }
    }
}

static int compare_threads(const void *left, const void *right)
{
    const struct thread_count *a = left, *b = right;
    return a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->tid, b->tid);
}

void recording_describe_threads(struct recording *recording, struct buffer *out)
{
    struct header *header = &recording->reader.header;
    __auto_type counts = &recording->loader.thread_counts;
    SCOPED(vec) VEC(size_t) widths = {0};
    VEC_EXTEND(&widths, header->events.count);
    VEC_FOR_EACH (count, counts)
        VEC_AT(&widths, count->event) = 16;
    buffer_printf(out, "# %7s  %7s", "PID", "TID");
    for (size_t i = 0; i < widths.count; i++) {
        const char *name = clean(header, header_event_name(header, i));
        if (widths.items[i]) {
            widths.items[i] = MAX(widths.items[i], strlen(name));
            buffer_printf(out, "  %*s", (int)widths.items[i], name);
        }
    }
    buffer_add_char(out, '\n');

    VEC_SORT(counts, compare_threads);
    for (size_t at = 0; at < counts->count;) {
        const struct thread_count *first = &counts->items[at];
        SCOPED(free) uint64_t *sums = xcalloc(widths.count, sizeof *sums);
        for (; at < counts->count && !compare_threads(first, &counts->items[at]); at++)
            sums[counts->items[at].event] += counts->items[at].value;
        buffer_printf(out, "  %7" PRId32 "  %7" PRId32, first->pid, first->tid);
        for (size_t i = 0; i < widths.count; i++)
            if (widths.items[i])
                buffer_printf(out, "  %*" PRIu64, (int)widths.items[i], sums[i]);
        buffer_add_char(out, '\n');
    }
}

void recording_describe_branches(const struct recording *recording, struct buffer *out)
{
    extras_summarize_branches(&recording->loader.extras, out);
}

event_group_list recording_groups(struct recording *recording)
{
    struct header *header = &recording->reader.header;
    const struct loader_event *events = recording->loader.events.items;
    event_group_list groups = {0};
    for (size_t leader = 0; leader < recording->loader.events.count; leader++) {
        const struct recorded_event *event = &header->events.items[leader];
        struct event_group group = {0};
        size_t end = MIN(leader + event->group_size, recording->loader.events.count);
        for (size_t member = leader; member < end; member++) {
            if (!group.count)
                group.first = (uint16_t)events[member].stored;
            if (events[member].stored == group.first + group.count)
                group.count++;
        }
        if (group.count > 1) {
            group.name =
                *event->group_name == '{' ? "anon group" : clean(header, event->group_name);
            VEC_PUSH(&groups, group);
        }
    }
    return groups;
}
