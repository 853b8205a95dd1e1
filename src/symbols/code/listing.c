#include "symbols/code/decoder.h"
#include "symbols/limits.h"
#include "symbols/object.h"

struct job {
    struct symbols *symbols;
    struct object *object;
    struct listing *listing;
    struct map texts; /* the listing's copy of each path and name, by hash */
};

bool symbols_function_bounds(struct symbols *symbols, code_address code, code_address *start,
                             uint64_t *size)
{
    struct object *object = object_with_id(symbols, code_object(code));
    if (!object)
        return false;
    struct function function = object->class->function(object, code_offset(code));
    *start = code_address_of(object->id, function.start);
    *size = function.size;
    return function.size && !(function.start >> CODE_OFFSET_BITS);
}

static const char *keep(struct job *job, const char *text)
{
    union map_value *copy = map_at(&job->texts, hash_text(text));
    if (!copy->pointer || strcmp(copy->pointer, text) != 0)
        copy->pointer = arena_strdup(&job->listing->arena, text);
    return copy->pointer;
}

static void add_source(struct job *job, struct instruction *instruction)
{
    const struct source_position *positions;
    size_t count =
        symbols_source(job->symbols, job->listing->start + instruction->offset, &positions);
    instruction->file = count ? keep(job, positions[0].file) : "";
    instruction->line = count ? positions[0].line : 0;
    instruction->inlined = count > 1 ? keep(job, positions[0].function.short_name) : "";
    instruction->own_file = count ? keep(job, positions[count - 1].file) : "";
    instruction->own_line = count ? positions[count - 1].line : 0;
}

static void add_target(struct job *job, const struct decoded *decoded,
                       struct instruction *instruction)
{
    struct listing *listing = job->listing;
    uint64_t offset = decoded->target - listing->address;
    const char *name = NULL;
    instruction->has_local_target = decoded->target && !decoded->is_slot && offset < listing->size;
    if (instruction->has_local_target)
        instruction->target_offset = (uint32_t)offset;
    if (instruction->has_local_target && !offset && decoded->flow == FLOW_CALL)
        name = listing->function.short_name;
    else if (decoded->target && !instruction->has_local_target)
        name = job->object->class->name_target(job->object, decoded->target, decoded->is_slot,
                                               &listing->arena);
    instruction->target_name = name ? name : "";
}

static void decode_all(struct job *job, struct decoder *decoder)
{
    struct listing *listing = job->listing;
    for (struct cursor code = cursor_over(listing->bytes, listing->size); code.left;) {
        uint32_t offset = (uint32_t)(listing->size - code.left);
        struct decoded decoded = {0};
        if (!decoder->decode(decoder, code, listing->address + offset, &decoded))
            decoded = (struct decoded){.size = MIN(decoder->alignment, code.left), .text = "(bad)"};
        struct instruction instruction = {.offset = offset,
                                          .size = (uint32_t)decoded.size,
                                          .text = keep(job, decoded.text),
                                          .flow = decoded.flow};
        add_target(job, &decoded, &instruction);
        add_source(job, &instruction);
        VEC_PUSH(&listing->instructions, instruction);
        cursor_take(&code, decoded.size);
    }
}

static struct error *no_code(struct job *job)
{
    struct object_info info = symbols_describe(job->symbols, job->object->id);
    struct error *error =
        error_new("the code of %s is not at hand", job->listing->function.short_name);
    if (info.kind == OBJECT_KERNEL)
        return error_hint(error, "install the kernel's debug package, or give --vmlinux");
    if (info.kind == OBJECT_JIT)
        return error_hint(
            error,
            "JIT code can be read only from a jitdump, or while its process runs and keeps it");
    return error_hint(error, "%s has been changed or removed since it ran", info.path);
}

struct error *symbols_disassemble(struct symbols *symbols, code_address code,
                                  struct listing *listing)
{
    *listing = (struct listing){0};
    struct job job = {symbols, object_with_id(symbols, code_object(code)), listing};
    uint64_t size;
    if (!symbols_function_bounds(symbols, code, &listing->start, &size)) {
        struct object_info info = symbols_describe(symbols, code_object(code));
        return error_hint(
            error_new("it is not known where this code in %s starts and ends", info.name), "%s",
            info.origin);
    }
    struct function function = job.object->class->function(job.object, code_offset(code));
    listing->function =
        (struct function_info){arena_strdup(&listing->arena, function.info.name),
                               arena_strdup(&listing->arena, function.info.short_name)};
    listing->address = function.address;
    if (size > MAX_LISTING_SIZE)
        return error_new("%s has more than %d MiB of code, which is too much to disassemble",
                         listing->function.short_name, MAX_LISTING_SIZE >> 20);
    uint8_t *bytes = arena_alloc(&listing->arena, size);
    listing->bytes = bytes;
    listing->size = job.object->class->read_code(job.object, function.start, bytes, size);
    if (!listing->size)
        return no_code(&job);

    uint16_t machine = job.object->machine ? job.object->machine : symbols->origin.machine;
    struct decoder *decoder;
    if (machine == EM_X86_64 || machine == EM_386)
        TRY(decoder_create_x86(machine == EM_X86_64, &decoder));
    else if (machine == EM_AARCH64)
        TRY(decoder_create_aarch64(&decoder));
    else
        return error_new("only x86 and aarch64 code can be disassembled");
    decode_all(&job, decoder);
    decoder->destroy(decoder);
    map_deinit(&job.texts);
    return NULL;
}

void listing_deinit(struct listing *listing)
{
    VEC_FREE(&listing->instructions);
    arena_deinit(&listing->arena);
    *listing = (struct listing){0};
}
