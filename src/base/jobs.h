/* Sharing a computation among processors. It cannot fail, and no thread outlives the call. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Calls `work` once for each job below `count`, beginning them in order. With `may_share`, other
 * processors take some; that pays from about a millisecond of work. */
void jobs_run(size_t count, bool may_share, void (*work)(void *context, size_t job), void *context);
