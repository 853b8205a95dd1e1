#include "ui/frame/frame.h"

#include "ui/baseline.h"
#include "ui/frame/footer.h"
#include "ui/frame/header.h"
#include "ui/frame/notices.h"
#include "ui/frame/panels.h"
#include "ui/frame/tabs.h"
#include "ui/frame/wrap.h"
#include "ui/panes/pane.h"
#include "ui/search.h"

/* From this height on, blank lines set the parts off. */
enum { ROOMY_HEIGHT = 36 };

void frame_guess_page(const struct canvas *canvas, struct query *query)
{
    query->page_rows = (uint32_t)MAX(canvas->height - 7, 1);
    query->page_columns = timeline_pane_columns(canvas->width);
}

static struct pen take_line(struct browser *browser, struct area *area)
{
    struct area line = area_take_top(area, 1);
    return pen_at(&browser->canvas, (struct area){1, line.y, line.width - 2, line.height}, 0);
}

static void draw_parts(struct browser *browser, struct area screen)
{
    struct area rest = screen, footer = area_take_bottom(&rest, 1);
    int gap = screen.height >= ROOMY_HEIGHT;
    header_draw_title(browser, take_line(browser, &rest));
    header_draw_banner(browser, &rest);
    area_take_top(&rest, gap);
    if (panels_draw(browser, &rest))
        area_take_top(&rest, gap);
    tabs_draw(browser, take_line(browser, &rest));

    /* The lines that come and go do not count, or the folds would shift with them. */
    uint32_t page_rows = (uint32_t)MAX(rest.height - 2, 1);
    uint32_t page_columns = timeline_pane_columns(screen.width);
    if (browser->query.page_rows != page_rows || browser->query.page_columns != page_columns) {
        browser->query.page_rows = page_rows;
        browser->query.page_columns = page_columns;
        browser_ask(browser);
    }
    if (browser->trail.steps.count)
        trail_draw(browser, take_line(browser, &rest));
    else
        area_take_top(&rest, gap);
    baseline_draw(browser, &rest);
    notices_draw(browser, &rest);
    search_draw(browser, &rest);
    pane_shown(browser)->draw(browser, rest);
    if (browser->sheet.kind)
        sheet_draw(browser, (struct area){0, 1, screen.width, screen.height - 2});
    if (!browser->prompt.kind && !browser->message)
        footer_draw(browser, take_line(browser, &footer));
}

void frame_draw(struct browser *browser)
{
    struct canvas *canvas = &browser->canvas;
    terminal_blank(browser->terminal, canvas);
    browser->zones.count = 0;
    browser->needs_layout = false;
    struct area screen = {0, 0, canvas->width, canvas->height};
    if (!browser->view) {
        struct pen pen = take_line(browser, &screen);
        pen_text(&pen, STYLE_ACCENT, "ptop");
        pen_text(&pen, STYLE_FAINT, "  starting…");
        return;
    }
    draw_parts(browser, screen);
    if (browser->prompt.kind)
        prompt_draw(browser, screen);
    else if (browser->message)
        wrap_draw_at_foot(canvas, screen, browser->message_style, browser->message);
}
