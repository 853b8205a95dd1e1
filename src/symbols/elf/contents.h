/* All that is read from one ELF file and its debug file, each part at first need.
 * Addresses here are those that the linker chose. */
#pragma once

#include "symbols/elf/symbol_table.h"
#include "symbols/object.h"

/* In the order in which they are asked. */
enum table_rank { TABLE_FULL, TABLE_MINI, TABLE_EXPORTED, TABLE_COUNT };

struct contents {
    struct symbols *symbols;
    const struct elf_file *file;
    const char *name, *path;
    const struct arch *arch; /* NULL for an unknown processor */

    bool has_names, has_eh_frame, has_debug_frame;
    struct symbol_table tables[TABLE_COUNT];
    struct frame_table eh_frame, debug_frame;

    struct map functions; /* by start, those met so far */
    struct arena arena;
};

/* The arguments must outlive it. */
NEVER_NULL struct contents *contents_create(struct symbols *symbols, const struct elf_file *file,
                                            const char *name, const char *path);
void contents_destroy(struct contents *contents);
/* For a file that cannot be opened again: frees all but the functions met so far. */
void contents_keep_only_names(struct contents *contents);

/* The function, named or not, that holds `address`. NULL if the file cannot be read any more. */
const struct function *contents_function(struct contents *contents, uint64_t address);
/* frame_table_extract, from whichever table covers `address`. `out` may be NULL. */
bool contents_frame_record(struct contents *contents, uint64_t address, struct frame_record *record,
                           uint8_t *out);
/* Fills in the origin and the advice. */
void contents_explain(struct contents *contents, struct object_info *info);
