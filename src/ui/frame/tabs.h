/* The line that lists the views, and the events when there are several. */
#pragma once

#include "ui/browser.h"

void tabs_draw(struct browser *browser, struct pen pen);
