#include "symbols/unwind/walk.h"

#include "symbols/unwind/rule_source.h"

#include <linux/perf_event.h>

enum { CACHE_LINE = 64, PREFETCH_SIZE = 1024, MAX_STRAYS = 2 };

static const struct rule no_rule = {.kind = RULE_NONE};

uint64_t unwind_register_mask(void)
{
    return arch_for_machine(arch_native_machine())->sample_mask;
}

uint64_t unwind_sp_pc_mask(void)
{
    return UINT64_C(3) << (arch_for_machine(arch_native_machine())->sampled_ip - 1);
}

static inline uint64_t chain_entry(const struct unwind_input *input, size_t index)
{
    struct cursor cursor = cursor_over((const uint8_t *)input->chain + 8 * index, 8);
    return cursor_u64(&cursor);
}

static inline const struct rule *rule_at(const struct walk *walk, const struct mapping *mapping,
                                         uint64_t address)
{
    if (!mapping->object)
        return &no_rule;
    uint64_t offset = address - mapping->start + mapping->offset;
    const struct rule *rule = rule_cache_find(&mapping->object->rules, offset);
    return rule ? rule : rule_source_fill(binary_of(mapping->object), walk->arch, offset);
}

/* Adds the frame and gives its mapping, or NULL if no code is there or the stack is full. */
static inline const struct mapping *add_frame(struct walk *walk, uint64_t address)
{
    struct unwind_result *result = walk->result;
    const struct mapping *mapping = address_space_find(walk->space, address);
    if (__builtin_expect(!mapping || result->count == UNWIND_MAX_FRAMES, 0)) {
        if (!result->count)
            result->frames[result->count++] = CODE_NOWHERE;
        return NULL;
    }
    result->frames[result->count++] =
        mapping_code(walk->space, mapping, address, walk->input->time);
    return mapping;
}

/* Each step leaves the frame as it was if it fails. A register that an epilogue has already popped
 * lies below the dump, and then keeps its value. */
static inline bool step_plain(struct walk *walk, const struct rule *rule)
{
    const struct arch *arch = walk->arch;
    struct frame *frame = &walk->frame;
    uint64_t cfa = frame->registers[rule->cfa.base] + (uint64_t)rule->cfa.offset, ip;
    if (!frame_knows(frame, rule->cfa.base) || cfa <= frame->registers[arch->sp] ||
        !read_word(walk, cfa + (uint64_t)rule->saves[0].offset, &ip))
        return false;
    frame->known &= arch->preserved;
    for (const struct save *save = rule->saves + 1; save < rule->saves + rule->count; save++)
        if (read_word(walk, cfa + (uint64_t)save->offset, &frame->registers[save->target]))
            frame->known |= UINT64_C(1) << save->target;
        else if (walk->dump.missed > walk->dump.start)
            frame->known &= ~(UINT64_C(1) << save->target);
    frame_set(frame, arch->sp, cfa);
    frame->ip = ip & arch->address_mask;
    frame->is_interrupted = false;
    return true;
}

static bool evaluate(struct walk *walk, const struct save *save, uint64_t cfa, uint64_t *value)
{
    if (save->base != BASE_CFA && !frame_knows(&walk->frame, save->base))
        return false;
    uint64_t sum =
        (save->base == BASE_CFA ? cfa : walk->frame.registers[save->base]) + (uint64_t)save->offset;
    if (save->is_stored)
        return read_word(walk, sum, value);
    *value = sum;
    return true;
}

static bool step_rich(struct walk *walk, const struct rule *rule)
{
    const struct arch *arch = walk->arch;
    struct frame caller = walk->frame;
    uint64_t cfa;
    if (!evaluate(walk, &rule->cfa, 0, &cfa))
        return false;
    cfa += (uint64_t)rule->cfa_addend;
    if (!evaluate(walk, &rule->saves[0], cfa, &caller.ip))
        return false;
    caller.known &= arch->preserved;
    frame_set(&caller, arch->sp, cfa);
    for (const struct save *save = rule->saves + 1; save < rule->saves + rule->count; save++)
        if (evaluate(walk, save, cfa, &caller.registers[save->target]))
            caller.known |= UINT64_C(1) << save->target;
    caller.ip &= arch->address_mask;
    caller.is_interrupted = rule->is_signal_frame;
    /* Only a signal changes stacks, and only an interrupted function can have no frame. */
    if (!rule->is_signal_frame &&
        caller.registers[arch->sp] + walk->frame.is_interrupted <= walk->frame.registers[arch->sp])
        return false;
    walk->frame = caller;
    return true;
}

