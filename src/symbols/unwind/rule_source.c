#include "symbols/unwind/rule_source.h"

#include "base/text.h"
#include "symbols/elf/functions.h"

/* The loader's entry has no unwind table, and calls twice within this many bytes. */
enum { ENTRY_CODE_SIZE = 96 };
/* An x86 stub pushes for lazy binding only after its jump, which starts within this many bytes. */
enum { STUB_JUMP_END = 11 };

struct lookup {
    struct contents *contents;
    uint64_t address;
    uint8_t *buffer;
    struct frame_record record;
};

static bool find_record(struct binary *binary, const struct arch *arch, uint64_t offset,
                        struct lookup *lookup)
{
    lookup->contents = binary_contents(binary);
    if (!lookup->contents || lookup->contents->arch != arch ||
        !elf_file_address_of(binary->file, offset, &lookup->address)) {
        lookup->contents = NULL;
        return false;
    }
    lookup->buffer = rule_reader_buffer(&binary->object.symbols->rule_reader, arch);
    return contents_frame_record(lookup->contents, lookup->address, &lookup->record,
                                 lookup->buffer);
}

static bool is_entry_code(struct contents *contents, uint64_t address)
{
    uint64_t entry = contents->file->header.e_entry;
    if (!entry || address - entry >= ENTRY_CODE_SIZE ||
        frame_table_previous(&contents->eh_frame, address) >= entry)
        return false;
    const struct function *function = contents_function(contents, address);
    return !function || !function->is_named || function->address == entry ||
           text_after(function->info.name, "_dl_start");
}

/* For a frame of `size` bytes that saves nothing but its return address: under the frame on x86,
 * at its bottom, as Go does, on Arm. */
static void make_bare_rule(const struct arch *arch, int32_t size, struct rule *rule)
{
    int32_t pushed = arch->has_link_register ? 0 : (int32_t)arch->word_size;
    *rule =
        (struct rule){RULE_PLAIN, 1, .cfa = {.base = arch->sp, .offset = size + pushed},
                      .saves = {{arch->ra, BASE_CFA, true, .offset = pushed ? -pushed : -size}}};
    if (!rule->cfa.offset) {
        rule->kind = RULE_RICH;
        rule->saves[0] = (struct save){arch->ra, arch->ra};
    }
}

/* lld and mold describe no stubs, and stripped Go only in its own way. */
static bool make_missing_rule(const struct lookup *lookup, const struct arch *arch,
                              struct rule *rule)
{
    struct contents *contents = lookup->contents;
    struct stub stub;
    int32_t size = 0;
    bool is_stub = linkage_find_stub(contents->file, arch, lookup->address, &stub);
    if (!is_stub && !(contents->is_go &&
                      go_table_frame_size(contents_go_table(contents), lookup->address, &size)))
        return false;
    make_bare_rule(arch, size, rule);
    if (is_stub && !arch->has_link_register && lookup->address - stub.start >= STUB_JUMP_END)
        *rule = (struct rule){.kind = RULE_BROKEN};
    return true;
}

/* Whether a function with no table has set up its frame pointer by the time it calls. */
static bool may_be_linked(const struct lookup *lookup, const struct arch *arch)
{
    const struct function *function = contents_function(lookup->contents, lookup->address);
    if (!function || !function->is_named)
        return true;
    uint8_t code[ARCH_PROLOGUE_SIZE];
    size_t size = elf_file_read_at(lookup->contents->file, function->address, code,
                                   MIN(lookup->address - function->address, sizeof code));
    return arch->frame_state(cursor_over(code, size), (struct cursor){0}) == FRAME_LINKED;
}

