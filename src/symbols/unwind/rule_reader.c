#include "symbols/unwind/rule_reader.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

struct reader_desk {
    const struct arch *arch;
    struct scratch_elf scratch;
    uint8_t *section;
};

DEFINE_SCOPED(dwarf_cfi_end, Dwarf_CFI *)

void rule_reader_deinit(struct rule_reader *reader)
{
    VEC_FOR_EACH (desk, &reader->desks)
        scratch_elf_deinit(&desk->scratch);
    VEC_FREE(&reader->desks);
}

static struct reader_desk *desk_for(struct rule_reader *reader, const struct arch *arch)
{
    VEC_FOR_EACH (desk, &reader->desks)
        if (desk->arch == arch)
            return desk;
    struct reader_desk desk = {.arch = arch};
    struct scratch_section section = {".eh_frame", FRAME_RECORD_MAX_SIZE};
    scratch_elf_init(&desk.scratch, arch->machine, arch->word_size, &section, 1);
    desk.section = section.bytes;
    VEC_PUSH(&reader->desks, desk);
    return &VEC_LAST(&reader->desks);
}

uint8_t *rule_reader_buffer(struct rule_reader *reader, const struct arch *arch)
{
    return desk_for(reader, arch)->section;
}

struct operations {
    const Dwarf_Op *at;
    size_t left;
};

static const Dwarf_Op *take_between(struct operations *operations, uint8_t first, uint8_t last)
{
    if (!operations->left || operations->at->atom < first || operations->at->atom > last)
        return NULL;
    operations->left--;
    return operations->at++;
}

static const Dwarf_Op *take(struct operations *operations, uint8_t atom)
{
    return take_between(operations, atom, atom);
}

static bool set_place(struct save *save, uint64_t base, uint64_t offset)
{
    save->base = (uint8_t)base;
    save->offset = (int32_t)offset;
    return base <= BASE_CFA && save->offset == (int64_t)offset;
}

static bool take_register_place(struct operations *operations, struct save *save)
{
    const Dwarf_Op *op = take(operations, DW_OP_bregx);
    if (op)
        return op->number < ARCH_REGISTERS && set_place(save, op->number, op->number2);
    op = take_between(operations, DW_OP_breg0, DW_OP_breg31);
    return op && set_place(save, op->atom - (unsigned)DW_OP_breg0, op->number);
}

/* GNU ld's one rule for a whole PLT: the CFA moves by a word from some point of each stub on. */
static bool fold_stub_rule(struct operations *operations, const struct arch *arch, uint64_t address,
                           struct save *cfa)
{
    const Dwarf_Op *mask, *point, *shift;
    if (!take(operations, (uint8_t)(DW_OP_breg0 + arch->ra)) ||
        !(mask = take_between(operations, DW_OP_lit0, DW_OP_lit31)) ||
        !take(operations, DW_OP_and) ||
        !(point = take_between(operations, DW_OP_lit0, DW_OP_lit31)) ||
        !take(operations, DW_OP_ge) ||
        !(shift = take_between(operations, DW_OP_lit0, DW_OP_lit3)) ||
        !take(operations, DW_OP_shl) || !take(operations, DW_OP_plus))
        return false;
    uint64_t pushed =
        (address & (mask->atom - (unsigned)DW_OP_lit0)) >= point->atom - (unsigned)DW_OP_lit0;
    return set_place(cfa, cfa->base,
                     (uint64_t)cfa->offset + (pushed << (shift->atom - DW_OP_lit0)));
}

static bool reduce_cfa(struct operations operations, const struct arch *arch, uint64_t address,
                       struct rule *rule)
{
    if (!take_register_place(&operations, &rule->cfa))
        return false;
    if (take(&operations, DW_OP_deref)) {
        const Dwarf_Op *add = take(&operations, DW_OP_plus_uconst);
        rule->cfa.is_stored = true;
        rule->cfa_addend = add ? (int32_t)add->number : 0;
    } else if (operations.left && !fold_stub_rule(&operations, arch, address, &rule->cfa)) {
        return false;
    }
    return !operations.left;
}

static bool reduce_save(struct operations operations, struct save *save)
{
    const Dwarf_Op *op = take(&operations, DW_OP_regx);
    if (op)
        return !operations.left && op->number < ARCH_REGISTERS && set_place(save, op->number, 0);
    /* libdw starts every expression with the CFA, used or not. */
    take(&operations, DW_OP_call_frame_cfa);
    struct operations from_register = operations;
    if (take_register_place(&from_register, save)) {
        operations = from_register;
    } else {
        op = take(&operations, DW_OP_plus_uconst);
        if (!set_place(save, BASE_CFA, op ? op->number : 0))
            return false;
    }
    save->is_stored = !take(&operations, DW_OP_stack_value);
    return !operations.left;
}

