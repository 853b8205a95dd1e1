#include "symbols/jit/map_search.h"

#include "base/clock.h"
#include "base/file.h"

#include <fcntl.h>
#include <unistd.h>

enum { MAX_STATUS_SIZE = 1 << 20, START_TIME_FIELD = 22 };

static char *read_process_file(pid_t pid, const char *name, struct buffer *text)
{
    SCOPED(free) char *path = xasprintf("/proc/%d/%s", pid, name);
    SCOPED(error_destroy) struct error *error = file_read(path, MAX_STATUS_SIZE, text);
    return error ? NULL : text->bytes;
}

static time_t start_time_of(pid_t pid)
{
    SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
    const char *field = read_process_file(pid, "stat", &text) ? strrchr(text.bytes, ')') : NULL;
    for (int number = 2; field && number < START_TIME_FIELD; number++)
        field = strchr(field + 1, ' ');
    if (!field)
        return 0;
    uint64_t boot = clock_read(CLOCK_REALTIME) - clock_read(CLOCK_BOOTTIME);
    return (time_t)(boot / NS_PER_SECOND) + strtol(field, NULL, 10) / sysconf(_SC_CLK_TCK);
}

void map_search_learn(struct map_search *search)
{
    SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
    char *users =
        read_process_file(search->pid, "status", &text) ? strstr(text.bytes, "\nUid:") : NULL;
    if (!users)
        return;
    search->users[0] = (uid_t)strtoul(users + strlen("\nUid:"), &users, 10);
    search->users[1] = (uid_t)strtoul(users, NULL, 10);
    search->inner_pid = search->pid;
    char *pids = strstr(users, "\nNSpid:");
    for (pids = pids ? pids + strlen("\nNSpid:") : NULL; pids && *pids == '\t';)
        search->inner_pid = (pid_t)strtol(pids, &pids, 10);
    search->started = start_time_of(search->pid);

    SCOPED(free) char *path = xasprintf("/proc/%d/root/tmp", search->pid);
    struct stat ours, theirs;
    if (!stat("/tmp", &ours) && !stat(path, &theirs))
        search->has_own_tmp = ours.st_dev != theirs.st_dev || ours.st_ino != theirs.st_ino;
}

static const char *reason_to_refuse(const struct map_search *search, const struct stat *status)
{
    /* Of a process that was never seen alive, only this user's and root's word is taken. */
    uid_t first = search->inner_pid ? search->users[0] : geteuid();
    uid_t second = search->inner_pid ? search->users[1] : 0;
    if (!S_ISREG(status->st_mode))
        return "it is not a regular file";
    if (status->st_uid != first && status->st_uid != second)
        return "the process's user does not own it";
    if (status->st_mtime + 1 < search->started)
        return "an earlier process with the same pid left it";
    return NULL;
}

static char *path_of_map(const struct map_search *search, const struct symbols *symbols,
                         bool is_alive)
{
    pid_t pid = search->inner_pid ? search->inner_pid : search->pid;
    if (search->has_own_tmp)
        return is_alive ? xasprintf("/proc/%d/root/tmp/perf-%d.map", search->pid, pid) : NULL;
    if (symbols->options.is_recording && symbols->options.symfs) {
        SCOPED(free) char *path = xasprintf("%s/tmp/perf-%d.map", symbols->options.symfs, pid);
        if (!access(path, F_OK))
            return TAKE(path);
    }
    return symbols->origin.host == HOST_OTHER ? NULL : xasprintf("/tmp/perf-%d.map", pid);
}

struct image *map_search_open(struct map_search *search, struct symbols *symbols,
                              const struct image *known, bool is_alive)
{
    is_alive &= !symbols->options.is_recording;
    if (is_alive && !search->inner_pid)
        map_search_learn(search);
    SCOPED(free) char *path = path_of_map(search, symbols, is_alive);
    struct stat status;
    if (!path || lstat(path, &status) ||
        (known && status.st_dev == known->status.st_dev && status.st_ino == known->status.st_ino))
        return NULL;
    /* A server may have given up root since it was last looked at. */
    if (is_alive && !search->refusal)
        map_search_learn(search);
    if ((search->refusal = reason_to_refuse(search, &status)))
        return NULL;
    SCOPED(image_destroy) struct image *image = image_open(&symbols->images, path, O_NOFOLLOW);
    search->refusal =
        image ? reason_to_refuse(search, &image->status) : "this user may not read it";
    return search->refusal ? NULL : TAKE(image);
}
