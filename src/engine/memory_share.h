/* How much of --max-memory the history may have, beside the rings, symbols and unwind rules. */
#pragma once

#include <stddef.h>

/* First gives free memory back to the system, so call it only now and then.
 * The result is at least a third of `ceiling`. */
size_t memory_share_of_history(size_t ceiling, size_t history_bytes);
