#include "symbols/elf/symbol_table.h"

#include "symbols/demangle.h"

/* A span's value is the name's offset, above two bits of binding. */
enum { BINDING_BITS = 2, CHUNK_SYMBOLS = 2048, MAX_ALIASES = 32, USUAL_NAME_SIZE = 256 };

static size_t entry_size(const struct elf_file *file)
{
    return file->word_size == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

static inline GElf_Sym parse_symbol(struct cursor *cursor, unsigned word_size)
{
    GElf_Sym wide;
    if (word_size == 8) {
        cursor_read(cursor, &wide, sizeof wide);
        return wide;
    }
    Elf32_Sym narrow;
    cursor_read(cursor, &narrow, sizeof narrow);
    return (GElf_Sym){narrow.st_name,  narrow.st_info,  narrow.st_other,
                      narrow.st_shndx, narrow.st_value, narrow.st_size};
}

/* Linkers put the strings right after the symbols, which gives their number. */
static bool find_through_dynamic_segment(struct symbol_source *source, const struct elf_file *file)
{
    const GElf_Phdr *segment = elf_file_segment(file, PT_DYNAMIC);
    SCOPED(free)
    void *bytes = segment ? image_copy(file->image, segment->p_offset, segment->p_filesz) : NULL;
    uint64_t values[DT_STRSZ + 1] = {0}, end = UINT64_MAX;
    for (int pass = 0; bytes && pass < 2; pass++) {
        for (struct cursor entries = cursor_over(bytes, segment->p_filesz); entries.left;) {
            uint64_t tag = cursor_word(&entries, file->word_size);
            uint64_t value = cursor_word(&entries, file->word_size);
            if (tag < ARRAY_LENGTH(values))
                values[tag] = value;
            bool is_table = tag == DT_STRTAB || tag == DT_VERSYM || tag == DT_GNU_HASH ||
                            tag == DT_HASH || tag == DT_VERNEED || tag == DT_VERDEF;
            if (pass && is_table && value > values[DT_SYMTAB])
                end = MIN(end, value);
        }
    }
    source->count = MIN((end - values[DT_SYMTAB]) / entry_size(file), (uint64_t)MAX_SYMBOLS);
    source->names_size = values[DT_STRSZ];
    return end != UINT64_MAX && elf_file_offset_of(file, values[DT_SYMTAB], &source->offset) &&
           elf_file_offset_of(file, values[DT_STRTAB], &source->names_offset);
}

bool symbol_source_find(struct symbol_source *source, const struct elf_file *file, uint32_t type)
{
    *source = (struct symbol_source){.file = file};
    if (!file->sections.count && type == SHT_DYNSYM && find_through_dynamic_segment(source, file))
        return true;
    source->count = 0;
    const GElf_Shdr *section = elf_file_section_of_type(file, type);
    if (!section || section->sh_link >= file->sections.count)
        return false;
    const GElf_Shdr *names = &file->sections.items[section->sh_link];
    if (names->sh_type != SHT_STRTAB)
        return false;
    source->offset = section->sh_offset;
    source->count = MIN(section->sh_size / entry_size(file), (uint64_t)MAX_SYMBOLS);
    source->names_offset = names->sh_offset;
    source->names_size = names->sh_size;
    return true;
}

bool symbol_source_get(const struct symbol_source *source, uint64_t index, GElf_Sym *symbol)
{
    uint8_t bytes[sizeof *symbol];
    size_t size = entry_size(source->file);
    if (index >= source->count ||
        !image_read(source->file->image, source->offset + index * size, bytes, size))
        return false;
    struct cursor cursor = cursor_over(bytes, size);
    *symbol = parse_symbol(&cursor, source->file->word_size);
    return true;
}

bool symbol_source_name(const struct symbol_source *source, uint64_t name, char out[MAX_NAME_SIZE])
{
    if (name >= source->names_size)
        return false;
    size_t most = MIN(source->names_size - name, (uint64_t)MAX_NAME_SIZE - 1);
    struct image *image = source->file->image;
    uint64_t offset = source->names_offset + name;
    size_t got = block_cache_read(image, offset, out, MIN(most, (size_t)USUAL_NAME_SIZE));
    if (!memchr(out, '\0', got))
        got = block_cache_read(image, offset, out, most);
    out[got] = '\0';
    return out[0] && (got == MAX_NAME_SIZE - 1 || strlen(out) < got);
}

static void add_symbol(struct symbol_table *table, const GElf_Sym *symbol, enum symbol_kind kind,
                       bool with_plain_labels)
{
    const struct elf_file *file = table->source.file;
    if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE || !symbol->st_name ||
        symbol->st_name >> (32 - BINDING_BITS) || symbol->st_size > UINT32_MAX)
        return;
    const GElf_Shdr *section =
        symbol->st_shndx < file->sections.count ? &file->sections.items[symbol->st_shndx] : NULL;
    unsigned type = GELF_ST_TYPE(symbol->st_info), binding = GELF_ST_BIND(symbol->st_info);
    bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
    bool is_label = type == STT_NOTYPE && section && section->sh_flags & SHF_EXECINSTR &&
                    (with_plain_labels || symbol->st_size);
    if (kind == SYMBOLS_OF_DATA ? type != STT_OBJECT : !is_function && !is_label)
        return;
    /* The lowest bit of an Arm function's address only says that it is Thumb code. */
    uint64_t start =
        symbol->st_value & ~(uint64_t)(is_function && file->header.e_machine == EM_ARM);

    struct span span = {start, (uint32_t)symbol->st_size,
                        symbol->st_name << BINDING_BITS |
                            (binding > STB_WEAK ? STB_WEAK : binding)};
    if (span.size) {
        VEC_PUSH(&table->sized, span);
        if (type == STT_GNU_IFUNC)
            VEC_PUSH(&table->resolvers, span);
    } else if (section && start - section->sh_addr < section->sh_size) {
        span.size = (uint32_t)MIN(section->sh_addr + section->sh_size - start, UINT32_MAX);
        VEC_PUSH(&table->labels, span);
    }
}

