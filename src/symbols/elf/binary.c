#include "symbols/elf/binary.h"

#include "base/text.h"
#include "symbols/elf/functions.h"
#include "symbols/jit/runtimes.h"

#include <unistd.h>

static const char DELETED[] = " (deleted)";

struct contents *binary_contents(struct binary *binary)
{
    if (!binary->contents && binary->file && binary->file->word_size) {
        binary->contents = contents_create(binary->object.symbols, binary->file, binary->name,
                                           binary->identity.path);
        binary->object.machine = binary->file->header.e_machine;
    }
    return binary->contents;
}

static const char *why_no_file(const struct binary *binary)
{
    if (binary->file)
        return "no names: the file is not ELF, or its header is damaged";
    if (binary->identity.path[0] == '[')
        return "no names: the kernel supplies this code, and no copy of it is at hand";
    switch (binary->failure) {
    case FILE_FORBIDDEN:
        return "no names: this user may not read the file";
    case FILE_DIFFERENT:
        return "no names: the file at this path is not the one that ran";
    case FILE_UNPROVED:
        return "no names: nothing in the recording shows that the file at this path is the one "
               "that ran";
    default:
        return "no names: the file is gone, or out of this user's reach";
    }
}

bool binary_is_program(const struct binary *binary)
{
    const struct elf_file *file = binary->file;
    if (file && file->header.e_type == ET_EXEC)
        return true;
    return binary->name[0] != '[' && !strstr(binary->name, ".so") &&
           (!file || file->header.e_entry);
}

static struct object_info describe(struct object *object)
{
    struct binary *binary = binary_of(object);
    const struct build_id *id = binary->file ? &binary->file->build_id : &binary->identity.build_id;
    struct object_info info = {
        .kind = binary_is_program(binary) ? OBJECT_PROGRAM : OBJECT_LIBRARY,
        .name = binary->name,
        .path = binary->identity.path,
        .build_id = arena_strdup(&object->symbols->descriptions, build_id_text(id).text),
    };
    struct contents *contents = binary_contents(binary);
    if (contents)
        contents_explain(contents, &info);
    else
        info.origin = why_no_file(binary);
    if (!binary->file && binary->identity.path[0] == '/')
        info.advice = object->symbols->options.is_recording
                          ? "put a copy of the file that ran under --symfs DIR"
                      : geteuid() ? "run ptop as root"
                                  : "";
    if (runtime_is_interpreter(binary->name) && !binary->has_jit_names) {
        info.advice = runtime_advice(binary->name);
        info.is_urgent = true;
    }
    return info;
}

/* NULL unless the file can tell what address `offset` has. */
static struct contents *contents_at(struct object *object, uint64_t offset, uint64_t *address)
{
    struct contents *contents = binary_contents(binary_of(object));
    return contents && elf_file_address_of(contents->file, offset, address) ? contents : NULL;
}

static struct function function_at(struct object *object, uint64_t offset)
{
    struct binary *binary = binary_of(object);
    uint64_t address;
    struct contents *contents = contents_at(object, offset, &address);
    const struct function *found = contents ? contents_function(contents, address) : NULL;
    if (!found) {
        binary->was_named_without_file |= !binary_is_open(binary);
        return function_unnamed(binary->placeholder);
    }
    struct function function = *found;
    function.start = offset - (address - function.address);
    return function;
}

static void source_at(struct object *object, uint64_t offset, position_list *positions)
{
    uint64_t address;
    struct contents *contents = contents_at(object, offset, &address);
    if (contents)
        contents_source(contents, address, positions);
}

static const char *name_target(struct object *object, uint64_t address, bool is_slot,
                               struct arena *arena)
{
    struct contents *contents = binary_contents(binary_of(object));
    uint64_t offset;
    if (!contents || !elf_file_offset_of(contents->file, address, &offset))
        return NULL;
    if (is_slot)
        return contents_slot_name(contents, address, arena);
    const struct function *function = contents_function(contents, address);
    return function ? arena_strdup(arena, function->info.short_name) : NULL;
}

static bool is_missing(struct object *object)
{
    return !binary_of(object)->file;
}

static bool poll(struct object *object)
{
    struct contents *contents = binary_of(object)->contents;
    if (!contents || !contents_poll(contents))
        return false;
    rule_cache_deinit(&object->rules);
    return true;
}

static size_t read_code(struct object *object, uint64_t offset, void *out, size_t size)
{
    const struct elf_file *file = binary_of(object)->file;
    return file && image_is_intact(file->image) ? image_read_some(file->image, offset, out, size)
                                                : 0;
}

