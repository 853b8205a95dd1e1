#include "symbols/elf/find_file.h"

#include "base/file.h"
#include "base/text.h"
#include "symbols/elf/debug_file.h"
#include "symbols/kernel/kernel.h"
#include "symbols/proc_maps.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <stdarg.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { MAX_VDSO_SIZE = 1 << 20, MAX_MOUNTS_SIZE = 16 << 20, MAX_DESCRIPTORS = 4096 };

struct search {
    struct symbols *symbols;
    const struct file_identity *wanted;
    bool on_trust;
    enum search_failure failure;
    struct elf_file *found;
};

static bool has_wanted_inode(const struct search *search, struct image *image)
{
    const struct file_identity *wanted = search->wanted;
    const struct origin *origin = &search->symbols->origin;
    if (!wanted->inode || origin->host == HOST_OTHER ||
        (origin->written && image->status.st_mtime > origin->written))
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
    char path[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);

    const struct file_identity *wanted = search->wanted;
    bool is_own_path = !strcmp(path, wanted->path);
    SCOPED(image_destroy) struct image *image = image_open(&search->symbols->images, path, 0);
    if (!image) {
        if (errno == EACCES && search->failure == FILE_MISSING)
            search->failure = FILE_FORBIDDEN;
        return false;
    }
    if (wanted->build_id.size)
        search->found = debug_file_check(TAKE(image), &wanted->build_id);
    else if (search->on_trust || has_wanted_inode(search, image))
        search->found = elf_file_create(TAKE(image));
    if (!search->found && is_own_path)
        search->failure = wanted->build_id.size || wanted->inode ? FILE_DIFFERENT : FILE_UNPROVED;
    return search->found;
}

/* Without privilege, an open descriptor is the only way to a memfd or a deleted library. */
static bool try_descriptors(struct search *search, pid_t pid)
{
    SCOPED(free) char *folder = xasprintf("/proc/%d/fd", pid);
    SCOPED(closedir) DIR *directory = opendir(folder);
    struct dirent *entry;
    for (int i = 0; directory && i < MAX_DESCRIPTORS && (entry = readdir(directory)); i++) {
        char target[PATH_MAX] = "";
        if (readlinkat(dirfd(directory), entry->d_name, target, sizeof target - 1) > 0 &&
            text_after(target, search->wanted->path) &&
            try_path(search, "%s/%s", folder, entry->d_name))
            return true;
    }
    return false;
}

static bool try_process(struct search *search, const struct mapper *mapper)
{
    const char *path = search->wanted->path;
    return try_path(search, "/proc/%d/root%s", mapper->pid, path) ||
           try_path(search, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, mapper->pid, mapper->start,
                    mapper->start + mapper->size) ||
           try_path(search, "/proc/%d/exe", mapper->pid) || try_descriptors(search, mapper->pid) ||
           (mapper->parent && try_path(search, "/proc/%d/root%s", mapper->parent, path));
}

/* Some folder on that device, or -1. */
static int open_mount_of(dev_t device)
{
    SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
    SCOPED(error_destroy)
    struct error *error = file_read("/proc/self/mountinfo", MAX_MOUNTS_SIZE, &text);
    char wanted[32];
    snprintf(wanted, sizeof wanted, "%u:%u", major(device), minor(device));
    /* "ID PARENT MAJOR:MINOR ROOT FOLDER ..." */
    for (char *rest = text.bytes, *line; (line = strsep(&rest, "\n"));) {
        const char *fields[5];
        for (size_t i = 0; i < ARRAY_LENGTH(fields); i++)
            fields[i] = strsep(&line, " ");
        int fd = fields[4] && !strcmp(fields[2], wanted)
                     ? open(fields[4], O_RDONLY | O_DIRECTORY | O_CLOEXEC)
                     : -1;
        if (fd >= 0)
            return fd;
    }
    return -1;
}

/* A container that has exited leaves no path to its files, but root can still open them by inode.
 * These are the file handles of ext4, XFS and tmpfs. */
