/* One ELF symbol table, sorted by address. The names stay in the file until asked for. */
#pragma once

#include "symbols/elf/go_table.h"
#include "symbols/limits.h"
#include "symbols/span.h"

/* Where a table lies in its file. */
struct symbol_source {
    const struct elf_file *file;
    uint64_t offset, count, names_offset, names_size;
};

/* `type` is SHT_SYMTAB or SHT_DYNSYM. The latter is found without section headers too. */
bool symbol_source_find(struct symbol_source *source, const struct elf_file *file, uint32_t type);
bool symbol_source_get(const struct symbol_source *source, uint64_t index, GElf_Sym *symbol);
/* False for an empty name. A longer one is cut. */
bool symbol_source_name(const struct symbol_source *source, uint64_t name, char out[MAX_NAME_SIZE]);

/* A zeroed table is empty. */
struct symbol_table {
    struct symbol_source source;
    span_list sized;
    span_list labels;    /* symbols of no size, stretched to the end of their section */
    span_list resolvers; /* of ifuncs; these are in `sized` too */
};

enum symbol_kind { SYMBOLS_OF_CODE, SYMBOLS_OF_DATA };

/* `file` must outlive the table. */
void symbol_table_init(struct symbol_table *table, const struct elf_file *file, uint32_t type,
                       enum symbol_kind kind);
void symbol_table_init_go(struct symbol_table *table, const struct go_table *go);
void symbol_table_deinit(struct symbol_table *table);

/* The nearest label at or before `address`, with no other symbol in between, or NULL. */
const struct span *symbol_table_label(const struct symbol_table *table, uint64_t address);
/* The best known name of those that start where `symbol`, an item of `list`, does. */
bool symbol_table_name(const struct symbol_table *table, const span_list *list,
                       const struct span *symbol, char out[MAX_NAME_SIZE]);
/* The address of the symbol of this name, found by reading all names. */
bool symbol_table_address_of(const struct symbol_table *table, const char *name, uint64_t *address);
