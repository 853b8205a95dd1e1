/* The units of periods. Periods are whole numbers, so a file's decimal weights are kept in a unit
 * such as "0.001 samples", and shown as they were given. */
#pragma once

#include "base/number.h"

/* Of an event that a file does not name. */
#define EVENT_UNNAMED "[unknown]"
#define UNIT_SAMPLES "samples"
/* Of the branches of samples, and of the costs of memory accesses. */
#define UNIT_BRANCHES "branches"
#define UNIT_WEIGHT "weight"

enum { UNIT_MOST_DECIMALS = 9 };

struct unit_text {
    char text[64];
};

/* 3 for "0.001 samples", 0 for "ns". */
unsigned unit_decimals(const char *unit);
/* "samples" for "0.001 samples". */
const char *unit_base(const char *unit);
/* The inverse of those two. */
struct unit_text unit_with_decimals(const char *base, unsigned decimals);
/* Ten to that power. */
uint64_t unit_scale(unsigned decimals);

/* A period for people to read: "1.25 s" for time, else "45.6K". */
struct number_text unit_amount(uint64_t period, const char *unit);
