/* The table for people. */
#include "base/number.h"
#include "formats/stat/dialect.h"

#include <math.h>
#include <string.h>

enum { VALUE_WIDTH = 18, NAME_WIDTH = 32, METRIC_WIDTH = 35, COLUMN_WIDTH = 20, TIME_WIDTH = 17 };

static const struct {
    const char *heading;
    int width; /* of the label */
} part_columns[COUNTER_SPLIT_COUNT] = {
    [SPLIT_NONE] = {"", 0},
    [SPLIT_CPU] = {"CPU        ", 11},
    [SPLIT_CORE] = {"core            cpus ", 16},
    [SPLIT_DIE] = {"die          cpus ", 13},
    [SPLIT_SOCKET] = {"socket cpus ", 7},
    [SPLIT_NODE] = {"node   cpus ", 7},
    [SPLIT_THREAD] = {"            comm-pid      "},
};

static void end_line(struct buffer *out)
{
    size_t size = out->size;
    while (size && out->bytes[size - 1] == ' ')
        size--;
    buffer_truncate(out, size);
    buffer_add_char(out, '\n');
}

static int column_width(const struct shown_metric *metric)
{
    return MAX((int)strlen(metric->title), COLUMN_WIDTH);
}

static void write_heading(struct buffer *out, const struct stat_line *line, size_t blocks)
{
    enum { BLOCKS_PER_HEADING = 25 };
    const struct stat_style *style = line->style;
    const char *part_heading = part_columns[style->table.split].heading;
    if (!line->interval) {
        buffer_printf(out, "\n Performance counter stats for %s", line->table->log->title);
        if (line->table->runs > 1)
            buffer_printf(out, " (%zu runs)", line->table->runs);
        buffer_add_text(out, ":\n\n");
        if (!style->metric_only)
            return;
        buffer_add_text(out, part_heading);
    } else if (style->clear_screen || blocks % BLOCKS_PER_HEADING == 0) {
        buffer_printf(out, "%s#           time %s", style->clear_screen ? "\033[H\033[2J" : "",
                      part_heading);
    } else {
        return;
    }
    if (!style->metric_only)
        buffer_printf(out, "%*s unit events", VALUE_WIDTH, "counts");
    for (size_t i = 0; i < line->metric_count; i++)
        buffer_printf(out, "%*s ", column_width(&line->metrics[i]), line->metrics[i].title);
    end_line(out);
}

static void start_line(struct buffer *out, const struct stat_line *line)
{
    enum counter_split split = line->style->table.split;
    if (line->interval) {
        field_seconds(out, line->interval->end, 16);
        buffer_add_char(out, ' ');
    }
    if (split == SPLIT_THREAD)
        buffer_printf(out, "%16s-%-8d ", line->part->site.comm, line->part->site.tid);
    else if (split != SPLIT_NONE)
        field_text(out, line->part->label, -part_columns[split].width);
    if (stat_line_has_cpus(line))
        buffer_printf(out, "%4u ", line->cpus);
}

static void add_value(struct buffer *out, const struct stat_line *line)
{
    if (!stat_line_is_known(line)) {
        field_text(out, count_absence(line->count), VALUE_WIDTH);
        return;
    }
    double value = stat_line_value(line);
    int decimals = stat_line_decimals(line);
    if (line->style->group_digits)
        field_text(out, count_text(value, decimals).text, VALUE_WIDTH);
    else
        field_number(out, value, VALUE_WIDTH, decimals);
}

static void add_metric_value(struct buffer *out, const struct stat_line *line,
                             const struct shown_metric *shown, int width)
{
    static const char *const colours[] = {
        [GRADE_NOTABLE] = "33", [GRADE_POOR] = "35", [GRADE_BAD] = "31"};
    const struct metric *metric = shown->metric;
    const char *colour =
        metric && line->style->colour ? colours[metric_grade(metric, shown->value)] : NULL;
    bool is_percent = metric && metric->is_percent;
    if (colour)
        buffer_printf(out, "\033[%sm", colour);
    field_number(out, shown->value, width - is_percent, shown->decimals);
    buffer_add_text(out, is_percent ? "%" : "");
    if (colour)
        buffer_add_text(out, "\033[0m");
}

