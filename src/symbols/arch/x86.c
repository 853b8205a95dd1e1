#include "base/memory.h"
#include "symbols/arch/arch.h"

#include <elf.h>

enum { CALL = 0xe8, JUMP = 0xe9, SHORT_JUMP = 0xeb, INDIRECT = 0xff, PUSH_BP = 0x55 };

/* Steps over these bytes if they come next. */
#define ACCEPT(cursor, literal) accept(cursor, literal, sizeof(literal) - 1)
static bool accept(struct cursor *code, const char *bytes, size_t size)
{
    return code->left >= size && !memcmp(code->at, bytes, size) && cursor_take(code, size);
}

static void skip_landing_pad(struct cursor *code)
{
    (void)(ACCEPT(code, "\xf3\x0f\x1e\xfa") || ACCEPT(code, "\xf3\x0f\x1e\xfb"));
}

/* The size of an instruction of one opcode byte and this operand. */
static size_t size_with_operand(uint8_t modrm, uint8_t sib)
{
    unsigned mode = modrm >> 6, base = modrm & 7;
    bool has_sib = mode != 3 && base == 4;
    bool has_long_offset = mode == 2 || (mode == 0 && (has_sib ? sib & 7 : base) == 5);
    return 2U + has_sib + (has_long_offset ? 4 : mode == 1);
}

static bool follows_call(const uint8_t *before, uint64_t address, uint64_t *target)
{
    const uint8_t *end = before + ARCH_CALL_SIZE;
    *target = 0;
    if (end[-5] == CALL) {
        struct cursor offset = cursor_over(end - 4, 4);
        *target = address + (uint64_t)(int32_t)cursor_u32(&offset);
        return true;
    }
    for (size_t size = 2; size <= 7; size++) {
        const uint8_t *at = end - size;
        if (at[0] == INDIRECT && (at[1] >> 3 & 7) == 2 &&
            size_with_operand(at[1], size > 2 ? at[2] : 0) == size)
            return true;
    }
    return false;
}

static bool accept_link(struct cursor *code)
{
    return ACCEPT(code, "\x48\x89\xe5") || ACCEPT(code, "\x48\x8b\xec") ||
           ACCEPT(code, "\x89\xe5") || ACCEPT(code, "\x8b\xec");
}

/* Go and HotSpot lower the stack pointer first, then store the frame pointer. */
static bool accept_stored_link(struct cursor *code)
{
    return ACCEPT(code, "\x48\x89\x2c\x24") || ACCEPT(code, "\x48\x89\x6c\x24") ||
           ACCEPT(code, "\x48\x89\xac\x24");
}

static enum frame_state frame_state(struct cursor before, struct cursor ahead)
{
    skip_landing_pad(&ahead);
    if (accept_link(&ahead))
        return FRAME_PUSHED;
    struct cursor pushing = ahead;
    if (ACCEPT(&ahead, "\xc3") || ACCEPT(&ahead, "\xc2") ||
        (ACCEPT(&pushing, "\x55") && accept_link(&pushing)))
        return FRAME_ABSENT;
    /* HotSpot polls for a safepoint between taking its frame down and returning. */
    struct cursor poll = ahead;
    if (ACCEPT(&poll, "\x49\x3b\xa7"))
        cursor_take(&poll, 4);
    if (ACCEPT(&poll, "\x0f\x87") && cursor_take(&poll, 4) && ACCEPT(&poll, "\xc3"))
        return FRAME_ABSENT;
    /* A compiler may put other work between the push and the move. */
    for (bool has_pushed = false; before.left; has_pushed |= cursor_u8(&before) == PUSH_BP)
        if (accept_stored_link(&before) || (has_pushed && accept_link(&before)))
            return FRAME_LINKED;
    return FRAME_UNKNOWN;
}

/* "sub $N, %rsp", or for 128 the shorter "add $-128, %rsp" */
static uint64_t room_for_locals(struct cursor prologue)
{
    for (; prologue.left; cursor_take(&prologue, 1)) {
        if (ACCEPT(&prologue, "\x83\xec"))
            return cursor_u8(&prologue);
        if (ACCEPT(&prologue, "\x81\xec"))
            return cursor_u32(&prologue);
        if (ACCEPT(&prologue, "\x83\xc4\x80"))
            return 128;
    }
    return 0;
}

