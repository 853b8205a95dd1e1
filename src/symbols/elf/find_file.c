#include "symbols/elf/find_file.h"

#include "symbols/proc_maps.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <stdarg.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>

enum { MAX_VDSO_SIZE = 1 << 20 };

struct search {
    struct symbols *symbols;
    const struct file_identity *wanted;
    enum search_failure failure;
    struct elf_file *found;
};

static bool has_wanted_inode(struct image *image, const struct file_identity *wanted)
{
    if (!wanted->inode)
        return false;
    if (image->status.st_dev != wanted->device || image->status.st_ino != wanted->inode)
        return proc_maps_would_show(image_fd(image), wanted->device, wanted->inode);
    /* A build that deletes a program and links another usually gets the same inode again. */
    long generation = 0;
    return !wanted->generation || ioctl(image_fd(image), FS_IOC_GETVERSION, &generation) ||
           (uint32_t)generation == (uint32_t)wanted->generation;
}

PRINTF_LIKE(2, 3) static bool try_path(struct search *search, const char *format, ...)
{
    char path[PATH_MAX + 64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);

    const struct file_identity *wanted = search->wanted;
    SCOPED(image_destroy) struct image *image = image_open(&search->symbols->images, path, 0);
    if (!image) {
        if (errno == EACCES && search->failure == FILE_MISSING)
            search->failure = FILE_FORBIDDEN;
        return false;
    }
    if (wanted->build_id.size || has_wanted_inode(image, wanted)) {
        SCOPED(elf_file_destroy) struct elf_file *file = elf_file_create(TAKE(image));
        if (!wanted->build_id.size || build_id_equal(&file->build_id, &wanted->build_id))
            search->found = TAKE(file);
    }
    if (!search->found && !strcmp(path, wanted->path))
        search->failure = FILE_DIFFERENT;
    return search->found;
}

static bool try_process(struct search *search, const struct mapper *mapper)
{
    const char *path = search->wanted->path;
    return try_path(search, "/proc/%d/root%s", mapper->pid, path) ||
           try_path(search, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, mapper->pid, mapper->start,
                    mapper->start + mapper->size) ||
           try_path(search, "/proc/%d/exe", mapper->pid) ||
           (mapper->parent && try_path(search, "/proc/%d/root%s", mapper->parent, path));
}

/* A 32-bit process has a vDSO of its own kind, which only it can show. */
static struct elf_file *copy_vdso(const struct mapper *mapper)
{
    if (mapper && mapper->start <= UINT32_MAX) {
        size_t size = MIN(mapper->size, (uint64_t)MAX_VDSO_SIZE);
        SCOPED(free) void *copy = xmalloc(size);
        size = proc_read_memory(mapper->pid, mapper->start, copy, size);
        return size ? elf_file_create(image_from_memory(TAKE(copy), size)) : NULL;
    }
    const Elf64_Ehdr *own = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!own || !mapper)
        return NULL;
    size_t size = own->e_shoff + (size_t)own->e_shnum * own->e_shentsize;
    return elf_file_create(image_from_memory(xmemdup(own, size), size));
}

struct elf_file *find_file(struct symbols *symbols, const struct file_identity *wanted,
                           const struct mapper *mapper, enum search_failure *failure)
{
    struct search search = {.symbols = symbols, .wanted = wanted};
    const char *symfs = symbols->options.symfs;
    if (!strcmp(wanted->path, "[vdso]"))
        search.found = copy_vdso(mapper);
    else if (wanted->path[0] == '/')
        (void)(try_path(&search, "%s", wanted->path) || (mapper && try_process(&search, mapper)) ||
               (symfs && try_path(&search, "%s%s", symfs, wanted->path)));
    *failure = search.failure;
    return search.found;
}
