#include "symbols/kernel/kernel.h"

#include "base/file.h"
#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/elf/functions.h"
#include "symbols/jit/code_log.h"
#include "symbols/kernel/kernel_names.h"

enum { MAX_MODULES_SIZE = 4 << 20, PAGE = 4096 };
static const char NO_NAME[] = "[kernel]";

enum part_kind { PART_CORE, PART_MODULE, PART_LOADED, PART_HIDDEN };

/* One object. Its offsets are the low bits of addresses, except those of loaded code. */
struct part {
    struct object object;
    enum part_kind kind;
    uint64_t base;
    char *name;     /* "[ext4]" */
    uint64_t start; /* where a recording says that the module lay, or 0 */
};

struct kernel {
    struct symbols *symbols;
    struct kernel_names names;
    struct part *recent_core;
    struct code_log loaded; /* BPF programs and trampolines, as the kernel announced them */
    span_list modules;      /* of a recording; each value is an index of `module_names` */
    string_list module_names;
    uint64_t modules_hash;
    bool has_left_core;
    struct arena scratch; /* behind the last name */
};

static struct part *part_of(struct object *object)
{
    return (struct part *)object;
}

/* A module's symbols hold only if it lies where it lay when they were listed. */
static bool belongs_to(const struct part *part, const struct kernel_names *names,
                       const struct span *symbol)
{
    const char *module = kallsyms_module(&names->list, symbol);
    if (part->kind == PART_CORE)
        return !*module || !names->symbols->options.is_recording;
    if (strlen(part->name) != strlen(module) + 2 || !text_after(part->name + 1, module))
        return false;
    if (!part->start)
        return true;
    size_t rank = span_list_rank(&names->list.symbols, part->start - 1);
    const struct span *first = &names->list.symbols.items[rank];
    return !names->list_shift && first <= symbol && first->start - part->start < PAGE &&
           !strcmp(kallsyms_module(&names->list, first), module) &&
           (!rank || strcmp(kallsyms_module(&names->list, first - 1), module) != 0);
}

static bool prefers_vmlinux(struct kernel_names *names)
{
    return (names->symbols->options.vmlinux || !kernel_names_list(names)->symbols.count) &&
           kernel_names_vmlinux(names);
}

static struct function function_at(struct object *object, uint64_t offset)
{
    const struct part *part = part_of(object);
    struct kernel *kernel = object->symbols->kernel;
    struct kernel_names *names = &kernel->names;
    struct function function = function_unnamed(part->kind == PART_MODULE ? part->name : NO_NAME);
    uint64_t address = part->base + offset;
    if (part->kind == PART_HIDDEN)
        return function;
    if (part->kind == PART_LOADED) {
        const struct code_piece *piece = code_log_resolve(&kernel->loaded, offset, &address);
        return piece ? code_piece_function(piece, offset, address) : function;
    }
    if (part->kind == PART_CORE && prefers_vmlinux(names)) {
        const struct function *found =
            contents_function(names->contents, address - names->vmlinux_shift);
        if (found && found->is_named) {
            function = *found;
            function.address += names->vmlinux_shift;
        }
    } else {
        const struct kallsyms *list = kernel_names_list(names);
        const struct span *symbol = kallsyms_find(list, address - names->list_shift);
        if (symbol && belongs_to(part, names, symbol)) {
            const char *name = kallsyms_name(list, symbol);
            function = (struct function){.info = {name, name},
                                         .address = symbol->start + names->list_shift,
                                         .size = symbol->size,
                                         .is_named = true,
                                         .is_solid = true};
            if (text_after(name, "_R")) {
                arena_deinit(&kernel->scratch);
                function.info = demangle(&kernel->scratch, name);
            }
        }
    }
    function.start = function.address - part->base;
    return function;
}

static void source_at(struct object *object, uint64_t offset, position_list *positions)
{
    struct kernel_names *names = &object->symbols->kernel->names;
    if (part_of(object)->kind != PART_CORE || !kernel_names_vmlinux(names))
        return;
    contents_source(names->contents, part_of(object)->base + offset - names->vmlinux_shift,
                    positions);
    if (positions->count)
        VEC_LAST(positions).function = function_at(object, offset).info;
}

static size_t read_code(struct object *object, uint64_t offset, void *out, size_t size)
{
    const struct part *part = part_of(object);
    struct kernel *kernel = object->symbols->kernel;
    uint64_t address = part->base + offset;
    if (part->kind == PART_LOADED) {
        const struct code_piece *piece = code_log_resolve(&kernel->loaded, offset, &address);
        if (!piece || piece->is_gone)
            return 0;
    }
    /* The kernel patches itself, so its memory is truer than its file. */
    const struct elf_file *memory = kernel_names_memory(&kernel->names);
    size_t got = memory ? elf_file_read_at(memory, address, out, size) : 0;
    if (got || part->kind != PART_CORE || !kernel_names_vmlinux(&kernel->names))
        return got;
    return elf_file_read_at(kernel->names.vmlinux, address - kernel->names.vmlinux_shift, out,
                            size);
}

