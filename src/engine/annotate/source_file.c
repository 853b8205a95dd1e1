#include "engine/annotate/source_file.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static bool is_named_like_source(const char *path)
{
    static const char *const extensions[] = {
        "c",   "h",   "cc",   "cpp",  "cxx", "c++", "hh",  "hpp",   "hxx", "h++", "inc",
        "inl", "ipp", "tcc",  "def",  "s",   "asm", "rs",  "go",    "zig", "d",   "m",
        "mm",  "f",   "f90",  "f95",  "f03", "adb", "ads", "swift", "nim", "ml",  "hs",
        "cu",  "cuh", "cppm", "ixx",  "pyx", "pas", "y",   "l",     "jl",  "kt",  "java",
        "js",  "mjs", "ts",   "vala", "cr",  "cs",  "odin"};
    const char *dot = strrchr(text_base_name(path), '.');
    for (size_t i = 0; dot && i < ARRAY_LENGTH(extensions); i++)
        if (strcasecmp(dot + 1, extensions[i]) == 0)
            return true;
    return false;
}

static bool is_public(const char *path, const struct stat *status)
{
    SCOPED(free) char *folder = xstrdup(path);
    struct stat above;
    for (char *slash; (slash = strrchr(folder, '/')) && slash > folder;) {
        *slash = '\0';
        if (stat(folder, &above) != 0 || !(above.st_mode & S_IXOTH))
            return false;
    }
    return status->st_mode & S_IROTH;
}

static bool lies_in(const char *path, const string_list *folders)
{
    VEC_FOR_EACH (folder, folders) {
        SCOPED(free) char *real = realpath(*folder, NULL);
        const char *rest = real ? text_after(path, real) : NULL;
        if (rest && *rest == '/')
            return true;
    }
    return false;
}

/* A binary can name any file as its source, /etc/shadow too, or a link to it. So this goes by
 * the name of the file that was really opened. */
static bool may_be_shown(int fd, const struct stat *status, const string_list *folders)
{
    SCOPED(free) char *link = xasprintf("/proc/self/fd/%d", fd);
    SCOPED(free) char *path = realpath(link, NULL);
    if (!path || text_after(path, "/proc/") || text_after(path, "/sys/"))
        return false;
    return is_named_like_source(path) || is_public(path, status) || lies_in(path, folders);
}

/* Sets `*found` to the path that it opened, which the caller frees. */
static int open_source(const char *path, const string_list *folders, char **found)
{
    VEC_FOR_EACH (folder, folders) {
        for (const char *rest = path; rest; rest = strchr(rest, '/')) {
            rest += strspn(rest, "/");
            SCOPED(free) char *candidate = xasprintf("%s/%s", *folder, rest);
            int fd = file_open_regular(AT_FDCWD, candidate, 0);
            if (fd >= 0) {
                *found = TAKE(candidate);
                return fd;
            }
        }
    }
    *found = xstrdup(path);
    return file_open_regular(AT_FDCWD, path, 0);
}

static char *why_not_opened(const char *path, int errnum, const string_list *folders)
{
    if (errnum == EINVAL || errnum == EISDIR)
        return xasprintf("%s is not a regular file", path);
    if (errnum != ENOENT && errnum != ENOTDIR)
        return xasprintf("cannot read %s: %s", path, strerror(errnum));
    return xasprintf(folders->count ? "%s is missing, also under --source-dir"
                                    : "%s is missing; name its folder with --source-dir",
                     path);
}

/* Returns the remark, which the caller frees, or NULL. */
static char *read_source(struct stored_source *source, const char *asked, uint64_t built,
                         const string_list *folders)
{
    SCOPED(free) char *path = NULL;
    SCOPED(close) int fd = open_source(asked, folders, &path);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return why_not_opened(path, errno, folders);
    if (!may_be_shown(fd, &status, folders))
        return xasprintf("%s is not shown, since it is private and not named like source; "
                         "to see it, name its folder with --source-dir",
                         path);
    if (status.st_size > SOURCE_MAX_BYTES)
        return xasprintf("%s is over the limit of %d MiB for source", path, SOURCE_MAX_BYTES >> 20);
    SCOPED_VALUE(buffer_deinit) struct buffer content = {0};
    SCOPED(error_destroy)
    struct error *error =
        status.st_size ? file_read_fd(fd, path, SOURCE_MAX_BYTES, &content) : NULL;
    if (error)
        return xstrdup(error->message);
    if (memchr(buffer_text(&content), '\0', content.size))
        return xasprintf("%s is not text", path);

    uint64_t hash = source_set_text(source, buffer_text(&content), content.size);
    if (source->hash && source->hash != hash)
        return xasprintf("%s has changed since the recording, so its lines may not match", path);
    if (!source->hash && built && status.st_mtime > (time_t)built)
        return xasprintf("%s is newer than the binary, so its lines may not match", path);
    source->hash = hash;
    return NULL;
}

void source_file_seek(struct store *store, string_id path, uint64_t built,
                      const string_list *folders)
{
    if (!path || (store->sources.count >= SOURCE_MAX_FILES && !source_find(store, path)))
        return;
    struct stored_source *source = source_at(store, path);
    if (source->was_sought)
        return;
    source->was_sought = true;
    SCOPED(free)
    char *remark = listings_bytes(store) < SOURCE_MAX_STORE_BYTES
                       ? read_source(source, store_text(store, path), built, folders)
                       : xasprintf("no more source is read, past the limit of %d MiB in all",
                                   SOURCE_MAX_STORE_BYTES >> 20);
    source->remark = remark ? text_clean(remark) : NULL;
}
