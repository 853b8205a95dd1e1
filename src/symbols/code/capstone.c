#include "base/text.h"
#include "symbols/code/decoder.h"
#include "symbols/library.h"

#if __has_include(<capstone/capstone.h>)
#include <capstone/capstone.h>

/* Capstone takes milliseconds to load, so only those who disassemble Arm code pay for it. */
struct arm_decoder {
    struct decoder decoder;
    void *library;
    csh handle;
    cs_insn *instruction;
    __typeof__(cs_disasm_iter) *next;
};

static enum instruction_flow flow_of(const char *mnemonic)
{
    if (!strcmp(mnemonic, "bl") || text_after(mnemonic, "blr"))
        return FLOW_CALL;
    if (!strcmp(mnemonic, "b") || !strcmp(mnemonic, "br") || text_after(mnemonic, "bra"))
        return FLOW_JUMP;
    if (text_after(mnemonic, "b.") || text_after(mnemonic, "cb") || !strcmp(mnemonic, "tbz") ||
        !strcmp(mnemonic, "tbnz"))
        return FLOW_CONDITIONAL_JUMP;
    return text_after(mnemonic, "ret") ? FLOW_RETURN : FLOW_ON;
}

static bool decode(struct decoder *decoder, struct cursor code, uint64_t address,
                   struct decoded *out)
{
    struct arm_decoder *arm = (struct arm_decoder *)decoder;
    const cs_insn *instruction = arm->instruction;
    if (!arm->next(arm->handle, &code.at, &code.left, &address, arm->instruction))
        return false;
    snprintf(out->text, sizeof out->text, "%s%s%s", instruction->mnemonic,
             *instruction->op_str ? " " : "", instruction->op_str);
    out->size = instruction->size;
    out->flow = flow_of(instruction->mnemonic);
    const char *last_number = strrchr(instruction->op_str, '#');
    if (out->flow != FLOW_ON && last_number)
        out->target = strtoull(last_number + 1, NULL, 0);
    return true;
}

static void destroy(struct decoder *decoder)
{
    struct arm_decoder *arm = (struct arm_decoder *)decoder;
    LIBRARY_FUNCTION(arm->library, cs_free)(arm->instruction, 1);
    LIBRARY_FUNCTION(arm->library, cs_close)(&arm->handle);
    free(arm);
}

struct error *decoder_create_aarch64(struct decoder **decoder)
{
    SCOPED(free) char *name = xasprintf("libcapstone.so.%d", CS_API_MAJOR);
    void *library = dlopen(name, RTLD_NOW);
    csh handle;
    if (!library || LIBRARY_FUNCTION(library, cs_open)(CS_ARCH_ARM64, CS_MODE_ARM, &handle))
        return error_hint(error_new("Arm code cannot be disassembled without %s", name),
                          "install Capstone");
    struct arm_decoder arm = {{decode, destroy, 4},
                              library,
                              handle,
                              LIBRARY_FUNCTION(library, cs_malloc)(handle),
                              LIBRARY_FUNCTION(library, cs_disasm_iter)};
    *decoder = xmemdup(&arm, sizeof arm);
    return NULL;
}

#else

struct error *decoder_create_aarch64(struct decoder **decoder)
{
    (void)decoder;
    return error_new("Arm code cannot be disassembled\ninstall Capstone, and build ptop again");
}

#endif
