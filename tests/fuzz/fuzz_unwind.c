/* Unwind tables, Go's tables and stack dumps, of each kind of processor.
 *
 * The parts of an input are the processor, the registers, the stack, and then the sections of a
 * library. A word of the stack or a register takes two bytes, so that most point somewhere. */
#include "fuzz/code.h"
#include "symbols/arch/arch.h"
#include "symbols/recording.h"
#include "symbols/unwind.h"

#include <elf.h>
#include <linux/perf_event.h>

enum { TEXT, FRAMES, FRAME_INDEX, DEBUG_FRAMES, GO_TABLE, NAMES, SECTION_COUNT };
/* Section N lies at (N + 1) * ROOM, in the file and in memory. */
enum { ROOM = 0x400, STACK = 0x70000000 };
enum { IN_CODE = 0x4000, ON_STACK = 0x8000 };

static const char names[] =
    "\0.text\0.eh_frame\0.eh_frame_hdr\0.debug_frame\0.gopclntab\0.shstrtab";

static const struct processor {
    const char *name;
    const struct arch *arch;
} processors[] = {{"x86_64", &arch_x86_64}, {"i686", &arch_i386}, {"aarch64", &arch_aarch64}};

#define DEFINE_HEADER_WRITER(bits)                                                                 \
    static void write_headers##bits(uint8_t *file, uint16_t machine, const uint32_t *sizes)        \
    {                                                                                              \
        struct {                                                                                   \
            Elf##bits##_Ehdr header;                                                               \
            Elf##bits##_Phdr segments[2];                                                          \
            Elf##bits##_Shdr sections[1 + SECTION_COUNT];                                          \
        } all = {{.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS##bits, ELFDATA2LSB, EV_CURRENT},    \
                  .e_type = ET_DYN,                                                                \
                  .e_machine = machine,                                                            \
                  .e_version = EV_CURRENT,                                                         \
                  .e_entry = ROOM + 0x80,                                                          \
                  .e_phoff = sizeof all.header,                                                    \
                  .e_shoff = sizeof all.header + sizeof all.segments,                              \
                  .e_phentsize = sizeof *all.segments,                                             \
                  .e_phnum = sizes[FRAME_INDEX] ? 2 : 1,                                           \
                  .e_shentsize = sizeof *all.sections,                                             \
                  .e_shnum = 1 + SECTION_COUNT,                                                    \
                  .e_shstrndx = 1 + NAMES},                                                        \
                 {{.p_type = PT_LOAD, .p_flags = PF_X, .p_filesz = ROOM * (1 + SECTION_COUNT)},    \
                  {.p_type = PT_GNU_EH_FRAME,                                                      \
                   .p_offset = ROOM * (1 + FRAME_INDEX),                                           \
                   .p_vaddr = ROOM * (1 + FRAME_INDEX),                                            \
                   .p_filesz = sizes[FRAME_INDEX]}}};                                              \
        for (uint32_t i = 1, name = 1; i <= SECTION_COUNT; i++) {                                  \
            all.sections[i] = (Elf##bits##_Shdr){name,                                             \
                                                 i > NAMES ? SHT_STRTAB : SHT_PROGBITS,            \
                                                 SHF_ALLOC | (i == 1 ? SHF_EXECINSTR : 0),         \
                                                 ROOM * i,                                         \
                                                 ROOM * i,                                         \
                                                 sizes[i - 1]};                                    \
            name += (uint32_t)strlen(names + name) + 1;                                            \
        }                                                                                          \
        memcpy(file, &all, sizeof all);                                                            \
    }
DEFINE_HEADER_WRITER(32)
DEFINE_HEADER_WRITER(64)

static void write_library(const struct arch *arch, struct cursor input)
{
    uint8_t file[ROOM * (1 + SECTION_COUNT)] = {0};
    uint32_t sizes[SECTION_COUNT];
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        struct cursor part = i == NAMES ? cursor_over(names, sizeof names) : fuzz_part(&input);
        sizes[i] = (uint32_t)MIN(part.left, ROOM);
        cursor_read(&part, file + ROOM * (i + 1), sizes[i]);
    }
    (arch->word_size == 8 ? write_headers64 : write_headers32)(file, arch->machine, sizes);
    fuzz_file("it", cursor_over(file, sizeof file));
}

static uint64_t take_word(struct cursor *in)
{
    uint16_t word = cursor_u16(in), low = word & 0x3ff;
    const uint64_t values[] = {word, CODE_START + ROOM + low, STACK + low, UINT64_MAX - low};
    return values[word >> 14];
}

/* The common entry, and one of 16 bytes of code for each program. */
static void add_frames(struct buffer *seed, const struct arch *arch, bool is_debug)
{
    const uint8_t sp = arch->sp, fp = arch->fp, ra = arch->ra;
    const uint8_t programs[][16] = {
        {0x41, 0x0e, 16, 0x80 | fp, 2, 0x43, 0x0d, fp},
        {0x0a, 0x0e, 32, 0x42, 0x0b, 0x09, 3, 1, 0x08, 12},
        {0x0f, 3, 0x70 + sp, 8, 0x06, 0x10, ra, 2, 0x70 + sp, 0},
        {0x0f, 11, 0x70 + sp, 8, 0x70 + ra, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22},
        {0x0f, 10, 0x70 + sp, 8, 0x31, 0x28, 1, 0, 0x96, 0x12, 0x16, 0x13},
        {0x07, ra},
    };
    const uint8_t step = (uint8_t)(0x80 - arch->word_size), word = (uint8_t)arch->word_size;
    const size_t start = seed->size;
    ADD_U32(seed, 20, is_debug ? UINT32_MAX : 0);
    if (is_debug)
        ADD_U8(seed, 1, 0, 1, step, ra, 0, 0, 0, 0);
    else
        ADD_U8(seed, 1, 'z', 'R', 0, 1, step, ra, 1, 0x1b);
    ADD_U8(seed, 0x0c, sp, word, 0x80 | ra, 1, 0, 0);
    for (uint32_t i = 0; i < ARRAY_LENGTH(programs); i++) {
        uint32_t at = (uint32_t)(seed->size - start), code = ROOM + 16 * i;
        if (is_debug) {
            ADD_U32(seed, 20 + 2U * word, 0);
            buffer_add(seed, &(uint64_t){code}, word);
            buffer_add(seed, &(uint64_t){16}, word);
        } else {
            ADD_U32(seed, 32, at + 4, code - (ROOM * (1 + FRAMES) + at + 8), 16, 0);
        }
        buffer_add(seed, programs[i], sizeof programs[i]);
    }
}

