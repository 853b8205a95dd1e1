/* The stretch of time that the screen shows. */
#pragma once

#include "ui/browser.h"

/* Whether the window stands still while data arrives. */
bool time_window_is_paused(const struct browser *browser);

void time_window_pause(struct browser *browser);
void time_window_resize(struct browser *browser);
void time_window_earlier(struct browser *browser);
void time_window_later(struct browser *browser);
void time_window_forget(struct browser *browser);

/* "last 10 s", "all 42 s" or "20 s to 30 s of 42 s". The caller frees it. */
NEVER_NULL char *time_window_text(const struct browser *browser);
