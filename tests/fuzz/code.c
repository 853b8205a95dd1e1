#include "fuzz/code.h"

#include "symbols/disassembly.h"

struct fuzzed_process fuzzed_process_of(const char *path)
{
    struct symbols_options options = {.symfs = ".", .is_recording = true, .kallsyms = "kallsyms"};
    struct fuzzed_process process = {symbols_create(&options)};
    process.space = address_space_create(process.symbols, CODE_PID);
    address_space_map(process.space, &(struct mapping_info){CODE_START, CODE_START, 0, path});
    return process;
}

void fuzzed_process_deinit(struct fuzzed_process *process)
{
    address_space_destroy(process->space);
    SCOPED(vec) object_list renamed = {0};
    symbols_poll(process->symbols, &renamed);
    symbols_destroy(process->symbols);
}

/* The sanitizer checks each string as it is copied. */
static void read_texts(const char *first, const char *second, const char *third)
{
    free(xstrdup(first));
    free(xstrdup(second));
    free(xstrdup(third));
}

void exercise_code(struct symbols *symbols, code_address code)
{
    struct code_range range;
    struct function_info function = symbols_function_in_range(symbols, code, &range);
    read_texts(function.name, function.short_name, "");
    struct object_info object = symbols_describe(symbols, code_object(code));
    read_texts(object.path, object.origin, object.advice);
    const struct source_position *positions;
    for (size_t i = symbols_source(symbols, code, &positions); i-- > 0;)
        read_texts(positions[i].function.name, positions[i].function.short_name, positions[i].file);

    /* A function of megabytes is allowed, but would take all the time. */
    code_address start;
    uint64_t size;
    if (fuzz_choose(4) || (symbols_function_bounds(symbols, code, &start, &size) && size > 1024))
        return;
    SCOPED_VALUE(listing_deinit) struct listing listing = {0};
    if (fuzz_succeeds(symbols_disassemble(symbols, code, &listing)))
        VEC_FOR_EACH (instruction, &listing.instructions)
            read_texts(instruction->text, instruction->target_name, instruction->file);
}
