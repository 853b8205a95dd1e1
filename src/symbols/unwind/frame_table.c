#include "symbols/unwind/frame_table.h"

#include "symbols/arch/arch.h"
#include "symbols/limits.h"
#include "symbols/unwind/frame_program.h"

#include <dwarf.h>

enum {
    COMMON_MAX_SIZE = 256,
    MAX_COMMONS = 64,
    USUAL_RECORD_SIZE = 256,
    RECORD_HEADER_SIZE = 8,
    /* Any start will do for an extracted function, but 0 means "none" to some readers. */
    EXTRACTED_START = 0x100,
    INDEX_HEADER_SIZE = 12,
};

/* A CIE: what the records of many functions share. */
struct common_record {
    uint64_t offset;
    uint32_t size;
    uint8_t encoding; /* of addresses */
    bool has_extras;  /* its FDEs have data before their instructions */
    enum program_verdict verdict;
    uint8_t bytes[COMMON_MAX_SIZE];
};

static size_t encoded_size(uint8_t encoding, unsigned word_size)
{
    switch (encoding & 7) {
    case DW_EH_PE_absptr:
        return word_size;
    case DW_EH_PE_udata2:
        return 2;
    case DW_EH_PE_udata4:
        return 4;
    case DW_EH_PE_udata8:
        return 8;
    default:
        return 0;
    }
}

static uint64_t read_encoded(struct cursor *cursor, uint8_t encoding, unsigned word_size)
{
    bool is_signed = encoding & DW_EH_PE_signed;
    switch (encoded_size(encoding, word_size)) {
    case 2:
        return is_signed ? (uint64_t)(int16_t)cursor_u16(cursor) : cursor_u16(cursor);
    case 4:
        return is_signed ? (uint64_t)(int32_t)cursor_u32(cursor) : cursor_u32(cursor);
    case 8:
        return cursor_u64(cursor);
    default:
        cursor_fail(cursor);
        return 0;
    }
}

static bool is_relative(uint8_t encoding)
{
    return (encoding & 0x70) == DW_EH_PE_pcrel;
}

static size_t read_section(const struct frame_table *table, uint64_t offset, void *out, size_t size)
{
    if (offset >= table->size)
        return 0;
    size = MIN(size, table->size - offset);
    if (!table->content)
        return block_cache_read(table->file->image, table->offset + offset, out, size);
    memcpy(out, table->content + offset, size);
    return size;
}

/* Readers differ on what follows a letter that they do not know. */
static bool parse_extras(struct common_record *common, const char *letters, struct cursor extras,
                         unsigned word_size)
{
    for (; *letters && strchr("PLRS", *letters); letters++) {
        uint8_t encoding = *letters == 'S' ? 0 : cursor_u8(&extras);
        if (*letters == 'R')
            common->encoding = encoding;
        else if (*letters == 'P')
            read_encoded(&extras, encoding, word_size);
    }
    return !extras.failed && !strchr(letters, 'R');
}

static bool parse_common(struct common_record *common, size_t available,
                         const struct elf_file *file)
{
    struct cursor all = cursor_over(common->bytes, available);
    uint32_t length = cursor_u32(&all);
    struct cursor cursor = cursor_split(&all, length);
    uint32_t id = cursor_u32(&cursor);
    uint8_t version = cursor_u8(&cursor);
    const char *augmentation = cursor_string(&cursor);
    cursor_take(&cursor, version >= 4 ? 2 : 0);
    cursor_uleb(&cursor);
    cursor_sleb(&cursor);
    uint64_t return_column = version == 1 ? cursor_u8(&cursor) : cursor_uleb(&cursor);
    common->size = length + 4;
    common->encoding = DW_EH_PE_absptr;
    common->has_extras = *augmentation == 'z';
    struct cursor extras = cursor_split(&cursor, common->has_extras ? cursor_uleb(&cursor) : 0);
    if (common->has_extras ? !parse_extras(common, augmentation + 1, extras, file->word_size)
                           : *augmentation && strcmp(augmentation, "S") != 0)
        return false;
    const struct arch *arch = arch_for_machine(file->header.e_machine);
    /* The readers would look for the instructions elsewhere if a word had another size. */
    bool has_words = (common->encoding & 7) == DW_EH_PE_absptr || strchr(augmentation, 'P');
    bool is_misread = has_words && arch && arch->word_size != file->word_size;
    common->verdict = is_misread ? PROGRAM_UNSAFE : frame_program_check(cursor);
    if (!arch || return_column != arch->ra || version > 3)
        common->verdict = MAX(common->verdict, PROGRAM_SAFE_TO_READ);
    return !cursor.failed && (id == 0 || id == UINT32_MAX) &&
           (is_relative(common->encoding) || !(common->encoding & 0xf0));
}

