/* The terminal, through curses: canvases go out, keys and clicks come in. */
#pragma once

#include "ui/input/key.h"
#include "ui/terminal/canvas.h"

#include <poll.h>

struct terminal;

/* Whether stdout is a terminal that can move its cursor. */
bool terminal_is_capable(void);

/* Finds the keyboard and sets the locale, but changes nothing on the terminal. */
struct error *terminal_create(struct terminal **out);
void terminal_destroy(struct terminal *terminal);

/* Between these two the terminal shows our screen. */
struct error *terminal_enter(struct terminal *terminal, const struct theme *theme, bool mouse);
void terminal_leave(struct terminal *terminal);

enum { TERMINAL_WAIT_COUNT = 2 };
/* Fills in what to poll() for. */
void terminal_waits(const struct terminal *terminal, struct pollfd waits[TERMINAL_WAIT_COUNT]);

struct terminal_news {
    bool interrupted; /* by SIGINT */
    bool gone;        /* it hung up, or a signal asks ptop to end */
};

/* After the poll(): appends what was typed, and follows resizes, stops and continues. */
struct terminal_news terminal_read(struct terminal *terminal,
                                   const struct pollfd waits[TERMINAL_WAIT_COUNT],
                                   input_list *inputs);

/* Makes the canvas blank, at the terminal's size. */
void terminal_blank(const struct terminal *terminal, struct canvas *canvas);
/* Sends what differs from the canvas shown last. */
void terminal_show(struct terminal *terminal, const struct canvas *canvas);
/* Makes the next terminal_show send everything. */
void terminal_repaint(struct terminal *terminal);
/* Hands the terminal back to the shell, as Ctrl-Z does, and returns when the job continues.
 * False means that it was killed meanwhile: only terminal_leave may follow. */
bool terminal_suspend(struct terminal *terminal);
