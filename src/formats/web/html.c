#include "formats/web.h"

#include "base/embed.h"
#include "formats/context.h"
#include "formats/digits.h"
#include "formats/export.h"
#include "formats/web/flame.h"
#include "formats/web/markup.h"
#include "model/counters/summary.h"
#include "model/diff.h"
#include "model/unit.h"

#include <math.h>
#include <string.h>

EMBED_FILE(page_style, "src/formats/web/page.css");
EMBED_FILE(page_script, "src/formats/web/page.js");

enum { FIRST_ROWS = 12, FIRST_TOP_ROWS = 30, OPEN_PERCENT = 5 };

static void write_element(FILE *out, const char *tag, const char *clean)
{
    fprintf(out, "<%s>", tag);
    put_markup(out, clean);
    fprintf(out, "</%s>", tag);
}

static void write_context(FILE *out, const struct view *view)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
          "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n",
          out);
    write_element(out, "title", context_title(view));
    fprintf(out, "\n<style>\n%s</style>\n<script>\n%s</script>\n", page_style, page_script);
    write_element(out, "h1", context_title(view));

    SCOPED_VALUE(context_deinit) struct context context;
    context_init(&context, view);
    fputs("\n<dl class=\"context\">\n", out);
    VEC_FOR_EACH (line, &context.lines) {
        if (strcmp(line->name, FACT_TARGET) == 0)
            continue;
        fputs("<div>", out);
        write_element(out, "dt", line->name);
        write_element(out, "dd", line->value);
        fputs("</div>\n", out);
    }
    fputs("</dl>\n", out);
}

static void write_panel(FILE *out, const struct counter_panel *panel)
{
    const struct counter_history *history = &panel->history;
    fputs("<div class=\"card\">", out);
    put_markup(out, panel->label);
    write_element(out, "b", panel->text);
    if (history->count > 1) {
        float top = history->top;
        for (uint32_t i = 0; i < history->count; i++)
            top = fmaxf(top, history->points[i]);
        fprintf(out, "<svg viewBox=\"0 0 %u 1\" preserveAspectRatio=\"none\"><polyline points=\"",
                history->count - 1);
        for (uint32_t i = 0; i < history->count; i++)
            if (isfinite(history->points[i]))
                fprintf(out, "%u,%.3f ", i, 1 - history->points[i] / top);
        fputs("\"/></svg>", out);
    }
    fputs("</div>\n", out);
}

static void write_counters(FILE *out, const struct counter_summary *counters)
{
    if (!counters)
        return;
    fputs("<h2>Counters</h2>\n<div class=\"panels\">\n", out);
    VEC_FOR_EACH (panel, &counters->panels)
        write_panel(out, panel);
    fprintf(out,
            "</div>\n<details class=\"card counters\"%s><summary>All counts</summary><table>\n",
            counters->panels.count ? "" : " open");
    VEC_FOR_EACH (row, &counters->rows) {
        const char *cells[] = {*row->part ? row->part : row->event, row->value_text, row->unit,
                               row->rate_text, row->metric_text};
        fputs("<tr>", out);
        for (size_t i = 0; i < ARRAY_LENGTH(cells); i++)
            write_element(out, "td", cells[i]);
        fputc('\n', out);
    }
    fputs("</table>", out);
    if (*counters->missing)
        write_element(out, "p", counters->missing);
    fputs("</details>\n", out);
}

static void write_names(FILE *out, const struct view *view, const struct row *row)
{
    for (size_t i = row->key_count; i-- > 0;) {
        const struct key_value *key = &row->keys[i];
        if (key->key == SORT_SYMBOL) {
            fputs("<button class=\"name\">", out);
            put_markup(out, key->text);
            fputs("</button>", out);
        } else if (i + 1 < row->key_count) {
            write_element(out, "small", key->text);
        } else {
            put_markup(out, key->text);
        }
        if (*key->detail && (key->key != SORT_SYMBOL || !key_list_has(&view->keys, SORT_DSO)) &&
            strcmp(key->detail, "[unknown]") != 0)
            write_element(out, "small", key->detail);
    }
}