static const struct common_record *common_at(struct frame_table *table, uint64_t offset)
{
    VEC_FOR_EACH (known, &table->commons)
        if (known->offset == offset)
            return known;
    struct common_record common = {.offset = offset};
    size_t available = read_section(table, offset, common.bytes, sizeof common.bytes);
    if (!parse_common(&common, available, table->file))
        return NULL;
    if (table->commons.count == MAX_COMMONS)
        table->commons.count = 0;
    size_t index = VEC_PUSH(&table->commons, common);
    return &table->commons.items[index];
}

/* Reads the bounds from the FDE that lies at `offset` and starts with these bytes. */
static const struct common_record *parse_record(struct frame_table *table, uint64_t offset,
                                                struct cursor cursor, struct frame_record *record)
{
    unsigned word_size = table->file->word_size;
    cursor_u32(&cursor);
    uint32_t link = cursor_u32(&cursor);
    if (cursor.failed || link == (table->is_debug_frame ? UINT32_MAX : 0))
        return NULL;
    const struct common_record *common =
        common_at(table, table->is_debug_frame ? link : offset + 4 - link);
    if (!common)
        return NULL;
    record->start = read_encoded(&cursor, common->encoding, word_size);
    record->size = read_encoded(&cursor, common->encoding, word_size);
    record->moves = is_relative(common->encoding);
    if (record->moves)
        record->start += table->address + offset + RECORD_HEADER_SIZE;
    if (word_size == 4)
        record->start &= UINT32_MAX;
    return cursor.failed || record->size > UINT32_MAX ? NULL : common;
}

static void index_by_reading(struct frame_table *table, const GElf_Shdr *section)
{
    size_t size;
    table->content = elf_file_copy_section(table->file, section, &size);
    table->size = size;
    if (!table->content)
        return;
    table->address = section->sh_addr;
    struct cursor rest = cursor_over(table->content, size);
    while (rest.left && table->records.count < MAX_SYMBOLS) {
        size_t offset = size - rest.left;
        uint32_t length = cursor_u32(&rest);
        struct frame_record record;
        /* The linker leaves the records of discarded functions at address 0. */
        if (cursor_take(&rest, length) &&
            parse_record(table, offset, cursor_over(table->content + offset, length + 4UL),
                         &record) &&
            record.start && record.size)
            VEC_PUSH(&table->records,
                     (struct span){record.start, (uint32_t)record.size, (uint32_t)offset});
    }
    span_list_sort(&table->records);
}

static bool use_linkers_index(struct frame_table *table)
{
    const struct elf_file *file = table->file;
    const GElf_Phdr *segment = elf_file_segment(file, PT_GNU_EH_FRAME);
    uint8_t bytes[INDEX_HEADER_SIZE];
    const uint8_t usual_form[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                  DW_EH_PE_datarel | DW_EH_PE_sdata4};
    if (!segment || !image_read(file->image, segment->p_offset, bytes, sizeof bytes) ||
        memcmp(bytes, usual_form, sizeof usual_form) != 0)
        return false;
    struct cursor header = cursor_slice(cursor_over(bytes, sizeof bytes), sizeof usual_form, 8);
    table->index_address = segment->p_vaddr;
    table->address = segment->p_vaddr + 4 + (uint64_t)(int32_t)cursor_u32(&header);
    table->size = elf_file_offset_of(file, table->address, &table->offset);
    uint32_t count = cursor_u32(&header);
    if (table->size && count && count <= MAX_SYMBOLS)
        table->index =
            image_copy(file->image, segment->p_offset + sizeof bytes, count * sizeof *table->index);
    table->index_count = table->index ? count : 0;
    return table->index;
}

