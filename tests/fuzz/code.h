/* Asking the symbol layer all that it can tell of an address. */
#pragma once

#include "fuzz/fuzz.h"
#include "symbols/address_space.h"

enum { CODE_START = 0x10000000, CODE_PID = 4000001 };

/* A recorded process whose files lie in the scratch folder. */
struct fuzzed_process {
    struct symbols *symbols;
    struct address_space *space;
};
#define FUZZED_PROCESS SCOPED_VALUE(fuzzed_process_deinit) struct fuzzed_process

/* It has mapped `path` at CODE_START. */
struct fuzzed_process fuzzed_process_of(const char *path);
void fuzzed_process_deinit(struct fuzzed_process *process);

void exercise_code(struct symbols *symbols, code_address code);
