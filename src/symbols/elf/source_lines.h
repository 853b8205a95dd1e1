/* Source lines and inlined functions, from DWARF. */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/object.h"

/* NULL if `file` has no usable DWARF. `shared` is dwz's file, or NULL. Neither is needed later. */
struct source_lines *source_lines_create(const struct elf_file *file,
                                         const struct elf_file *shared);
void source_lines_destroy(struct source_lines *lines);

/* Appends the positions at `address`, innermost first, and leaves the last one's function to the
 * caller. The strings last as long as `lines`. */
void source_lines_find(struct source_lines *lines, uint64_t address, position_list *positions);
