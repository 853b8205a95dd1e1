#include "engine/events/host.h"

#include "base/file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int real_open(const struct event_host *host, struct perf_event_attr *attr,
                     struct event_place place)
{
    (void)host;
    return (int)syscall(SYS_perf_event_open, attr, place.pid, place.cpu, place.group_fd,
                        place.flags);
}

static ssize_t real_read(const struct event_host *host, int fd, void *bytes, size_t size)
{
    (void)host;
    return read(fd, bytes, size);
}

static int real_ioctl(const struct event_host *host, int fd, unsigned long request,
                      uintptr_t argument)
{
    (void)host;
    return ioctl(fd, request, argument);
}

const struct event_host real_host = {"", real_open, real_read, real_ioctl};

#define FORMAT_PATH(path, format)                                                                  \
    char path[PATH_MAX];                                                                           \
    va_list args;                                                                                  \
    va_start(args, format);                                                                        \
    vsnprintf(path, sizeof path, format, args);                                                    \
    va_end(args)

char *host_value(const struct event_host *host, const char *path_format, ...)
{
    FORMAT_PATH(path, path_format);
    return file_read_value("%s%s", host->root, path);
}

long host_number(const struct event_host *host, long otherwise, const char *path_format, ...)
{
    FORMAT_PATH(path, path_format);
    SCOPED(free) char *text = host_value(host, "%s", path);
    char *end = text;
    long number = text ? strtol(text, &end, 10) : 0;
    return end != text ? number : otherwise;
}

static int compare_names(const void *first, const void *second)
{
    return strverscmp(*(char *const *)first, *(char *const *)second);
}

void folder_list(int parent_fd, const char *path, string_list *names)
{
    struct dirent **entries;
    int count = scandirat(parent_fd, path, &entries, NULL, NULL);
    if (count < 0)
        return;
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            string_list_add(names, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
}

void names_sort(string_list *names, size_t first)
{
    if (names->count > first)
        qsort(names->items + first, names->count - first, sizeof(char *), compare_names);
}

void host_list(const struct event_host *host, string_list *names, const char *path_format, ...)
{
    FORMAT_PATH(path, path_format);
    SCOPED(free) char *whole = xasprintf("%s%s", host->root, path);
    size_t first = names->count;
    folder_list(AT_FDCWD, whole, names);
    names_sort(names, first);
}
