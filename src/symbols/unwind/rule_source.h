/* Where the rule for an address comes from when the cache lacks it. */
#pragma once

#include "symbols/elf/binary.h"

/* Adds it to the object's cache. */
NEVER_NULL const struct rule *rule_source_fill(struct binary *binary, const struct arch *arch,
                                               uint64_t offset);
/* Steps over a frame whose rule is RULE_GENERAL. */
bool rule_source_interpret(struct binary *binary, const struct arch *arch, uint64_t offset,
                           struct stack_dump *dump, struct frame *frame);
/* Whether threads start in the function that holds `code`, going by its name. */
bool code_is_thread_entry(struct symbols *symbols, code_address code);
