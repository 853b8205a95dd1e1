/* Printing numbers several times quicker than printf, which tells over 100,000 rows. */
#pragma once

#include "base/number.h"
#include "model/diff.h"

/* `before`, then a period in its file's own terms: 1500 with 3 decimals is 1.5. */
void put_period(FILE *out, const char *before, uint64_t period, unsigned decimals);
/* The same for new minus old. */
void put_delta(FILE *out, const char *before, struct change change, unsigned decimals);
/* `value`, which is not negative, with exactly `decimals` (at most 6) after the point. */
struct number_text fixed_text(double value, unsigned decimals);
