/* The whole screen: the title, panels, tabs and footer that stand around the pane. */
#pragma once

#include "ui/browser.h"

/* Draws everything on the browser's canvas. When the pane's height has changed, asks for a view
 * that suits it. */
void frame_draw(struct browser *browser);

/* The likely height of the list, before there is a view to lay out. */
uint32_t frame_guess_rows(const struct canvas *canvas);
