#include "ui/terminal/terminal.h"

#include "base/buffer.h"
#include "ui/terminal/charset.h"
#include "ui/terminal/keyboard.h"
#include "ui/terminal/signals.h"

#include <curses.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <term.h>
#include <unistd.h>

/* Far above any real terminal. */
enum { MAX_COLUMNS = 2000, MAX_LINES = 1000 };

struct terminal {
    const char *type;
    enum charset charset;
    FILE *keyboard;
    struct buffer farewell;
    SCREEN *screen;
    attr_t attributes[STYLE_COUNT];
    struct canvas shown;
};

/* Makes the terminal's description current, and returns its name, or NULL if it is of no use. */
static const char *describe(void)
{
    const char *type = getenv("TERM");
    int status;
    if (!isatty(STDOUT_FILENO) || !type || !*type || strcmp(type, "unknown") == 0)
        return NULL;
    /* A type that this machine does not know is a newer terminal at the far end of ssh. */
    if (setupterm(type, STDOUT_FILENO, &status) != OK &&
        (status == 1 || setupterm(type = "xterm-256color", STDOUT_FILENO, &status) != OK))
        return NULL;
    if (cursor_address)
        return type;
    del_curterm(cur_term);
    return NULL;
}

bool terminal_is_capable(void)
{
    return describe() && del_curterm(cur_term) == OK;
}

static void compose_farewell(struct buffer *farewell)
{
    if (key_mouse)
        buffer_add_text(farewell, "\033[?1006;1000l");
    const char *parts[] = {exit_attribute_mode, keypad_local,
                           exit_ca_mode ? exit_ca_mode : clear_screen, cursor_normal};
    for (size_t i = 0; i < ARRAY_LENGTH(parts); i++)
        if (parts[i]) /* "$<" starts a delay, which only tputs would understand. */
            buffer_add(farewell, parts[i], strcspn(parts[i], "$"));
}

struct error *terminal_create(struct terminal **out)
{
    /* Data may be arriving on stdin. */
    FILE *keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    if (!keyboard)
        return error_hint(error_errno(errno, "cannot open the keyboard, /dev/tty"),
                          "--stdio prints text instead");
    struct terminal *terminal = xcalloc(1, sizeof *terminal);
    terminal->keyboard = keyboard;
    terminal->type = describe();
    if (!terminal->type) {
        terminal_destroy(terminal);
        return error_hint(error_new("the screen needs a terminal that can move its cursor"),
                          "set TERM, or print text with --stdio");
    }
    compose_farewell(&terminal->farewell);
    del_curterm(cur_term);
    terminal->charset = charset_choose(terminal->type);
    *out = terminal;
    return NULL;
}

void terminal_destroy(struct terminal *terminal)
{
    if (terminal->keyboard != stdin)
        fclose(terminal->keyboard);
    buffer_deinit(&terminal->farewell);
    canvas_deinit(&terminal->shown);
    free(terminal);
}

static enum palette start_palette(void)
{
    const char *no_color = getenv("NO_COLOR");
    if ((no_color && *no_color) || !has_colors() || start_color() != OK ||
        use_default_colors() != OK || COLOR_PAIRS <= STYLE_COUNT)
        return PALETTE_NONE;
    /* Past 256, numbers stand for red, green and blue. */
    return COLORS == 256 ? PALETTE_256 : PALETTE_8;
}

static void apply_theme(struct terminal *terminal, const struct theme *theme)
{
    enum palette palette = start_palette();
    for (int style = 0; style < STYLE_COUNT; style++) {
        struct look look = theme->looks[palette][style];
        terminal->attributes[style] = (look.traits & LOOK_BOLD ? A_BOLD : 0) |
                                      (look.traits & LOOK_DIM ? A_DIM : 0) |
                                      (look.traits & LOOK_UNDERLINE ? A_UNDERLINE : 0) |
                                      (look.traits & LOOK_REVERSE ? A_REVERSE : 0);
        /* Blanks in pair 0 are the ones that curses can clear instead of sending. */
        if (MAX(look.foreground, look.background) != COLOR_OF_TERMINAL &&
            init_pair((short)(style + 1), look.foreground, look.background) == OK)
            terminal->attributes[style] |= COLOR_PAIR(style + 1);
    }
}

static void follow_size(struct terminal *terminal)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
        resize_term(MIN(size.ws_row, MAX_LINES), MIN(size.ws_col, MAX_COLUMNS));
    terminal_repaint(terminal);
}