static void add_metric(struct buffer *out, const struct stat_line *line,
                       const struct shown_metric *shown)
{
    enum { WIDTH = 8 };
    buffer_add_text(out, " # ");
    /* Keeps the points of "1.32%" and "0.50" in one column. */
    bool is_padded = shown->decimals == 2 && !shown->metric->is_percent;
    add_metric_value(out, line, shown, WIDTH - is_padded);
    field_text(out, "", 1 + is_padded);
    field_text(out, shown->unit, -(METRIC_WIDTH - WIDTH - 4));
}

static void write_count(struct buffer *out, const struct stat_line *line)
{
    const struct counter *counter = line->event->counter;
    start_line(out, line);
    size_t start = out->size;
    add_value(out, line);
    buffer_add_char(out, ' ');
    field_text(out, counter->unit, -(line->unit_width + 1));
    field_text(out, line->event->name, -NAME_WIDTH);
    if (line->has_cgroups)
        buffer_printf(out, " %s", counter->cgroup);
    int indent = (int)(out->size - start);
    if (line->metric_count)
        add_metric(out, line, &line->metrics[0]);
    else
        field_text(out, "", METRIC_WIDTH);
    for (size_t i = 1; i < line->metric_count; i++) {
        end_line(out);
        start_line(out, line);
        field_text(out, "", indent);
        add_metric(out, line, &line->metrics[i]);
    }
    if (line->count->noise > 0)
        buffer_printf(out, "  ( +-%6.2f%% )", line->count->noise);
    if (count_share(line->count) < 1)
        buffer_printf(out, "  (%.2f%%)", 100 * count_share(line->count));
    end_line(out);
}

static void write_metrics(struct buffer *out, const struct stat_line *line)
{
    start_line(out, line);
    for (size_t i = 0; i < line->metric_count; i++) {
        const struct shown_metric *shown = &line->metrics[i];
        if (isnan(shown->value))
            field_text(out, "", column_width(shown));
        else
            add_metric_value(out, line, shown, column_width(shown));
        buffer_add_char(out, ' ');
    }
    end_line(out);
}

static void write_repeats(struct buffer *out, const struct stat_line *line)
{
    double mean = line->table->elapsed.ns / 1e9, error = line->table->elapsed.error_ns / 1e9;
    /* Three digits of the error. */
    int decimals = error > 0 ? (int)fmin(fmax(ceil(-log10(error)), 0) + 2, 9) : 9;
    if (line->style->list_runs) {
        buffer_printf(out, "%*s# Table of individual measurements:\n", TIME_WIDTH - decimals - 1,
                      "");
        VEC_FOR_EACH (run, &line->table->log->intervals) {
            double seconds = (double)(run->end - run->start) / 1e9;
            int bar = mean > 0 ? 1 + (int)fmin(fabs(seconds - mean) / mean * 20, 39) : 1;
            buffer_printf(out, " %*.*f (%+.*f) %.*s\n", TIME_WIDTH, decimals, seconds, decimals,
                          seconds - mean, bar, "########################################");
        }
        buffer_printf(out, "\n%*s# Final result:\n", TIME_WIDTH - decimals - 1, "");
    }
    buffer_printf(out, " %*.*f +- %.*f seconds time elapsed  ( +-%6.2f%% )\n", TIME_WIDTH, decimals,
                  mean, decimals, error, mean > 0 ? 100 * error / mean : 0);
}

static void write_footing(struct buffer *out, const struct stat_line *line)
{
    const struct counter_table *table = line->table;
    if (table->events.count)
        buffer_add_char(out, '\n');
    if (table->runs > 1)
        write_repeats(out, line);
    else
        buffer_printf(out, " %*.9f seconds time elapsed\n", TIME_WIDTH, table->elapsed.ns / 1e9);
    if (table->runs == 1 && table->log->has_usage)
        buffer_printf(out, "\n %*.9f seconds user\n %*.9f seconds sys\n\n", TIME_WIDTH,
                      table->user_ns / 1e9, TIME_WIDTH, table->system_ns / 1e9);
    buffer_add_char(out, '\n');
}

const struct stat_dialect table_dialect = {write_heading, write_count, write_metrics,
                                           write_footing};
