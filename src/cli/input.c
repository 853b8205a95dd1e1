#include "cli/input.h"

#include "base/file.h"
#include "formats/read.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const size_t LARGEST_FILE = (size_t)4 << 30;

struct error *input_open(const char *path, struct engine **engine, struct query *query,
                         const struct store **store)
{
    bool is_stdin = strcmp(path, "-") == 0;
    const char *name = is_stdin ? "stdin" : path;
    SCOPED(close)
    int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_hint(
            error_errno(errno, "cannot open %s", name),
            "name a profile that you may read; to profile a program, put -- before it");
    SCOPED_VALUE(buffer_deinit) struct buffer bytes = {0};
    TRY(file_read_fd(fd, name, LARGEST_FILE, &bytes));
    struct store *loaded;
    TRY(profile_read(bytes.bytes, bytes.size, name, &loaded, query));
    *store = loaded;
    return engine_create(loaded, NULL, &(struct engine_options){0}, engine);
}

struct error *input_usual_path(const char **path)
{
    static const char *const names[] = {"profile.ptop", "perf.data"};
    struct timespec newest = {0};
    *path = NULL;
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        struct stat status;
        if (stat(names[i], &status) != 0)
            continue;
        struct timespec time = status.st_mtim;
        if (!*path || time.tv_sec > newest.tv_sec ||
            (time.tv_sec == newest.tv_sec && time.tv_nsec > newest.tv_nsec)) {
            *path = names[i];
            newest = time;
        }
    }
    return *path ? NULL
                 : error_new("there is no profile.ptop or perf.data here; name a file, or run "
                             "'ptop record' first");
}
