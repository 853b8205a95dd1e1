#include "symbols/elf/scratch_elf.h"

enum { NAMES_SIZE = 512, HEADERS_AT = sizeof(Elf64_Ehdr), OWN_SECTIONS = 2 };

static size_t aligned(size_t size)
{
    return (size + 15) & ~(size_t)15;
}

#define DEFINE_WRITERS(bits)                                                                       \
    static void put_header##bits(uint8_t *memory, uint16_t machine, uint16_t section_count)        \
    {                                                                                              \
        *(Elf##bits##_Ehdr *)memory = (Elf##bits##_Ehdr){                                          \
            .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS##bits,                        \
                        __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB,     \
                        EV_CURRENT},                                                               \
            .e_type = ET_DYN,                                                                      \
            .e_machine = machine,                                                                  \
            .e_version = EV_CURRENT,                                                               \
            .e_shoff = HEADERS_AT,                                                                 \
            .e_ehsize = sizeof(Elf##bits##_Ehdr),                                                  \
            .e_shentsize = sizeof(Elf##bits##_Shdr),                                               \
            .e_shnum = section_count,                                                              \
            .e_shstrndx = 1};                                                                      \
    }                                                                                              \
    static void put_section##bits(uint8_t *memory, size_t index, size_t name, size_t offset,       \
                                  size_t size)                                                     \
    {                                                                                              \
        ((Elf##bits##_Shdr *)(memory + HEADERS_AT))[index] =                                       \
            (Elf##bits##_Shdr){.sh_name = (uint32_t)name,                                          \
                               .sh_type = index == 1 ? SHT_STRTAB : SHT_PROGBITS,                  \
                               .sh_offset = (uint##bits##_t)offset,                                \
                               .sh_size = (uint##bits##_t)size,                                    \
                               .sh_addralign = 1};                                                 \
    }
DEFINE_WRITERS(32)
DEFINE_WRITERS(64)

void scratch_elf_init(struct scratch_elf *scratch, uint16_t machine, unsigned word_size,
                      struct scratch_section *sections, size_t count)
{
    size_t names_at = HEADERS_AT + (count + OWN_SECTIONS) * sizeof(Elf64_Shdr);
    size_t size = names_at + NAMES_SIZE;
    for (size_t i = 0; i < count; i++)
        size += aligned(sections[i].size + 1);
    uint8_t *memory = xcalloc(size, 1);
    __auto_type put_section = word_size == 8 ? put_section64 : put_section32;
    (word_size == 8 ? put_header64 : put_header32)(memory, machine,
                                                   (uint16_t)(count + OWN_SECTIONS));
    put_section(memory, 1, 0, names_at, NAMES_SIZE);
    size_t name = 1, offset = names_at + NAMES_SIZE;
    for (size_t i = 0; i < count; i++) {
        put_section(memory, i + OWN_SECTIONS, name, offset, sections[i].size);
        name += 1 + (size_t)snprintf((char *)memory + names_at + name, NAMES_SIZE - name, "%s",
                                     sections[i].name);
        sections[i].bytes = memory + offset;
        offset += aligned(sections[i].size + 1);
    }
    elf_version(EV_CURRENT);
    *scratch = (struct scratch_elf){.elf = elf_memory((char *)memory, size), .memory = memory};
}

void scratch_elf_deinit(struct scratch_elf *scratch)
{
    elf_end(scratch->elf);
    free(scratch->memory);
    *scratch = (struct scratch_elf){0};
}
