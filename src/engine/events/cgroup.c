#include "engine/events/cgroup.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <string.h>
#include <unistd.h>

DEFINE_SCOPED(endmntent, FILE *)

/* cgroup2 has perf events unless an older hierarchy has taken them. The caller frees it. */
static char *find_hierarchy(const struct event_host *host)
{
    SCOPED(free) char *path = xasprintf("%s/proc/self/mounts", host->root);
    SCOPED(endmntent) FILE *mounts = setmntent(path, "re");
    SCOPED(free) char *unified = NULL;
    struct mntent mount;
    char line[4096];
    while (mounts && getmntent_r(mounts, &mount, line, sizeof line)) {
        if (strcmp(mount.mnt_type, "cgroup") == 0 && hasmntopt(&mount, "perf_event"))
            return xstrdup(mount.mnt_dir);
        if (strcmp(mount.mnt_type, "cgroup2") == 0 && !unified)
            unified = xstrdup(mount.mnt_dir);
    }
    return TAKE(unified);
}

struct error *cgroup_open(const struct event_host *host, const char *name, int *fd)
{
    SCOPED(free) char *hierarchy = find_hierarchy(host);
    if (!hierarchy)
        return error_new("no cgroup hierarchy with perf events is mounted; mount cgroup2");
    const char *rest = text_after(name, hierarchy);
    SCOPED(free)
    char *path =
        xasprintf("%s%s/%s", host->root, hierarchy, rest && (!*rest || *rest == '/') ? rest : name);
    *fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*fd >= 0)
        return NULL;
    return error_hint(error_errno(errno, "cannot open cgroup '%s' in %s", name, hierarchy),
                      "'cat /proc/PID/cgroup' shows a process's cgroup");
}

bool cgroup_holds(int fd, pid_t pid)
{
    /* The folder's path ends in the cgroup's own, which starts one of the process's. */
    char link[32], folder[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (readlink(link, folder, sizeof folder - 1) < 0)
        return false;
    if (faccessat(fd, "../cgroup.procs", F_OK, 0) != 0)
        return true;
    SCOPED(free) char *lines = file_read_value("/proc/%d/cgroup", pid);
    for (char *rest = lines; rest;) {
        char *path = strstr(strsep(&rest, "\n"), ":/");
        for (char *slash; path && (slash = strrchr(path, '/')) && slash[1]; *slash = '\0')
            if (text_ends_with(folder, path + 1))
                return true;
    }
    return false;
}