void frame_table_init_eh(struct frame_table *table, const struct elf_file *file)
{
    *table = (struct frame_table){.file = file};
    if (!use_linkers_index(table))
        index_by_reading(table, elf_file_section(file, ".eh_frame"));
}

void frame_table_init_debug(struct frame_table *table, const struct elf_file *file)
{
    *table = (struct frame_table){.file = file, .is_debug_frame = true};
    index_by_reading(table, elf_file_debug_section(file, "frame"));
}

void frame_table_deinit(struct frame_table *table)
{
    free(table->content);
    free(table->index);
    VEC_FREE(&table->records);
    VEC_FREE(&table->commons);
    *table = (struct frame_table){0};
}

/* The last record that starts at or before `address`. */
static bool locate(const struct frame_table *table, uint64_t address, uint64_t *start,
                   uint64_t *offset)
{
    if (!table->index) {
        size_t rank = span_list_rank(&table->records, address);
        *start = rank ? table->records.items[rank - 1].start : 0;
        *offset = rank ? table->records.items[rank - 1].value : 0;
        return rank;
    }
    int64_t wanted = (int64_t)(address - table->index_address);
    const struct frame_index_entry *low = table->index;
    for (size_t left = table->index_count; left > 1; left -= left / 2) {
        __builtin_prefetch(low + left / 4);
        __builtin_prefetch(low + left / 2 + left / 4);
        low = low[left / 2].start <= wanted ? low + left / 2 : low;
    }
    *start = table->index_address + (uint64_t)low->start;
    *offset = table->index_address + (uint64_t)low->record - table->address;
    return low->start <= wanted;
}

uint64_t frame_table_previous(const struct frame_table *table, uint64_t address)
{
    uint64_t start, offset;
    return locate(table, address, &start, &offset) ? start : 0;
}

bool frame_table_find(struct frame_table *table, uint64_t address, struct frame_record *record)
{
    return frame_table_extract(table, address, record, NULL);
}

bool frame_table_extract(struct frame_table *table, uint64_t address, struct frame_record *record,
                         uint8_t out[FRAME_RECORD_MAX_SIZE])
{
    uint64_t start, offset;
    if (!locate(table, address, &start, &offset))
        return false;
    uint8_t bytes[USUAL_RECORD_SIZE];
    struct cursor cursor = cursor_over(bytes, read_section(table, offset, bytes, sizeof bytes));
    size_t got = cursor.left;
    const struct common_record *common = parse_record(table, offset, cursor, record);
    if (!common || record->start != start || address - start >= record->size)
        return false;
    if (!out)
        return true;

    size_t size = cursor_u32(&cursor) + 4UL;
    size_t start_size = encoded_size(common->encoding, table->file->word_size);
    if (size < RECORD_HEADER_SIZE + 2 * start_size ||
        size > FRAME_RECORD_MAX_SIZE - common->size - 4)
        return false;
    uint8_t *own = mempcpy(out, common->bytes, common->size);
    if (size <= got)
        memcpy(own, bytes, size);
    else if (read_section(table, offset, own, size) != size)
        return false;
    struct cursor program = cursor_over(own, size);
    cursor_take(&program, RECORD_HEADER_SIZE + 2 * start_size);
    cursor_take(&program, common->has_extras ? cursor_uleb(&program) : 0);
    enum program_verdict verdict = frame_program_check(program);
    if (verdict == PROGRAM_UNSAFE || common->verdict == PROGRAM_UNSAFE)
        return false;
    record->may_be_run = verdict == PROGRAM_SAFE && common->verdict == PROGRAM_SAFE;
    /* Both kinds of section come out as .eh_frame, ended by an empty record. */
    const uint32_t zero = 0, link = common->size + 4;
    const uint64_t place = htole64(EXTRACTED_START);
    memcpy(out + 4, &zero, sizeof zero);
    memcpy(own + 4, &link, sizeof link);
    memcpy(own + RECORD_HEADER_SIZE, &place, start_size);
    memcpy(own + size, &zero, sizeof zero);
    record->offset = common->size;
    record->place = EXTRACTED_START + (record->moves ? common->size + RECORD_HEADER_SIZE : 0);
    return true;
}
