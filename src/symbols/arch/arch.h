/* All that differs between processors. Every one is compiled in, so that a recording from one
 * can be read on another. Registers go by their DWARF numbers. */
#pragma once

#include "base/cursor.h"

enum {
    ARCH_REGISTERS = 33,
    /* The most bytes of code that the functions below look at. */
    ARCH_CALL_SIZE = 8,
    ARCH_LOOK_AHEAD = 16,
    ARCH_PROLOGUE_SIZE = 128,
};

/* Where the return address is, in a function that has no unwind table. */
enum frame_state {
    FRAME_UNKNOWN,
    FRAME_ABSENT, /* where the call left it */
    FRAME_PUSHED, /* the same, under the caller's frame pointer */
    FRAME_LINKED, /* beside the caller's frame pointer, where this one's points */
};

struct arch {
    uint16_t machine; /* EM_* */
    unsigned word_size;
    uint8_t sp, fp, ra; /* `ra` is the column of the return address */
    bool has_link_register;
    uint64_t preserved;    /* registers that a call keeps */
    uint64_t address_mask; /* clears what a return address carries besides the address */

    uint64_t sample_mask; /* what to ask for in perf's numbering */
    uint8_t sampled_ip;
    int8_t from_sampled[ARCH_REGISTERS]; /* perf's number to DWARF's, or -1 */

    /* Whether a call ends at `address`, given the ARCH_CALL_SIZE bytes before it. Sets `target`
     * for a direct call, else to 0. */
    bool (*follows_call)(const uint8_t *before, uint64_t address, uint64_t *target);
    /* `before` runs from the function's start towards the current instruction, if that start is
     * known; `ahead` starts at the current instruction. */
    enum frame_state (*frame_state)(struct cursor before, struct cursor ahead);
    /* By how much this prologue lowers the stack pointer, apart from its pushes. May be NULL. */
    uint64_t (*room_for_locals)(struct cursor prologue);
    /* False only if this code never moves the stack pointer by a varying amount. NULL with that. */
    bool (*may_resize_frame)(struct cursor code);
    /* The slot through which the PLT stub at `address` jumps, or 0. `got` is .got.plt. */
    uint64_t (*stub_slot)(struct cursor code, uint64_t address, uint64_t got);
    /* Where the function at `address` goes, if all it does is to jump; else 0. */
    uint64_t (*jump_target)(struct cursor code, uint64_t address);
    /* The address that the instruction at `address` computes into a register, or 0. */
    uint64_t (*computed_address)(struct cursor code, uint64_t address);
    /* Whether this is the code that returns from a signal handler, and then where the registers
     * of perf's numbering start on the stack. NULL where unwind tables say so. */
    bool (*is_signal_return)(struct cursor code, uint32_t *registers_offset);
};

extern const struct arch arch_x86_64, arch_i386, arch_aarch64;

/* NULL for a processor that is not supported. */
const struct arch *arch_for_machine(uint16_t machine);
/* That of a process on `machine`, which may be a 32-bit one. */
const struct arch *arch_for_process(uint16_t machine, bool is_32_bit);
uint16_t arch_native_machine(void);
