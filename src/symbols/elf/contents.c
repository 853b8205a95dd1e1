#include "symbols/elf/contents.h"

#include "symbols/demangle.h"

#include <inttypes.h>

struct contents *contents_create(struct symbols *symbols, const struct elf_file *file,
                                 const char *name, const char *path)
{
    struct contents *contents = xmalloc(sizeof *contents);
    *contents = (struct contents){.symbols = symbols,
                                  .file = file,
                                  .name = name,
                                  .path = path,
                                  .arch = arch_for_machine(file->header.e_machine)};
    return contents;
}

void contents_keep_only_names(struct contents *contents)
{
    for (size_t i = 0; i < TABLE_COUNT; i++)
        symbol_table_deinit(&contents->tables[i]);
    frame_table_deinit(&contents->eh_frame);
    frame_table_deinit(&contents->debug_frame);
    contents->has_names = contents->has_eh_frame = contents->has_debug_frame = false;
}

void contents_destroy(struct contents *contents)
{
    if (!contents)
        return;
    contents_keep_only_names(contents);
    map_deinit(&contents->functions);
    arena_deinit(&contents->arena);
    free(contents);
}

static void load_names(struct contents *contents)
{
    if (contents->has_names)
        return;
    contents->has_names = true;
    symbol_table_init(&contents->tables[TABLE_FULL], contents->file, SHT_SYMTAB, SYMBOLS_OF_CODE);
    symbol_table_init(&contents->tables[TABLE_EXPORTED], contents->file, SHT_DYNSYM,
                      SYMBOLS_OF_CODE);
}

bool contents_frame_record(struct contents *contents, uint64_t address, struct frame_record *record,
                           uint8_t *out)
{
    if (!contents->has_eh_frame)
        frame_table_init_eh(&contents->eh_frame, contents->file);
    contents->has_eh_frame = true;
    if (frame_table_extract(&contents->eh_frame, address, record, out))
        return true;
    if (!contents->has_debug_frame)
        frame_table_init_debug(&contents->debug_frame, contents->file);
    contents->has_debug_frame = true;
    return frame_table_extract(&contents->debug_frame, address, record, out);
}

static const struct function *remember(struct contents *contents, uint64_t start, uint64_t size,
                                       const char *symbol)
{
    struct function *function = arena_alloc(&contents->arena, sizeof *function);
    *function = (struct function){.start = start, .size = size, .is_named = symbol};
    if (symbol)
        function->info = demangle(&contents->arena, symbol);
    else
        function->info.name = function->info.short_name =
            arena_printf(&contents->arena, "[%s+0x%" PRIx64 "]", contents->name, start);
    map_at(&contents->functions, start)->pointer = function;
    return function;
}

static const struct function *from_symbol(struct contents *contents,
                                          const struct symbol_table *table, const span_list *list,
                                          const struct span *symbol)
{
    const struct function *known = map_pointer(&contents->functions, symbol->start);
    char name[MAX_NAME_SIZE];
    if (known && known->is_named)
        return known;
    if (!symbol_table_name(table, list, symbol, name) ||
        !image_is_intact(table->source.file->image))
        return NULL;
    return remember(contents, symbol->start, symbol->size, name);
}

const struct function *contents_function(struct contents *contents, uint64_t address)
{
    load_names(contents);
    const struct function *function;
    for (const struct symbol_table *table = contents->tables;
         table < contents->tables + TABLE_COUNT; table++) {
        const struct span *symbol = span_list_find(&table->sized, address);
        if (symbol && (function = from_symbol(contents, table, &table->sized, symbol)))
            return function;
    }
    struct frame_record record;
    if (!contents_frame_record(contents, address, &record, NULL))
        return NULL;
    function = map_pointer(&contents->functions, record.start);
    return function ? function : remember(contents, record.start, record.size, NULL);
}

void contents_explain(struct contents *contents, struct object_info *info)
{
    load_names(contents);
    info->origin = contents->tables[TABLE_FULL].source.count
                       ? "the file's symbol table"
                       : "only the names that the file exports: it is stripped";
}
