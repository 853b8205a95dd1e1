/* Finds the separate file that holds an ELF file's symbols and DWARF. */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/object.h"

/* Each gives NULL unless the file is proved to belong, by build id or else by checksum. */

/* `path` is where the process saw `file`. */
struct elf_file *debug_file_find(struct symbols *symbols, const struct elf_file *file,
                                 const char *path);
/* The DWARF that dwz moved out of `file` to share it with others. */
struct elf_file *debug_file_find_shared(struct symbols *symbols, const struct elf_file *file);
/* MiniDebugInfo: a small symbol table, compressed inside `file` itself. */
struct elf_file *debug_file_unpack(const struct elf_file *file);

/* Takes `image`, which may be NULL. */
struct elf_file *debug_file_check(struct image *image, const struct build_id *id);
/* Where perf's cache keeps the file of this kind: "elf", "debug", "vdso", "kallsyms".
 * The caller frees it. */
NEVER_NULL char *debug_file_cache_path(const struct build_id *id, const char *kind);
/* The first file with this id in the usual folders. With `with_code`, the program itself. */
struct elf_file *debug_file_by_id(struct symbols *symbols, const struct build_id *id,
                                  bool with_code);
