/* A function's instructions, with their source lines. */
#pragma once

#include "base/arena.h"
#include "symbols/symbols.h"

enum instruction_flow { FLOW_ON, FLOW_CALL, FLOW_JUMP, FLOW_CONDITIONAL_JUMP, FLOW_RETURN };

/* Strings are raw and never NULL. */
struct instruction {
    uint32_t offset; /* from the function's start */
    uint32_t size;
    const char *text; /* "mov %rdi, %rax": AT&T syntax on x86; "(bad)" for bytes that are none */
    enum instruction_flow flow;
    bool has_local_target; /* it leads to `target_offset` of this same function */
    uint32_t target_offset;
    const char *target_name; /* the short name of the other function that it leads to, or "" */
    /* Where the innermost code comes from, and the function that was inlined there, or "". */
    const char *file, *inlined;
    uint32_t line; /* 0 when unknown */
    /* The same in the function itself: for inlined code, the place of the outermost call. */
    const char *own_file;
    uint32_t own_line;
};

/* It owns its strings, and may outlive the symbols or pass to another thread. */
struct listing {
    struct function_info function;
    code_address start; /* a sample at `code` belongs to the instruction that holds code - start */
    uint64_t address;   /* of the start, as objdump, or for JIT code the process, has it */
    const uint8_t *bytes;
    size_t size;
    VEC(struct instruction) instructions;
    struct arena arena;
};

/* The bounds of the function that holds `code`, named or not. False where they are unknown. */
bool symbols_function_bounds(struct symbols *symbols, code_address code, code_address *start,
                             uint64_t *size);

/* Disassembles that function. Its bytes come from its file, from a jitdump, from the live
 * process, or for the kernel from vmlinux or /proc/kcore. The error says which was lacking. */
struct error *symbols_disassemble(struct symbols *symbols, code_address code,
                                  struct listing *listing);
/* Harmless on a zeroed listing, and after a failure. */
void listing_deinit(struct listing *listing);