static const char *name_target(struct object *object, uint64_t address, bool is_slot,
                               struct arena *arena)
{
    code_address code = symbols_locate_kernel(object->symbols, address);
    struct object *target = is_slot ? NULL : object_with_id(object->symbols, code_object(code));
    struct function function =
        target ? function_at(target, code_offset(code)) : (struct function){0};
    return function.is_named ? arena_strdup(arena, function.info.short_name) : NULL;
}

static bool is_missing(struct object *object)
{
    struct kernel_names *names = &object->symbols->kernel->names;
    enum part_kind kind = part_of(object)->kind;
    if (kind == PART_CORE)
        return !prefers_vmlinux(names) && !kernel_names_list(names)->symbols.count;
    return kind == PART_MODULE && (!kernel_names_list(names)->symbols.count || names->list_shift);
}

static void explain_absence(const struct kernel_names *names, struct object_info *info)
{
    bool is_recording = names->symbols->options.is_recording;
    if (is_recording && !names->place.anchor) {
        info->origin = "no names: the kernel's addresses were hidden from the recording";
        info->advice = "record as root, or give --kallsyms a copy of that boot's /proc/kallsyms";
    } else if (names->is_hidden) {
        info->origin = "no names: the kernel hides its addresses from this user (kptr_restrict)";
        info->advice =
            "run ptop as root, or give --kallsyms a copy of /proc/kallsyms that root made";
    } else {
        info->origin = "no names: the recording is of another kernel, or of another boot's modules";
        info->advice = "give --kallsyms a copy of that boot's /proc/kallsyms, or give --vmlinux";
    }
}

static struct object_info describe(struct object *object)
{
    const struct part *part = part_of(object);
    struct kernel_names *names = &object->symbols->kernel->names;
    struct arena *arena = &object->symbols->descriptions;
    struct object_info info = {.kind = OBJECT_KERNEL, .name = part->name, .path = part->name};
    if (part->kind == PART_HIDDEN) {
        info.origin = "no names: this user may not sample the kernel (perf_event_paranoid)";
        info.advice = "run ptop as root, or with CAP_PERFMON";
    } else if (part->kind == PART_LOADED) {
        info.origin = "the name that the kernel announced when it loaded the code";
    } else if (is_missing(object)) {
        explain_absence(names, &info);
    } else {
        bool from_vmlinux = part->kind == PART_CORE && prefers_vmlinux(names);
        info.origin = from_vmlinux ? names->vmlinux->image->path : names->list_path;
    }
    if (part->kind == PART_CORE) {
        struct build_id id = kernel_names_build_id(names);
        info.build_id = arena_strdup(arena, build_id_text(&id).text);
        if (names->refusal)
            info.origin = arena_printf(arena, "%s; not %s", info.origin, names->refusal);
    }
    return info;
}

static void destroy(struct object *object)
{
    free(part_of(object)->name);
    free(object);
}

static const struct object_class part_class = {
    .describe = describe,
    .function = function_at,
    .source = source_at,
    .read_code = read_code,
    .name_target = name_target,
    .is_missing = is_missing,
    .destroy = destroy,
};

static struct part *part_for(struct kernel *kernel, enum part_kind kind, const char *name,
                             uint64_t address, uint64_t start)
{
    uint64_t base = address - code_offset(address);
    uint64_t key = hash_pair(hash_text(name) + kind, base ^ start);
    struct object *known = object_with_key(kernel->symbols, key);
    if (known && known->class == &part_class)
        return part_of(known);
    struct part *part = xmalloc(sizeof *part);
    *part =
        (struct part){.kind = kind, .base = base, .name = xasprintf("[%s]", name), .start = start};
    object_init(&part->object, &part_class, kernel->symbols, key);
    part->object.users = 1;
    return part;
}

struct kernel *kernel_create(struct symbols *symbols)
{
    struct kernel *kernel = xcalloc(1, sizeof *kernel);
    kernel->symbols = kernel->names.symbols = symbols;
    return kernel;
}

void kernel_destroy(struct kernel *kernel)
{
    kernel_names_deinit(&kernel->names);
    code_log_deinit(&kernel->loaded);
    VEC_FREE(&kernel->modules);
    string_list_deinit(&kernel->module_names);
    arena_deinit(&kernel->scratch);
    free(kernel);
}

bool kernel_is_running(struct kernel *kernel)
{
    return kernel_names_match_running(&kernel->names);
}

static code_address locate_in_core(struct kernel *kernel, uint64_t address)
{
    if (!kernel->recent_core || kernel->recent_core->base != address - code_offset(address))
        kernel->recent_core = part_for(kernel, PART_CORE, "kernel.kallsyms", address, 0);
    return object_code(&kernel->recent_core->object, code_offset(address));
}

void symbols_prepare_kernel(struct symbols *symbols)
{
    kernel_names_list(&symbols->kernel->names);
}

