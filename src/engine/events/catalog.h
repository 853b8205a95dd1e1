/* Every event that has a name, for listing and for suggestions. */
#pragma once

#include "base/arena.h"
#include "engine/events/host.h"

#define EVENT_FAMILIES(X)                                                                          \
    X(HARDWARE, "hw", "Hardware")                                                                  \
    X(CACHE, "cache", "Caches")                                                                    \
    X(SOFTWARE, "sw", "Software")                                                                  \
    X(TOOL, "tool", "Measured by ptop")                                                            \
    X(PMU, "pmu", "Named by the kernel's PMUs")                                                    \
    X(MODEL, "model", "This model of CPU")                                                         \
    X(TRACEPOINT, "tracepoint", "Tracepoints")

#define AS_FAMILY(id, word, title) FAMILY_##id,
enum event_family { EVENT_FAMILIES(AS_FAMILY) EVENT_FAMILY_COUNT };

struct catalog_entry {
    enum event_family family;
    const char *name;
    const char *alias; /* or "" */
    const char *help;  /* or "" */
};

/* A zeroed catalog is empty. */
struct catalog {
    VEC(struct catalog_entry) entries;
    struct arena arena;
};

void catalog_deinit(struct catalog *catalog);

/* Appends one family, whether or not its events can be opened here. An error says why it cannot
 * be listed. */
struct error *catalog_add(struct catalog *catalog, const struct event_host *host,
                          enum event_family family);

/* "did you mean A, B or C?" for the words nearest to `typed`, or NULL. The caller frees it. */
char *suggest_words(const char *typed, const string_list *words);
/* The same among all events. */
char *suggest_events(const struct event_host *host, const char *typed);
