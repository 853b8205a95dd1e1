/* Time on a CPU, time spent waiting, and both together. Each is an event of the view. */
#pragma once

#include "ui/browser.h"

/* Whether waits are measured, or can be from now on. */
bool clocks_exist(const struct browser *browser);
/* Shows the next clock. The first time, a live run begins to measure waits. */
void clocks_next(struct browser *browser);
/* Shows the waits as soon as a view has them, if they were asked for. */
void clocks_arrive(struct browser *browser);

const char *clocks_next_name(const struct view *view);
/* What a second of the view's event in each second stands for: "CPUs" or "Threads". */
const char *clocks_busy_unit(const struct view *view);
