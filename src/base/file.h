/* Reading files that others control, and writing ours so that nothing is lost. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <dirent.h>
#include <stdbool.h>
#include <sys/types.h>

/* `SCOPED(close) int fd = ...`; a negative one is left alone. Keeps errno. */
void scoped_close(const int *fd);
DEFINE_SCOPED(closedir, DIR *)

/* Opens a regular file for reading, or returns -1 with errno set (EINVAL for a
 * FIFO, socket or device, which is never opened). `flags` may be O_NOFOLLOW. */
int file_open_regular(int directory_fd, const char *path, int flags);

/* Append all that there is to read. More than `limit` bytes is an error (EFBIG). */
struct error *file_read_fd(int fd, const char *name, size_t limit, struct buffer *out);
struct error *file_read(const char *path, size_t limit, struct buffer *out);

/* The trimmed content of a small file of /proc or /sys, which the caller frees,
 * or NULL with errno set. */
PRINTF_LIKE(1, 2) char *file_read_value(const char *path_format, ...);

/* Writes all of it, or returns false with errno set. */
bool file_write_all(int fd, const void *bytes, size_t size);

/* Descriptors that must stay free, for files that are open only for a moment. */
enum { FILE_SPARE_DESCRIPTORS = 8 };
/* Lifts the soft limit on descriptors to the hard one. False if it is there already. */
bool file_raise_limit(void);
/* Fails unless `count` more files can be opened, for which it may raise the limit. */
struct error *file_require_descriptors(int count);

/* Opens `path` for writing where it is, with these further flags. It refuses a disk, and a link or
 * FIFO of another user's, who could have laid it in wait for root. */
struct error *file_open_in_place(const char *path, int flags, int *fd);

/* A file that takes the place of `path` whole or not at all, with mode 0600. "-" is stdout. That,
 * /dev/fd/N, and a device or FIFO at `path` are written to directly. */
struct output_file {
    FILE *stream;
    char *path;
    char *temporary; /* the name that it has meanwhile, if any */
    bool is_direct;
};

struct error *output_file_open(struct output_file *file, const char *path);
/* Finishes the file. With `keep_old`, an earlier one stays as PATH.old. On
 * failure the earlier file is untouched. Either way `file` is closed. */
struct error *output_file_commit(struct output_file *file, bool keep_old);
/* Closes `file` and leaves no trace. Harmless on a zeroed or closed one. */
void output_file_discard(struct output_file *file);
/* Whether output_file_open would work, found out without touching `path`. */
struct error *output_file_check(const char *path);