static bool try_inode(struct search *search)
{
    const struct file_identity *wanted = search->wanted;
    SCOPED(close) int mount = wanted->generation ? open_mount_of(wanted->device) : -1;
    uint32_t low = (uint32_t)wanted->inode, high = (uint32_t)(wanted->inode >> 32);
    uint32_t generation = (uint32_t)wanted->generation;
    const struct {
        unsigned size;
        int type;
        uint32_t words[3];
    } forms[] = {{8, 1, {low, generation}},
                 {12, 0x81, {low, high, generation}},
                 {12, 1, {generation, low, high}}};
    for (size_t i = 0; mount >= 0 && i < ARRAY_LENGTH(forms); i++) {
        SCOPED(free) struct file_handle *handle = xmemdup(&forms[i], sizeof forms[i]);
        SCOPED(close) int fd = open_by_handle_at(mount, handle, O_PATH | O_CLOEXEC);
        SCOPED(free) char *link = xasprintf("/proc/self/fd/%d", fd);
        SCOPED(free) char *path = fd < 0 ? NULL : realpath(link, NULL);
        if (fd >= 0 && ((path && try_path(search, "%s", path)) || try_path(search, "%s", link)))
            return true;
    }
    return false;
}

static struct elf_file *copy_own_vdso(void)
{
    const Elf64_Ehdr *own = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    size_t size = own ? own->e_shoff + (size_t)own->e_shnum * own->e_shentsize : 0;
    return own ? elf_file_create(image_from_memory(xmemdup(own, size), size)) : NULL;
}

static struct elf_file *find_vdso(const struct search *search, const struct mapper *mapper)
{
    const struct build_id *id = &search->wanted->build_id;
    bool is_32_bit = mapper->start <= UINT32_MAX;
    if (search->symbols->options.is_recording) {
        SCOPED(elf_file_destroy) struct elf_file *own = is_32_bit ? NULL : copy_own_vdso();
        if (own && (id->size ? build_id_equal(id, &own->build_id)
                             : kernel_is_running(search->symbols->kernel)))
            return TAKE(own);
        /* perf files the 64-bit one's id under this name, whatever the process. */
        SCOPED(elf_file_destroy)
        struct elf_file *saved = debug_file_by_id(search->symbols, id, true);
        return saved && (saved->word_size == 4) == is_32_bit ? TAKE(saved) : NULL;
    }
    if (!is_32_bit)
        return copy_own_vdso();
    /* A 32-bit process has a vDSO of its own kind, which only it can show. */
    size_t size = MIN(mapper->size, (uint64_t)MAX_VDSO_SIZE);
    SCOPED(free) void *copy = xmalloc(size);
    size = proc_read_memory(mapper->pid, mapper->start, copy, size);
    return size ? elf_file_create(image_from_memory(TAKE(copy), size)) : NULL;
}

static void search_for_recording(struct search *search)
{
    const char *symfs = search->symbols->options.symfs, *path = search->wanted->path;
    search->on_trust = true;
    if (symfs &&
        (try_path(search, "%s%s", symfs, path) ||
         (search->wanted->build_id.size && try_path(search, "%s/%s", symfs, text_base_name(path)))))
        return;
    search->on_trust = false;
    if (!try_path(search, "%s", path))
        search->found = debug_file_by_id(search->symbols, &search->wanted->build_id, true);
}

struct elf_file *find_file(struct symbols *symbols, const struct file_identity *wanted,
                           const struct mapper *mapper, enum search_failure *failure)
{
    struct search search = {.symbols = symbols, .wanted = wanted};
    if (!strcmp(wanted->path, "[vdso]"))
        search.found = find_vdso(&search, mapper);
    else if (wanted->path[0] == '/' && symbols->options.is_recording)
        search_for_recording(&search);
    else if (wanted->path[0] == '/')
        (void)(try_path(&search, "%s", wanted->path) || try_process(&search, mapper) ||
               try_inode(&search));
    *failure = search.failure;
    return search.found;
}
