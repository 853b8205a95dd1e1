#include "formats/text.h"

#include "formats/export.h"
#include "formats/text_views.h"
#include "model/beside.h"
#include "model/counters/summary.h"
#include "model/unit.h"

#include <inttypes.h>
#include <string.h>

enum { LEVEL_INDENT = 3, MOST_INDENTED_LEVELS = 64, WIDEST_PADDING = 80 };

/* The columns of numbers, which stand before the keys. */
struct value_column {
    const char *heading;
    bool (*is_shown)(const struct view *view);
    struct number_text (*text)(const struct view *view, const struct row *row);
};

static struct number_text percent_text(const struct view *view, uint64_t period)
{
    struct number_text text = fixed_text(view_percent(view, period), 2);
    text.text[strlen(text.text)] = '%';
    return text;
}

static struct number_text self_text(const struct view *view, const struct row *row)
{
    return percent_text(view, row->self);
}

static struct number_text total_text(const struct view *view, const struct row *row)
{
    return percent_text(view, row->total);
}

static bool has_totals(const struct view *view)
{
    return view->has_totals;
}

static bool has_only_self(const struct view *view)
{
    return !view->has_totals && !view->diff;
}

static bool compares(const struct view *view)
{
    return view->diff;
}

static struct change change_of(const struct view *view, const struct row *row)
{
    return view->diff->changes.items[row - view->rows.items];
}

static struct number_text old_text(const struct view *view, const struct row *row)
{
    return unit_amount(change_of(view, row).old, view_unit(view));
}

static struct number_text new_text(const struct view *view, const struct row *row)
{
    return unit_amount(change_of(view, row).new, view_unit(view));
}

static struct number_text delta_text(const struct view *view, const struct row *row)
{
    return change_text(change_of(view, row));
}

static struct number_text verdict_text(const struct view *view, const struct row *row)
{
    struct change change = change_of(view, row);
    if (!change.significant)
        return (struct number_text){"noise"};
    return change.new > change.old ? (struct number_text){"MORE"} : (struct number_text){"LESS"};
}

static const struct value_column value_columns[] = {
    {"Children", has_totals, total_text},   {"    Self", has_totals, self_text},
    {"Overhead", has_only_self, self_text}, {"     Old", compares, old_text},
    {"     New", compares, new_text},       {"  Change", compares, delta_text},
    {"Verdict", compares, verdict_text},
};

struct layout {
    const struct view *view;
    bool nested;   /* one key a row, indented by depth */
    size_t indent; /* of the deepest row */
    VEC(const struct value_column *) values;
    size_t key_widths[SORT_KEY_COUNT]; /* in the order of the view's keys */
    struct buffer cell;
};

static void layout_deinit(struct layout *layout)
{
    VEC_FREE(&layout->values);
    buffer_deinit(&layout->cell);
}

static void repeat(FILE *out, char c, size_t count)
{
    while (count--)
        fputc(c, out);
}

