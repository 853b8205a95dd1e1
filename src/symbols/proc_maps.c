#include "symbols/proc_maps.h"

#include "base/file.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

enum { MAX_MAPS_SIZE = 256 << 20 };

static uint64_t next_number(char **at, int base)
{
    uint64_t number = strtoull(*at, at, base);
    *at += **at != '\0';
    return number;
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE   PATH" */
static bool parse_line(char *line, struct mapping_info *mapping, bool *is_executable)
{
    char *at = strchr(line, ' ');
    if (!at || strnlen(at, 6) < 6)
        return false;
    *is_executable = at[3] == 'x';
    *mapping = (struct mapping_info){.start = next_number(&line, 16)};
    mapping->length = next_number(&line, 16) - mapping->start;
    at += 6;
    mapping->file_offset = next_number(&at, 16);
    unsigned major_number = (unsigned)next_number(&at, 16);
    mapping->device = makedev(major_number, (unsigned)next_number(&at, 16));
    mapping->inode = next_number(&at, 10);
    mapping->path = at + strspn(at, " ");
    return true;
}

static bool read_list(const char *path, struct buffer *text)
{
    SCOPED(error_destroy) struct error *error = file_read(path, MAX_MAPS_SIZE, text);
    return !error;
}

/* A process whose first thread has exited shows its memory only through the others. */
static void read_through_a_thread(pid_t pid, struct buffer *text)
{
    SCOPED(free) char *tasks = xasprintf("/proc/%d/task", pid);
    SCOPED(closedir) DIR *directory = opendir(tasks);
    for (struct dirent *entry; directory && !text->size && (entry = readdir(directory));) {
        SCOPED(free) char *path = xasprintf("%s/%s/maps", tasks, entry->d_name);
        if (entry->d_name[0] != '.' && strtol(entry->d_name, NULL, 10) != pid)
            read_list(path, text);
    }
}

bool proc_maps_each(pid_t pid, mapping_visitor *visit, void *context)
{
    SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
    SCOPED(free) char *path = xasprintf("/proc/%d/maps", pid);
    if (!read_list(path, &text))
        return false;
    if (!text.size)
        read_through_a_thread(pid, &text);
    struct mapping_info mapping, file_start = {0};
    bool is_executable;
    for (char *rest = text.bytes, *line; (line = strsep(&rest, "\n"));) {
        if (!parse_line(line, &mapping, &is_executable))
            continue;
        if (is_executable)
            visit(context, &mapping, file_start.inode ? &file_start : NULL);
        if (mapping.inode && !mapping.file_offset)
            file_start = mapping;
    }
    return true;
}

bool proc_maps_would_show(int fd, dev_t device, uint64_t inode)
{
    void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
    if (page == MAP_FAILED)
        return false;
    SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
    read_list("/proc/self/maps", &text);
    munmap(page, 1);
    struct mapping_info mapping;
    bool is_executable;
    for (char *rest = text.bytes, *line; (line = strsep(&rest, "\n"));)
        if (parse_line(line, &mapping, &is_executable) && mapping.start == (uintptr_t)page)
            return mapping.device == device && mapping.inode == inode;
    return false;
}

size_t proc_read_memory(pid_t pid, uint64_t address, void *out, size_t size)
{
    struct iovec local = {out, size}, remote = {(void *)(uintptr_t)address, size};
    ssize_t got = process_vm_readv(pid, &local, 1, &remote, 1, 0);
    return got > 0 ? (size_t)got : 0;
}
