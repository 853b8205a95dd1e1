#include "symbols/unwind/rule_source.h"

#include "symbols/elf/contents.h"

/* The loader's entry has no unwind table, and calls twice within this many bytes. */
enum { ENTRY_CODE_SIZE = 96 };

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

static bool is_entry_code(const struct contents *contents, uint64_t address)
{
    uint64_t entry = contents->file->header.e_entry;
    return entry && address - entry < ENTRY_CODE_SIZE &&
           frame_table_previous(&contents->eh_frame, address) < entry;
}

const struct rule *rule_source_fill(struct binary *binary, const struct arch *arch, uint64_t offset)
{
    struct rule rule = {.kind = RULE_NONE};
    struct lookup lookup;
    if (find_record(binary, arch, offset, &lookup))
        rule_reader_read(&binary->object.symbols->rule_reader, arch, &lookup.record, lookup.address,
                         &rule);
    else if (lookup.contents && is_entry_code(lookup.contents, lookup.address))
        rule.kind = RULE_FIRST;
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
