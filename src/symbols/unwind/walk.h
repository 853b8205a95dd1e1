/* The state of one stack's unwinding. */
#pragma once

#include "symbols/mappings.h"
#include "symbols/unwind.h"

struct walk {
    struct address_space *space;
    const struct arch *arch;
    const struct unwind_input *input;
    struct unwind_result *result; /* its last frame is the current one */
    struct stack_dump dump;
    struct frame frame;
    uint64_t sampled_fp;
};

static inline bool read_word(struct walk *walk, uint64_t address, uint64_t *value)
{
    return stack_dump_read(&walk->dump, address, walk->arch->word_size, value);
}

/* Each turns the frame into its caller, or fails and leaves it as it was. */

/* By the frame pointer. */
bool step_linked(struct walk *walk);
/* For JIT code and the like. `may_be_linked` is false if it is known to keep no frame pointer. */
bool step_without_table(struct walk *walk, bool may_be_linked);

/* For a frame whose rule needs the frame pointer, which the sample lacks. Sets it only where a
 * return address bears it out. */
bool recover_frame_pointer(struct walk *walk, const struct rule *rule);

/* Where the direct call that ends at `return_address` leads, or 0. */
uint64_t called_from(struct walk *walk, uint64_t return_address);