static void unload(struct object *object)
{
    struct binary *binary = binary_of(object);
    if (binary->contents && !image_is_lasting(binary->file->image)) {
        contents_keep_only_names(binary->contents);
    } else {
        contents_destroy(binary->contents);
        binary->contents = NULL;
    }
    if (binary->file)
        image_close(binary->file->image);
}

static void destroy(struct object *object)
{
    struct binary *binary = binary_of(object);
    contents_destroy(binary->contents);
    elf_file_destroy(binary->file);
    free(binary->identity.path);
    free(binary->placeholder);
    free(binary);
}

static const struct object_class binary_class = {
    .describe = describe,
    .function = function_at,
    .source = source_at,
    .read_code = read_code,
    .name_target = name_target,
    .is_missing = is_missing,
    .poll = poll,
    .unload = unload,
    .destroy = destroy,
};

static bool is_still(struct binary *binary, const struct file_identity *identity, size_t length)
{
    const struct file_identity *old = &binary->identity;
    if (strncmp(old->path, identity->path, length) != 0 || old->path[length] ||
        old->device != identity->device || old->inode != identity->inode ||
        (old->generation && identity->generation && old->generation != identity->generation))
        return false;
    if (binary->is_overwritten)
        return false;
    if (!binary->file || binary->object.symbols->options.is_recording)
        return true;
    /* A file written over in place keeps its inode. One that is closed and cannot be opened again
     * may have passed its inode on, unless it is still mapped. */
    return image_is_intact(binary->file->image) ||
           (!binary_is_open(binary) && binary->object.users);
}

struct binary *binary_for_mapping(struct symbols *symbols, const struct mapping_info *mapping)
{
    size_t length = strlen(mapping->path);
    length -= text_ends_with(mapping->path, DELETED) ? strlen(DELETED) : 0;
    struct file_identity identity = {
        .path = (char *)mapping->path,
        .device = mapping->device,
        .inode = mapping->inode,
        .generation = mapping->inode_generation,
        .build_id = build_id_of(mapping->build_id, mapping->build_id_size),
    };
    bool is_32_bit_vdso = mapping->path[0] == '[' && mapping->start <= UINT32_MAX;
    uint64_t key = hash_pair(hash_bytes(mapping->path, length) + is_32_bit_vdso,
                             identity.build_id.size
                                 ? hash_bytes(identity.build_id.bytes, identity.build_id.size)
                                 : hash_pair(identity.device, identity.inode));
    struct binary *binary = binary_of(object_with_key(symbols, key));
    if (binary && is_still(binary, &identity, length))
        return binary;

    binary = xcalloc(1, sizeof *binary);
    object_init(&binary->object, &binary_class, symbols, key);
    binary->identity = identity;
    binary->identity.path = xstrndup(mapping->path, length);
    binary->name = text_base_name(binary->identity.path);
    binary->placeholder = xasprintf(binary->name[0] == '[' ? "%s" : "[%s]", binary->name);
    return binary;
}

void binary_reach(struct binary *binary, const struct mapper *mapper)
{
    struct symbols *symbols = binary->object.symbols;
    /* Another process may lead to a file that this one does not, but only a live one. */
    if (binary_is_open(binary) || binary->is_overwritten ||
        (binary->was_searched_for &&
         (symbols->options.is_recording || binary->searched_through == mapper->pid)))
        return;
    if (!binary->identity.build_id.size)
        binary->identity.build_id = origin_build_id(&symbols->origin, binary->identity.path);
    if (!binary->file || image_fd(binary->file->image) < 0) {
        SCOPED(elf_file_destroy)
        struct elf_file *found = find_file(symbols, &binary->identity, mapper, &binary->failure);
        /* A short program can end, and another be copied over it, before we hear of the first. */
        binary->is_overwritten = found && found->word_size && mapper->time &&
                                 image_write_time(found->image) > mapper->time;
        if (binary->is_overwritten)
            binary->failure = FILE_DIFFERENT;
        else if (!binary->file)
            binary->file = TAKE(found);
        else if (found)
            image_adopt(binary->file->image, TAKE(found->image));
    }
    binary->was_searched_for = !binary_is_open(binary);
    binary->searched_through = mapper->pid;
    if (binary_is_open(binary) && binary->was_named_without_file) {
        binary->was_named_without_file = false;
        binary->object.is_renamed = true;
        rule_cache_deinit(&binary->object.rules);
        contents_destroy(binary->contents);
        binary->contents = NULL;
    }
}
