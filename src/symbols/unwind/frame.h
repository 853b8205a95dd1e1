/* The registers of one frame, and the copy of the stack that they point into. */
#pragma once

#include "symbols/arch/arch.h"

struct frame {
    uint64_t ip;
    bool is_interrupted; /* `ip` is the next instruction, not a return address */
    uint64_t known;      /* a bit for each register */
    uint64_t registers[ARCH_REGISTERS + 1];
};

struct stack_dump {
    const uint8_t *bytes;
    uint64_t start, size;
    uint64_t missed; /* the last address that was asked for in vain, or 0 */
};

static inline bool frame_knows(const struct frame *frame, unsigned number)
{
    return frame->known >> number & 1;
}

static inline void frame_set(struct frame *frame, unsigned number, uint64_t value)
{
    frame->registers[number] = value;
    frame->known |= UINT64_C(1) << number;
}

static inline bool stack_dump_read(struct stack_dump *dump, uint64_t address, unsigned word_size,
                                   uint64_t *value)
{
    uint64_t offset = address - dump->start;
    if (__builtin_expect(offset >= dump->size || dump->size - offset < word_size, 0)) {
        dump->missed = address;
        return false;
    }
    struct cursor cursor = cursor_over(dump->bytes + offset, word_size);
    *value = word_size == 8 ? cursor_u64(&cursor) : cursor_u32(&cursor);
    return true;
}
