/* Numbers as users type and read them, the same in every locale. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <stdbool.h>

/* Each takes the whole of `text`, less surrounding spaces, or returns false. */
bool number_parse(const char *text, uint64_t *value);
/* Finite and not negative. */
bool number_parse_real(const char *text, double *value);
/* "512", "64K", "1.5g", "256MiB": units are powers of 1024. */
bool number_parse_size(const char *text, uint64_t *bytes);
/* "2.5" is seconds; "us", "ms", "s", "m" and "h" may follow. */
bool number_parse_duration(const char *text, uint64_t *ns);

struct number_text {
    char text[32];
};
/* "19,874" */
struct number_text number_grouped(uint64_t value);
/* At most five characters: "0.25", "310", "1.2K", "45.6M". */
struct number_text number_short(double value);
/* "250 ms", "10 s", "2 m 30 s", "1 h 5 m" */
struct number_text number_duration(uint64_t ns);

struct number_range {
    uint32_t first, last;
};

/* A set of CPUs, pids or tids, typed as "0,2-3". A zeroed set is empty. */
struct number_set {
    VEC(struct number_range) ranges; /* ascending and disjoint */
};

void number_set_deinit(struct number_set *set);
/* Adds the numbers that `text` lists, each at most INT32_MAX. Fails with a usage error. */
struct error *number_set_parse(struct number_set *set, const char *text);
void number_set_add(struct number_set *set, uint32_t first, uint32_t last);
bool number_set_has(const struct number_set *set, uint32_t number);
size_t number_set_count(const struct number_set *set);
/* The smallest member above `after`, or -1. */
int number_set_next(const struct number_set *set, int after);
/* As users type it. The caller frees it. */
NEVER_NULL char *number_set_text(const struct number_set *set);

#define NUMBER_SET_FOR_EACH(number, set)                                                           \
    for (int(number) = number_set_next(set, -1); (number) >= 0;                                    \
         (number) = number_set_next(set, number))
