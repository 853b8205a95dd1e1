/* Draws a view's rows as a table: figures, then names that nest. */
#pragma once

#include "ui/browser.h"

void table_draw(struct browser *browser, struct area area);
