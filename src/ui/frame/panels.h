/* The counters under the title, each with its recent history. */
#pragma once

#include "model/counters/summary.h"
#include "ui/browser.h"

/* Takes the lines that it needs off the top of the area, and returns whether there were any. */
bool panels_draw(struct browser *browser, struct area *area);

enum style panels_grade_style(enum metric_grade grade);
