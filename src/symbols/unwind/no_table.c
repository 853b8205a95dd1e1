/* Steps that no unwind table can give, found from the instructions of the code. */
#include "symbols/unwind/walk.h"

struct place {
    struct object *object; /* NULL outside every mapping */
    uint64_t offset;
};

static struct place place_of(struct walk *walk, uint64_t address)
{
    code_address code = address_space_locate(walk->space, address, walk->input->time);
    return (struct place){object_with_id(walk->space->symbols, code_object(code)),
                          code_offset(code)};
}

static struct cursor code_at(struct place place, uint8_t *bytes, size_t size)
{
    struct object *object = place.object;
    return cursor_over(
        bytes, object && size ? object->class->read_code(object, place.offset, bytes, size) : 0);
}

static void become_caller(struct walk *walk, uint64_t ip, uint64_t sp)
{
    walk->frame.known &= UINT64_C(1) << walk->arch->fp;
    frame_set(&walk->frame, walk->arch->sp, sp);
    walk->frame.ip = ip & walk->arch->address_mask;
    walk->frame.is_interrupted = false;
}

bool step_linked(struct walk *walk)
{
    const struct arch *arch = walk->arch;
    struct frame *frame = &walk->frame;
    uint64_t link = frame->registers[arch->fp], fp, ip;
    if (!frame_knows(frame, arch->fp) || link % arch->word_size ||
        link < frame->registers[arch->sp] || !read_word(walk, link, &fp) ||
        !read_word(walk, link + arch->word_size, &ip))
        return false;
    frame_set(frame, arch->fp, fp);
    become_caller(walk, ip, link + 2 * arch->word_size);
    /* On Arm the link may lie anywhere in the frame, so this is only a lower bound. */
    if (arch->has_link_register)
        frame->known &= ~(UINT64_C(1) << arch->sp);
    return true;
}

enum evidence {
    NO_CALL,
    CODE_UNREADABLE,
    CALL_ELSEWHERE, /* but that code may have jumped here */
    CALL_INDIRECT,
    CALL_TO_START,
};

static enum evidence find_call(struct walk *walk, uint64_t address, uint64_t *target)
{
    uint8_t bytes[ARCH_CALL_SIZE] = {0};
    *target = 0;
    address &= walk->arch->address_mask;
    struct place last = place_of(walk, address - 1), first;
    if (!last.object)
        return NO_CALL;
    /* The call may lie at the very start of its mapping or its piece of JIT code. */
    size_t size = sizeof bytes;
    while (((first = place_of(walk, address - size)).object != last.object ||
            first.offset + size - 1 != last.offset) &&
           size > 1)
        size--;
    code_address last_byte = code_address_of(last.object->id, last.offset);
    struct known_call *known =
        &walk->space->symbols->calls[hash_number(last_byte) % CALL_CACHE_SIZE];
    if (code_at(first, bytes + sizeof bytes - size, size).left == size) {
        known->last_byte = last_byte;
        memcpy(known->bytes, bytes, sizeof bytes);
    } else if (known->last_byte != last_byte) {
        return CODE_UNREADABLE;
    }
    if (!walk->arch->follows_call(known->bytes, address, target))
        return NO_CALL;
    *target &= walk->arch->address_mask;
    return *target ? CALL_ELSEWHERE : CALL_INDIRECT;
}

uint64_t called_from(struct walk *walk, uint64_t return_address)
{
    uint64_t target;
    find_call(walk, return_address, &target);
    return target;
}

/* What precedes a supposed return address. `start` is the current function's, or 0. */
static enum evidence evidence_for(struct walk *walk, uint64_t address, uint64_t start)
{
    uint64_t target;
    enum evidence evidence = find_call(walk, address, &target);
    return target && target == start ? CALL_TO_START : evidence;
}

/* Takes the return address from where the call left it, under `pushed` words. */
static bool step_frameless(struct walk *walk, unsigned pushed, uint64_t start, enum evidence needed)
{
    const struct arch *arch = walk->arch;
    uint64_t sp = walk->frame.registers[arch->sp], ip = walk->frame.registers[arch->ra];
    if (arch->has_link_register ? pushed || !frame_knows(&walk->frame, arch->ra)
                                : !read_word(walk, sp + pushed * arch->word_size, &ip))
        return false;
    if (evidence_for(walk, ip, start) < needed)
        return false;
    become_caller(walk, ip, sp + (arch->has_link_register ? 0 : (pushed + 1) * arch->word_size));
    return true;
}

static bool step_out_of_signal(struct walk *walk)
{
    const struct arch *arch = walk->arch;
    uint8_t bytes[ARCH_LOOK_AHEAD];
    uint32_t offset;
    const struct mapping *mapping = address_space_find(walk->space, walk->frame.ip);
    if (!mapping || !mapping->object || !frame_knows(&walk->frame, arch->sp) ||
        !arch->is_signal_return(code_at(place_of(walk, walk->frame.ip), bytes, sizeof bytes),
                                &offset))
        return false;
    struct frame interrupted = {.is_interrupted = true};
    uint64_t at = walk->frame.registers[arch->sp] + offset, value;
    for (unsigned number = 0; number <= arch->sampled_ip; number++, at += arch->word_size) {
        if (!read_word(walk, at, &value))
            return false;
        if (number == arch->sampled_ip)
            interrupted.ip = value;
        else
            frame_set(&interrupted, (unsigned)arch->from_sampled[number], value);
    }
    walk->result->frames[walk->result->count - 1] += !walk->frame.is_interrupted;
    walk->frame = interrupted;
    return true;
}