struct error *terminal_enter(struct terminal *terminal, const struct theme *theme, bool mouse)
{
    /* First, because curses leaves alone the signals that have a handler. */
    TRY(signals_guard(fileno(terminal->keyboard), buffer_text(&terminal->farewell)));
    terminal->screen = newterm(terminal->type, stdout, terminal->keyboard);
    if (!terminal->screen) {
        signals_release();
        return error_new("cannot start the screen on a terminal of type %s", terminal->type);
    }
    /* The console's mouse belongs to gpm, whose events do not come by the keyboard. */
    keyboard_start(mouse && !strstr(terminal->type, "linux"));
    idlok(stdscr, TRUE);
    apply_theme(terminal, theme);
    follow_size(terminal);
    return NULL;
}

/* Some terminals bring back a hidden cursor as they return to the main screen. */
static void end_curses(void)
{
    if (isendwin())
        return;
    endwin();
    if (cursor_normal)
        putp(cursor_normal);
    fflush(stdout);
}

void terminal_leave(struct terminal *terminal)
{
    end_curses();
    delscreen(TAKE(terminal->screen));
    signals_release();
}

void terminal_waits(const struct terminal *terminal, struct pollfd waits[TERMINAL_WAIT_COUNT])
{
    waits[0] = (struct pollfd){fileno(terminal->keyboard), POLLIN};
    waits[1] = (struct pollfd){signals_fd(), POLLIN};
}

static bool is_in_background(const struct terminal *terminal)
{
    pid_t foreground = tcgetpgrp(fileno(terminal->keyboard));
    return foreground > 0 && foreground != getpgrp();
}

/* A stopped job that is killed must end without touching the terminal, which would stop it again.
 */
static bool stop(struct terminal *terminal, pid_t whom)
{
    end_curses();
    for (bool stops = true; stops; whom = getpid()) {
        signals_stop(whom);
        stops = false;
        for (int number; (number = signals_next());) {
            if (number == SIGTERM || number == SIGHUP || number == SIGINT)
                return false;
            stops |= number == SIGCONT && is_in_background(terminal);
        }
    }
    refresh();
    follow_size(terminal);
    return true;
}

bool terminal_suspend(struct terminal *terminal)
{
    return stop(terminal, 0);
}

struct terminal_news terminal_read(struct terminal *terminal,
                                   const struct pollfd waits[TERMINAL_WAIT_COUNT],
                                   input_list *inputs)
{
    struct terminal_news news = {.gone = waits[0].revents & (POLLHUP | POLLERR | POLLNVAL)};
    for (int number; waits[1].revents && !news.gone && (number = signals_next());) {
        news.interrupted |= number == SIGINT;
        news.gone |= number == SIGTERM || number == SIGHUP;
        if (number == SIGTSTP)
            news.gone = !stop(terminal, getpid());
        if (number == SIGCONT) /* After SIGSTOP the shell has had the terminal. */
            reset_prog_mode();
        if (number == SIGCONT || number == SIGWINCH)
            follow_size(terminal);
    }
    if (waits[0].revents && !news.gone)
        keyboard_read(inputs);
    return news;
}

void terminal_blank(const struct terminal *terminal, struct canvas *canvas)
{
    (void)terminal;
    canvas_reset(canvas, COLS, LINES);
}

static void show_line(const struct terminal *terminal, int y, const struct glyph *glyphs, int width)
{
    SCOPED(free) cchar_t *cells = xcalloc((size_t)width + 1, sizeof *cells);
    int count = 0;
    for (const struct glyph *glyph = glyphs; glyph < glyphs + width; glyph++) {
        if (!glyph->code)
            continue;
        wchar_t text[] = {(wchar_t)charset_map(terminal->charset, glyph->code),
                          (wchar_t)glyph->mark, 0};
        attr_t attributes = terminal->attributes[glyph->style];
        setcchar(&cells[count++], text, attributes & ~A_COLOR, (short)PAIR_NUMBER(attributes),
                 NULL);
    }
    mvadd_wchnstr(y, 0, cells, count);
}

void terminal_show(struct terminal *terminal, const struct canvas *canvas)
{
    struct canvas *shown = &terminal->shown;
    bool is_new = shown->width != canvas->width || shown->height != canvas->height;
    if (is_new)
        canvas_reset(shown, canvas->width, canvas->height);
    size_t line_size = (size_t)canvas->width * sizeof *canvas->glyphs;
    for (int y = 0; y < canvas->height; y++) {
        const struct glyph *line = &canvas->glyphs[y * canvas->width];
        struct glyph *before = &shown->glyphs[y * canvas->width];
        if (is_new || memcmp(line, before, line_size) != 0)
            show_line(terminal, y, memcpy(before, line, line_size), canvas->width);
    }
    curs_set(canvas->has_caret);
    leaveok(stdscr, !canvas->has_caret);
    move(canvas->caret_y, canvas->caret_x);
    refresh();
}

void terminal_repaint(struct terminal *terminal)
{
    canvas_reset(&terminal->shown, 0, 0);
    clearok(curscr, TRUE);
}
