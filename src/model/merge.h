/* Several profiles in one store, laid end to end in time. Like events become one event, and each
 * thread knows its file. */
#pragma once

#include "model/query.h"

struct merge_input {
    const struct store *store;
    const char *name;
    struct window window; /* the part of it to take */
};

/* On success the caller owns `*out`. */
struct error *merge_profiles(const struct merge_input *inputs, size_t count, struct store **out);

/* The same for a comparison: it keeps the events that both have, and gives each old function the
 * identity of the new one of its name. `*baseline` compares the two, by rates if `by_rates`. */
struct error *merge_for_diff(struct merge_input old, struct merge_input new, bool by_rates,
                             struct store **out, struct baseline *baseline);
