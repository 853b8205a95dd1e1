#include "ui/ui.h"

#include "base/clock.h"
#include "ui/browser.h"
#include "ui/dispatch.h"
#include "ui/frame/frame.h"

#include <errno.h>

struct ui {
    struct ui_options options;
    struct keymap keymap;
    struct theme theme;
    struct terminal *terminal;
};

bool ui_suits_terminal(void)
{
    return terminal_is_capable();
}

struct error *ui_create(const struct ui_options *options, struct ui **out)
{
    SCOPED(ui_destroy) struct ui *ui = xcalloc(1, sizeof *ui);
    ui->options = *options;
    theme_init(&ui->theme);
    for (enum style style = 0; style < STYLE_COUNT; style++)
        if (options->looks[style])
            TRY(theme_set(&ui->theme, style, options->looks[style]));
    TRY(keymap_load(&ui->keymap, "default"));
    if (options->keymap)
        TRY(keymap_load(&ui->keymap, options->keymap));
    TRY(terminal_create(&ui->terminal));
    *out = TAKE(ui);
    return NULL;
}

void ui_destroy(struct ui *ui)
{
    if (ui->terminal)
        terminal_destroy(ui->terminal);
    keymap_deinit(&ui->keymap);
    free(ui);
}

/* Sleeps until something happens or `deadline` comes, and takes it in. */
static struct error *await_news(struct browser *browser, uint64_t deadline)
{
    enum { ENGINE = TERMINAL_WAIT_COUNT, SAVE, WAIT_COUNT };
    struct pollfd waits[WAIT_COUNT] = {
        [ENGINE] = {engine_fd(browser->engine), POLLIN},
        [SAVE] = {save_fd(&browser->save), POLLIN},
    };
    terminal_waits(browser->terminal, waits);
    if (poll(waits, WAIT_COUNT, clock_ms_until(deadline)) < 0)
        return errno == EINTR ? NULL : error_errno(errno, "cannot wait for the terminal");

    /* Keys come before a refresh: they were meant for the rows that are on the screen. */
    struct terminal_news news = terminal_read(browser->terminal, waits, &browser->typed);
    if (news.interrupted)
        dispatch_action(browser, ACTION_INTERRUPT);
    browser->is_done |= news.gone;
    struct engine *polled = browser->engine;
    dispatch_typed(browser);
    if (waits[ENGINE].revents && browser->engine == polled)
        browser_receive(browser);
    if (waits[SAVE].revents)
        save_report(browser);
    dispatch_typed(browser);
    return NULL;
}

static struct error *browse(struct browser *browser)
{
    while (!browser->is_done) {
        uint64_t deadline = browser_tick(browser);
        frame_draw(browser);
        browser_send(browser);
        terminal_show(browser->terminal, &browser->canvas);
        TRY(await_news(browser, deadline));
    }
    return NULL;
}

struct error *ui_run(struct ui *ui, struct engine *engine, struct query *query)
{
    SCOPED_VALUE(browser_deinit)
    struct browser browser = {
        .options = &ui->options, .keymap = &ui->keymap, .terminal = ui->terminal};
    browser.columns[COLUMN_SAMPLES] = ui->options.shows_samples ? COLUMN_SHOWN : COLUMN_AS_USUAL;
    browser.columns[COLUMN_PERIOD] = ui->options.shows_period ? COLUMN_SHOWN : COLUMN_AS_USUAL;
    TRY(save_init(&browser.save));
    TRY(terminal_enter(ui->terminal, &ui->theme, !ui->options.ignores_mouse));
    terminal_blank(ui->terminal, &browser.canvas);
    browser_start(&browser, engine, query);
    SCOPED(error_destroy) struct error *error = browse(&browser);
    terminal_leave(ui->terminal);
    query_deinit(query);
    query_copy(query, &browser.query);
    TRY(save_finish(&browser));
    return TAKE(error);
}
