/* Allocation that cannot fail, and resources that end with their scope. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for sort callbacks. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define PRINTF_LIKE(format_at, args_at) __attribute__((format(printf, format_at, args_at)))
#define NEVER_NULL __attribute__((returns_nonnull))

/* When memory runs out these say so and end the program, so a size that comes from
 * outside must be checked against a limit first. Release results with free(). */
NEVER_NULL void *xmalloc(size_t size);
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xreallocarray(void *block, size_t count, size_t size);
NEVER_NULL void *xmemdup(const void *bytes, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t length);
NEVER_NULL PRINTF_LIKE(1, 2) char *xasprintf(const char *format, ...);
/* Runs what at_quick_exit was given. */
_Noreturn void out_of_memory(void);
/* For a program that will load much and free little: it trades a few megabytes for far fewer page
 * faults. Call it before any thread starts. */
void memory_expect_bulk(void);

/* Whether `size` more bytes could be had, with enough left over to wind up and save. Only limits
 * that make allocation fail can be foreseen, such as 'ulimit -v': not the kernel's OOM killer. */
bool memory_has_room(size_t size);

/* In a function that ends with `format, ...`: the text that they make, which the caller frees. */
#define FORMATTED(format)                                                                          \
    ({                                                                                             \
        va_list args_;                                                                             \
        va_start(args_, format);                                                                   \
        char *formatted_;                                                                          \
        if (vasprintf(&formatted_, format, args_) < 0)                                             \
            out_of_memory();                                                                       \
        va_end(args_);                                                                             \
        formatted_;                                                                                \
    })

/* `SCOPED(free) char *text = ...` releases the variable when it leaves scope.
 * DEFINE_SCOPED(release, type) makes SCOPED(release) work for a pointer type,
 * and SCOPED_VALUE(deinit) calls deinit(&variable). */
#define SCOPED(release) __attribute__((cleanup(scoped_##release), unused))
#define SCOPED_VALUE(deinit) __attribute__((cleanup(deinit), unused))
#define DEFINE_SCOPED(release, type)                                                               \
    static inline void scoped_##release(__typeof__(type) *variable)                                \
    {                                                                                              \
        if (*variable)                                                                             \
            release(*variable);                                                                    \
    }

/* The value of a pointer variable, which becomes NULL: moves it out of its scope. */
#define TAKE(variable)                                                                             \
    ({                                                                                             \
        __typeof__(variable) taken_ = (variable);                                                  \
        (variable) = NULL;                                                                         \
        taken_;                                                                                    \
    })

static inline void scoped_free(void *variable)
{
    free(*(void **)variable);
}

DEFINE_SCOPED(fclose, FILE *)
