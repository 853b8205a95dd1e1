#include "symbols/recording.h"

#include "base/text.h"
#include "symbols/elf/binary.h"
#include "symbols/elf/contents.h"
#include "symbols/kernel/kernel.h"
#include "symbols/mappings.h"

#include <sys/utsname.h>

static uint16_t machine_named(const char *name)
{
    if (!strcmp(name, "x86_64"))
        return EM_X86_64;
    if (name[0] == 'i' && text_ends_with(name, "86"))
        return EM_386;
    return !strcmp(name, "aarch64") || !strcmp(name, "arm64") ? EM_AARCH64 : EM_NONE;
}

void symbols_set_origin(struct symbols *symbols, const struct recording_origin *told)
{
    struct origin *origin = &symbols->origin;
    struct utsname system;
    if (told->architecture)
        origin->machine = machine_named(told->architecture);
    if (told->hostname)
        origin->host =
            !uname(&system) && !strcmp(system.nodename, told->hostname) ? HOST_SAME : HOST_OTHER;
    if (origin->machine != arch_native_machine())
        origin->host = HOST_OTHER;
    if (told->kernel_release)
        origin->release = arena_strdup(&symbols->lasting, told->kernel_release);
    if (told->written)
        origin->written = told->written;
}

void symbols_expect_build_id(struct symbols *symbols, const char *path, const uint8_t *build_id,
                             size_t size)
{
    union map_value *entry = map_at(&symbols->origin.build_ids, hash_text(path));
    if (!entry->pointer)
        entry->pointer = arena_alloc(&symbols->lasting, sizeof(struct build_id));
    *(struct build_id *)entry->pointer = build_id_of(build_id, size);
}

struct build_id origin_build_id(const struct origin *origin, const char *path)
{
    const struct build_id *id = map_pointer(&origin->build_ids, hash_text(path));
    return id ? *id : (struct build_id){0};
}

void symbols_missing(struct symbols *symbols, object_list *missing)
{
    for (size_t i = 0; i < symbols->objects.count; i++) {
        struct object *object = symbols->objects.items[i];
        if (object->id && object->class->is_missing && object->class->is_missing(object))
            VEC_PUSH(missing, object->id);
    }
}

static bool find_beside(struct address_space *space, const struct mapping *code, uint64_t address,
                        struct data_symbol *symbol)
{
    struct mapping mapping = *address_space_search(space, code->start);
    struct binary *binary = binary_of(mapping.object);
    struct contents *contents = binary ? binary_contents(binary) : NULL;
    uint64_t bias;
    if (!contents ||
        !elf_file_load_bias(binary->file, mapping.start, mapping.offset, mapping.size, &bias))
        return false;
    arena_deinit(&space->symbols->variables);
    symbol->object = binary->name;
    symbol->name =
        contents_variable(contents, address - bias, &space->symbols->variables, &symbol->offset);
    return symbol->name;
}

bool symbols_find_data(struct symbols *symbols, struct address_space *space, uint64_t address,
                       struct data_symbol *symbol)
{
    if (address >> 63)
        return kernel_find_data(symbols->kernel, address, symbol);
    if (!space)
        return false;
    /* A file's variables lie just after its code, or its constants just before. */
    const struct mapping_list *list = space->mappings;
    size_t next = mapping_list_first_after(list, address);
    return (next && find_beside(space, &list->all.items[next - 1], address, symbol)) ||
           (next < list->all.count && find_beside(space, &list->all.items[next], address, symbol));
}
