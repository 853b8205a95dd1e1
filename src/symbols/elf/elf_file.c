#include "symbols/elf/elf_file.h"

#include "base/text.h"
#include "symbols/limits.h"

#include <libdeflate.h>
#include <zstd.h>

enum { RECORDED_ID_SIZE = 20, MAX_NOTES_SIZE = 4096, COMPRESS_ZSTD = 2, ZDEBUG_HEADER_SIZE = 12 };

DEFINE_SCOPED(elf_end, Elf *)
DEFINE_SCOPED(libdeflate_free_decompressor, struct libdeflate_decompressor *)

struct build_id build_id_of(const void *bytes, size_t size)
{
    struct build_id id = {.size = bytes ? MIN(size, sizeof id.bytes) : 0};
    if (id.size)
        memcpy(id.bytes, bytes, id.size);
    return id;
}

struct build_id build_id_in_notes(struct cursor notes)
{
    while (notes.left) {
        uint64_t name_size = cursor_u32(&notes), size = cursor_u32(&notes);
        uint32_t type = cursor_u32(&notes);
        const char *name = cursor_take(&notes, (name_size + 3) & ~UINT64_C(3));
        const void *content = cursor_take(&notes, size);
        if (!notes.failed && type == NT_GNU_BUILD_ID && name_size == 4 && !memcmp(name, "GNU", 4))
            return build_id_of(content, size);
        cursor_take(&notes, -size & 3);
    }
    return (struct build_id){0};
}

bool build_id_equal(const struct build_id *first, const struct build_id *second)
{
    bool both_long = MIN(first->size, second->size) > RECORDED_ID_SIZE;
    return first->size && second->size &&
           !memcmp(first->bytes, second->bytes, both_long ? BUILD_ID_MAX_SIZE : RECORDED_ID_SIZE);
}

struct build_id_text build_id_text(const struct build_id *id)
{
    struct build_id_text hex = {""};
    for (size_t i = 0; i < id->size; i++)
        snprintf(hex.text + 2 * i, 3, "%02x", id->bytes[i]);
    return hex;
}

/* libelf allocates for every section that the header claims, and the extended count has no
 * useful bound. Only object files with over 65,000 sections need it. */
static bool has_sane_header(struct image *image)
{
    union {
        Elf32_Ehdr narrow;
        Elf64_Ehdr wide;
    } header;
    const int order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB;
    if (!image_read(image, 0, &header, sizeof header) ||
        memcmp(header.wide.e_ident, ELFMAG, SELFMAG) != 0 || header.wide.e_ident[EI_DATA] != order)
        return false;
    if (header.wide.e_ident[EI_CLASS] == ELFCLASS64)
        return header.wide.e_shnum || !header.wide.e_shoff;
    return header.narrow.e_shnum || !header.narrow.e_shoff;
}

static void read_headers(struct elf_file *file)
{
    struct image *image = file->image;
    elf_version(EV_CURRENT);
    SCOPED(elf_end)
    Elf *elf = image->memory ? elf_memory((char *)image->memory, image->size)
                             : elf_begin(image_fd(image), ELF_C_READ, NULL);
    if (!elf || !gelf_getehdr(elf, &file->header))
        return;
    file->word_size = file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    GElf_Phdr segment;
    for (int i = 0; i < file->header.e_phnum && gelf_getphdr(elf, i, &segment); i++)
        VEC_PUSH(&file->segments, segment);
    GElf_Shdr section;
    for (size_t i = 0; i < file->header.e_shnum && gelf_getshdr(elf_getscn(elf, i), &section); i++)
        VEC_PUSH(&file->sections, section);
    if (file->header.e_shstrndx < file->sections.count) {
        const GElf_Shdr *names = &file->sections.items[file->header.e_shstrndx];
        file->section_names = image_copy(image, names->sh_offset, names->sh_size);
        file->section_names_size = file->section_names ? names->sh_size : 0;
    }
}

static void look_for_build_id(struct elf_file *file, uint64_t offset, uint64_t size)
{
    uint8_t notes[MAX_NOTES_SIZE];
    if (!file->build_id.size)
        file->build_id = build_id_in_notes(cursor_over(
            notes, image_read_some(file->image, offset, notes, MIN(size, sizeof notes))));
}

struct elf_file *elf_file_create(struct image *image)
{
    if (!image)
        return NULL;
    struct elf_file *file = xcalloc(1, sizeof *file);
    file->image = image;
    if (has_sane_header(image))
        read_headers(file);
    VEC_FOR_EACH (section, &file->sections)
        if (section->sh_type == SHT_NOTE)
            look_for_build_id(file, section->sh_offset, section->sh_size);
    VEC_FOR_EACH (segment, &file->segments)
        if (segment->p_type == PT_NOTE)
            look_for_build_id(file, segment->p_offset, segment->p_filesz);
    return file;
}

void elf_file_destroy(struct elf_file *file)
{
    if (!file)
        return;
    image_destroy(file->image);
    VEC_FREE(&file->segments);
    VEC_FREE(&file->sections);
    free(file->section_names);
    free(file);
}

