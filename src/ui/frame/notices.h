/* What a reader of the numbers should know. One quiet line shows the first that the user has not
 * seen; opening the details, which list them all, or going back dismisses them. */
#pragma once

#include "ui/browser.h"

/* Takes a line off the foot of the area if there is something to say. */
void notices_draw(struct browser *browser, struct area *area);
void notices_dismiss(struct browser *browser);
