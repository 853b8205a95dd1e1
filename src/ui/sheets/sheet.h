/* A sheet is a box of text that lies over the pane: the help, details, a menu. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "ui/scroller.h"

struct browser;
struct hints;
struct sheet;

struct sheet_kind {
    const char *title;
    enum action action; /* that opens and closes it */
    int most_width;     /* of its text; 0 takes the whole screen */
    int label_width;
    bool follows_end; /* new lines scroll into sight while the last one is */
    /* Adds its lines. It runs at each drawing, so they are never stale. */
    void (*fill)(struct browser *browser, struct sheet *sheet);
};

extern const struct sheet_kind help_sheet, details_sheet, output_sheet, options_sheet;

struct sheet_line {
    const char *label, *text;
    enum style label_style, style;
    /* For an item of a menu, what choosing it does; else NULL. */
    void (*choose)(struct browser *browser, size_t argument);
    size_t argument;
    /* For an item that has a place in an order, what left and right do; else NULL. */
    void (*shift)(struct browser *browser, size_t argument, bool later);
};

/* A zeroed sheet is closed. */
struct sheet {
    const struct sheet_kind *kind;
    int width; /* of its text */
    VEC(struct sheet_line) lines;
    struct arena arena;
    struct scroller scroller;
};

/* The sheet that the action opens, or NULL. */
const struct sheet_kind *sheet_for_action(enum action action);
void sheet_open(struct sheet *sheet, const struct sheet_kind *kind);
void sheet_close(struct sheet *sheet);

void sheet_add_heading(struct sheet *sheet, const char *text);
/* Copies the strings, and wraps the text. With no label, the text takes the whole width. */
void sheet_add_line(struct sheet *sheet, struct sheet_line line);
/* A labelled line in the usual styles. An empty text adds nothing. */
PRINTF_LIKE(3, 4) void sheet_add(struct sheet *sheet, const char *label, const char *format, ...);

void sheet_draw(struct browser *browser, struct area area);
/* Returns false for an action that is not the sheet's: it has closed to let that one through. */
bool sheet_act(struct browser *browser, enum action action);
void sheet_hint(struct hints *hints);
