/* Telling which events, functions and threads of two profiles are the same. */
#pragma once

#include "model/import.h"

/* Whether two events count the same thing, under whatever name. */
bool match_events(const struct store *a, size_t a_event, const struct store *b, size_t b_event);
/* Whether `b_event`, which has no name, may be `a_event`, going by their units. */
bool match_unnamed_event(const struct store *a, size_t a_event, const struct store *b,
                         size_t b_event);

/* Prepares two imports into one store so that a function of both becomes one function, also if its
 * object or its parameters changed. With `by_name_only`, for files that name no objects, objects
 * are left out of every function. */
void match_functions(struct import *old, struct import *new, bool by_name_only);

/* The same for the threads of a renamed program, with a notice: where most of each side has a
 * thread name that the other side lacks, the old threads take the new name. */
void match_threads(struct import *old, struct import *new);