/* As alloca and realigning do: sub REG,SP; mov REG,SP from any but the frame pointer; and N,SP. */
static bool may_resize_frame(struct cursor code)
{
    enum { SUB = 0x29, MOV = 0x89, AND_BYTE = 0x83, AND_WORD = 0x81 };
    enum { TO_SP_MASK = 0xc7, TO_SP = 0xc4, FP_TO_SP = 0xec, AND_TO_SP = 0xe4, REX_W = 0x48 };
    for (uint8_t prefix = 0, operation = 0; code.left;) {
        uint8_t operands = cursor_u8(&code);
        bool is_of_r12 = (prefix & 0xf9) == (REX_W | 1);
        bool is_leaving = operation == MOV && operands == FP_TO_SP && prefix != (REX_W | 4);
        if (!is_of_r12 && !is_leaving &&
            (operation == SUB || operation == MOV
                 ? (operands & TO_SP_MASK) == TO_SP
                 : (operation == AND_BYTE || operation == AND_WORD) && operands == AND_TO_SP))
            return true;
        prefix = operation;
        operation = operands;
    }
    return false;
}

static uint64_t stub_slot(struct cursor code, uint64_t address, uint64_t got, bool is_64_bit)
{
    size_t size = code.left;
    skip_landing_pad(&code);
    /* mold first loads the relocation's number. */
    if (ACCEPT(&code, "\x41\xbb") || ACCEPT(&code, "\xb9"))
        cursor_take(&code, 4);
    ACCEPT(&code, "\xf2");
    bool from_got = !is_64_bit && ACCEPT(&code, "\xff\xa3");
    if (!from_got && !ACCEPT(&code, "\xff\x25"))
        return 0;
    uint64_t offset = (uint64_t)(int32_t)cursor_u32(&code);
    if (code.failed)
        return 0;
    if (is_64_bit)
        return address + (size - code.left) + offset;
    return (uint32_t)(offset + (from_got ? got : 0));
}

static uint64_t stub_slot_64(struct cursor code, uint64_t address, uint64_t got)
{
    return stub_slot(code, address, got, true);
}

static uint64_t stub_slot_32(struct cursor code, uint64_t address, uint64_t got)
{
    return stub_slot(code, address, got, false);
}

static uint64_t jump_target(struct cursor code, uint64_t address)
{
    size_t size = code.left;
    skip_landing_pad(&code);
    uint8_t opcode = cursor_u8(&code);
    if (opcode != JUMP && opcode != SHORT_JUMP)
        return 0;
    int64_t offset = opcode == JUMP ? (int32_t)cursor_u32(&code) : (int8_t)cursor_u8(&code);
    return code.failed ? 0 : address + (size - code.left) + (uint64_t)offset;
}

/* lea OFFSET(%rip), REGISTER */
static uint64_t computed_address(struct cursor code, uint64_t address)
{
    if (!(ACCEPT(&code, "\x48\x8d") || ACCEPT(&code, "\x4c\x8d")) || (cursor_u8(&code) & 0xc7) != 5)
        return 0;
    uint64_t offset = (uint64_t)(int32_t)cursor_u32(&code);
    return code.failed ? 0 : address + 7 + offset;
}

const struct arch arch_x86_64 = {
    .machine = EM_X86_64,
    .word_size = 8,
    .sp = 7,
    .fp = 6,
    .ra = 16,
    .preserved = 1 << 3 | 1 << 6 | 0xf << 12,
    .address_mask = UINT64_MAX,
    .sample_mask = 0xff01ff,
    .sampled_ip = 8,
    .from_sampled = {0, 3,  2,  1,  4,  5,  6,  7,  -1, -1, -1, -1, -1, -1, -1, -1, 8,
                     9, 10, 11, 12, 13, 14, 15, -1, -1, -1, -1, -1, -1, -1, -1, -1},
    .follows_call = follows_call,
    .frame_state = frame_state,
    .room_for_locals = room_for_locals,
    .may_resize_frame = may_resize_frame,
    .stub_slot = stub_slot_64,
    .jump_target = jump_target,
    .computed_address = computed_address,
};

const struct arch arch_i386 = {
    .machine = EM_386,
    .word_size = 4,
    .sp = 4,
    .fp = 5,
    .ra = 8,
    .preserved = 1 << 3 | 7 << 5,
    .address_mask = UINT32_MAX,
    .sample_mask = 0x1ff,
    .sampled_ip = 8,
    .from_sampled = {0,  3,  1,  2,  6,  7,  5,  4,  -1, -1, -1, -1, -1, -1, -1, -1, -1,
                     -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1},
    .follows_call = follows_call,
    .frame_state = frame_state,
    .room_for_locals = room_for_locals,
    .may_resize_frame = may_resize_frame,
    .stub_slot = stub_slot_32,
    .jump_target = jump_target,
};
