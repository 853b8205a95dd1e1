#include "symbols/elf/functions.h"

#include "base/text.h"
#include "symbols/demangle.h"

#include <inttypes.h>

enum { MAX_RESOLVER_SIZE = 2048, MAX_RESOLVERS = 4096, MAX_THUNK_SIZE = 16 };

#define FOR_EACH_TABLE(table, contents)                                                            \
    for (const struct symbol_table *table = (contents)->tables;                                    \
         table < (contents)->tables + TABLE_COUNT; table++)

static const struct function *known_at(const struct contents *contents, uint64_t start)
{
    return map_pointer(&contents->functions, start);
}

/* Where the next symbol after `address` starts, if that is before `end`. */
static uint64_t clip_to_next(const span_list *list, uint64_t address, uint64_t end)
{
    size_t rank = span_list_rank(list, address);
    return rank < list->count ? MIN(end, list->items[rank].start) : end;
}

static bool is_solid(const struct contents *contents, uint64_t start, uint64_t end)
{
    FOR_EACH_TABLE(table, contents)
    {
        uint64_t bias = contents_bias(contents, table);
        if (clip_to_next(&table->sized, start - bias, end - bias) < end - bias ||
            clip_to_next(&table->labels, start - bias, end - bias) < end - bias)
            return false;
    }
    return !linkage_find_stub(contents->file, contents->arch, end - 1, &(struct stub){0});
}

/* `symbol` is NULL for code with no name. */
static const struct function *remember(struct contents *contents, uint64_t start, uint64_t size,
                                       const char *symbol)
{
    struct function *function = arena_alloc(&contents->arena, sizeof *function);
    *function = (struct function){.address = start, .size = size, .is_named = symbol};
    function->is_solid = size && is_solid(contents, start, start + size);
    if (symbol) {
        function->info = demangle(&contents->arena, symbol);
    } else {
        const char *name = contents->name + (contents->name[0] == '[');
        int length = (int)strlen(name) - (name != contents->name && text_ends_with(name, "]"));
        function->info.name = function->info.short_name =
            arena_printf(&contents->arena, "[%.*s+0x%" PRIx64 "]", length, name, start);
    }
    map_at(&contents->functions, start)->pointer = function;
    return function;
}

/* The function at these bounds, under the name of `symbol`, an item of `list`. */
static const struct function *named_after(struct contents *contents, uint64_t start, uint64_t size,
                                          const struct symbol_table *table, const span_list *list,
                                          const struct span *symbol)
{
    const struct function *known = known_at(contents, start);
    char name[MAX_NAME_SIZE];
    if (known && known->is_named)
        return known;
    if (!symbol_table_name(table, list, symbol, name) ||
        !image_reads_hold(table->source.file->image))
        return NULL;
    return remember(contents, start, size, name);
}

static const struct function *from_sized_symbol(struct contents *contents, uint64_t address)
{
    FOR_EACH_TABLE(table, contents)
    {
        uint64_t bias = contents_bias(contents, table);
        const struct span *symbol = span_list_find(&table->sized, address - bias);
        const struct function *function =
            symbol ? named_after(contents, symbol->start + bias, symbol->size, table, &table->sized,
                                 symbol)
                   : NULL;
        if (function)
            return function;
    }
    return NULL;
}

/* The name that callers use, which for an ifunc is not that of the resolver's own code. */
static bool name_slot(struct contents *contents, uint64_t slot, char name[MAX_NAME_SIZE])
{
    uint64_t target;
    if (!linkage_slot_target(&contents->linkage, contents->file, slot, name, &target))
        return false;
    FOR_EACH_TABLE(table, contents)
    {
        uint64_t start = target - contents_bias(contents, table);
        const span_list *lists[] = {&table->resolvers, &table->sized};
        for (size_t i = 0; i < ARRAY_LENGTH(lists) && !name[0]; i++) {
            const struct span *symbol = span_list_find(lists[i], start);
            if (symbol && symbol->start == start)
                symbol_table_name(table, lists[i], symbol, name);
        }
    }
    return name[0] && image_is_intact(contents->file->image);
}

const char *contents_slot_name(struct contents *contents, uint64_t slot, struct arena *arena)
{
    char name[MAX_NAME_SIZE];
    contents_load_names(contents);
    return name_slot(contents, slot, name) ? demangle(arena, name).short_name : NULL;
}

static const struct function *from_stub(struct contents *contents, uint64_t address)
{
    struct stub stub;
    if (!linkage_find_stub(contents->file, contents->arch, address, &stub))
        return NULL;
    const struct function *known = known_at(contents, stub.start);
    char name[MAX_NAME_SIZE];
    if (known && known->is_named)
        return known;
    if (!name_slot(contents, stub.slot, name))
        return NULL;
    SCOPED(free) char *stub_name = xasprintf("%s@plt", name);
    return remember(contents, stub.start, stub.size, stub_name);
}

/* A symbol with no size names the code after it, but only up to the next sign of another
 * function. `record` holds `address`, or is NULL. */
