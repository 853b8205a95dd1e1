/* The full-screen interface. */
#pragma once

#include "engine/engine.h"

struct ui;

struct ui_options {
    const char *keymap; /* a name or a file, laid over the default; or NULL */
};

/* Checks all that could keep the screen from opening, so that a mistake is
 * reported before sampling starts. Leaves the terminal as it is. */
struct error *ui_create(const struct ui_options *options, struct ui **out);
void ui_destroy(struct ui *ui);
DEFINE_SCOPED(ui_destroy, struct ui *)

/* Shows the engine's views, starting from `*query`, until the user quits or a signal asks to.
 * The terminal is restored when it returns, and `*query` is the last one shown. */
struct error *ui_run(struct ui *ui, struct engine *engine, struct query *query);