static enum rule_kind reduce_register(Dwarf_Frame *frame, const struct arch *arch, uint8_t target,
                                      int column, struct rule *rule)
{
    Dwarf_Op space[3], *ops;
    size_t count;
    if (dwarf_frame_register(frame, column, space, &ops, &count))
        return RULE_BROKEN;
    struct save save = {.target = target, .base = target};
    if (!count) {
        /* libdw's defaults call some preserved registers undefined, so only the return address
         * is believed to be. */
        if (target != arch->ra)
            return RULE_PLAIN;
        if (ops)
            return RULE_FIRST;
        if (!arch->has_link_register)
            return RULE_BROKEN;
    } else if (!reduce_save((struct operations){ops, count}, &save)) {
        return RULE_GENERAL;
    }
    if (target == arch->sp && save.base == BASE_CFA && !save.is_stored && !save.offset)
        return RULE_PLAIN;
    rule->saves[rule->count++] = save;
    return save.base == BASE_CFA && save.is_stored && target != arch->sp ? RULE_PLAIN : RULE_RICH;
}

static bool keeps_frame_pointer(const struct rule *rule, const struct arch *arch)
{
    const struct save *fp = NULL, *ra = NULL;
    for (const struct save *save = rule->saves; save < rule->saves + rule->count; save++) {
        fp = save->target == arch->fp ? save : fp;
        ra = save->target == arch->ra ? save : ra;
    }
    if (!fp || !ra || !fp->is_stored || !ra->is_stored)
        return false;
    /* A realigned frame holds a copy of the return address beside the link. */
    if (fp->base == arch->fp)
        return !fp->offset;
    bool adjacent = fp->base == BASE_CFA && ra->base == BASE_CFA &&
                    (int64_t)ra->offset - fp->offset == arch->word_size;
    /* On Arm the CFA stays tied to sp, and saving the pair is what makes a frame record. */
    return adjacent && (arch->has_link_register ||
                        (rule->cfa.base == arch->fp && rule->cfa.offset == -(int64_t)fp->offset));
}

static enum rule_kind reduce(Dwarf_Frame *frame, const struct arch *arch, uint64_t address,
                             struct rule *rule)
{
    int ra_column = dwarf_frame_info(frame, NULL, NULL, &rule->is_signal_frame);
    enum rule_kind kind =
        ra_column < 0 ? RULE_BROKEN : reduce_register(frame, arch, arch->ra, ra_column, rule);
    Dwarf_Op *ops;
    size_t count;
    if (kind > RULE_GENERAL)
        return kind;
    if (dwarf_frame_cfa(frame, &ops, &count) || !count)
        return RULE_BROKEN;
    if (!reduce_cfa((struct operations){ops, count}, arch, address, rule))
        return RULE_GENERAL;
    if (rule->cfa.is_stored || rule->is_signal_frame)
        kind = MAX(kind, RULE_RICH);
    uint64_t all = (UINT64_C(1) << MAX(arch->ra, arch->sp)) - 1;
    uint64_t wanted = (rule->is_signal_frame ? all : arch->preserved) | UINT64_C(1) << arch->sp;
    for (wanted &= ~(UINT64_C(1) << arch->ra); wanted; wanted &= wanted - 1) {
        uint8_t target = (uint8_t)__builtin_ctzll(wanted);
        enum rule_kind needed = reduce_register(frame, arch, target, target, rule);
        kind = MAX(kind, needed);
    }
    rule->keeps_frame_pointer = keeps_frame_pointer(rule, arch);
    return kind;
}

void rule_reader_read(struct rule_reader *reader, const struct arch *arch,
                      const struct frame_record *record, uint64_t address, struct rule *rule)
{
    memset(rule, 0, offsetof(struct rule, saves));
    SCOPED(dwarf_cfi_end) Dwarf_CFI *cfi = dwarf_getcfi_elf(desk_for(reader, arch)->scratch.elf);
    SCOPED(free) Dwarf_Frame *frame = NULL;
    if (!cfi || dwarf_cfi_addrframe(cfi, record->place + (address - record->start), &frame))
        rule->kind = RULE_BROKEN;
    else
        rule->kind = (uint8_t)reduce(frame, arch, address, rule);
    if (rule->kind > RULE_RICH)
        rule->count = 0;
}
