#include "symbols/code/decoder.h"
#include "symbols/library.h"

/* This header came with version 4. */
#if __has_include(<Zydis/Disassembler.h>)
#include <Zydis/Zydis.h>

struct x86_decoder {
    struct decoder decoder;
    ZydisDecoder zydis;
    ZydisFormatter formatter;
    __typeof__(ZydisDecoderDecodeFull) *decode;
    __typeof__(ZydisFormatterFormatInstruction) *format;
    __typeof__(ZydisCalcAbsoluteAddress) *find_target;
};

static enum instruction_flow flow_of(const ZydisDecodedInstruction *instruction)
{
    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_CALL:
        return FLOW_CALL;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return FLOW_JUMP;
    case ZYDIS_CATEGORY_COND_BR:
        return FLOW_CONDITIONAL_JUMP;
    case ZYDIS_CATEGORY_RET:
        return FLOW_RETURN;
    default:
        return FLOW_ON;
    }
}

static bool decode(struct decoder *decoder, struct cursor code, uint64_t address,
                   struct decoded *out)
{
    struct x86_decoder *x86 = (struct x86_decoder *)decoder;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (ZYAN_FAILED(x86->decode(&x86->zydis, code.at, code.left, &instruction, operands)) ||
        ZYAN_FAILED(x86->format(&x86->formatter, &instruction, operands,
                                instruction.operand_count_visible, out->text, sizeof out->text,
                                address, NULL)))
        return false;
    out->size = instruction.length;
    out->flow = flow_of(&instruction);
    ZyanU64 target;
    if (out->flow != FLOW_ON && out->flow != FLOW_RETURN && instruction.operand_count_visible &&
        ZYAN_SUCCESS(x86->find_target(&instruction, operands, address, &target))) {
        out->target = target;
        out->is_slot = operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY;
    }
    return true;
}

static void destroy(struct decoder *decoder)
{
    free(decoder);
}

struct error *decoder_create_x86(bool is_64_bit, struct decoder **decoder)
{
    static const struct {
        ZydisFormatterProperty property;
        ZyanUPointer value;
    } style[] = {
        {ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE},
        {ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE},
        {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED},
    };
    SCOPED(free)
    char *name = xasprintf("libZydis.so.%u.%u", ZYDIS_VERSION_MAJOR(ZYDIS_VERSION),
                           ZYDIS_VERSION_MINOR(ZYDIS_VERSION));
    void *library = dlopen(name, RTLD_LAZY);
    if (!library)
        return error_new("x86 code cannot be disassembled without %s\ninstall Zydis", name);
    struct x86_decoder *x86 = xmalloc(sizeof *x86);
    *x86 =
        (struct x86_decoder){{decode, destroy, 1},
                             .decode = LIBRARY_FUNCTION(library, ZydisDecoderDecodeFull),
                             .format = LIBRARY_FUNCTION(library, ZydisFormatterFormatInstruction),
                             .find_target = LIBRARY_FUNCTION(library, ZydisCalcAbsoluteAddress)};
    LIBRARY_FUNCTION(library, ZydisDecoderInit)
    (&x86->zydis, is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LONG_COMPAT_32,
     is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    LIBRARY_FUNCTION(library, ZydisFormatterInit)(&x86->formatter, ZYDIS_FORMATTER_STYLE_ATT);
    for (size_t i = 0; i < ARRAY_LENGTH(style); i++)
        LIBRARY_FUNCTION(library, ZydisFormatterSetProperty)
    (&x86->formatter, style[i].property, style[i].value);
    *decoder = &x86->decoder;
    return NULL;
}

#else

struct error *decoder_create_x86(bool is_64_bit, struct decoder **decoder)
{
    (void)is_64_bit, (void)decoder;
    return error_new("x86 code cannot be disassembled\ninstall Zydis 4, and build ptop again");
}

#endif
