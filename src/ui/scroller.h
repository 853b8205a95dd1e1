/* The navigation core: a cursor in a list of lines, and the part of the list that is in sight. */
#pragma once

#include "ui/input/actions.h"
#include "ui/terminal/canvas.h"

/* A zeroed scroller is at the top of an empty list. */
struct scroller {
    size_t count, selected, top;
    int height;
};

/* Takes on a new length and height, and keeps the cursor in sight. */
void scroller_fit(struct scroller *scroller, size_t count, int height);
void scroller_select(struct scroller *scroller, size_t index);
/* Selects it and, if it is out of sight, brings it to the middle. */
void scroller_jump(struct scroller *scroller, size_t index);
/* The cursor's item has a new index in a list of new length: it keeps its place on the screen. */
void scroller_follow(struct scroller *scroller, size_t count, size_t index);

/* How many lines the action moves, up being negative; 0 if it is no movement. */
long scroller_distance(const struct scroller *scroller, enum action action);
/* Each returns whether the action is a movement. The second is for text, which has no cursor. */
bool scroller_move(struct scroller *scroller, enum action action);
bool scroller_scroll(struct scroller *scroller, enum action action);

/* The index after the last one in sight. */
size_t scroller_end(const struct scroller *scroller);
/* Marks in the area's last column which part is in sight, unless all is. */
void scroller_draw(const struct scroller *scroller, struct canvas *canvas, struct area area);
