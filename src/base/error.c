#include "base/error.h"

#include "base/text.h"

#include <errno.h>
#include <string.h>

static struct error *create(char *message, int errnum, int exit_status)
{
    struct error *error = xmalloc(sizeof *error);
    error->message = message;
    error->errnum = errnum;
    error->exit_status = exit_status;
    return error;
}

void error_destroy(struct error *error)
{
    if (error)
        free(error->message);
    free(error);
}

struct error *error_new(const char *format, ...)
{
    return create(FORMATTED(format), 0, EXIT_FAILURE);
}

struct error *error_usage(const char *format, ...)
{
    return create(FORMATTED(format), 0, EXIT_USAGE);
}

struct error *error_errno(int errnum, const char *format, ...)
{
    SCOPED(free) char *what = FORMATTED(format);
    return create(xasprintf("%s: %s", what, strerror(errnum)), errnum, EXIT_FAILURE);
}

static struct error *reword(struct error *error, char *message)
{
    free(error->message);
    error->message = message;
    return error;
}

struct error *error_context(struct error *error, const char *format, ...)
{
    if (!error)
        return NULL;
    SCOPED(free) char *context = FORMATTED(format);
    return reword(error, xasprintf("%s: %s", context, error->message));
}

struct error *error_hint(struct error *error, const char *format, ...)
{
    if (!error)
        return NULL;
    SCOPED(free) char *hint = FORMATTED(format);
    return reword(error, xasprintf("%s\n%s", error->message, hint));
}

int error_print(struct error *error)
{
    if (error->errnum == EMFILE && !strstr(error->message, "ulimit"))
        error_hint(error, "raise 'ulimit -n'");
    const char *prefix = "ptop: ";
    for (char *rest = error->message; rest; prefix = "      ") {
        SCOPED(free) char *line = text_clean(strsep(&rest, "\n"));
        fprintf(stderr, "%s%s\n", prefix, line);
    }
    int status = error->exit_status;
    error_destroy(error);
    return status;
}
