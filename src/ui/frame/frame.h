/* The whole screen: the title, panels, tabs and footer that stand around the pane. */
#pragma once

#include "ui/browser.h"

/* Draws everything on the browser's canvas. When the pane's height has changed, asks for a view
 * that suits it. */
void frame_draw(struct browser *browser);

/* Sets the likely size of the pane, before there is a view to lay out. */
void frame_guess_page(const struct canvas *canvas, struct query *query);
