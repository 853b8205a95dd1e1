#include "symbols/kernel/kernel_names.h"

#include "base/file.h"
#include "symbols/elf/debug_file.h"

#include <errno.h>
#include <sys/utsname.h>

#define RUNNING_LIST "/proc/kallsyms"
enum { MAX_NOTES_SIZE = 1 << 20 };

void kernel_names_deinit(struct kernel_names *names)
{
    kallsyms_deinit(&names->list);
    kallsyms_deinit(&names->data);
    contents_destroy(names->contents);
    elf_file_destroy(names->vmlinux);
    elf_file_destroy(names->memory);
    free(names->list_path);
    free(names->refusal);
}

static struct build_id running_build_id(void)
{
    SCOPED_VALUE(buffer_deinit) struct buffer notes = {0};
    SCOPED(error_destroy)
    struct error *error = file_read("/sys/kernel/notes", MAX_NOTES_SIZE, &notes);
    return build_id_in_notes(cursor_over(notes.bytes, notes.size));
}

struct build_id kernel_names_build_id(const struct kernel_names *names)
{
    if (!names->symbols->options.is_recording)
        return running_build_id();
    return names->place.build_id.size ? names->place.build_id
                                      : origin_build_id(&names->symbols->origin, KERNEL_NAME);
}

static uint64_t anchor_in(const struct kernel_names *names, const struct kallsyms *list)
{
    return names->place.counts_from_stext || !list->text ? list->stext : list->text;
}

/* Distributions keep one release name across several builds, so the name alone proves nothing.
 * The same address or the same size of code does. */
static bool has_same_layout(const struct kernel_names *names, const struct kallsyms *running)
{
    const struct origin *origin = &names->symbols->origin;
    uint64_t anchor = anchor_in(names, running);
    bool same_address = anchor && anchor == names->place.anchor;
    bool same_size = anchor && running->etext - anchor == names->place.end - names->place.anchor;
    return origin->host == HOST_SAME && origin->release ? same_address || same_size
                                                        : same_address && same_size;
}

static bool may_be_running(const struct kernel_names *names)
{
    const struct origin *origin = &names->symbols->origin;
    struct build_id wanted = kernel_names_build_id(names), running = running_build_id();
    struct utsname system;
    if (wanted.size)
        return build_id_equal(&wanted, &running);
    return origin->host != HOST_OTHER &&
           (!origin->release || (!uname(&system) && !strcmp(origin->release, system.release)));
}

bool kernel_names_match_running(struct kernel_names *names)
{
    if (!may_be_running(names))
        return false;
    if (kernel_names_build_id(names).size)
        return true;
    kernel_names_list(names);
    if (names->list_path && !strcmp(names->list_path, RUNNING_LIST))
        return true;
    /* With addresses hidden on either side, the names of the host and the release must do. */
    return (names->is_hidden || !names->place.anchor) && names->symbols->origin.host == HOST_SAME &&
           names->symbols->origin.release;
}

static bool use_list(struct kernel_names *names, const char *path, bool must_prove_layout)
{
    struct kallsyms *list = &names->list;
    bool was_read = kallsyms_read(list, path, false);
    if (!strcmp(path, RUNNING_LIST))
        names->is_hidden = !list->symbols.count;
    else if (path == names->symbols->options.kallsyms && !list->symbols.count)
        names->refusal =
            xasprintf("%s: %s", path, was_read ? "it lists no kernel addresses" : strerror(errno));
    if (!list->symbols.count || (must_prove_layout && !has_same_layout(names, list))) {
        kallsyms_deinit(list);
        return false;
    }
    uint64_t anchor = anchor_in(names, list);
    names->list_shift = names->place.anchor && anchor ? names->place.anchor - anchor : 0;
    names->list_path = xstrdup(path);
    return true;
}

