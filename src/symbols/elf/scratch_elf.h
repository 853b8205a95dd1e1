/* An ELF file made in memory, to hand libdw just the sections that it needs. Given the real
 * file, it would read all debug sections whole, and it cannot unpack zstd. */
#pragma once

#include "symbols/elf/elf_file.h"

struct scratch_section {
    const char *name;
    size_t size;
    uint8_t *bytes; /* set by scratch_elf_init: zeroed, for the caller to fill */
};

struct scratch_elf {
    Elf *elf; /* NULL if libelf refused it */
    uint8_t *memory;
};

/* Every section gets address 0. */
void scratch_elf_init(struct scratch_elf *scratch, uint16_t machine, unsigned word_size,
                      struct scratch_section *sections, size_t count);
void scratch_elf_deinit(struct scratch_elf *scratch);
