#include "formats/text_views.h"

#include "base/text.h"
#include "formats/digits.h"
#include "formats/text/annotation.h"
#include "model/beside.h"
#include "model/timeline.h"

#include <math.h>
#include <string.h>

enum { MOST_INDENT = 128 };

static void write_percent(FILE *out, int width, double percent)
{
    fprintf(out, "%*s%%", width - 1, fixed_text(percent, 2).text);
}

static void add_name(struct buffer *name, const struct row *row)
{
    if (!row->key_count)
        buffer_printf(name, row->kind == ROW_MORE ? "[%s]" : "%s", row->label);
    for (const struct key_value *key = row->keys; key && key < row->keys + row->key_count; key++) {
        buffer_printf(name, "%s%s", key > row->keys ? "  " : "", key->text);
        if (key->key == SORT_SYMBOL && row->code == CODE_KERNEL)
            buffer_add_text(name, " [k]");
        if ((sort_keys[key->key].traits & KEY_IS_NUMBER) && *key->detail)
            buffer_printf(name, ":%s", key->detail);
    }
    buffer_printf(name, "%s%s", row->inlined ? " (inlined)" : "",
                  row->recursive ? " (recursive)" : "");
}

static void write_name(FILE *out, const struct row *row, const char *mark)
{
    SCOPED_VALUE(buffer_deinit) struct buffer name = {0};
    add_name(&name, row);
    fprintf(out, "  %*s%s%s\n", MIN(row->depth * 2, MOST_INDENT), "", mark, buffer_text(&name));
}

static const char *mark_of(const struct row *row)
{
    return row->kind == ROW_CALLER || row->kind == ROW_NO_CALLER ? "<- " : "";
}

static void write_calls(FILE *out, const struct view *view)
{
    fputs(view->has_totals ? "#  Total    Self  Calls, from the top down\n#\n"
                           : "#   Self  Functions, and their callers\n#\n",
          out);
    VEC_FOR_EACH (row, &view->rows) {
        if (view->has_totals)
            write_percent(out, 8, view_percent(view, row->total));
        write_percent(out, 8, view_percent(view, row->self));
        write_name(out, row, mark_of(row));
    }
}

static void write_focus(FILE *out, const struct view *view)
{
    uint64_t whole = 0;
    VEC_FOR_EACH (row, &view->rows)
        whole += row->kind == ROW_KEYS ? row->total : 0;
    fputs("#  Total   Of it  Callers (<-), the function, and its callees (->)\n#\n", out);
    VEC_FOR_EACH (row, &view->rows) {
        write_percent(out, 8, view_percent(view, row->total));
        write_percent(out, 8, whole ? 100 * ((double)row->total / (double)whole) : 0);
        write_name(out, row, row->kind == ROW_KEYS ? "" : *mark_of(row) ? "  <- " : "  -> ");
    }
}

static void write_lane(FILE *out, const struct timeline *timeline, const float *lane, float highest)
{
    static const char shades[] = " .:-=+*#%@";
    fputs(" |", out);
    for (uint32_t column = 0; column < timeline->column_count; column++) {
        float level = lane[column] > 0 ? MAX(lane[column] / highest * 9 + 0.5F, 1) : 0;
        fputc(shades[(int)MIN(level, 9)], out);
    }
    fputc('|', out);
}

static void write_timeline(FILE *out, const struct view *view)
{
    const struct timeline *timeline = view->timeline;
    bool is_time = strcmp(view_unit(view), "ns") == 0;
    fprintf(out, "# From %.3f s to %.3f s, %s a column; shades \".:-=+*#%%@\" run up to %s %s\n#\n",
            (double)timeline->start / 1e9, (double)view->history_end / 1e9,
            number_duration(timeline->step).text,
            number_short(timeline->highest / (is_time ? 1e9 : 1)).text,
            is_time ? "CPUs" : "a second");
    fprintf(out, "#   Self  Peak at  %*s  %s\n#\n", (int)timeline->column_count + 1, "",
            sort_keys[view->keys.keys[0]].heading);
    for (size_t i = 0; i < view->rows.count; i++) {
        uint64_t peak = timeline_column_start(timeline, timeline_peak(timeline, i));
        write_percent(out, 8, view_percent(view, view->rows.items[i].self));
        fprintf(out, "%8.2fs", (double)peak / 1e9);
        write_lane(out, timeline, timeline_lane(timeline, i), timeline->highest);
        write_name(out, &view->rows.items[i], "");
    }
}

static int width_under(const char *heading)
{
    return (int)MAX(strlen(heading), 7) + 2;
}

static void write_beside(FILE *out, const struct view *view)
{
    const struct beside *beside = view->beside;
    fputc('#', out);
    for (size_t i = 0; i < beside->column_count; i++) {
        const char *name = view->events.items[beside->columns[i].event].name;
        fprintf(out, "%*s", width_under(name), name);
    }
    for (size_t i = 0; i < beside->ratio_count; i++)
        fprintf(out, "%*s", width_under(beside->ratios[i].heading), beside->ratios[i].heading);
    for (size_t i = 0; i < view->keys.count; i++)
        fprintf(out, "%s%s", i ? " / " : "  ", sort_keys[view->keys.keys[i]].heading);
    fputs("\n#\n", out);
    for (size_t row = 0; row < view->rows.count; row++) {
        fputc(' ', out);
        for (size_t i = 0; i < beside->column_count; i++) {
            const struct event_column *column = &beside->columns[i];
            write_percent(
                out, width_under(view->events.items[column->event].name),
                100 * ((double)column->weights[row].period / (double)MAX(column->whole, 1)));
        }
        for (size_t i = 0; i < beside->ratio_count; i++) {
            const struct event_ratio *ratio = &beside->ratios[i];
            double value = beside_ratio(ratio, row);
            if (!isnan(value) && ratio->is_percent)
                write_percent(out, width_under(ratio->heading), value);
            else
                fprintf(out, "%*s", width_under(ratio->heading),
                        isnan(value) ? "-" : fixed_text(value, 2).text);
        }
        write_name(out, &view->rows.items[row], mark_of(&view->rows.items[row]));
    }
}

bool text_views_write(FILE *out, const struct view *view)
{
    static void (*const writers[VIEW_KIND_COUNT])(FILE *, const struct view *) = {
        [VIEW_CALLS] = write_calls,
        [VIEW_FLAME] = write_calls,
        [VIEW_TIMELINE] = write_timeline,
        [VIEW_FOCUS] = write_focus,
        [VIEW_ANNOTATE] = text_write_annotation,
    };
    __auto_type write = view->beside ? write_beside : writers[view->query.view];
    if (write) {
        write(out, view);
        fputc('\n', out);
    }
    return write;
}

struct error *text_views_check(const struct store *store, const struct view *view)
{
    const char *name = view->query.function_name;
    if (!name || view->query.function)
        return NULL;
    struct nearest_word nearest = {.typed = name};
    VEC_FOR_EACH (function, &store->functions)
        nearest_word_offer(&nearest, store_text(store, function->short_name));
    struct error *error = error_new("no sampled function is called '%s'", name);
    if (nearest.best)
        return error_hint(error, "did you mean %s?", nearest.best);
    return error_hint(error, "'--sort symbol' lists them; an inlined one needs --inline");
}