/* The attributes and the cells before the name. */
static void write_numbers(FILE *out, const struct view *view, size_t index)
{
    const struct row *row = &view->rows.items[index];
    const char *unit = view_unit(view), *class = "";
    double bar = view_percent(view, row->self);
    const struct change *change = view->diff ? &view->diff->changes.items[index] : NULL;
    if (change) {
        struct change total = view->diff->total;
        class = !change->significant ? " noise" : change->new > change->old ? " more" : " less";
        bar = 100 * fabs((double)change->new - (double)change->old) /
              (double)MAX(MAX(total.old, total.new), 1);
    }
    fprintf(out, " class=\"row%s\" style=\"--depth:%u;--bar:%s%%\">", class, row->depth,
            fixed_text(bar, 1).text);
    if (change)
        fprintf(out, "<b>%s</b><b>%s</b><b>%s</b><i></i>", unit_amount(change->old, unit).text,
                unit_amount(change->new, unit).text, change_text(*change).text);
    else
        fprintf(out, "<b>%s%%</b><b>%s%%</b><b>%s</b><i></i>",
                fixed_text(view_percent(view, row->total), 2).text, fixed_text(bar, 2).text,
                unit_amount(row->self, unit).text);
}

/* Writes the siblings that start at `index`, and returns the index after their last descendant. */
static size_t write_rows(FILE *out, const struct view *view, size_t index)
{
    const struct row *rows = view->rows.items;
    unsigned depth = rows[index].depth;
    size_t count = 0, first = depth ? FIRST_ROWS : FIRST_TOP_ROWS;
    for (; index < view->rows.count && rows[index].depth == depth; count++) {
        if (count == first)
            fprintf(
                out,
                "<details><summary class=\"row rest\" style=\"--depth:%u\"><b></b><b></b><b></b>"
                "<i></i><span>smaller rows</span></summary>\n",
                depth);
        const struct row *row = &rows[index];
        bool is_parent = index + 1 < view->rows.count && row[1].depth > depth;
        bool is_hot = view_percent(view, row->self) >= OPEN_PERCENT;
        fputs(!is_parent ? "<div" : is_hot ? "<details open><summary" : "<details><summary", out);
        write_numbers(out, view, index++);
        fputs("<span>", out);
        write_names(out, view, row);
        fputs(is_parent ? "</span></summary>\n" : "</span></div>\n", out);
        if (is_parent) {
            index = write_rows(out, view, index);
            fputs("</details>\n", out);
        }
    }
    if (count > first)
        fputs("</details>\n", out);
    return index;
}

static void write_tree(FILE *out, const struct view *view)
{
    fprintf(out,
            "<div class=\"card tree\"><div class=\"row head\" style=\"--depth:0\">%s<i></i><span>",
            view->diff ? "<b>Old</b><b>New</b><b>Change</b>" : "<b>Total</b><b>Self</b><b></b>");
    for (size_t i = 0; i < view->keys.count; i++)
        fprintf(out, "%s%s", i ? " / " : "", sort_keys[view->keys.keys[i]].heading);
    fputs("</span></div>\n", out);
    if (view->rows.count)
        write_rows(out, view, 0);
    fputs("</div>\n", out);
}

static void write_event(FILE *out, const struct store *store, const struct view *view)
{
    fputs("<article>\n<h2>", out);
    put_markup(out, view->events.items[view->query.event].name);
    if (view->diff)
        fprintf(out, "<small>%s</small>", change_phrase(view->diff->total, view_unit(view)).text);
    else
        fprintf(out, "<small>%s samples, %s lost</small>",
                number_grouped(view->sums.shown_samples).text,
                number_grouped(view->sums.tally.lost).text);
    fputs("</h2>\n<div class=\"card graph\">\n", out);
    flame_write(out, store, view, NULL, NULL);
    fputs("</div>\n", out);
    write_tree(out, view);
    fputs("</article>\n", out);
}

struct error *html_write(FILE *out, const struct store *store, const struct query *query)
{
    struct query nested = *query;
    nested.hierarchy = true;
    for (uint16_t event = 0; event < (uint16_t)MAX(store->events.count, 1); event++) {
        SCOPED(view_destroy) struct view *view = export_view_in_full(store, &nested, event, true);
        if (!event) {
            write_context(out, view);
            write_counters(out, view->counters);
        }
        if (view->events.count)
            write_event(out, store, view);
    }
    fputs("</html>\n", out);
    return NULL;
}
