/* Keys that change one setting of the query, and say what it is now. */
#pragma once

#include "ui/browser.h"

void settings_switch_percentage(struct browser *browser);
void settings_switch_full_names(struct browser *browser);
void settings_switch_inlines(struct browser *browser);
void settings_switch_side_by_side(struct browser *browser);
void settings_next_event(struct browser *browser);
void settings_previous_event(struct browser *browser);
void settings_choose_event(struct browser *browser, size_t event);
