/* The full-screen interface. */
#pragma once

#include "engine/engine.h"
#include "ui/terminal/theme.h"

struct ui;

/* Starts an engine on a file. `*query` is initialised, and becomes the one to start from. */
typedef struct error *ui_file_opener(const void *context, const char *path, struct engine **engine,
                                     struct query *query);

struct ui_options {
    const char *keymap;             /* a name or a file, laid over the default; or NULL */
    const char *looks[STYLE_COUNT]; /* as for theme_set; NULL keeps the usual one */
    bool ignores_mouse;
    bool shows_samples, shows_period; /* as columns, from the start */
    ui_file_opener *open_file;        /* NULL when no other file can be opened */
    const void *context;              /* for `open_file` */
};

/* False when stdout is no terminal, or one that cannot move its cursor: print text then. */
bool ui_suits_terminal(void);

/* Checks all that could keep the screen from opening, so that a mistake is reported before
 * sampling starts. Leaves the terminal as it is. It sets the locale, so no thread may run yet. */
struct error *ui_create(const struct ui_options *options, struct ui **out);
void ui_destroy(struct ui *ui);
DEFINE_SCOPED(ui_destroy, struct ui *)

/* Shows the engine's views, starting from `*query`, until the user quits or a signal asks to.
 * The terminal is restored when it returns, and `*query` is the last one shown. */
struct error *ui_run(struct ui *ui, struct engine *engine, struct query *query);
