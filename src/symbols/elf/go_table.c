#include "symbols/elf/go_table.h"

#include "symbols/limits.h"

enum { MAX_STEPS_SIZE = 2048 };
/* The words of the header, after its first 8 bytes. */
enum { COUNT, TEXT = 2, NAMES, NAMES_END, VALUES = 6, FUNCTIONS, HEADER_WORDS };

const GElf_Shdr *go_table_section(const struct elf_file *file)
{
    const GElf_Shdr *section = elf_file_section(file, ".gopclntab");
    return section ? section : elf_file_section(file, ".data.rel.ro.gopclntab");
}

void go_table_init(struct go_table *table, const struct elf_file *file)
{
    const uint32_t go_1_18 = 0xfffffff0, go_1_20 = 0xfffffff1;
    const GElf_Shdr *section = go_table_section(file);
    size_t size;
    SCOPED(free) void *bytes = elf_file_copy_section(file, section, &size);
    struct cursor whole = cursor_over(bytes, size), header = whole;
    uint32_t magic = cursor_u32(&header);
    cursor_u16(&header);
    *table = (struct go_table){.file = file, .instruction_size = cursor_u8(&header)};
    cursor_u8(&header);
    uint64_t words[HEADER_WORDS];
    for (size_t i = 0; i < HEADER_WORDS; i++)
        words[i] = cursor_word(&header, file->word_size);
    if (header.failed || (magic != go_1_18 && magic != go_1_20) || !words[TEXT])
        return;
    table->names_offset = section->sh_offset + words[NAMES];
    table->names_size = words[NAMES_END] - words[NAMES];
    table->values_offset = section->sh_offset + words[VALUES];
    /* Pairs of where a function starts and where its record is, then where the last one ends. */
    struct cursor records = cursor_slice(whole, words[FUNCTIONS], size - words[FUNCTIONS]);
    struct cursor pairs = records;
    uint32_t start = cursor_u32(&pairs);
    for (uint64_t i = 0; i < MIN(words[COUNT], (uint64_t)MAX_SYMBOLS) && !pairs.failed; i++) {
        struct {
            uint32_t start, name, arguments, defer_return, heights;
        } record;
        struct cursor at = cursor_slice(records, cursor_u32(&pairs), sizeof record);
        cursor_read(&at, &record, sizeof record);
        uint32_t end = cursor_u32(&pairs);
        if (!at.failed && end > start) {
            VEC_PUSH(&table->names, (struct span){words[TEXT] + start, end - start, record.name});
            VEC_PUSH(&table->heights,
                     (struct span){words[TEXT] + start, end - start, record.heights});
        }
        start = end;
    }
    span_list_sort(&table->names);
    span_list_sort(&table->heights);
}

void go_table_deinit(struct go_table *table)
{
    VEC_FREE(&table->names);
    VEC_FREE(&table->heights);
}

/* The steps are pairs of varints: a change of the value, zigzag-coded, and for how long it holds.
 */
bool go_table_frame_size(const struct go_table *table, uint64_t address, int32_t *size)
{
    const struct span *function = span_list_find(&table->heights, address);
    if (!function || !function->value)
        return false;
    uint8_t bytes[MAX_STEPS_SIZE];
    struct cursor steps = cursor_over(bytes, image_read_some(table->file->image,
                                                             table->values_offset + function->value,
                                                             bytes, sizeof bytes));
    uint64_t height = UINT64_MAX;
    for (uint64_t end = function->start; end <= address;) {
        uint64_t change = cursor_uleb(&steps);
        if (!change)
            return false;
        height += change & 1 ? ~(change >> 1) : change >> 1;
        end += cursor_uleb(&steps) * table->instruction_size;
    }
    *size = (int32_t)height;
    return !steps.failed && height < INT32_MAX / 2;
}
