#include "engine/events/cgroup.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <string.h>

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
