/* Numbers and padded text without printf, which was most of the cost of printing an interval. */
#pragma once

#include "base/buffer.h"

/* As "%*s": a negative width pads on the right. */
void field_text(struct buffer *out, const char *text, int width);
/* As "%*.*f", with at most nine decimals. */
void field_number(struct buffer *out, double value, int width, int decimals);
/* Nanoseconds as seconds, with all nine decimals. */
void field_seconds(struct buffer *out, uint64_t ns, int width);