const struct kallsyms *kernel_names_list(struct kernel_names *names)
{
    const struct symbols_options *options = &names->symbols->options;
    if (names->tried.list)
        return &names->list;
    names->tried.list = true;
    kallsyms_deinit(&names->list);
    free(TAKE(names->list_path));
    free(TAKE(names->refusal));
    if (options->kallsyms) {
        use_list(names, options->kallsyms, false);
    } else if (!options->is_recording) {
        use_list(names, RUNNING_LIST, false);
    } else if (names->place.anchor) {
        /* The copy in perf's cache is several times quicker to read than the kernel's own list, but
         * may be of an earlier boot, with other modules. */
        struct build_id id = kernel_names_build_id(names);
        SCOPED(free) char *saved = debug_file_cache_path(&id, "kallsyms");
        (void)((id.size && !names->needs_modules && use_list(names, saved, false)) ||
               (may_be_running(names) && use_list(names, RUNNING_LIST, !id.size)) ||
               (id.size && use_list(names, saved, false)));
    }
    return &names->list;
}

void kernel_names_need_modules(struct kernel_names *names)
{
    if (!names->needs_modules && names->list_path && strcmp(names->list_path, RUNNING_LIST) != 0) {
        names->tried.list = names->tried.data = false;
        kallsyms_deinit(&names->data);
    }
    names->needs_modules = true;
}

const struct kallsyms *kernel_names_data(struct kernel_names *names)
{
    kernel_names_list(names);
    if (!names->tried.data && names->list_path)
        kallsyms_read(&names->data, names->list_path, true);
    names->tried.data = true;
    return &names->data;
}

static struct elf_file *open_users_vmlinux(struct kernel_names *names, const struct build_id *id)
{
    const char *path = names->symbols->options.vmlinux;
    SCOPED(elf_file_destroy)
    struct elf_file *file = elf_file_create(image_open(&names->symbols->images, path, 0));
    const char *problem = "its build id is not that of the kernel that ran";
    if (!file)
        problem = strerror(errno);
    else if (!file->word_size)
        problem = "it is not an ELF file";
    else if (!id->size || !file->build_id.size || build_id_equal(id, &file->build_id))
        return TAKE(file);
    kernel_names_list(names);
    free(names->refusal);
    names->refusal = xasprintf("%s: %s", path, problem);
    return NULL;
}

static struct elf_file *find_vmlinux(struct kernel_names *names)
{
    static const char *const places[] = {
        "%s/usr/lib/debug/boot/vmlinux-%s", "%s/usr/lib/debug/lib/modules/%s/vmlinux",
        "%s/lib/modules/%s/build/vmlinux", "%s/boot/vmlinux-%s", "%s/vmlinux%.0s"};
    struct symbols *symbols = names->symbols;
    struct build_id id = kernel_names_build_id(names);
    if (symbols->options.vmlinux)
        return open_users_vmlinux(names, &id);
    struct utsname system = {0};
    uname(&system);
    struct elf_file *file = debug_file_by_id(symbols, &id, false);
    for (size_t i = 0; !file && id.size && i < ARRAY_LENGTH(places); i++) {
        SCOPED(free)
        char *path = xasprintf(places[i], symbols->options.symfs ? symbols->options.symfs : "",
                               symbols->origin.release ? symbols->origin.release : system.release);
        file = debug_file_check(image_open(&symbols->images, path, 0), &id);
    }
    return file;
}

struct contents *kernel_names_vmlinux(struct kernel_names *names)
{
    if (names->tried.vmlinux)
        return names->contents;
    names->tried.vmlinux = true;
    names->vmlinux = find_vmlinux(names);
    if (!names->vmlinux)
        return NULL;
    struct contents *contents =
        contents_create(names->symbols, names->vmlinux, "[kernel]", "/vmlinux");
    contents_load_names(contents);
    uint64_t linked, anchor = names->symbols->options.is_recording
                                  ? names->place.anchor
                                  : kernel_names_list(names)->stext;
    bool from_stext = names->place.counts_from_stext || !names->symbols->options.is_recording;
    /* The kernel moves at each boot, so names are of no use without one known address. */
    if (anchor && symbol_table_address_of(&contents->tables[TABLE_FULL],
                                          from_stext ? "_stext" : "_text", &linked)) {
        names->vmlinux_shift = anchor - linked;
        names->contents = contents;
    } else {
        contents_destroy(contents);
    }
    return names->contents;
}

const struct elf_file *kernel_names_memory(struct kernel_names *names)
{
    if (!names->tried.memory && !names->symbols->options.is_recording)
        names->memory = elf_file_create(image_open(&names->symbols->images, "/proc/kcore", 0));
    names->tried.memory = true;
    return names->memory;
}