/* Go's tables know nothing of the runtime's changes of stack, nor of the frame pointer. */
static void adjust_for_go(const struct lookup *lookup, const struct arch *arch, struct rule *rule)
{
    static const struct {
        const char *name;
        enum rule_kind kind;
    } special[] = {
        {"goexit", RULE_FIRST},       {"mstart", RULE_FIRST},       {"rt0_go", RULE_FIRST},
        {"mcall", RULE_FIRST},        {"morestack", RULE_FIRST},    {"clone", RULE_FIRST},
        {"systemstack", RULE_LINKED}, {"asmcgocall", RULE_LINKED},  {"nanotime1", RULE_LINKED},
        {"walltime", RULE_LINKED},    {"cgocallback", RULE_LINKED},
    };
    const struct function *function = contents_function(lookup->contents, lookup->address);
    const char *name = function ? text_after(function->info.name, "runtime.") : NULL;
    if (function &&
        (!strcmp(function->info.name, "time.now") || !strcmp(function->info.name, "time.now.abi0")))
        name = "walltime";
    bool is_frameless = arch == &arch_x86_64 && rule->kind == RULE_PLAIN && rule->cfa.offset == 8;
    rule->hides_caller = is_frameless;
    for (size_t i = 0; name && i < ARRAY_LENGTH(special); i++) {
        const char *rest = text_after(name, special[i].name);
        if (rest && (!*rest || !strcmp(rest, ".abi0"))) {
            *rule = (struct rule){.kind = (uint8_t)special[i].kind,
                                  .hides_caller = is_frameless && special[i].kind == RULE_LINKED};
            return;
        }
    }
    if (arch == &arch_x86_64 && rule->kind == RULE_PLAIN && rule->count == 1 &&
        rule->cfa.offset > 8 && may_be_linked(lookup, arch)) {
        rule->saves[rule->count++] = (struct save){arch->fp, BASE_CFA, true, .offset = -16};
        rule->keeps_frame_pointer = true;
    }
}

/* A caller is looked up one byte early, and not every signal trampoline's record allows for it. */
static bool precedes_signal_frame(struct binary *binary, const struct arch *arch, uint64_t offset,
                                  struct rule *rule)
{
    struct lookup next;
    struct rule found;
    if (!find_record(binary, arch, offset + 1, &next))
        return false;
    rule_reader_read(&binary->object.symbols->rule_reader, arch, &next.record, next.address,
                     &found);
    if (found.is_signal_frame)
        *rule = found;
    return found.is_signal_frame;
}

const struct rule *rule_source_fill(struct binary *binary, const struct arch *arch, uint64_t offset)
{
    struct rule rule = {.kind = RULE_UNLINKED};
    struct lookup lookup;
    if (find_record(binary, arch, offset, &lookup))
        rule_reader_read(&binary->object.symbols->rule_reader, arch, &lookup.record, lookup.address,
                         &rule);
    else if (!lookup.contents)
        rule.kind = RULE_BROKEN;
    else if (is_entry_code(lookup.contents, lookup.address))
        rule.kind = RULE_FIRST;
    else if (!precedes_signal_frame(binary, arch, offset, &rule) &&
             !make_missing_rule(&lookup, arch, &rule) && may_be_linked(&lookup, arch))
        rule.kind = RULE_NONE;
    if (lookup.contents && lookup.contents->is_go)
        adjust_for_go(&lookup, arch, &rule);
    binary->was_named_without_file |= !binary_is_open(binary);
    return rule_cache_add(&binary->object.rules, offset, &rule);
}

bool rule_source_interpret(struct binary *binary, const struct arch *arch, uint64_t offset,
                           struct stack_dump *dump, struct frame *frame)
{
    struct lookup lookup;
    return find_record(binary, arch, offset, &lookup) &&
           interpreter_step(&binary->object.symbols->interpreter, arch, lookup.buffer,
                            &lookup.record, lookup.address, dump, frame);
}

static bool names_an_entry(const char *name)
{
    static const char *const entries[] = {
        "_start",          "__libc_start_main", "__libc_start_call_main",
        "_dl_start_user",  "start_thread",      "clone",
        "clone3",          "__clone3",          "thread_start",
        "__start_context", "runtime.goexit",    "runtime.goexit.abi0",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(entries); i++)
        if (!strcmp(name, entries[i]))
            return true;
    return false;
}

bool code_is_thread_entry(struct symbols *symbols, code_address code)
{
    __auto_type slot = &symbols->entries[hash_number(code) % ENTRY_CACHE_SIZE];
    if (slot->code != code) {
        struct object *object = object_with_id(symbols, code_object(code));
        slot->code = code;
        slot->is_entry =
            object && names_an_entry(object->class->function(object, code_offset(code)).info.name);
    }
    return slot->is_entry;
}
