#include "base/file.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/number.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <sys/resource.h>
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
    struct stat status;
    bool is_regular = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    for (size_t total = 0; total <= limit && !(is_regular && (size_t)status.st_size > limit);) {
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

bool file_raise_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= limit.rlim_max)
        return false;
    limit.rlim_cur = limit.rlim_max;
    return setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

struct error *file_require_descriptors(int count)
{
    if (!count)
        return NULL;
    SCOPED(close) int fd = open("/", O_PATH | O_CLOEXEC);
    if (fd >= 0 || errno != EMFILE)
        return file_require_descriptors(count - 1);
    return file_raise_limit() ? file_require_descriptors(count)
                              : error_errno(EMFILE, "no descriptors are left to read names with");
}

/* The descriptor of this process that `path` stands for, or -1. */
static int descriptor_named(const char *path)
{
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    const char *digits = text_after(path, "/dev/fd/");
    digits = digits ? digits : text_after(path, "/proc/self/fd/");
    uint64_t number;
    return digits && number_parse(digits, &number) && number <= INT_MAX ? (int)number : -1;
}

static bool is_special(const char *path)
{
    struct stat status;
    return descriptor_named(path) < 0 && stat(path, &status) == 0 && !S_ISREG(status.st_mode) &&
           !S_ISDIR(status.st_mode);
}

static struct error *cannot_write(int errnum, const char *path)
{
    bool is_stdout = descriptor_named(path) == STDOUT_FILENO;
    struct error *error = error_errno(errnum, "cannot write %s", is_stdout ? "to stdout" : path);
    if (errnum == EMFILE)
        return error;
    return error_hint(error,
                      "choose a file in a folder that exists, has room and is yours to write");
}

static bool is_trusted(uid_t user)
{
    const char *before_sudo = getenv("SUDO_UID");
    uint64_t number;
    return user == 0 || user == geteuid() ||
           (before_sudo && number_parse(before_sudo, &number) && user == number);
}

static struct error *check_in_place(const char *path, bool *is_link)
{
    struct stat entry, target;
    *is_link = false;
    if (lstat(path, &entry) != 0)
        return NULL;
    *is_link = S_ISLNK(entry.st_mode);
    if ((*is_link || S_ISFIFO(entry.st_mode)) && !is_trusted(entry.st_uid))
        return error_new("%s is another user's %s; remove it, or choose another file", path,
                         *is_link ? "link" : "FIFO");
    if (stat(path, &target) == 0 && S_ISBLK(target.st_mode))
        return error_new("%s is a disk; choose a file", path);
    return NULL;
}

struct error *file_open_in_place(const char *path, int flags, int *fd)
{
    bool is_link;
    TRY(check_in_place(path, &is_link));
    *fd = open(path, flags | O_WRONLY | O_CLOEXEC | O_NOCTTY | (is_link ? 0 : O_NOFOLLOW), 0666);
    return *fd < 0 ? cannot_write(errno, path) : NULL;
}

static char *name_beside(const char *path, const char *name)
{
    return xasprintf("%.*s%s", (int)(text_base_name(path) - path), path, name);
}

/* A file with no name leaves nothing behind if ptop is killed, but not all file systems have those,
 * and it takes /proc to name one later. */
static int open_temporary(const char *path, char **temporary)
{
    SCOPED(free) char *folder = name_beside(path, ".");
    int fd = access("/proc/self/fd", F_OK) == 0
                 ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600)
                 : -1;
    return fd >= 0 ? fd : mkostemp(*temporary = name_beside(path, ".ptop-XXXXXX"), O_CLOEXEC);
}

static bool name_temporary(struct output_file *file)
{
    SCOPED(free) char *own = xasprintf("/proc/self/fd/%d", fileno(file->stream));
    while (!file->temporary) {
        char name[32];
        snprintf(name, sizeof name, ".ptop-%08x", (uint32_t)hash_number(clock_now()));
        SCOPED(free) char *temporary = name_beside(file->path, name);
        if (linkat(AT_FDCWD, own, AT_FDCWD, temporary, AT_SYMLINK_FOLLOW) == 0)
            file->temporary = TAKE(temporary);
        else if (errno != EEXIST)
            return false;
    }
    return true;
}

struct error *output_file_open(struct output_file *file, const char *path)
{
    *file = (struct output_file){0};
    struct stat status;
    int fd = descriptor_named(path);
    if (!*path)
        return error_usage("the name of the output file is empty");
    if (fd < 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return cannot_write(EISDIR, path);
    if (fd >= 0 && (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
        return cannot_write(EBADF, path);

    SCOPED(free) char *temporary = NULL;
    bool is_direct = fd >= 0 || is_special(path);
    if (fd >= 0) {
        fflush(stdout);
        fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    } else if (is_direct) {
        TRY(file_open_in_place(path, 0, &fd));
    } else {
        fd = open_temporary(path, &temporary);
    }
    if (fd < 0)
        return cannot_write(errno, path);
    *file = (struct output_file){fdopen(fd, "w"), xstrdup(path), TAKE(temporary), is_direct};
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
    if (done && !file->is_direct) {
        done = fsync(fileno(file->stream)) == 0 && name_temporary(file) &&
               (!keep_old || keep_as_old(file->path)) && rename(file->temporary, file->path) == 0;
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
    if (is_special(path))
        return access(path, W_OK) == 0 ? check_in_place(path, &(bool){0})
                                       : cannot_write(errno, path);
    if (strlen(text_base_name(path)) > NAME_MAX)
        return cannot_write(ENAMETOOLONG, path);
    SCOPED_VALUE(output_file_discard) struct output_file file;
    return output_file_open(&file, path);
}
