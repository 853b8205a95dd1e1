/* A line that the user types at the foot of the screen. */
#pragma once

#include "base/buffer.h"
#include "ui/input/key.h"
#include "ui/terminal/canvas.h"

struct browser;

struct prompt_kind {
    const char *label;
    /* The caller frees what this returns: a line of advice to show above. It may be NULL. */
    char *(*advise)(const struct browser *browser);
    bool takes_one_key;
    /* These two may be NULL. */
    void (*change)(struct browser *browser, const char *text);
    void (*cancel)(struct browser *browser);
    /* The prompt has closed by then. After an error it opens again, and shows the error. */
    struct error *(*accept)(struct browser *browser, const char *text);
};

/* A zeroed prompt is closed. */
struct prompt {
    const struct prompt_kind *kind;
    struct buffer text;
    size_t caret;
    bool is_offer; /* typing replaces the text */
    char *problem; /* with the text as it stands; or NULL */
};

void prompt_open(struct prompt *prompt, const struct prompt_kind *kind, const char *offer);
void prompt_deinit(struct prompt *prompt);

void prompt_type(struct browser *browser, key_code key);
/* Draws the line at the foot of the area, and its advice or problem above it. */
void prompt_draw(struct browser *browser, struct area area);

/* A typed file name without surrounding spaces, and with "~/" resolved. The caller frees it. */
NEVER_NULL char *prompt_path(const char *text);
