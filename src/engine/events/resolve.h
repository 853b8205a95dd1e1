/* From one event's words to what the kernel needs. parse.c has the syntax around them. */
#pragma once

#include "engine/events/event.h"

/* "umask=0x1", or a bare "any" or "cycles". */
struct event_term {
    const char *key;
    const char *value; /* or NULL */
    size_t column;     /* in the -e string */
};

/* HEAD, or HEAD/TERM,.../, with its modifiers taken off. */
struct event_words {
    const char *head;
    bool has_slashes;
    VEC(struct event_term) terms;
};

/* Appends the event, or each match of a glob. Only matches and name= give a name; others are left
 * with "". If a term is at fault, `*column` becomes its column. */
struct error *event_resolve(struct event_list *list, const struct event_host *host,
                            const struct event_words *words, size_t *column);
