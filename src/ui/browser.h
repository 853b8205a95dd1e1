/* The state of the screen. Keys change the query; the engine answers with a view; the view is
 * drawn. Nothing here sums samples, and nothing waits for the engine. */
#pragma once

#include "ui/input/keymap.h"
#include "ui/panes/columns.h"
#include "ui/prompt.h"
#include "ui/save.h"
#include "ui/sheets/sheet.h"
#include "ui/terminal/terminal.h"
#include "ui/trail.h"
#include "ui/ui.h"

/* A part of the screen that answers to a click. */
struct zone {
    struct area area;
    void (*click)(struct browser *browser, size_t argument);
    size_t argument;
};

struct browser {
    const struct ui_options *options;
    const struct keymap *keymap;
    struct terminal *terminal;
    struct engine *engine;
    bool owns_engine; /* it was opened from the screen */
    bool has_stopped_loading, has_annotated;
    bool awaits_off_cpu; /* the engine was asked to add that event */
    bool is_done;

    struct query query;
    uint64_t asked, answered; /* the serials of `query`, and of the one that `view` answers */
    bool has_unsent_changes;
    struct view *view; /* NULL only until the first answer */
    struct engine_status status;
    uint64_t hold_until; /* rows keep their order while the user moves among them; or 0 */
    bool missed_view;    /* one was dropped during the hold */
    input_list typed;    /* and not yet acted on */

    struct window first_window;
    struct trail trail;
    const struct pane *cover; /* one of any view that is shown instead of the rows; or NULL */
    struct scroller list, counter_list, flame_lines;
    uint64_t moment, anchor; /* the timeline's cursor, and where a range began; or 0 */
    enum column_choice columns[COLUMN_COUNT];

    struct prompt prompt;
    struct sheet sheet;
    struct save save;
    struct map seen_notices; /* by hash */
    char *message;           /* stands in for the footer; or NULL */
    enum style message_style;
    uint64_t message_until;

    struct canvas canvas;
    bool needs_layout;      /* it may have changed since the last drawing */
    VEC(struct zone) zones; /* of the last drawing, the topmost last */
    int click_x;
};

/* Begins to show an engine, with a copy of `query`. It drops all that belonged to an earlier one.
 */
void browser_start(struct browser *browser, struct engine *engine, const struct query *query);
void browser_deinit(struct browser *browser);

/* Notes a change to the query. browser_send then sends it, once for a whole burst of keys. */
void browser_ask(struct browser *browser);
void browser_send(struct browser *browser);
/* Whether the view answers the query, so that a key acts on the rows that it was meant for. */
bool browser_is_current(const struct browser *browser);
/* Takes the engine's news. */
void browser_receive(struct browser *browser);
/* Keeps the rows still for a moment, because the cursor has moved. */
void browser_hold(struct browser *browser);

/* Does what is due by now, and returns when it should be called again, or UINT64_MAX. */
uint64_t browser_tick(struct browser *browser);

/* Shows a line until the next key. It goes by itself after a while, unless it is STYLE_BAD. */
PRINTF_LIKE(3, 4)
void browser_say(struct browser *browser, enum style style, const char *format, ...);
/* An error's message on one line. Destroys the error; the caller frees the text. */
NEVER_NULL char *browser_error_text(struct error *error);

/* The name of the action's first key, or "". */
struct key_name browser_key(const struct browser *browser, enum action action);
/* A click in the area performs the action. */
void browser_add_button(struct browser *browser, struct area area, enum action action);
