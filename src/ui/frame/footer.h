/* The last line: the keys that apply here. */
#pragma once

#include "ui/browser.h"
#include "ui/frame/phrases.h"

struct hints {
    const struct browser *browser;
    struct phrases phrases;
};

/* How long a hint stays as the screen narrows. */
enum hint_rank { HINT_EXTRA, HINT_USEFUL, HINT_MAIN, HINT_VITAL };

/* Does nothing for an action that has no key, or is not offered. */
void hints_add(struct hints *hints, enum hint_rank rank, enum action action, const char *label);

void footer_draw(struct browser *browser, struct pen pen);
