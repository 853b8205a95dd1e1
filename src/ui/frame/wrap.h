/* Text that takes several lines. */
#pragma once

#include "base/vec.h"
#include "ui/terminal/canvas.h"

/* Appends the lines of `text`, broken at spaces where it can be. There is at least one. */
void wrap_text(const char *text, int width, string_list *lines);

/* Draws a few lines' worth over the foot of the area. */
void wrap_draw_at_foot(struct canvas *canvas, struct area area, enum style style, const char *text);
