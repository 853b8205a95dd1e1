/* All that is known of the selected row, and of the run. */
#include "base/number.h"
#include "model/annotation.h"
#include "model/counters/summary.h"
#include "model/unit.h"
#include "ui/clocks.h"
#include "ui/frame/header.h"
#include "ui/frame/notices.h"
#include "ui/panes/rows.h"
#include "ui/time_window.h"

#include <ctype.h>
#include <string.h>

static void add_warning(struct sheet *sheet, const char *label, const char *text)
{
    if (*text)
        sheet_add_line(sheet, (struct sheet_line){label, text, STYLE_FAINT, STYLE_WARNING});
}

static void add_amount(struct sheet *sheet, const struct view *view, const char *label,
                       uint64_t period)
{
    const struct view_event *event = header_event(view);
    SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
    buffer_printf(&text, "%.2f%% · ", view_percent(view, period));
    buffer_add_text(&text, unit_amount(period, event->unit).text);
    if (strcmp(event->unit, "ns") != 0)
        buffer_printf(&text, " %s", unit_base(event->unit));
    if (view->cpus_per_period > 0)
        buffer_printf(&text, " · %.3f %s", (double)period * view->cpus_per_period,
                      clocks_busy_unit(view));
    sheet_add(sheet, label, "%s", text.bytes);
}

static void add_row(struct sheet *sheet, const struct view *view, const struct row *row)
{
    sheet_add_heading(sheet, "This row");
    for (enum sort_key key = SORT_KEY_COUNT; key--;) {
        const struct key_value *value = row_inherited_key(view, row, key);
        const struct key_value *function = row_key(row, SORT_SYMBOL);
        /* A caller may lie in another object than the rows above it. */
        if (key == SORT_DSO && function)
            sheet_add(sheet, sort_keys[key].heading, "%s", function->detail);
        else if (value && sort_keys[key].traits & KEY_IS_NUMBER)
            sheet_add(sheet, sort_keys[key].heading, "%s  %s", value->text, value->detail);
        else if (value)
            sheet_add(sheet, sort_keys[key].heading, "%s", value->full_text);
    }
    add_amount(sheet, view,
               row->kind == ROW_CALLER || view->query.view == VIEW_FOCUS ? "Share" : "Self",
               row->self);
    if (view->has_totals)
        add_amount(sheet, view, "Total", row->total);
    sheet_add(sheet, "Samples", "%s", number_grouped(row->samples).text);
    sheet_add(sheet, "Names", "%s", row->origin);
    add_warning(sheet, "Better names", row->advice);
}

static void add_sampling(struct sheet *sheet, const struct view *view)
{
    const struct view_event *event = header_event(view);
    const struct selection_sums *sums = &view->sums;
    if (event->frequency)
        sheet_add(sheet, "Event", "%s, %s samples a second", event->name,
                  number_grouped(event->frequency).text);
    else if (event->period)
        sheet_add(sheet, "Event", "%s, a sample every %s %s", event->name,
                  number_grouped(event->period).text, event->unit);
    else
        sheet_add(sheet, "Event", "%s", event->name);
    sheet_add(sheet, "Samples", "%s · %s pass the filters · %s lost · %s throttled",
              number_grouped(sums->samples).text, number_grouped(sums->shown_samples).text,
              number_grouped(sums->tally.lost).text, number_grouped(sums->tally.throttled).text);
    if (header_whole_percent(view) >= 0)
        sheet_add(sheet, "Whole stacks", "%d%%", header_whole_percent(view));
}

static void add_run(struct sheet *sheet, const struct browser *browser)
{
    const struct view *view = browser->view;
    sheet_add_heading(sheet, "This run");
    sheet_add(sheet, "Ended", "%s", browser->status.ending);
    SCOPED(free) char *window = time_window_text(browser);
    sheet_add(sheet, "Window", "%s", window);
    if (header_event(view))
        add_sampling(sheet, view);
    VEC_FOR_EACH (term, &view->query.filters)
        sheet_add(sheet, "Filter", "%s", *term);
    VEC_FOR_EACH (fact, &view->facts) {
        SCOPED(free) char *label = xstrdup(strcmp(fact->name, FACT_CPU) ? fact->name : "CPU");
        if (isascii(*label))
            *label = (char)toupper(*label);
        sheet_add(sheet, label, "%s", fact->value);
    }
    if (view->counters)
        sheet_add(sheet, "Counters", "%s", view->counters->missing);
}

static void fill(struct browser *browser, struct sheet *sheet)
{
    const struct view *view = browser->view;
    if (rows_selected(browser) && !view->annotation)
        add_row(sheet, view, rows_selected(browser));
    size_t remarks = view->annotation ? view->annotation->remarks.count : 0;
    if (remarks || view->advice.count || view->notices.count)
        sheet_add_heading(sheet, "Good to know");
    for (size_t i = 0; i < remarks; i++)
        add_warning(sheet, NULL, view->annotation->remarks.items[i]);
    VEC_FOR_EACH (advice, &view->advice)
        add_warning(sheet, NULL, *advice);
    VEC_FOR_EACH (notice, &view->notices)
        add_warning(sheet, NULL, *notice);
    notices_dismiss(browser);
    add_run(sheet, browser);
}

const struct sheet_kind details_sheet = {"Details", ACTION_DETAILS, 110, 15, .fill = fill};
