/* Changes that `ptop report` makes to samples as they load: shorter stacks, parents and times. */
#pragma once

#include "base/error.h"
#include "model/store.h"

/* All zeros changes nothing. Patterns are POSIX extended regexes over functions' names. */
struct reshape_rules {
    uint64_t max_stack;         /* keeps this many of the innermost frames */
    const char *ignore_callees; /* the outermost match takes the samples of all that it calls */
    const char *parent;         /* the innermost match is the sample's parent key */
    uint64_t time_quantum;      /* ns: gives each sample its time key */
};
#define PARENT_OTHER "[other]"

struct reshaper;

/* Sets `*out` to NULL if the rules change nothing. Fails with a usage error. */
struct error *reshaper_create(const struct reshape_rules *rules, struct reshaper **out);
void reshaper_destroy(struct reshaper *reshaper);
DEFINE_SCOPED(reshaper_destroy, struct reshaper *)

/* A reshaper serves one store. This gives the extra that also has the key of `time`, which is on
 * the records' clock. */
uint32_t reshape_time(const struct reshaper *reshaper, struct store *store, uint64_t time,
                      uint32_t extra);
/* The other rules, for a cell whose frames have their names. */
void reshape_stack(struct reshaper *reshaper, struct store *store, struct cell *cell);
/* Every cell, each at the time of its slice. */
void reshape_store(struct reshaper *reshaper, struct store *store);