code_address symbols_locate_kernel(struct symbols *symbols, uint64_t address)
{
    struct kernel *kernel = symbols->kernel;
    const struct kernel_names *names = &kernel->names;
    if (address - names->list_shift - names->list.stext < names->list.etext - names->list.stext)
        return locate_in_core(kernel, address);

    const struct code_piece *piece = code_log_find(&kernel->loaded, address, UINT64_MAX);
    if (piece && !piece->is_gone)
        return object_code(&part_for(kernel, PART_LOADED, "bpf", 0, 0)->object,
                           piece->offset + (address - piece->address));
    const struct span *module = span_list_find(&kernel->modules, address);
    const char *name = module ? kernel->module_names.items[module->value] : "";
    if (!symbols->options.is_recording) {
        const struct kallsyms *list = kernel_names_list(&kernel->names);
        const struct span *symbol = kallsyms_find(list, address);
        name = symbol ? kallsyms_module(list, symbol) : "";
        kernel->has_left_core |= list->symbols.count && (!symbol || *name);
    }
    if (!*name)
        return locate_in_core(kernel, address);
    kernel_names_need_modules(&kernel->names);
    struct part *part = part_for(kernel, PART_MODULE, name, address, module ? module->start : 0);
    return object_code(&part->object, code_offset(address));
}

void symbols_kernel_code_changed(struct symbols *symbols, uint64_t address, uint32_t size,
                                 const char *name, bool removed)
{
    struct code_log *loaded = &symbols->kernel->loaded;
    struct code_piece *piece = code_log_find(loaded, address, UINT64_MAX);
    if (!removed)
        code_log_add(loaded, (struct code_piece){.address = address, .size = size, .name = name});
    else if (piece)
        piece->is_gone = true;
}

code_address symbols_hidden_kernel(struct symbols *symbols)
{
    return object_code(&part_for(symbols->kernel, PART_HIDDEN, "kernel.kallsyms", 0, 0)->object, 0);
}

/* Of the names and addresses only: the counts of users change all the time. */
static uint64_t hash_modules(void)
{
    SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
    SCOPED(error_destroy) struct error *error = file_read("/proc/modules", MAX_MODULES_SIZE, &text);
    uint64_t hash = 0;
    for (char *rest = text.bytes, *line; (line = strsep(&rest, "\n"));) {
        const char *address = strstr(line, " 0x");
        if (address)
            hash = hash_pair(hash, hash_bytes(line, strcspn(line, " ")) ^ hash_text(address));
    }
    return hash;
}

void kernel_poll(struct kernel *kernel)
{
    if (!kernel->has_left_core)
        return;
    kernel->has_left_core = false;
    uint64_t hash = hash_modules();
    if (hash == kernel->modules_hash)
        return;
    kernel->modules_hash = hash;
    kernel->names.tried.list = false;
    if (kernel->recent_core)
        kernel->recent_core->object.is_renamed = true;
}

void symbols_map_kernel(struct symbols *symbols, const struct mapping_info *mapping)
{
    struct kernel *kernel = symbols->kernel;
    const char *anchor = text_after(mapping->path, KERNEL_NAME);
    if (anchor) {
        kernel->names.place = (struct kernel_place){
            .is_known = true,
            .counts_from_stext = !strcmp(anchor, "_stext"),
            .anchor = mapping->file_offset,
            .end = mapping->start + mapping->length,
            .build_id = build_id_of(mapping->build_id, mapping->build_id_size),
        };
        kernel->names.tried.list &= kernel->names.list.symbols.count > 0;
    } else if (mapping->start && (mapping->path[0] == '[' || strstr(mapping->path, ".ko"))) {
        /* "/lib/modules/.../snd-pcm.ko.xz" or "[snd_pcm]" */
        const char *base = text_base_name(mapping->path) + (mapping->path[0] == '[');
        char *name = xstrndup(base, strcspn(base, ".]"));
        for (char *dash = name; (dash = strchr(dash, '-'));)
            *dash = '_';
        struct span module = {mapping->start, (uint32_t)MIN(mapping->length, UINT32_MAX),
                              (uint32_t)VEC_PUSH(&kernel->module_names, name)};
        span_list_insert(&kernel->modules, module);
    }
}

bool symbols_kernel_was_hidden(const struct symbols *symbols)
{
    const struct kernel_place *place = &symbols->kernel->names.place;
    return place->is_known && !place->anchor;
}

const char *symbols_kernel_refusal(const struct symbols *symbols)
{
    return symbols->kernel->names.refusal;
}

bool kernel_find_data(struct kernel *kernel, uint64_t address, struct data_symbol *symbol)
{
    struct kernel_names *names = &kernel->names;
    symbol->object = KERNEL_NAME;
    if (prefers_vmlinux(names)) {
        arena_deinit(&kernel->scratch);
        symbol->name = contents_variable(names->contents, address - names->vmlinux_shift,
                                         &kernel->scratch, &symbol->offset);
        return symbol->name;
    }
    const struct kallsyms *data = kernel_names_data(names);
    const struct span *found = kallsyms_find(data, address - names->list_shift);
    if (!found || *kallsyms_module(data, found))
        return false;
    symbol->name = kallsyms_name(data, found);
    symbol->offset = address - names->list_shift - found->start;
    return true;
}
