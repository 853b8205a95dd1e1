/* The machine as events see it: one system call, its descriptors, and the files of /sys and
 * /proc. Tests put a fake in its place for hardware and kernels that are not at hand. */
#pragma once

#include "base/number.h"

#include <linux/perf_event.h>
#include <sys/types.h>

/* Where an event counts: the other arguments of perf_event_open(2). */
struct event_place {
    pid_t pid;           /* a thread, -1 for all, or a cgroup's descriptor */
    int cpu;             /* or -1 for any */
    int group_fd;        /* or -1 */
    unsigned long flags; /* PERF_FLAG_FD_CLOEXEC is always added */
};

/* The functions behave like the system calls. Descriptors are closed with close(). */
struct event_host {
    const char *root; /* put before every path in /sys and /proc */
    int (*open)(const struct event_host *host, struct perf_event_attr *attr,
                struct event_place place);
    ssize_t (*read)(const struct event_host *host, int fd, void *bytes, size_t size);
    int (*ioctl)(const struct event_host *host, int fd, unsigned long request, uintptr_t argument);
};

extern const struct event_host real_host;

/* The trimmed content of a small file, which the caller frees, or NULL with errno set. */
PRINTF_LIKE(2, 3) char *host_value(const struct event_host *host, const char *path_format, ...);
/* The number in a file, or `otherwise`. */
PRINTF_LIKE(3, 4)
long host_number(const struct event_host *host, long otherwise, const char *path_format, ...);
/* Appends the names in a folder, sorted, without those that start with a dot. */
PRINTF_LIKE(3, 4)
void host_list(const struct event_host *host, string_list *names, const char *path_format, ...);
/* The same for a path that starts at an open folder, but in the folder's own order. */
void folder_list(int parent_fd, const char *path, string_list *names);
/* Sorts the names from index `first` on, with numbers by their value. */
void names_sort(string_list *names, size_t first);