static bool is_linked(const struct rule *rule)
{
    return rule->keeps_frame_pointer || rule->hides_caller || rule->kind == RULE_NONE ||
           rule->kind == RULE_LINKED;
}

/* A function that the frame pointer has led past is the one that its own caller called. */
static void add_hidden_caller(struct walk *walk, uint64_t return_address)
{
    uint64_t start = called_from(walk, return_address);
    if (walk->result->count < UNWIND_MAX_FRAMES)
        walk->result->frames[walk->result->count++] =
            start ? address_space_locate(walk->space, start, walk->input->time) : CODE_NOWHERE;
}

/* Continues on the kernel's chain from a frame that keeps a frame pointer. The chain is replayed
 * through the dump to find that frame's link, and followed for as long as it can be trusted. */
static void splice_chain(struct walk *walk, const struct rule *rule)
{
    const struct unwind_input *input = walk->input;
    const struct arch *arch = walk->arch;
    if (!frame_knows(&walk->frame, arch->fp))
        return;
    size_t index = 1;
    for (uint64_t link = walk->sampled_fp, stored; link != walk->frame.registers[arch->fp]; index++)
        if (index >= input->chain_length || !read_word(walk, link + arch->word_size, &stored) ||
            (stored ^ chain_entry(input, index)) & arch->address_mask ||
            !read_word(walk, link, &link))
            return;
    for (; index < input->chain_length; index++) {
        uint64_t address = (chain_entry(input, index) & arch->address_mask) - 1;
        if (rule->hides_caller)
            add_hidden_caller(walk, address + 1);
        const struct mapping *mapping = add_frame(walk, address);
        if (!mapping)
            return;
        rule = rule_at(walk, mapping, address);
        walk->result->whole = rule->kind == RULE_FIRST;
        if (!is_linked(rule))
            return;
    }
}

static void note_missing_page(struct walk *walk)
{
    const struct stack_dump *dump = &walk->dump;
    uint64_t offset = dump->missed - dump->start;
    if (dump->missed && offset >= dump->size && offset < walk->input->stack_size_asked)
        walk->result->missing_address = dump->start + dump->size;
}

static bool step_by_interpreter(struct walk *walk, const struct mapping *mapping, uint64_t address)
{
    struct frame caller = walk->frame;
    uint8_t sp = walk->arch->sp;
    if (!rule_source_interpret(binary_of(mapping->object), walk->arch,
                               address - mapping->start + mapping->offset, &walk->dump, &caller) ||
        caller.registers[sp] <= walk->frame.registers[sp])
        return false;
    walk->frame = caller;
    return true;
}

static bool step_uncommon(struct walk *walk, const struct rule *rule, const struct mapping *mapping,
                          uint64_t address)
{
    switch (rule->kind) {
    case RULE_RICH:
        /* No call precedes the code that a signal handler returns to. */
        if (rule->is_signal_frame)
            walk->result->frames[walk->result->count - 1] += walk->frame.ip - address;
        return step_rich(walk, rule);
    case RULE_GENERAL:
        return step_by_interpreter(walk, mapping, address);
    case RULE_NONE:
    case RULE_UNLINKED:
        return step_without_table(walk, rule->kind == RULE_NONE);
    case RULE_LINKED:
        if (!step_linked(walk))
            return false;
        if (rule->hides_caller)
            add_hidden_caller(walk, walk->frame.ip);
        return true;
    default:
        walk->result->whole = rule->kind == RULE_FIRST;
        return false;
    }
}

/* Each frame's place depends on the one before, so a dump that is not in the processor's cache
 * would cost one full wait for memory a frame. Most frames lie where they lay in the thread's last
 * sample, and those can all be fetched at once. */
