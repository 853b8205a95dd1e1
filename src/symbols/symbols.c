#include "base/clock.h"
#include "symbols/elf/downloads.h"
#include "symbols/kernel/kernel.h"
#include "symbols/object.h"

static const char UNKNOWN[] = "[unknown]";

static const char *keep(struct symbols *symbols, const char *text)
{
    return text && *text ? arena_strdup(&symbols->lasting, text) : NULL;
}

struct symbols *symbols_create(const struct symbols_options *options)
{
    struct symbols *symbols = xcalloc(1, sizeof *symbols);
    symbols->options = *options;
    symbols->options.symfs = keep(symbols, options->symfs);
    symbols->options.kallsyms = keep(symbols, options->kallsyms);
    symbols->options.vmlinux = keep(symbols, options->vmlinux);
    symbols->origin = (struct origin){.machine = arch_native_machine(),
                                      .host = options->is_recording ? HOST_UNKNOWN : HOST_SAME};
    symbols->downloads = downloads_create();
    image_pool_init(&symbols->images);
    symbols->images.spares_memory = !options->is_recording;
    symbols->kernel = kernel_create(symbols);
    return symbols;
}

void symbols_destroy(struct symbols *symbols)
{
    if (!symbols)
        return;
    objects_destroy(symbols);
    kernel_destroy(symbols->kernel);
    downloads_destroy(symbols->downloads);
    map_deinit(&symbols->origin.build_ids);
    arena_deinit(&symbols->variables);
    rule_reader_deinit(&symbols->rule_reader);
    interpreter_deinit(&symbols->interpreter);
    image_pool_deinit(&symbols->images);
    arena_deinit(&symbols->descriptions);
    arena_deinit(&symbols->lasting);
    VEC_FREE(&symbols->positions);
    free(symbols);
}

struct object_info symbols_describe(struct symbols *symbols, uint32_t object)
{
    arena_deinit(&symbols->descriptions);
    struct object *found = object_with_id(symbols, object);
    struct object_info info = {.name = UNKNOWN, .origin = "the address is in no known mapping"};
    if (found)
        info = found->class->describe(found);
    const char **texts[] = {&info.path, &info.build_id, &info.advice};
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++)
        *texts[i] = *texts[i] ? *texts[i] : "";
    return info;
}

struct function_info symbols_function_in_range(struct symbols *symbols, code_address code,
                                               struct code_range *range)
{
    struct object *object = object_with_id(symbols, code_object(code));
    struct function function =
        object ? object->class->function(object, code_offset(code)) : function_unnamed(UNKNOWN);
    *range = (struct code_range){code - code_offset(code) + function.start,
                                 function.is_solid ? function.size : 0};
    return function.info;
}

struct function_info symbols_function(struct symbols *symbols, code_address code)
{
    return symbols_function_in_range(symbols, code, &(struct code_range){0});
}

size_t symbols_source(struct symbols *symbols, code_address code,
                      const struct source_position **positions)
{
    struct object *object = object_with_id(symbols, code_object(code));
    symbols->positions.count = 0;
    if (object && object->class->source)
        object->class->source(object, code_offset(code), &symbols->positions);
    *positions = symbols->positions.items;
    return symbols->positions.count;
}

void symbols_poll(struct symbols *symbols, object_list *renamed)
{
    size_t before = renamed->count;
    kernel_poll(symbols->kernel);
    objects_poll(symbols, clock_now(), renamed);
    if (renamed->count > before)
        memset(symbols->entries, 0, sizeof symbols->entries);
}

size_t symbols_downloads(struct symbols *symbols)
{
    return symbols->downloads ? downloads_pending(symbols->downloads) : 0;
}

bool symbols_lacked_memory(const struct symbols *symbols)
{
    return symbols->images.has_spared_memory;
}
