/* The header as text. */
#include "base/clock.h"
#include "base/text.h"
#include "engine/recording/header.h"

#include <inttypes.h>
#include <stdarg.h>

struct description {
    struct header *header;
    struct buffer *out;
    struct cursor in;
    const char *label;
};

static PRINTF_LIKE(2, 3) void line(struct description *to, const char *format, ...)
{
    SCOPED(free) char *text = NULL;
    va_list args;
    va_start(args, format);
    if (vasprintf(&text, format, args) < 0)
        out_of_memory();
    va_end(args);
    buffer_add_text(to->out, "# ");
    text_append_clean(to->out, text, strlen(text));
    buffer_add_char(to->out, '\n');
}

/* Runs the body for each item of a counted list. */
#define FOR_EACH_ITEM(in) for (uint32_t left_ = cursor_u32(in); left_ && (in)->left; left_--)

static void describe_text(struct description *to)
{
    line(to, "%s : %s", to->label, feature_string(&to->in));
}

static void describe_cpu_counts(struct description *to)
{
    uint32_t available = cursor_u32(&to->in);
    line(to, "nrcpus online : %" PRIu32, cursor_u32(&to->in));
    line(to, "nrcpus avail : %" PRIu32, available);
}

static void describe_memory(struct description *to)
{
    line(to, "total memory : %" PRIu64 " kB", cursor_u64(&to->in));
}

static void describe_command(struct description *to)
{
    SCOPED_VALUE(buffer_deinit) struct buffer words = {0};
    header_command_line(to->header, 0, &words);
    line(to, "cmdline : %s", buffer_text(&words));
}

static void describe_topology(struct description *to)
{
    FOR_EACH_ITEM(&to->in)
    line(to, "sibling sockets : %s", feature_string(&to->in));
    FOR_EACH_ITEM(&to->in)
    line(to, "sibling threads : %s", feature_string(&to->in));
    SCOPED(vec) cpu_places places = header_cpu_places(to->header);
    for (size_t cpu = 0; cpu < places.count; cpu++) {
        struct cpu_place place = places.items[cpu];
        if (place.die >= 0)
            line(to, "CPU %zu: Core ID %d, Die ID %d, Socket ID %d", cpu, place.core, place.die,
                 place.socket);
        else if (place.core >= 0)
            line(to, "CPU %zu: Core ID %d, Socket ID %d", cpu, place.core, place.socket);
    }
}

static void describe_nodes(struct description *to)
{
    FOR_EACH_ITEM(&to->in)
    {
        uint32_t node = cursor_u32(&to->in);
        uint64_t total = cursor_u64(&to->in), unused = cursor_u64(&to->in);
        line(to, "node%" PRIu32 " meminfo  : total = %" PRIu64 " kB, free = %" PRIu64 " kB", node,
             total, unused);
        line(to, "node%" PRIu32 " cpu list : %s", node, feature_string(&to->in));
    }
}

static void describe_pmus(struct description *to)
{
    SCOPED_VALUE(buffer_deinit) struct buffer list = {0};
    FOR_EACH_ITEM(&to->in)
    {
        uint32_t type = cursor_u32(&to->in);
        buffer_printf(&list, "%s%s = %" PRIu32, list.size ? ", " : "", feature_string(&to->in),
                      type);
    }
    line(to, "pmu mappings: %s", buffer_text(&list));
}

static void describe_groups(struct description *to)
{
    for (size_t i = 0; i < to->header->events.count; i++) {
        const struct recorded_event *leader = &to->header->events.items[i];
        SCOPED_VALUE(buffer_deinit) struct buffer list = {0};
        for (size_t member = 0; member < leader->group_size; member++)
            buffer_printf(&list, "%s%s", member ? "," : "",
                          header_event_name(to->header, i + member));
        if (list.size)
            line(to, "group: %s{%s}", *leader->group_name == '{' ? "" : leader->group_name,
                 list.bytes);
        i += MAX(leader->group_size, 1) - 1;
    }
}

static void describe_caches(struct description *to)
{
    if (cursor_u32(&to->in) != 1) /* the version of this feature */
        return;
    line(to, "CPU cache info:");
    FOR_EACH_ITEM(&to->in)
    {
        uint32_t level = cursor_u32(&to->in);
        cursor_take(&to->in, 3 * sizeof(uint32_t));
        const char *type = feature_string(&to->in), *size = feature_string(&to->in);
        line(to, " L%" PRIu32 " %-15s %8s [%s]", level, type, size, feature_string(&to->in));
    }
}

static void describe_times(struct description *to)
{
    uint64_t times[2];
    cursor_read(&to->in, times, sizeof times);
    for (size_t i = 0; i < 2; i++)
        line(to, "time of %s sample : %" PRIu64 ".%06" PRIu64, i ? "last" : "first",
             times[i] / NS_PER_SECOND, times[i] % NS_PER_SECOND / NS_PER_US);
    line(to, "sample duration : %10.3f ms", (double)(times[1] - times[0]) / 1e6);
}

