/* Which function of an ELF file holds an address, and what it is called. */
#pragma once

#include "symbols/elf/contents.h"

/* The function, named or not, with its `start` left at 0. It lasts as long as `contents`.
 * NULL if the file cannot be read any more. */
const struct function *contents_function(struct contents *contents, uint64_t address);
/* The short name, in `arena`, of the function that a slot of the GOT leads to, or NULL. */
const char *contents_slot_name(struct contents *contents, uint64_t slot, struct arena *arena);