/* The innermost function may have no frame, or only half of one, and its frame pointer would then
 * skip its caller. */
static bool step_interrupted(struct walk *walk, bool may_be_linked)
{
    struct place place = place_of(walk, walk->frame.ip);
    if (!place.object)
        return step_linked(walk);
    struct function function = place.object->class->function(place.object, place.offset);
    uint64_t into = function.is_named ? place.offset - function.start : 0;
    uint64_t start = function.is_named ? walk->frame.ip - into : 0;
    uint8_t before[ARCH_PROLOGUE_SIZE], ahead[ARCH_LOOK_AHEAD];
    enum frame_state state =
        walk->arch->frame_state(code_at((struct place){place.object, place.offset - into}, before,
                                        MIN(into, sizeof before)),
                                code_at(place, ahead, sizeof ahead));
    if (state == FRAME_LINKED)
        return step_linked(walk);
    if (state != FRAME_UNKNOWN || start == walk->frame.ip)
        return step_frameless(walk, state == FRAME_PUSHED, start, CODE_UNREADABLE) ||
               (may_be_linked && step_linked(walk));
    /* A link register keeps its value after the call has returned, so it needs a known function.
     * Compiled code leaves old return addresses in its frames, so there the call must fit. */
    enum evidence needed = walk->space->jit ? CALL_ELSEWHERE : CALL_INDIRECT;
    if ((start || !walk->arch->has_link_register) &&
        step_frameless(walk, 0, start, start ? needed : CALL_ELSEWHERE))
        return true;
    return (start && step_frameless(walk, 1, start, CALL_TO_START)) ||
           (may_be_linked && step_linked(walk));
}

bool step_without_table(struct walk *walk, bool may_be_linked)
{
    /* The built-in routines of a JIT set up their frames late, or use their caller's. */
    may_be_linked |= walk->space->jit != NULL;
    if (walk->arch->is_signal_return && step_out_of_signal(walk))
        return true;
    if (walk->frame.is_interrupted)
        return step_interrupted(walk, may_be_linked);
    return may_be_linked && step_linked(walk);
}

static bool try_frame_pointer(struct walk *walk, uint64_t fp, uint64_t start, enum evidence needed)
{
    uint64_t ip;
    if (!read_word(walk, fp + walk->arch->word_size, &ip) || evidence_for(walk, ip, start) < needed)
        return false;
    frame_set(&walk->frame, walk->arch->fp, fp);
    return true;
}

static bool has_fixed_frame(const struct arch *arch, struct object *object,
                            const struct function *function)
{
    enum { LARGEST_FUNCTION = 64 << 10 };
    if (function->size > LARGEST_FUNCTION)
        return false;
    SCOPED(free) uint8_t *bytes = xmalloc(function->size);
    struct cursor code = code_at((struct place){object, function->start}, bytes, function->size);
    return code.left == function->size && !arch->may_resize_frame(code);
}

bool recover_frame_pointer(struct walk *walk, const struct rule *rule)
{
    const struct arch *arch = walk->arch;
    uint64_t address = walk->frame.ip - !walk->frame.is_interrupted,
             sp = walk->frame.registers[arch->sp];
    struct place place = place_of(walk, address);
    if (!place.object || !arch->room_for_locals)
        return false;
    struct function function = place.object->class->function(place.object, place.offset);
    uint64_t into = place.offset - function.start, start = address - into;
    if (!function.size)
        return false;
    /* A frame of fixed size holds the saved registers, then what the prologue reserves. */
    int64_t saved = 0;
    for (const struct save *save = rule->saves; save < rule->saves + rule->count; save++)
        saved = MAX(saved, -(int64_t)save->offset - rule->cfa.offset);
    uint8_t prologue[ARCH_PROLOGUE_SIZE];
    uint64_t locals = arch->room_for_locals(code_at((struct place){place.object, function.start},
                                                    prologue, MIN(into, sizeof prologue)));
    uint64_t fixed = sp + (uint64_t)saved + locals;
    if (try_frame_pointer(walk, fixed, start, CALL_TO_START) ||
        (has_fixed_frame(arch, place.object, &function) &&
         try_frame_pointer(walk, fixed, start, CALL_ELSEWHERE)))
        return true;
    /* Any other holds old return addresses, and is known only by the call that made it. */
    for (uint64_t fp = fixed; fp - walk->dump.start < walk->dump.size; fp += arch->word_size)
        if (try_frame_pointer(walk, fp, start, CALL_TO_START))
            return true;
    return false;
}
