/* One instruction at a time, for each processor. */
#pragma once

#include "base/cursor.h"
#include "symbols/disassembly.h"

struct decoded {
    size_t size;
    char text[200];
    enum instruction_flow flow;
    uint64_t target; /* 0 when it is not known */
    bool is_slot;    /* `target` is where the real one is stored */
};

struct decoder {
    /* False for bytes that are no instruction. */
    bool (*decode)(struct decoder *decoder, struct cursor code, uint64_t address,
                   struct decoded *out);
    void (*destroy)(struct decoder *decoder);
    size_t alignment; /* of instructions */
};

/* Each fails if its library is missing. */
struct error *decoder_create_x86(bool is_64_bit, struct decoder **decoder);
struct error *decoder_create_aarch64(struct decoder **decoder);
