/* Searching marks the functions that match, and unlike a filter hides nothing. */
#pragma once

#include "ui/browser.h"

void search_prompt(struct browser *browser);
/* Returns whether there was a search. */
bool search_clear(struct browser *browser);
/* While there is one, takes a line off the foot of the area to tell its share. */
void search_draw(struct browser *browser, struct area *area);
