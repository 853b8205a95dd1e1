/* A picture of the screen. All drawing goes here, in Unicode; the terminal then shows it with
 * the characters that it has. Drawing is clipped, and no text can become a control sequence. */
#pragma once

#include "ui/terminal/theme.h"

#include <stdbool.h>

struct area {
    int x, y, width, height;
};

/* Cut that many lines off an area, or as many as it has, and return them. */
struct area area_take_top(struct area *area, int height);
struct area area_take_bottom(struct area *area, int height);
bool area_holds(struct area area, int x, int y);

struct glyph {
    uint32_t code; /* 0 in the right half of a wide character */
    uint32_t mark; /* a combining character, or 0 */
    enum style style;
};

/* A zeroed canvas is empty. */
struct canvas {
    int width, height;
    struct glyph *glyphs;
    bool has_caret;
    int caret_x, caret_y;
};

void canvas_deinit(struct canvas *canvas);
/* Makes it blank, at this size. */
void canvas_reset(struct canvas *canvas, int width, int height);
void canvas_fill(struct canvas *canvas, struct area area, enum style style);
void canvas_restyle(struct canvas *canvas, struct area area, enum style style);

/* The columns that text takes. */
int columns_of(const char *text);
/* The length in bytes of the longest start of `text` that fits in `columns`. */
size_t columns_prefix(const char *text, int columns);
/* The longest end of `text` that fits in `columns`. */
const char *columns_suffix(const char *text, int columns);

/* Writes along one line, from `x` up to `end`. */
struct pen {
    struct canvas *canvas;
    int x, y, end;
};

/* A pen for a line outside the area writes nothing. */
struct pen pen_at(struct canvas *canvas, struct area area, int line);
/* Steps over `width` columns and returns a pen confined to them. */
struct pen pen_split(struct pen *pen, int width);
int pen_room(const struct pen *pen);
/* What the pen has covered since it stood at `start`. */
struct area pen_trace(const struct pen *pen, int start);

void pen_repeat(struct pen *pen, enum style style, uint32_t code, int count);
/* Text that does not fit ends in an ellipsis. */
void pen_text(struct pen *pen, enum style style, const char *text);
PRINTF_LIKE(3, 4) void pen_printf(struct pen *pen, enum style style, const char *format, ...);
/* Writes at the far end, which then moves to before the text. */
void pen_right(struct pen *pen, enum style style, const char *text);

/* Fills the pen's room with a bar of this share, from 0 to 1. */
void pen_bar(struct pen *pen, enum style style, double share);
/* Fills the pen's room with the values, averaged or stretched to fit. What is not above 0 is blank.
 * The scale ends at `top`; if that is 0, it is such that a steady series runs low. */
void pen_sparkline(struct pen *pen, enum style style, const float *values, size_t count,
                   double top);
