#include "cli/input.h"

#include "base/file.h"
#include "formats/read.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const size_t LARGEST_FILE = (size_t)4 << 30;

void input_deinit(struct input *input)
{
    engine_destroy(input->engine);
    *input = (struct input){0};
}

/* A pipe gives its bytes once, so no more are read than tell the kind. */
static struct error *read_magic(int fd, const char *name, struct buffer *bytes)
{
    char magic[8];
    for (ssize_t size = 1; size && bytes->size < sizeof magic;) {
        size = read(fd, magic, sizeof magic - bytes->size);
        if (size < 0 && errno != EINTR)
            return error_errno(errno, "cannot read %s", name);
        if (size > 0)
            buffer_add(bytes, magic, (size_t)size);
    }
    return NULL;
}

struct error *input_read(const char *path, struct recording **recording, struct store **store,
                         struct query *query)
{
    bool is_stdin = strcmp(path, "-") == 0;
    const char *name = is_stdin ? "stdin" : path;
    if (is_stdin && isatty(STDIN_FILENO))
        return error_usage("stdin is a terminal; pipe a profile in, or name a file");
    SCOPED(close)
    int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_hint(
            error_errno(errno, "cannot open %s", name),
            "name a profile that you may read; to profile a program, put -- before it");
    SCOPED_VALUE(buffer_deinit) struct buffer bytes = {0};
    struct stat status;
    bool is_directory = fstat(fd, &status) == 0 && S_ISDIR(status.st_mode);
    if (!is_directory)
        TRY(read_magic(fd, name, &bytes));
    if (is_directory || header_has_magic(bytes.bytes, bytes.size)) {
        int taken = fd;
        fd = -1;
        return recording_open(taken, name, cursor_over(bytes.bytes, bytes.size), recording);
    }
    TRY(file_read_fd(fd, name, LARGEST_FILE, &bytes));
    return profile_read(bytes.bytes, bytes.size, name, store, query);
}

struct error *input_start(struct recording *recording, struct store *store,
                          const struct recording_options *options, struct input *input)
{
    struct source *source = NULL;
    if (recording)
        TRY(recording_to_source(recording, options, &source));
    *input = (struct input){.store = store, .recording = recording};
    return engine_create(store ? store : store_create(), source, &(struct engine_options){0},
                         &input->engine);
}

struct error *input_open(const char *path, const struct recording_options *options,
                         struct query *query, struct input *input)
{
    struct recording *recording = NULL;
    struct store *store = NULL;
    TRY(input_read(path, &recording, &store, query));
    return input_start(recording, store, options, input);
}

void input_warn(const struct input *input)
{
    SCOPED(free) char *damage = input->recording ? recording_damage(input->recording) : NULL;
    if (damage)
        error_print(error_new("%s", damage));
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

void input_spare_detail(struct recording_options *options, const struct format *format,
                        const struct query *query)
{
    options->is_timeless = !format->keeps_query && query->view != VIEW_TIMELINE;
    options->is_lineless = !query_needs_lines(query) && !format->carries_lines &&
                           !format->carries_code && query->view != VIEW_ANNOTATE;
}