const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *section)
{
    return section->sh_name < file->section_names_size ? file->section_names + section->sh_name
                                                       : "";
}

const GElf_Shdr *elf_file_section(const struct elf_file *file, const char *name)
{
    VEC_FOR_EACH (section, &file->sections)
        if (section->sh_type != SHT_NOBITS && section->sh_size &&
            !strcmp(elf_file_section_name(file, section), name))
            return section;
    return NULL;
}

const GElf_Shdr *elf_file_section_of_type(const struct elf_file *file, uint32_t type)
{
    VEC_FOR_EACH (section, &file->sections)
        if (section->sh_type == type && section->sh_size)
            return section;
    return NULL;
}

const GElf_Shdr *elf_file_debug_section(const struct elf_file *file, const char *suffix)
{
    char name[64];
    snprintf(name, sizeof name, ".debug_%s", suffix);
    const GElf_Shdr *section = elf_file_section(file, name);
    snprintf(name, sizeof name, ".zdebug_%s", suffix);
    return section ? section : elf_file_section(file, name);
}

const GElf_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type)
{
    VEC_FOR_EACH (segment, &file->segments)
        if (segment->p_type == type)
            return segment;
    return NULL;
}

struct packing {
    uint32_t method; /* 0 for none */
    uint64_t header_size, size;
};

static struct packing packing_of(const struct elf_file *file, const GElf_Shdr *section)
{
    bool is_zdebug = text_after(elf_file_section_name(file, section), ".zdebug_");
    if (!is_zdebug && !(section->sh_flags & SHF_COMPRESSED))
        return (struct packing){.size = section->sh_size};
    uint8_t bytes[sizeof(Elf64_Chdr)];
    struct cursor header =
        cursor_over(bytes, image_read_some(file->image, section->sh_offset, bytes, sizeof bytes));
    uint32_t method = cursor_u32(&header);
    if (is_zdebug)
        return (struct packing){ELFCOMPRESS_ZLIB, ZDEBUG_HEADER_SIZE, be64toh(cursor_u64(&header))};
    cursor_take(&header, file->word_size - 4);
    return (struct packing){method, 3 * file->word_size, cursor_word(&header, file->word_size)};
}

uint64_t elf_file_section_size(const struct elf_file *file, const GElf_Shdr *section)
{
    return packing_of(file, section).size;
}

bool elf_file_read_section(const struct elf_file *file, const GElf_Shdr *section, void *out,
                           size_t size)
{
    struct packing packing = packing_of(file, section);
    if (!packing.header_size)
        return image_read(file->image, section->sh_offset, out, size);
    uint64_t packed_size = section->sh_size - packing.header_size;
    SCOPED(free)
    uint8_t *packed =
        image_copy(file->image, section->sh_offset + packing.header_size, packed_size);
    if (!packed)
        return false;
    if (packing.method == COMPRESS_ZSTD)
        return ZSTD_decompress(out, size, packed, packed_size) == size;
    SCOPED(libdeflate_free_decompressor)
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        out_of_memory();
    return packing.method == ELFCOMPRESS_ZLIB &&
           libdeflate_zlib_decompress(inflater, packed, packed_size, out, size, NULL) ==
               LIBDEFLATE_SUCCESS;
}

void *elf_file_copy_section(const struct elf_file *file, const GElf_Shdr *section, size_t *size)
{
    uint64_t wanted = section ? elf_file_section_size(file, section) : 0;
    *size = 0;
    if (!wanted || wanted > MAX_SECTION_SIZE || !image_may_take(file->image, wanted))
        return NULL;
    SCOPED(free) char *copy = xmalloc(wanted + 1);
    if (!elf_file_read_section(file, section, copy, wanted))
        return NULL;
    copy[wanted] = '\0';
    *size = wanted;
    return TAKE(copy);
}

bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
    VEC_FOR_EACH (segment, &file->segments) {
        if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz) {
            *address = offset - segment->p_offset + segment->p_vaddr;
            return true;
        }
    }
    return false;
}

uint64_t elf_file_offset_of(const struct elf_file *file, uint64_t address, uint64_t *offset)
{
    VEC_FOR_EACH (segment, &file->segments) {
        uint64_t into = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && into < segment->p_filesz) {
            *offset = segment->p_offset + into;
            return segment->p_filesz - into;
        }
    }
    return 0;
}

bool elf_file_load_bias(const struct elf_file *file, uint64_t start, uint64_t offset, uint64_t size,
                        uint64_t *bias)
{
    VEC_FOR_EACH (segment, &file->segments) {
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            (segment->p_offset - offset < size || offset - segment->p_offset < segment->p_filesz)) {
            *bias = start - offset + segment->p_offset - segment->p_vaddr;
            return true;
        }
    }
    return false;
}

size_t elf_file_read_at(const struct elf_file *file, uint64_t address, void *out, size_t size)
{
    uint64_t offset = 0, left = elf_file_offset_of(file, address, &offset);
    return left ? image_read_some(file->image, offset, out, MIN(left, size)) : 0;
}