static struct trail *prefetch(const struct walk *walk)
{
    const struct stack_dump *dump = &walk->dump;
    struct trail *trail = &walk->space->symbols->trails[hash_number(dump->start >> 20) % TRAILS];
    for (size_t i = 0; i < trail->count; i++) {
        uint32_t offset = trail->stack_pointers[i] - (uint32_t)dump->start;
        if (offset - CACHE_LINE < dump->size - MIN(dump->size, (uint64_t)CACHE_LINE)) {
            __builtin_prefetch(dump->bytes + offset - 1);
            __builtin_prefetch(dump->bytes + offset - (CACHE_LINE - 8));
        }
    }
    for (size_t offset = 0; offset < MIN(dump->size, (uint64_t)PREFETCH_SIZE); offset += CACHE_LINE)
        __builtin_prefetch(dump->bytes + offset);
    trail->count = 0;
    return trail;
}

static void walk_dump(struct walk *walk)
{
    struct frame *frame = &walk->frame;
    for (struct trail *trail = prefetch(walk);;) {
        if (trail->count < TRAIL_LENGTH)
            trail->stack_pointers[trail->count++] = (uint32_t)frame->registers[walk->arch->sp];
        uint64_t address = frame->ip - !frame->is_interrupted;
        const struct mapping *mapping = add_frame(walk, address);
        if (!mapping)
            return;
        const struct rule *rule = rule_at(walk, mapping, address);
        walk->dump.missed = 0;
        if (__builtin_expect(rule->kind == RULE_PLAIN, 1)
                ? step_plain(walk, rule)
                : step_uncommon(walk, rule, mapping, address))
            continue;
        if (rule->keeps_frame_pointer && !frame_knows(frame, walk->arch->sp) && step_linked(walk))
            continue;
        if (rule->keeps_frame_pointer && rule->kind == RULE_PLAIN &&
            !frame_knows(frame, walk->arch->fp) && recover_frame_pointer(walk, rule) &&
            step_plain(walk, rule))
            continue;
        note_missing_page(walk);
        if (is_linked(rule))
            splice_chain(walk, rule);
        return;
    }
}

static void walk_chain(struct walk *walk)
{
    uint64_t mask = walk->arch ? walk->arch->address_mask : UINT64_MAX;
    for (size_t i = 0; i < walk->input->chain_length; i++)
        if (!add_frame(walk, (chain_entry(walk->input, i) & mask) - (i > 0)))
            return;
}

/* libc's entry code keeps no frame pointer, so a chain can run on past it into chance values. */
static void end_at_entry(struct symbols *symbols, struct unwind_result *result)
{
    for (size_t count = result->count; count > 1 && count + MAX_STRAYS >= result->count; count--) {
        if (code_is_thread_entry(symbols, result->frames[count - 1])) {
            result->count = count;
            result->whole = true;
            return;
        }
    }
}

static bool load_registers(struct walk *walk)
{
    const struct unwind_input *input = walk->input;
    const struct arch *arch = walk->arch;
    if (!arch || input->register_abi == PERF_SAMPLE_REGS_ABI_NONE)
        return false;
    uint64_t width = arch->word_size == 8 ? UINT64_MAX : UINT32_MAX;
    struct cursor values =
        cursor_over(input->registers, 8 * (size_t)__builtin_popcountll(input->register_mask));
    walk->frame = (struct frame){.is_interrupted = true};
    for (uint64_t mask = input->register_mask; mask; mask &= mask - 1) {
        int number = __builtin_ctzll(mask);
        uint64_t value = cursor_u64(&values) & width;
        if (number == arch->sampled_ip)
            walk->frame.ip = value;
        else if (number < ARCH_REGISTERS && arch->from_sampled[number] >= 0)
            frame_set(&walk->frame, (unsigned)arch->from_sampled[number], value);
    }
    walk->sampled_fp = walk->frame.registers[arch->fp];
    walk->dump =
        (struct stack_dump){input->stack, walk->frame.registers[arch->sp], input->stack_size};
    return walk->frame.ip && frame_knows(&walk->frame, arch->sp);
}

void unwind_user_stack(struct address_space *space, const struct unwind_input *input,
                       struct unwind_result *result)
{
    struct walk walk;
    walk.space = space;
    walk.input = input;
    walk.result = result;
    walk.arch = arch_for_process(space->symbols->origin.machine,
                                 input->register_abi == PERF_SAMPLE_REGS_ABI_32);
    result->count = 0;
    result->whole = false;
    result->missing_address = 0;
    bool has_dump = input->stack_size || input->stack_size_asked;
    if ((has_dump || !input->chain_length) && load_registers(&walk))
        walk_dump(&walk);
    else
        walk_chain(&walk);
    if (!result->whole)
        end_at_entry(space->symbols, result);
}
