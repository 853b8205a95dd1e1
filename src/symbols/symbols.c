#include "base/clock.h"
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
    image_pool_init(&symbols->images);
    symbols->kernel = kernel_create(symbols);
    return symbols;
}

void symbols_destroy(struct symbols *symbols)
{
    if (!symbols)
        return;
    objects_destroy(symbols);
    kernel_destroy(symbols->kernel);
    rule_reader_deinit(&symbols->rule_reader);
    interpreter_deinit(&symbols->interpreter);
    image_pool_deinit(&symbols->images);
    arena_deinit(&symbols->descriptions);
    arena_deinit(&symbols->lasting);
    VEC_FREE(&symbols->positions);
    free(symbols);
}

struct object_info symbols_describe(struct symbols *symbols, uint32_t id)
{
    arena_deinit(&symbols->descriptions);
    struct object *object = object_with_id(symbols, id);
    struct object_info info = {.name = UNKNOWN, .origin = "the address is in no known mapping"};
    if (object)
        info = object->class->describe(object);
    const char **texts[] = {&info.path, &info.build_id, &info.advice};
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++)
        *texts[i] = *texts[i] ? *texts[i] : "";
    return info;
}

struct function_info symbols_function(struct symbols *symbols, code_address code)
{
    struct object *object = object_with_id(symbols, code_object(code));
    return (object ? object->class->function(object, code_offset(code)) : function_unnamed(UNKNOWN))
        .info;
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
    objects_poll(symbols, clock_now(), renamed);
    if (renamed->count > before)
        memset(symbols->entries, 0, sizeof symbols->entries);
}
