/* Making long names fit, so that they can still be told apart. */
#pragma once

#include "base/memory.h"

/* `name` in at most `width` columns. Template arguments and parameters give way first, then
 * namespaces. If one of `others` would look the same, it shows where the two differ instead.
 * The caller frees it. */
NEVER_NULL char *name_shorten(const char *name, int width, const char *const *others, size_t count);
