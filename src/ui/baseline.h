/* Comparing the window with an earlier one. */
#pragma once

#include "ui/browser.h"

/* Makes the window that is shown the baseline, or drops the baseline. */
void baseline_switch(struct browser *browser);
/* While there is one, takes a line off the top of the area to tell the change in all. */
void baseline_draw(struct browser *browser, struct area *area);
