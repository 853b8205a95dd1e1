#include "engine/events/tracefs.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/mount.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FOLDER = O_RDONLY | O_DIRECTORY | O_CLOEXEC };

/* Returns the root of a detached mount, or -1. */
static int mount_detached(void)
{
    SCOPED(close) int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
    if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) != 0)
        return -1;
    return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
}

struct error *tracefs_open(const struct event_host *host, int *events_fd)
{
    static const char *const places[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};
    for (size_t i = 0; i < ARRAY_LENGTH(places); i++) {
        SCOPED(free) char *path = xasprintf("%s%s/events", host->root, places[i]);
        if ((*events_fd = open(path, FOLDER)) >= 0)
            return NULL;
    }
    SCOPED(close) int root = *host->root ? -1 : mount_detached();
    if (root >= 0 && (*events_fd = openat(root, "events", FOLDER)) >= 0)
        return NULL;
    if (geteuid() != 0)
        return error_new("tracepoints are listed in %s, which this user cannot read; run ptop "
                         "with sudo",
                         places[0]);
    return error_new("tracepoints need tracefs; mount it with: mount -t tracefs tracefs %s",
                     places[0]);
}

void tracefs_find(int events_fd, const char *system_glob, const char *name_glob, string_list *names)
{
    SCOPED_VALUE(string_list_deinit) string_list systems = {0};
    folder_list(events_fd, ".", &systems);
    VEC_FOR_EACH (system, &systems) {
        if (fnmatch(system_glob, *system, FNM_CASEFOLD) != 0)
            continue;
        SCOPED_VALUE(string_list_deinit) string_list events = {0};
        folder_list(events_fd, *system, &events);
        VEC_FOR_EACH (event, &events) {
            if (fnmatch(name_glob, *event, FNM_CASEFOLD) != 0)
                continue;
            /* Control files lie among the events, and ftrace's own events have no id. */
            SCOPED(free) char *id = xasprintf("%s/%s/id", *system, *event);
            if (faccessat(events_fd, id, F_OK, 0) == 0)
                VEC_PUSH(names, xasprintf("%s:%s", *system, *event));
        }
    }
}

struct error *tracefs_id(int events_fd, const char *name, uint64_t *id)
{
    SCOPED(free) char *path = xasprintf("%s/id", name);
    path[strcspn(path, ":")] = '/';
    SCOPED(close) int fd = openat(events_fd, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_hint(error_errno(errno, "cannot read the id of %s", name),
                          "run ptop with sudo");
    SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
    TRY(file_read_fd(fd, name, 64, &text));
    return number_parse(buffer_text(&text), id) ? NULL : error_new("%s has no valid id", name);
}
