/* The headers of an ELF file of either class, and its sections on demand. */
#pragma once

#include "base/cursor.h"
#include "symbols/image.h"

#include <gelf.h>

enum { BUILD_ID_MAX_SIZE = 32 };

struct build_id {
    uint8_t bytes[BUILD_ID_MAX_SIZE];
    size_t size; /* 0 when there is none */
};
struct build_id_text {
    char text[2 * BUILD_ID_MAX_SIZE + 1];
};

struct build_id build_id_of(const void *bytes, size_t size);
/* The GNU build id among these notes. */
struct build_id build_id_in_notes(struct cursor notes);
/* Recordings pad ids with zeros, or cut them, to 20 bytes. An absent id equals nothing. */
bool build_id_equal(const struct build_id *first, const struct build_id *second);
struct build_id_text build_id_text(const struct build_id *id);

struct elf_file {
    struct image *image; /* owned */
    GElf_Ehdr header;
    unsigned word_size;
    VEC(GElf_Phdr) segments;
    VEC(GElf_Shdr) sections;
    char *section_names;
    size_t section_names_size;
    struct build_id build_id;
};

/* Takes `image`, which may be NULL. A file that is no ELF has a word size of 0 and nothing in it.
 */
struct elf_file *elf_file_create(struct image *image);
void elf_file_destroy(struct elf_file *file);
DEFINE_SCOPED(elf_file_destroy, struct elf_file *)

/* Each gives NULL unless the section is there and has bytes in the file. */
const GElf_Shdr *elf_file_section(const struct elf_file *file, const char *name);
const GElf_Shdr *elf_file_section_of_type(const struct elf_file *file, uint32_t type);
/* Also finds ".debug_x" under its old compressed name, ".zdebug_x". */
const GElf_Shdr *elf_file_debug_section(const struct elf_file *file, const char *suffix);
const GElf_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type);
const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *section);

/* The section's size once uncompressed, and its content in that form. */
uint64_t elf_file_section_size(const struct elf_file *file, const GElf_Shdr *section);
bool elf_file_read_section(const struct elf_file *file, const GElf_Shdr *section, void *out,
                           size_t size);
/* The same in a new block that ends in an extra NUL, or NULL. `section` may be NULL. */
void *elf_file_copy_section(const struct elf_file *file, const GElf_Shdr *section, size_t *size);

/* Between offsets in the file and the addresses that the linker chose. */
bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address);
/* Returns how many bytes of the segment follow, or 0. */
uint64_t elf_file_offset_of(const struct elf_file *file, uint64_t address, uint64_t *offset);
/* How far a process has moved the file's addresses, going by one of its mappings of code. */
bool elf_file_load_bias(const struct elf_file *file, uint64_t start, uint64_t offset, uint64_t size,
                        uint64_t *bias);
/* Returns how many bytes there were. */
size_t elf_file_read_at(const struct elf_file *file, uint64_t address, void *out, size_t size);

static inline uint64_t cursor_word(struct cursor *cursor, unsigned word_size)
{
    return word_size == 8 ? cursor_u64(cursor) : cursor_u32(cursor);
}
