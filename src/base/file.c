#include "base/file.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void scoped_close(const int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    errno = saved;
}

int file_open_regular(int directory_fd, const char *path, int flags)
{
    /* Merely opening a device can act on it, so look through a handle that opens nothing. */
    SCOPED(close) int handle = openat(directory_fd, path, O_PATH | O_CLOEXEC | flags);
    struct stat status;
    if (handle < 0 || fstat(handle, &status) != 0)
        return -1;
    if (!S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : S_ISLNK(status.st_mode) ? ELOOP : EINVAL;
        return -1;
    }
    char same_file[32];
    snprintf(same_file, sizeof same_file, "/proc/self/fd/%d", handle);
    /* Without O_NONBLOCK, the file's owner could stall the open by holding a lease. */
    return open(same_file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

struct error *file_read_fd(int fd, const char *name, size_t limit, struct buffer *out)
{
    for (size_t total = 0; total <= limit;) {
        size_t start = out->size, room = MIN(total + 4096, (size_t)1 << 20);
        ssize_t got = read(fd, buffer_extend(out, room), room);
        buffer_truncate(out, start + (size_t)MAX(got, 0));
        if (got == 0)
            return NULL;
        if (got < 0 && errno != EINTR)
            return error_errno(errno, "cannot read %s", name);
        total += out->size - start;
    }
    return error_errno(EFBIG, "%s is over the limit of %zu bytes", name, limit);
}

struct error *file_read(const char *path, size_t limit, struct buffer *out)
{
    SCOPED(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(errno, "cannot open %s", path);
    return file_read_fd(fd, path, limit, out);
}

char *file_read_value(const char *path_format, ...)
{
    char path[PATH_MAX];
    va_list args;
    va_start(args, path_format);
    vsnprintf(path, sizeof path, path_format, args);
    va_end(args);

    SCOPED_VALUE(buffer_deinit) struct buffer content = {0};
    SCOPED(error_destroy) struct error *error = file_read(path, (size_t)1 << 20, &content);
    if (error) {
        errno = error->errnum;
        return NULL;
    }
    return xstrdup(text_trim(content.bytes));
}

bool file_write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(written, 0);
    }
    return true;
}

static bool is_stdout(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

static bool is_special(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

static struct error *cannot_write(int errnum, const char *path)
{
    return error_hint(error_errno(errnum, "cannot write %s", is_stdout(path) ? "to stdout" : path),
                      "choose a file in a folder that exists, has room and is yours to write");
}

struct error *output_file_open(struct output_file *file, const char *path)
{
    *file = (struct output_file){0};
    struct stat status;
    if (!*path)
        return error_usage("the name of the output file is empty");
    if (!is_stdout(path) && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return cannot_write(EISDIR, path);

    SCOPED(free) char *temporary = NULL;
    int fd;
    if (is_stdout(path)) {
        fflush(stdout);
        fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    } else if (is_special(path)) {
        fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    } else {
        temporary = xasprintf("%.*s.ptop-XXXXXX", (int)(text_base_name(path) - path), path);
        fd = mkostemp(temporary, O_CLOEXEC);
    }
    if (fd < 0)
        return cannot_write(errno, path);
    *file = (struct output_file){fdopen(fd, "w"), xstrdup(path), TAKE(temporary)};
    if (!file->stream)
        out_of_memory();
    return NULL;
}

void output_file_discard(struct output_file *file)
{
    if (file->stream)
        fclose(file->stream);
    if (file->temporary)
        unlink(file->temporary);
    free(file->temporary);
    free(file->path);
    *file = (struct output_file){0};
}

static bool keep_as_old(const char *path)
{
    if (access(path, F_OK) != 0)
        return true;
    SCOPED(free) char *old = xasprintf("%s.old", path);
    unlink(old);
    /* A link leaves `path` in place at every moment, but not all file systems have links. */
    return link(path, old) == 0 || rename(path, old) == 0;
}

struct error *output_file_commit(struct output_file *file, bool keep_old)
{
    bool done = fflush(file->stream) == 0 && !ferror(file->stream);
    if (done && file->temporary) {
        done = fsync(fileno(file->stream)) == 0 && (!keep_old || keep_as_old(file->path)) &&
               rename(file->temporary, file->path) == 0;
        if (done)
            free(TAKE(file->temporary));
    }
    struct error *error = done ? NULL : cannot_write(errno ? errno : EIO, file->path);
    output_file_discard(file);
    return error;
}

struct error *output_file_check(const char *path)
{
    /* Opening a FIFO would wait for its reader, and closing it would send that reader away. */
    if (!is_stdout(path) && is_special(path))
        return access(path, W_OK) == 0 ? NULL : cannot_write(errno, path);
    if (strlen(text_base_name(path)) > NAME_MAX)
        return cannot_write(ENAMETOOLONG, path);
    SCOPED_VALUE(output_file_discard) struct output_file file;
    return output_file_open(&file, path);
}
