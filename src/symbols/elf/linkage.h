/* PLT stubs, and what the slots of the GOT lead to. */
#pragma once

#include "base/hash.h"
#include "symbols/arch/arch.h"
#include "symbols/elf/symbol_table.h"

/* A zeroed one is ready. */
struct linkage {
    struct map slots;
    bool has_plt_slots, has_other_slots;
};

void linkage_deinit(struct linkage *linkage);

struct stub {
    uint64_t start, size, slot;
};
/* The stub that holds `address`. */
bool linkage_find_stub(const struct elf_file *file, const struct arch *arch, uint64_t address,
                       struct stub *stub);

/* Gives the name of the symbol that fills `slot`, or else, with an empty name, the address in this
 * file of the function or the ifunc resolver that does. */
bool linkage_slot_target(struct linkage *linkage, const struct elf_file *file, uint64_t slot,
                         char name[MAX_NAME_SIZE], uint64_t *address);
