/* From keys and clicks to what they do. */
#pragma once

#include "ui/browser.h"

/* Acts on what was typed, in order, as far as it can without the engine's next answer. */
void dispatch_typed(struct browser *browser);

void dispatch_action(struct browser *browser, enum action action);

/* Whether the action is of any use on this data. Keys and hints appear only for those that are. */
bool dispatch_offers(const struct browser *browser, enum action action);