/* In characters. */
static size_t text_width(const char *text)
{
    size_t width = 0;
    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

/* Valid until the next call. */
static const char *key_text(struct layout *layout, const struct row *row, size_t index)
{
    const struct key_value *key = &row->keys[index];
    struct buffer *cell = &layout->cell;
    buffer_truncate(cell, 0);
    if (key->key == SORT_SYMBOL)
        buffer_add_text(cell, row->code == CODE_KERNEL ? "[k] " : "[.] ");
    buffer_add_text(cell, key->text);
    if ((sort_keys[key->key].traits & KEY_IS_NUMBER) && *key->detail) {
        buffer_add_char(cell, ':');
        buffer_add_text(cell, key->detail);
    }
    return buffer_text(cell);
}

static size_t indent_of(const struct row *row)
{
    return (size_t)MIN(row->depth, MOST_INDENTED_LEVELS) * LEVEL_INDENT;
}

static void layout_init(struct layout *layout, const struct view *view)
{
    *layout = (struct layout){.view = view};
    for (size_t i = 0; i < ARRAY_LENGTH(value_columns); i++)
        if (value_columns[i].is_shown(view))
            VEC_PUSH(&layout->values, &value_columns[i]);
    for (size_t i = 0; i < view->keys.count; i++)
        layout->key_widths[i] = strlen(sort_keys[view->keys.keys[i]].heading);
    layout->nested = view->query.hierarchy && view->query.view == VIEW_TREE;
    VEC_FOR_EACH (row, &view->rows) {
        if (row->kind != ROW_KEYS || row->key_count != view->keys.count)
            continue;
        /* The last column needs no padding, and one long name must not widen every line. */
        for (size_t i = 0; i + 1 < row->key_count; i++) {
            size_t width = MIN(text_width(key_text(layout, row, i)), WIDEST_PADDING);
            layout->key_widths[i] = MAX(layout->key_widths[i], width);
        }
    }
    if (layout->nested && view->keys.count)
        layout->indent = (view->keys.count - 1) * LEVEL_INDENT;
}

static void write_headings(FILE *out, const struct layout *layout, bool as_dots)
{
    fputs("# ", out);
    repeat(out, as_dots ? '.' : ' ', layout->indent);
    VEC_FOR_EACH (column, &layout->values) {
        if (as_dots)
            repeat(out, '.', strlen((*column)->heading));
        else
            fputs((*column)->heading, out);
        fputs("  ", out);
    }
    const struct key_list *keys = &layout->view->keys;
    for (size_t i = 0; i < keys->count; i++) {
        const char *heading = sort_keys[keys->keys[i]].heading;
        size_t width = layout->nested ? strlen(heading) : layout->key_widths[i];
        if (i)
            fputs(!layout->nested ? "  " : as_dots ? "..." : " / ", out);
        if (as_dots)
            repeat(out, '.', width);
        else
            fprintf(out, "%-*s", (int)width, heading);
    }
    fputs(as_dots ? "\n#\n" : "\n", out);
}

static void write_row(FILE *out, struct layout *layout, const struct row *row)
{
    repeat(out, ' ', indent_of(row));
    VEC_FOR_EACH (column, &layout->values) {
        struct number_text value = (*column)->text(layout->view, row);
        size_t width = strlen((*column)->heading), length = strlen(value.text);
        repeat(out, ' ', 2 + (width > length ? width - length : 0));
        fputs(value.text, out);
    }
    repeat(out, ' ', layout->indent);
    if (row->kind != ROW_KEYS) {
        fputs(row->kind == ROW_CALLER ? "  <- " : "  ", out);
        fputs(row->label, out);
        fputs(row->inlined ? " (inlined)" : "", out);
    }
    for (size_t i = 0; row->kind == ROW_KEYS && i < row->key_count; i++) {
        const char *text = key_text(layout, row, i);
        fputs("  ", out);
        fputs(text, out);
        if (i + 1 < row->key_count)
            repeat(out, ' ', layout->key_widths[i] - MIN(text_width(text), layout->key_widths[i]));
    }
    fputc('\n', out);
}

static void write_counters(FILE *out, const struct counter_summary *counters)
{
    if (!counters)
        return;
    fputs("#\n", out);
    VEC_FOR_EACH (row, &counters->rows) {
        fprintf(out, "# %18s %-4s %s%s", row->value_text, row->unit, row->part,
                *row->part ? " " : "");
        if (*row->metric_text)
            fprintf(out, "%-24s %s\n", row->event, row->metric_text);
        else
            fprintf(out, "%s\n", row->event);
    }
    if (*counters->missing)
        fprintf(out, "# %s\n", counters->missing);
}

static void write_context(FILE *out, const struct view *view)
{
    SCOPED_VALUE(context_deinit) struct context context;
    context_init(&context, view);
    VEC_FOR_EACH (line, &context.lines)
        fprintf(out, "# %-8s: %s\n", line->name, line->value);
    write_counters(out, view->counters);
}

/* As perf abbreviates it: 2987 is "2K". */
static void write_sample_count(FILE *out, uint64_t count)
{
    const char *unit = " KMG";
    for (; count > 1000 && unit[1]; unit++)
        count /= 1000;
    fprintf(out, "%" PRIu64 "%c", count, *unit);
}

static void write_sums(FILE *out, const struct view *view)
{
    const struct selection_sums *sums = &view->sums;
    bool absolute = view->query.absolute;
    fprintf(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n# Samples: ", sums->tally.lost);
    write_sample_count(out, absolute ? sums->samples : sums->shown_samples);
    fprintf(out, " of event '%s'\n# Event count (approx.): %" PRIu64 "\n#\n",
            view->events.items[view->query.event].name,
            (absolute ? sums->period : sums->shown_period) /
                unit_scale(unit_decimals(view_unit(view))));
}

static void write_total_change(FILE *out, const struct view *view)
{
    struct change total = view->diff->total;
    fprintf(out, "#\n# Samples: %s old and %s new of event '%s'\n# Total: %s\n#\n",
            number_grouped(total.old_samples).text, number_grouped(view->sums.shown_samples).text,
            view->events.items[view->query.event].name, change_phrase(total, view_unit(view)).text);
}

static void write_event(FILE *out, const struct view *view)
{
    if (!view->events.count) {
        fputs("#\n# No samples were recorded.\n", out);
        return;
    }
    (view->diff ? write_total_change : write_sums)(out, view);
    if (text_views_write(out, view))
        return;

    SCOPED_VALUE(layout_deinit) struct layout layout;
    layout_init(&layout, view);
    write_headings(out, &layout, false);
    write_headings(out, &layout, true);
    VEC_FOR_EACH (row, &view->rows)
        write_row(out, &layout, row);
    fputc('\n', out);
}

void text_write_view(FILE *out, const struct view *view)
{
    write_context(out, view);
    write_event(out, view);
}

struct error *text_write(FILE *out, const struct store *store, const struct query *query)
{
    uint16_t first, end;
    export_events(store, query, &first, &end);
    for (uint16_t event = first; event < end; event++) {
        SCOPED(view_destroy) struct view *view = export_view_as_shown(store, query, event);
        TRY(text_views_check(store, view));
        if (event == first)
            write_context(out, view);
        write_event(out, view);
        if (view->beside && view->beside->column_count == store->events.count)
            break;
    }
    return NULL;
}
