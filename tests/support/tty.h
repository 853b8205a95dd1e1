/* A real program in a pseudo-terminal, and the screen that libvterm makes of its output.
 * Everything that waits fails the test, and prints the screen, when it waits in vain. */
#pragma once

#include "support/test.h"

#define UP "\033OA"
#define DOWN "\033OB"
#define RIGHT "\033OC"
#define LEFT "\033OD"
#define HOME "\033OH"
#define END "\033OF"
#define PAGE_UP "\033[5~"
#define PAGE_DOWN "\033[6~"
#define ENTER "\r"
#define ESC "\033"
#define BACKSPACE "\177"
#define CTRL_C "\003"
#define CTRL_Z "\032"

struct tty;
#define TTY SCOPED(tty_destroy) struct tty *

/* Runs one simple command, which may start with "env", as xterm-256color's foreground job. */
NEVER_NULL PRINTF_LIKE(3, 4) struct tty *tty_start(int columns, int lines, const char *format, ...);
/* A program that still runs gets SIGTERM, and must then end well. */
void tty_destroy(struct tty *tty);
DEFINE_SCOPED(tty_destroy, struct tty *)

pid_t tty_pid(const struct tty *tty);
void tty_type(struct tty *tty, const char *keys);
/* Columns and lines count from 0. Button 1 is the left one, 4 and 5 are the wheel. */
void tty_click(struct tty *tty, int button, int column, int line);
/* Clicks on the first character of this text, once it is on the screen. */
void tty_click_on(struct tty *tty, const char *text);
void tty_resize(struct tty *tty, int columns, int lines);
/* Closes the terminal, as a lost connection does. */
void tty_hang_up(struct tty *tty);

/* The screen as it was last read, without spaces at the ends of lines. Valid until the next call.
 */
NEVER_NULL const char *tty_text(struct tty *tty);
/* The line on which ptop's cursor is, or "". Valid until the next call. */
NEVER_NULL const char *tty_selected_line(struct tty *tty);
/* The number of a cell's background colour, or -1 for the terminal's own. */
int tty_background_at(const struct tty *tty, int column, int line);
/* Whether any character has a colour. */
bool tty_has_color(struct tty *tty);
/* All that the program has sent. */
size_t tty_bytes_received(const struct tty *tty);

/* Takes in what the program sends within that time, and returns whether there was anything. */
bool tty_read(struct tty *tty, int milliseconds);
void tty_await(struct tty *tty, const char *part);
void tty_await_absence(struct tty *tty, const char *part);
void tty_await_selected(struct tty *tty, const char *part);
/* Waits for exactly the screen in tests/ui/screens/NAME.txt.
 * With UPDATE_EXPECTED in the environment it writes that file instead. */
void tty_await_screen(struct tty *tty, const char *name);
/* Returns when ptop has acted on all keys so far and drawn the result. Only while it browses. */
void tty_settle(struct tty *tty);

/* Waits for the program to end, and returns its status as in struct run. */
int tty_finish(struct tty *tty);
/* Whether the modes, the main screen, the cursor and the mouse are as they were at the start. */
bool tty_is_restored(struct tty *tty);
