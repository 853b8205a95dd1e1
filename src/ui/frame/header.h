/* The top of the screen: what is watched, how well, and whether it still is. */
#pragma once

#include "ui/browser.h"

void header_draw_title(struct browser *browser, struct pen pen);
/* Takes a line off the top of the area while a file loads, and when collection is over. */
void header_draw_banner(struct browser *browser, struct area *area);

/* Whether the title has left the share of whole stacks and ptop's own use to the panels. */
bool header_leaves_health(const struct browser *browser);
/* The share of samples whose stack is whole, rounded down; or -1 when there are no stacks. */
int header_whole_percent(const struct view *view);
/* The event shown, or NULL when there is none. */
const struct view_event *header_event(const struct view *view);
