/* Headless Chromium, driven through a pair of pipes with real mouse and key events. */
#pragma once

#include "support/test.h"

struct chromium;

/* Opens a file of the current folder, in a window of 1400 by 900. */
NEVER_NULL struct chromium *chromium_open(const char *file);
/* Fails the test if the page threw an exception or asked for anything but its own file. */
void chromium_close(struct chromium *chromium);

/* The value of a JavaScript expression, as text. It lasts until the next call. */
NEVER_NULL PRINTF_LIKE(2, 3) const
    char *chromium_eval(struct chromium *chromium, const char *format, ...);
/* Clicks in the element that the expression gives, near its left end. */
void chromium_click(struct chromium *chromium, const char *element);
/* Presses a key such as "/" or "Escape". */
void chromium_press(struct chromium *chromium, const char *key);
/* Puts text where the focus is. */
void chromium_type(struct chromium *chromium, const char *text);
