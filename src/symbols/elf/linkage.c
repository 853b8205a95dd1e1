#include "symbols/elf/linkage.h"

#include "base/text.h"

enum { STUB_ALIGNMENT = 8, STUB_SIZE = 16, CHUNK_RELOCATIONS = 2048 };
/* Marks a slot's value as an address, not a symbol's index. */
static const uint64_t IS_ADDRESS = UINT64_C(1) << 63;

void linkage_deinit(struct linkage *linkage)
{
    map_deinit(&linkage->slots);
    *linkage = (struct linkage){0};
}

static bool holds(const GElf_Shdr *section, uint64_t address)
{
    return section && address - section->sh_addr < section->sh_size;
}

static const GElf_Shdr *stub_section_at(const struct elf_file *file, uint64_t address)
{
    VEC_FOR_EACH (section, &file->sections) {
        if (section->sh_flags & SHF_EXECINSTR && holds(section, address)) {
            const char *name = elf_file_section_name(file, section);
            return text_after(name, ".plt") || !strcmp(name, ".iplt") ? section : NULL;
        }
    }
    return NULL;
}

/* Linkers disagree on the size of a stub and often do not state it, so the code decides. */
bool linkage_find_stub(const struct elf_file *file, const struct arch *arch, uint64_t address,
                       struct stub *stub)
{
    const GElf_Shdr *section = arch ? stub_section_at(file, address) : NULL;
    if (!section)
        return false;
    const GElf_Shdr *got = elf_file_section(file, ".got.plt");
    got = got ? got : elf_file_section(file, ".got");
    uint64_t start = address - (address - section->sh_addr) % STUB_ALIGNMENT;
    for (; address - start < STUB_SIZE && holds(section, start); start -= STUB_ALIGNMENT) {
        uint8_t code[STUB_ALIGNMENT + STUB_SIZE];
        struct cursor cursor = cursor_over(code, elf_file_read_at(file, start, code, sizeof code));
        uint64_t base = got ? got->sh_addr : 0;
        *stub = (struct stub){start, STUB_SIZE, arch->stub_slot(cursor, start, base)};
        if (stub->slot) {
            cursor_take(&cursor, STUB_ALIGNMENT);
            if (!holds(section, start + STUB_ALIGNMENT) ||
                arch->stub_slot(cursor, start + STUB_ALIGNMENT, base))
                stub->size = STUB_ALIGNMENT;
            return true;
        }
    }
    return false;
}

static void read_relocations(struct linkage *linkage, const struct elf_file *file,
                             const GElf_Shdr *section)
{
    const GElf_Shdr *got = elf_file_section(file, ".got");
    const GElf_Shdr *got_plt = elf_file_section(file, ".got.plt");
    unsigned word = file->word_size;
    bool has_addend = section->sh_type == SHT_RELA;
    size_t chunk_size = CHUNK_RELOCATIONS * (size_t)word * (has_addend ? 3 : 2);
    SCOPED(free) void *chunk = xmalloc(chunk_size);
    uint64_t size = MIN(section->sh_size, (uint64_t)MAX_SECTION_SIZE);
    for (uint64_t at = 0; at < size; at += chunk_size) {
        struct cursor cursor =
            cursor_over(chunk, image_read_some(file->image, section->sh_offset + at, chunk,
                                               MIN(chunk_size, size - at)));
        while (cursor.left) {
            uint64_t slot = cursor_word(&cursor, word), info = cursor_word(&cursor, word);
            uint64_t addend = has_addend ? cursor_word(&cursor, word) : 0;
            uint64_t symbol = word == 8 ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
            if (cursor.failed || !(holds(got, slot) || holds(got_plt, slot)))
                continue;
            if (!symbol && !has_addend)
                elf_file_read_at(file, slot, &addend, word);
            map_at(&linkage->slots, slot)->number = symbol ? symbol : addend | IS_ADDRESS;
        }
    }
}

static void read_slots(struct linkage *linkage, const struct elf_file *file, bool of_plt)
{
    bool *done = of_plt ? &linkage->has_plt_slots : &linkage->has_other_slots;
    /* A sound file has one section of each kind. */
    unsigned left = *done ? 0 : 2;
    *done = true;
    VEC_FOR_EACH (section, &file->sections) {
        if (left && (section->sh_type == SHT_RELA || section->sh_type == SHT_REL) &&
            section->sh_flags & SHF_ALLOC &&
            text_ends_with(elf_file_section_name(file, section), "plt") == of_plt) {
            read_relocations(linkage, file, section);
            left--;
        }
    }
}

bool linkage_slot_target(struct linkage *linkage, const struct elf_file *file, uint64_t slot,
                         char name[MAX_NAME_SIZE], uint64_t *address)
{
    read_slots(linkage, file, true);
    /* The other relocations can run to megabytes, and are seldom needed. */
    if (!map_find(&linkage->slots, slot))
        read_slots(linkage, file, false);
    const union map_value *value = map_find(&linkage->slots, slot);
    if (!value)
        return false;
    name[0] = '\0';
    *address = value->number & ~IS_ADDRESS;
    struct symbol_source source;
    GElf_Sym symbol;
    return value->number & IS_ADDRESS || (symbol_source_find(&source, file, SHT_DYNSYM) &&
                                          symbol_source_get(&source, value->number, &symbol) &&
                                          symbol_source_name(&source, symbol.st_name, name));
}
