/* From a sample's registers, stack dump and frame-pointer chain to its user stack. */
#pragma once

#include "symbols/address_space.h"

enum { UNWIND_MAX_FRAMES = 4096 };

/* What to ask of the kernel as perf_event_attr.sample_regs_user. */
uint64_t unwind_register_mask(void);
/* The mask for only the stack pointer and the instruction pointer, which come in that order. */
uint64_t unwind_sp_pc_mask(void);

/* Any part may be absent. The arrays need not be aligned. */
struct unwind_input {
    uint64_t time;
    uint64_t register_abi;  /* PERF_SAMPLE_REGS_ABI_*; NONE means no registers */
    uint64_t register_mask; /* which registers follow, as in sample_regs_user */
    const void *registers;  /* a uint64_t for each bit of the mask */
    const void *stack;      /* the valid bytes, from the stack pointer up */
    size_t stack_size;
    size_t stack_size_asked; /* a smaller stack_size means that the kernel's copy stopped early */
    const void *chain;       /* uint64_t: the user part of the kernel's chain, with no markers */
    size_t chain_length;
};

struct unwind_result {
    size_t count;
    bool whole; /* it reaches the thread's first frame */
    /* Not 0 when the walk ran off a dump that was cut short: the first address
     * that the kernel did not copy, probably in a page that was never touched. */
    uint64_t missing_address;
    /* Innermost first. A caller's address lies inside its call instruction. */
    code_address frames[UNWIND_MAX_FRAMES];
};

/* Unwinds the dump if there is one, else takes the chain. Never invents a frame. */
void unwind_user_stack(struct address_space *space, const struct unwind_input *input,
                       struct unwind_result *result);
