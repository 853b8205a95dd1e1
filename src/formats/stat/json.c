/* One object a line, with perf's keys, order and spacing, which scripts match with grep too. */
#include "formats/stat/dialect.h"

#include <math.h>

/* The text is clean, so only these two need an escape. */
static void add_string(struct buffer *out, const char *text)
{
    buffer_add_char(out, '"');
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            buffer_add_char(out, '\\');
        buffer_add_char(out, *text);
    }
    buffer_add_char(out, '"');
}

static void add_key(struct buffer *out, const char *key)
{
    if (out->bytes[out->size - 1] != '{')
        buffer_add_text(out, ", ");
    add_string(out, key);
    buffer_add_text(out, " : ");
}

static void add_text(struct buffer *out, const char *key, const char *text)
{
    add_key(out, key);
    add_string(out, text);
}

static void add_number(struct buffer *out, const char *key, int decimals, double value)
{
    add_key(out, key);
    field_number(out, value, 0, decimals);
}

static void add_quoted_number(struct buffer *out, const char *key, int decimals, double value)
{
    add_key(out, key);
    buffer_add_char(out, '"');
    field_number(out, value, 0, decimals);
    buffer_add_char(out, '"');
}

static void start_line(struct buffer *out, const struct stat_line *line)
{
    enum counter_split split = line->style->table.split;
    buffer_add_char(out, '{');
    if (line->interval) {
        add_key(out, "interval");
        field_seconds(out, line->interval->end, 0);
    }
    if (split == SPLIT_CPU)
        add_quoted_number(out, "cpu", 0, line->part->site.cpu);
    else if (split != SPLIT_NONE)
        add_text(out, counter_split_name(split), line->part->label);
    if (stat_line_has_cpus(line))
        add_number(out, "aggregate-number", 0, line->cpus);
}

static void end_with_metric(struct buffer *out, const struct stat_line *line, size_t index)
{
    bool exists = index < line->metric_count;
    add_number(out, "metric-value", 6, exists ? line->metrics[index].value : 0);
    add_text(out, "metric-unit", exists ? line->metrics[index].unit : "");
    buffer_add_text(out, "}\n");
}

static void write_count(struct buffer *out, const struct stat_line *line)
{
    start_line(out, line);
    if (stat_line_is_known(line))
        add_quoted_number(out, "counter-value", 6, stat_line_value(line));
    else
        add_text(out, "counter-value", count_absence(line->count));
    add_text(out, "unit", line->event->counter->unit);
    add_text(out, "event", line->event->name);
    if (line->has_cgroups)
        add_text(out, "cgroup", line->event->counter->cgroup);
    if (stat_line_has_noise(line))
        add_number(out, "variance", 2, line->count->noise);
    add_number(out, "event-runtime", 0, line->count->running);
    add_number(out, "pcnt-running", 2, 100 * count_share(line->count));
    end_with_metric(out, line, 0);
    for (size_t i = 1; i < line->metric_count; i++) {
        start_line(out, line);
        end_with_metric(out, line, i);
    }
}

static void write_metrics(struct buffer *out, const struct stat_line *line)
{
    start_line(out, line);
    for (size_t i = 0; i < line->metric_count; i++) {
        const struct shown_metric *shown = &line->metrics[i];
        if (isnan(shown->value))
            add_text(out, shown->title, "");
        else
            add_quoted_number(out, shown->title, shown->decimals, shown->value);
    }
    buffer_add_text(out, "}\n");
}

const struct stat_dialect json_dialect = {.count = write_count, .metrics = write_metrics};
