#include "symbols/arch/arch.h"

#include <elf.h>

#define BTI_C 0xd503245fU
#define PACIASP 0xd503233fU
#define AUTIASP 0xd50323bfU
#define RET 0xd65f03c0U
#define MOV_X8_SIGRETURN 0xd2801168U
#define SVC_0 0xd4000001U

/* siginfo, then ucontext up to its mcontext, then the fault address. */
enum { SIGNAL_REGISTERS_OFFSET = 128 + 176 + 8 };

static uint64_t sign_extend(uint64_t value, unsigned bits)
{
    return (uint64_t)((int64_t)(value << (64 - bits)) >> (64 - bits));
}

static bool follows_call(const uint8_t *before, uint64_t address, uint64_t *target)
{
    struct cursor code = cursor_over(before + ARCH_CALL_SIZE - 4, 4);
    uint32_t instruction = cursor_u32(&code);
    bool is_direct = instruction >> 26 == 0x25;
    *target = is_direct ? address - 4 + 4 * sign_extend(instruction, 26) : 0;
    /* blr, and its forms that authenticate the target. */
    return is_direct || (instruction & 0xfefff000) == 0xd63f0000;
}

/* add x29, sp, #N, of which "mov x29, sp" is one */
static bool sets_frame_pointer(uint32_t instruction)
{
    return (instruction & 0xffc003ff) == 0x910003fd;
}

static enum frame_state frame_state(struct cursor before, struct cursor ahead)
{
    uint32_t next = cursor_u32(&ahead);
    if (next == RET || next == AUTIASP || next == PACIASP || sets_frame_pointer(next))
        return FRAME_ABSENT;
    while (before.left)
        if (sets_frame_pointer(cursor_u32(&before)))
            return FRAME_LINKED;
    return FRAME_UNKNOWN;
}

/* The page that an adrp at `address` computes, or 0 for any other instruction. */
static uint64_t page_of(uint32_t instruction, uint64_t address)
{
    if ((instruction & 0x9f000000) != 0x90000000)
        return 0;
    uint64_t pages = (instruction >> 5 & 0x7ffff) << 2 | (instruction >> 29 & 3);
    return (address & ~UINT64_C(0xfff)) + (sign_extend(pages, 21) << 12);
}

/* adrp x16, PAGE; ldr x17, [x16, #OFFSET] */
static uint64_t stub_slot(struct cursor code, uint64_t address, uint64_t got)
{
    (void)got;
    uint32_t first = cursor_u32(&code);
    if (first == BTI_C) {
        first = cursor_u32(&code);
        address += 4;
    }
    uint64_t page = page_of(first, address);
    uint32_t load = cursor_u32(&code);
    return page && (load & 0xffc003ff) == 0xf9400211 ? page + 8 * (load >> 10 & 0xfff) : 0;
}

static uint64_t jump_target(struct cursor code, uint64_t address)
{
    uint32_t instruction = cursor_u32(&code);
    if (instruction == BTI_C) {
        instruction = cursor_u32(&code);
        address += 4;
    }
    return instruction >> 26 == 5 ? address + 4 * sign_extend(instruction, 26) : 0;
}

/* adrp xN, PAGE; add xM, xN, #OFFSET */
static uint64_t computed_address(struct cursor code, uint64_t address)
{
    uint32_t first = cursor_u32(&code), add = cursor_u32(&code);
    uint64_t page = address % 4 ? 0 : page_of(first, address);
    bool adds_to_it = add >> 22 == 0x244 && (add >> 5 & 31) == (first & 31);
    return page && adds_to_it ? page + (add >> 10 & 0xfff) : 0;
}

static bool is_signal_return(struct cursor code, uint32_t *registers_offset)
{
    *registers_offset = SIGNAL_REGISTERS_OFFSET;
    return cursor_u32(&code) == MOV_X8_SIGRETURN && cursor_u32(&code) == SVC_0;
}

const struct arch arch_aarch64 = {
    .machine = EM_AARCH64,
    .word_size = 8,
    .sp = 31,
    .fp = 29,
    .ra = 30,
    .has_link_register = true,
    .preserved = UINT64_C(0x7ff) << 19,
    /* Pointer authentication signs the bits above the 48 of a user address. */
    .address_mask = (UINT64_C(1) << 48) - 1,
    .sample_mask = (UINT64_C(1) << 33) - 1,
    .sampled_ip = 32,
    .from_sampled = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                     17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, -1},
    .follows_call = follows_call,
    .frame_state = frame_state,
    .stub_slot = stub_slot,
    .jump_target = jump_target,
    .computed_address = computed_address,
    .is_signal_return = is_signal_return,
};