static void add_go_table(struct buffer *seed, const struct arch *arch)
{
    const uint64_t names_at = 8 + 8 * arch->word_size, values_at = names_at + 16;
    const uint64_t words[] = {1, 0, ROOM, names_at, values_at, 0, values_at, values_at + 8};
    ADD_U8(seed, 0xf1, 0xff, 0xff, 0xff, 0, 0, 1, (uint8_t)arch->word_size);
    for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
        buffer_add(seed, &words[i], arch->word_size);
    ADD_LITERAL(seed, "\0runtime.mcall2\0\0\2\4\40\177\0\0\0");
    ADD_U32(seed, 0, 12, 96, /* its record */ 0, 1, 0, 0, 1);
}

static void seed_with(uint8_t processor, size_t table, uint16_t function)
{
    const struct arch *arch = processors[processor].arch;
    struct buffer seed = {0};
    ADD_U8(&seed, processor);
    for (size_t i = 0; i < ARCH_REGISTERS; i++) {
        int above_sp = (uint8_t)arch->from_sampled[i] == arch->sp ? 0 : 16;
        ADD_U16(&seed, (uint16_t)(i == arch->sampled_ip ? IN_CODE + 16 * function + 6
                                                        : ON_STACK + above_sp));
    }
    ADD_LITERAL(&seed, FUZZ_BREAK);
    for (uint16_t i = 0; i < 24; i++)
        ADD_U16(&seed, (uint16_t)(i % 3 == 2 ? ON_STACK + 8 * i + 24 : IN_CODE + 16 * (i % 7) + 9));
    ADD_LITERAL(&seed, FUZZ_BREAK);
    for (size_t i = 0; i < 7; i++)
        ADD_LITERAL(&seed, "\x55\x48\x89\xe5\xe8\7\0\0\0\x48\x83\xec\x08\xff\xd0\xc3");
    for (size_t i = FRAMES; i < NAMES; i++) {
        ADD_LITERAL(&seed, FUZZ_BREAK);
        if (i == table && i == GO_TABLE)
            add_go_table(&seed, arch);
        else if (i == table && i == FRAME_INDEX)
            ADD_U32(&seed, 0x3b031b01, -4U - ROOM, 2, -2U * ROOM, 24U - ROOM, 16U - 2 * ROOM,
                    60U - ROOM);
        else if (i == table || (i == FRAMES && table == FRAME_INDEX))
            add_frames(&seed, arch, i == DEBUG_FRAMES);
    }
    fuzz_seed_buffer(&seed);
}

void fuzz_make_seeds(void)
{
    for (size_t processor = 0; processor < ARRAY_LENGTH(processors); processor++)
        for (size_t table = TEXT; table < NAMES; table++)
            seed_with((uint8_t)processor, table, 0);
    for (uint16_t function = 1; function < 6; function++)
        seed_with(0, FRAMES, function);
}

void fuzz_try(struct cursor input)
{
    struct cursor sampled = fuzz_part(&input), words = fuzz_part(&input);
    uint8_t choice = cursor_u8(&sampled);
    const struct processor *processor = &processors[(choice & 3) % ARRAY_LENGTH(processors)];
    const struct arch *arch = processor->arch;
    write_library(arch, input);

    /* The rest of the first byte takes registers away. */
    uint64_t mask = arch->sample_mask & ~((uint64_t)(choice >> 2 & 15) << 5);
    SCOPED_VALUE(buffer_deinit) struct buffer registers = {0};
    for (size_t i = 0; i < ARCH_REGISTERS; i++) {
        uint64_t value = take_word(&sampled);
        if (mask >> i & 1)
            ADD_U64(&registers, value);
    }
    SCOPED_VALUE(buffer_deinit) struct buffer stack = {0};
    while (words.left)
        buffer_add(&stack, &(uint64_t){take_word(&words)}, arch->word_size);
    SCOPED(free) void *dump = xmemdup(stack.bytes, stack.size);

    FUZZED_PROCESS process = fuzzed_process_of("/it");
    symbols_set_origin(process.symbols, &(struct recording_origin){processor->name});
    struct unwind_input sample = {
        .register_abi = arch->word_size == 8 ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_32,
        .register_mask = mask,
        .registers = registers.bytes,
        .stack = dump,
        .stack_size = choice & 0x40 ? 0 : stack.size,
        .stack_size_asked = stack.size + (choice & 0x80),
        .chain = dump,
        .chain_length = stack.size / 8,
    };
    /* The second finds its rules cached. */
    struct unwind_result result;
    for (int round = 0; round < 2; round++)
        unwind_user_stack(process.space, &sample, &result);
    if (result.count)
        exercise_code(process.symbols, result.frames[result.count - 1]);
}