static const struct function *from_label(struct contents *contents, uint64_t address,
                                         const struct frame_record *record)
{
    FOR_EACH_TABLE(table, contents)
    {
        uint64_t bias = contents_bias(contents, table);
        const struct span *label = symbol_table_label(table, address - bias);
        if (!label)
            continue;
        uint64_t start = label->start + bias, end = label->start + label->size;
        end = clip_to_next(&table->sized, label->start, end);
        end = clip_to_next(&table->labels, label->start, end) + bias;
        if (record ? start < record->start
                   : table != &contents->tables[TABLE_FULL] ||
                         frame_table_previous(&contents->eh_frame, address) >= start)
            continue;
        end = record ? MIN(end, record->start + record->size) : end;
        const struct function *function =
            named_after(contents, start, end - start, table, &table->labels, label);
        if (function)
            return function;
    }
    return NULL;
}

static void derive(struct contents *contents, uint64_t target, size_t index)
{
    struct frame_record record;
    if (target && contents_frame_record(contents, target, &record, NULL) && record.start == target)
        VEC_PUSH(&contents->derived, (struct span){target, (uint32_t)record.size, (uint32_t)index});
}

/* A stripped library exports only the resolver of an ifunc such as memcpy, and the vDSO only a jump
 * to each function. The functions that those refer to take their names. */
static void derive_names(struct contents *contents)
{
    const struct symbol_table *table = &contents->tables[TABLE_EXPORTED];
    const struct arch *arch = contents->arch;
    bool is_vdso = !contents->file->image->path || !strcmp(contents->name, "[vdso]");
    const span_list *list = is_vdso ? &table->sized : &table->resolvers;
    for (size_t i = 0; arch && i < MIN(list->count, (size_t)MAX_RESOLVERS); i++) {
        const struct span *symbol = &list->items[i];
        if (i + 1 < list->count && symbol[1].start == symbol->start)
            continue;
        uint8_t bytes[MAX_RESOLVER_SIZE];
        size_t size =
            elf_file_read_at(contents->file, symbol->start, bytes, MIN(symbol->size, sizeof bytes));
        if (is_vdso && size <= MAX_THUNK_SIZE)
            derive(contents, arch->jump_target(cursor_over(bytes, size), symbol->start), i);
        for (size_t at = 0; !is_vdso && arch->computed_address && at < size; at++)
            derive(contents,
                   arch->computed_address(cursor_over(bytes + at, size - at), symbol->start + at),
                   i);
    }
    span_list_sort(&contents->derived);
    contents->derived_from = list;
}

static const struct function *from_exported_referrer(struct contents *contents, uint64_t address)
{
    if (!contents->tried.derived)
        derive_names(contents);
    contents->tried.derived = true;
    const struct span *code = span_list_find(&contents->derived, address);
    if (!code)
        return NULL;
    return named_after(contents, code->start, code->size, &contents->tables[TABLE_EXPORTED],
                       contents->derived_from, &contents->derived_from->items[code->value]);
}

/* Code that nothing describes is one row from the end of whatever comes before it. */
static uint64_t start_of_gap(struct contents *contents, uint64_t address)
{
    uint64_t start = 0;
    VEC_FOR_EACH (segment, &contents->file->segments)
        if (segment->p_type == PT_LOAD && segment->p_vaddr <= address)
            start = MAX(start, segment->p_vaddr);
    VEC_FOR_EACH (section, &contents->file->sections)
        if (section->sh_flags & SHF_EXECINSTR && section->sh_addr <= address)
            start = MAX(start, section->sh_addr);
    struct frame_record record;
    if (frame_table_find(&contents->eh_frame, frame_table_previous(&contents->eh_frame, address),
                         &record))
        start = MAX(start, record.start + record.size);
    FOR_EACH_TABLE(table, contents)
    {
        uint64_t bias = contents_bias(contents, table);
        size_t rank = span_list_rank(&table->sized, address - bias);
        const struct span *before = rank ? &table->sized.items[rank - 1] : NULL;
        if (before && before->start + bias + before->size <= address)
            start = MAX(start, before->start + bias + before->size);
    }
    return start;
}

const struct function *contents_function(struct contents *contents, uint64_t address)
{
    const struct span *kept = span_list_find(&contents->kept, address);
    if (kept)
        return known_at(contents, kept->start);
    contents_load_names(contents);
    const struct function *function = from_stub(contents, address);
    if (function || (function = from_sized_symbol(contents, address)))
        return function;
    /* This spares a read of the unwind record for each new address in stripped code. */
    function = known_at(contents, frame_table_previous(&contents->eh_frame, address));
    if (function && address - function->address < function->size &&
        !contents->tables[TABLE_FULL].labels.count)
        return function;

    struct frame_record record = {0};
    bool has_record = contents_frame_record(contents, address, &record, NULL);
    if ((function = from_label(contents, address, has_record ? &record : NULL)) ||
        (function = from_exported_referrer(contents, address)))
        return function;
    if (!has_record && !image_is_intact(contents->file->image))
        return NULL;
    if (!has_record)
        record = (struct frame_record){.start = start_of_gap(contents, address)};
    function = known_at(contents, record.start);
    if (function && function->is_named && address - function->address >= function->size)
        return has_record ? function : NULL;
    return function ? function : remember(contents, record.start, record.size, NULL);
}
