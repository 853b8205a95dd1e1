/* The table of functions that the Go runtime (1.18 or later) keeps even in a stripped program. */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/span.h"

/* A zeroed table is empty. The offsets are in the file. */
struct go_table {
    const struct elf_file *file;
    span_list names;   /* of each function; the value is an offset from `names_offset` */
    span_list heights; /* the same, from `values_offset`: the stack's height along its code */
    uint64_t names_offset, names_size, values_offset;
    uint8_t instruction_size;
};

/* NULL for a file with no Go in it. */
const GElf_Shdr *go_table_section(const struct elf_file *file);

void go_table_init(struct go_table *table, const struct elf_file *file);
void go_table_deinit(struct go_table *table);

/* How far the function at `address` has lowered the stack pointer by then. */
bool go_table_frame_size(const struct go_table *table, uint64_t address, int32_t *size);
