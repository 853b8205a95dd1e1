/* Errors are values. A function that can fail returns NULL, or an error that
 * the caller owns. A message names the cause and, where there is one, the fix.
 * It starts in lower case, has no "ptop: " prefix and no final newline. */
#pragma once

#include "base/memory.h"

enum { EXIT_USAGE = 2, EXIT_REGRESSION = 3, EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127 };

struct error {
    char *message; /* may quote outside text: show it through error_print or text_clean */
    int errnum;    /* the errno behind it, or 0 */
    int exit_status;
};

NEVER_NULL PRINTF_LIKE(1, 2) struct error *error_new(const char *format, ...);
/* The user typed something wrong. */
NEVER_NULL PRINTF_LIKE(1, 2) struct error *error_usage(const char *format, ...);
/* Appends ": " and the text of `errnum`. */
NEVER_NULL PRINTF_LIKE(2, 3) struct error *error_errno(int errnum, const char *format, ...);
/* Puts "CONTEXT: " before the message and returns `error`. NULL stays NULL. */
PRINTF_LIKE(2, 3) struct error *error_context(struct error *error, const char *format, ...);
/* Adds a line that tells the fix and returns `error`. NULL stays NULL. */
PRINTF_LIKE(2, 3) struct error *error_hint(struct error *error, const char *format, ...);
void error_destroy(struct error *error);
DEFINE_SCOPED(error_destroy, struct error *)

/* Prints the error on stderr, destroys it and returns its exit status. */
int error_print(struct error *error);

/* Returns from the calling function if `call` gives an error. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        struct error *error_ = (call);                                                             \
        if (error_)                                                                                \
            return error_;                                                                         \
    } while (0)
