/* [TIME], [PART, [CPUS]], VALUE, UNIT, EVENT, [CGROUP], [NOISE], RUNNING, SHARE, METRIC, UNIT */
#include "formats/stat/dialect.h"

#include <math.h>
#include <string.h>

/* Names come from the programs that are watched: one must not forge a field, or pass for a formula
 * in a spreadsheet. */
static void add_text(struct buffer *out, const struct stat_line *line, const char *text)
{
    const char *separator = line->style->separator;
    bool is_quoted = strstr(text, separator) || strchr(text, '"');
    buffer_add_text(out, is_quoted ? "\"" : "");
    buffer_add_text(out, *text && strchr("=+-@", *text) ? "'" : "");
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        buffer_add(out, text, (size_t)(quote - text));
        buffer_add_text(out, "\"\"");
    }
    buffer_add_text(out, text);
    buffer_add_text(out, is_quoted ? "\"" : "");
    buffer_add_text(out, separator);
}

static void add_number(struct buffer *out, const struct stat_line *line, double value, int decimals)
{
    if (!isnan(value))
        field_number(out, value, 0, decimals);
    buffer_add_text(out, line->style->separator);
}

static bool has_time(const struct stat_line *line)
{
    return line->interval ||
           (line->table->log->timing == TIMING_INTERVALS && !line->style->no_summary_mark);
}

static void write_heading(struct buffer *out, const struct stat_line *line, size_t blocks)
{
    enum counter_split split = line->style->table.split;
    if (!line->style->metric_only || blocks)
        return;
    if (has_time(line))
        buffer_printf(out, " time%s", line->style->separator);
    if (split != SPLIT_NONE)
        add_text(out, line, split == SPLIT_THREAD ? "comm-pid" : counter_split_name(split));
    if (stat_line_has_cpus(line))
        add_text(out, line, "cpus");
    for (size_t i = 0; i < line->metric_count; i++)
        add_text(out, line, line->metrics[i].title);
    buffer_add_char(out, '\n');
}

static void start_line(struct buffer *out, const struct stat_line *line)
{
    enum { TIME_WIDTH = 16 };
    if (line->interval)
        field_seconds(out, line->interval->end, TIME_WIDTH);
    else if (has_time(line))
        field_text(out, "summary", TIME_WIDTH);
    if (has_time(line))
        buffer_add_text(out, line->style->separator);
    if (line->style->table.split != SPLIT_NONE)
        add_text(out, line, line->part->label);
    if (stat_line_has_cpus(line))
        add_number(out, line, line->cpus, 0);
}

static void end_with_metric(struct buffer *out, const struct stat_line *line, size_t index)
{
    struct shown_metric shown =
        index < line->metric_count ? line->metrics[index] : (struct shown_metric){NULL, NAN, ""};
    add_number(out, line, shown.value, shown.decimals);
    buffer_add_text(out, shown.unit);
    buffer_add_char(out, '\n');
}

static void write_count(struct buffer *out, const struct stat_line *line)
{
    const char *separator = line->style->separator;
    const struct count *count = line->count;
    start_line(out, line);
    if (stat_line_is_known(line))
        add_number(out, line, stat_line_value(line), stat_line_decimals(line));
    else
        add_text(out, line, count_absence(count));
    add_text(out, line, line->event->counter->unit);
    add_text(out, line, line->event->name);
    if (line->has_cgroups)
        add_text(out, line, line->event->counter->cgroup);
    if (stat_line_has_noise(line))
        buffer_printf(out, "%.2f%%%s", count->noise, separator);
    add_number(out, line, count->running, 0);
    add_number(out, line, 100 * count_share(count), 2);
    end_with_metric(out, line, 0);
    for (size_t i = 1; i < line->metric_count; i++) {
        start_line(out, line);
        for (int empty = 5 + line->has_cgroups + stat_line_has_noise(line); empty > 0; empty--)
            buffer_add_text(out, separator);
        end_with_metric(out, line, i);
    }
}

static void write_metrics(struct buffer *out, const struct stat_line *line)
{
    start_line(out, line);
    for (size_t i = 0; i < line->metric_count; i++)
        add_number(out, line, line->metrics[i].value, line->metrics[i].decimals);
    buffer_add_char(out, '\n');
}

const struct stat_dialect csv_dialect = {write_heading, write_count, write_metrics};