void symbol_table_init(struct symbol_table *table, const struct elf_file *file, uint32_t type,
                       enum symbol_kind kind)
{
    *table = (struct symbol_table){0};
    if (!symbol_source_find(&table->source, file, type))
        return;
    size_t size = entry_size(file);
    SCOPED(free) void *chunk = xmalloc(CHUNK_SYMBOLS * size);
    for (uint64_t first = 0; first < table->source.count; first += CHUNK_SYMBOLS) {
        size_t wanted = MIN(table->source.count - first, (uint64_t)CHUNK_SYMBOLS) * size;
        if (!image_read(file->image, table->source.offset + first * size, chunk, wanted))
            break;
        for (struct cursor cursor = cursor_over(chunk, wanted); cursor.left;) {
            GElf_Sym symbol = parse_symbol(&cursor, file->word_size);
            add_symbol(table, &symbol, kind, type == SHT_SYMTAB);
        }
    }
    span_list_sort(&table->sized);
    span_list_sort(&table->labels);
    span_list_sort(&table->resolvers);
}

void symbol_table_init_go(struct symbol_table *table, const struct go_table *go)
{
    *table = (struct symbol_table){.source = {.file = go->file,
                                              .names_offset = go->names_offset,
                                              .names_size = go->names_size}};
    VEC_FOR_EACH (name, &go->names)
        VEC_PUSH(&table->sized,
                 (struct span){name->start, name->size, name->value << BINDING_BITS});
}

void symbol_table_deinit(struct symbol_table *table)
{
    VEC_FREE(&table->sized);
    VEC_FREE(&table->labels);
    VEC_FREE(&table->resolvers);
}

const struct span *symbol_table_label(const struct symbol_table *table, uint64_t address)
{
    const struct span *label = span_list_find(&table->labels, address);
    size_t rank = span_list_rank(&table->sized, address);
    return label && (!rank || table->sized.items[rank - 1].start < label->start) ? label : NULL;
}

bool symbol_table_name(const struct symbol_table *table, const span_list *list,
                       const struct span *symbol, char out[MAX_NAME_SIZE])
{
    struct alias best = {0};
    size_t index = (size_t)(symbol - list->items) + 1;
    for (unsigned tried = 0; index-- && list->items[index].start == symbol->start; tried++) {
        char name[MAX_NAME_SIZE];
        uint32_t value = list->items[index].value;
        struct alias alias = {name, value & ((1U << BINDING_BITS) - 1)};
        if (tried == MAX_ALIASES)
            break;
        /* Arm's "$x" and "$d" only mark code and data. */
        if (list->items[index].size < symbol->size ||
            !symbol_source_name(&table->source, value >> BINDING_BITS, name) ||
            (name[0] == '$' && list == &table->labels))
            continue;
        if (!best.name || alias_is_better(alias, best))
            best = (struct alias){memcpy(out, name, strlen(name) + 1), alias.binding};
    }
    return best.name;
}

bool symbol_table_address_of(const struct symbol_table *table, const char *name, uint64_t *address)
{
    const struct symbol_source *source = &table->source;
    SCOPED(free)
    char *names = source->count
                      ? image_copy(source->file->image, source->names_offset, source->names_size)
                      : NULL;
    const span_list *lists[] = {&table->labels, &table->sized};
    for (size_t i = 0; names && i < ARRAY_LENGTH(lists); i++) {
        VEC_FOR_EACH (symbol, lists[i]) {
            uint32_t offset = symbol->value >> BINDING_BITS;
            if (offset < source->names_size && !strcmp(names + offset, name)) {
                *address = symbol->start;
                return true;
            }
        }
    }
    return false;
}