static void describe_compression(struct description *to)
{
    cursor_take(&to->in, 2 * sizeof(uint32_t));
    uint32_t level = cursor_u32(&to->in);
    line(to, "compressed : Zstd, level = %" PRIu32 ", ratio = %" PRIu32, level,
         cursor_u32(&to->in));
}

static void describe_core_types(struct description *to)
{
    line(to, "hybrid cpu system:");
    FOR_EACH_ITEM(&to->in)
    {
        const char *pmu = feature_string(&to->in);
        line(to, "%s cpu list : %s", pmu, feature_string(&to->in));
    }
}

static void describe_events(struct description *to)
{
    /* In the order of their bits. */
    static const char fields[] =
        "IP|TID|TIME|ADDR|READ|CALLCHAIN|ID|CPU|PERIOD|STREAM_ID|RAW|BRANCH_STACK|REGS_USER|"
        "STACK_USER|WEIGHT|DATA_SRC|IDENTIFIER|TRANSACTION|REGS_INTR|PHYS_ADDR|AUX|CGROUP|"
        "DATA_PAGE_SIZE|CODE_PAGE_SIZE|WEIGHT_STRUCT";
    SCOPED_VALUE(string_list_deinit) string_list names = {0};
    string_list_split(&names, fields, '|');
    for (size_t i = 0; i < to->header->events.count; i++) {
        const struct perf_event_attr *attr = &to->header->events.items[i].attr;
        SCOPED_VALUE(buffer_deinit) struct buffer list = {0};
        for (size_t bit = 0; bit < names.count; bit++)
            if (attr->sample_type >> bit & 1)
                buffer_printf(&list, "%s%s", list.size ? "|" : "", names.items[bit]);
        line(to,
             "event : name = %s, type = %" PRIu32 ", config = %#" PRIx64 ", sample_%s = %" PRIu64
             ", sample_type = %s, precise_ip = %d, exclude_user = %d, exclude_kernel = %d",
             header_event_name(to->header, i), attr->type, (uint64_t)attr->config,
             attr->freq ? "freq" : "period", (uint64_t)attr->sample_period, buffer_text(&list),
             (int)attr->precise_ip, (int)attr->exclude_user, (int)attr->exclude_kernel);
    }
}

static const struct {
    void (*describe)(struct description *to);
    const char *label;
    bool is_long;
} parts[FEATURE_COUNT] = {
    [FEATURE_HOSTNAME] = {describe_text, "hostname"},
    [FEATURE_OS_RELEASE] = {describe_text, "os release"},
    [FEATURE_PERF_VERSION] = {describe_text, "perf version"},
    [FEATURE_ARCHITECTURE] = {describe_text, "arch"},
    [FEATURE_CPU_COUNTS] = {describe_cpu_counts},
    [FEATURE_CPU_NAME] = {describe_text, "cpudesc"},
    [FEATURE_CPU_ID] = {describe_text, "cpuid"},
    [FEATURE_TOTAL_MEMORY] = {describe_memory},
    [FEATURE_COMMAND_LINE] = {describe_command},
    [FEATURE_EVENT_NAMES] = {describe_events},
    [FEATURE_CPU_TOPOLOGY] = {describe_topology, "CPU_TOPOLOGY", true},
    [FEATURE_NUMA_TOPOLOGY] = {describe_nodes, "NUMA_TOPOLOGY", true},
    [FEATURE_PMU_NAMES] = {describe_pmus},
    [FEATURE_GROUPS] = {describe_groups},
    [FEATURE_CACHES] = {describe_caches, "CACHE", true},
    [FEATURE_SAMPLE_TIMES] = {describe_times},
    [FEATURE_COMPRESSION] = {describe_compression},
    [FEATURE_HYBRID_TOPOLOGY] = {describe_core_types, "HYBRID_TOPOLOGY", true},
};

void header_describe(struct header *header, bool in_full, struct buffer *out)
{
    struct description to = {header, out};
    line(&to, "========");
    struct tm local;
    char date[64];
    if (header->written && localtime_r(&header->written, &local) &&
        strftime(date, sizeof date, "%a %b %e %T %Y", &local))
        line(&to, "captured on    : %s", date);
    if (!header->is_pipe) {
        line(&to, "data offset    : %" PRIu64, header->data_offset);
        line(&to, "data size      : %" PRIu64, header->data_size);
    }
    for (enum feature feature = 0; feature < FEATURE_COUNT; feature++) {
        to.in = header->features[feature];
        to.label = parts[feature].label;
        if (!parts[feature].describe || (!to.in.at && feature != FEATURE_EVENT_NAMES))
            continue;
        if (parts[feature].is_long && !in_full)
            line(&to, "%s info available, use -I to display", to.label);
        else
            parts[feature].describe(&to);
    }
    line(&to, "========");
    buffer_add_text(out, "#\n");
}
