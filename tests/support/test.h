/* What every test needs: cmocka, a scratch folder, and running real programs. */
#pragma once

#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <sys/types.h>

#include <cmocka.h>
#include <jansson.h>

/* The binary under test, and the sources of the programs that tests profile. */
#define PTOP BUILD_DIR "/ptop"
#define PROGRAMS SOURCE_DIR "/tests/programs"

#define TEST(name) static void name(__attribute__((unused)) void **state)

/* The body of main(). The tests run in a scratch folder, which is removed
 * afterwards. TEST_FILTER in the environment picks tests by glob. */
#define RUN_TESTS(...)                                                                             \
    ({                                                                                             \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        test_begin();                                                                              \
        test_end(cmocka_run_group_tests(tests, NULL, NULL));                                       \
    })
void test_begin(void);
int test_end(int failures);

_Noreturn PRINTF_LIKE(1, 2) void test_fail(const char *format, ...);
/* Only for what the kernel or the hardware does not allow. The summary gives the reason. */
_Noreturn PRINTF_LIKE(1, 2) void test_skip(const char *format, ...);

/* Each skips the test unless this user may do that here. */
void need_perf_events(void);
void need_kernel_samples(void);
void need_whole_machine(void);
void need_root(void);
/* A sanitizer takes terabytes of addresses, and so cannot run under 'ulimit -v'. */
void need_memory_limits(void);
bool can_limit_memory(void);

#define assert_that(condition, ...)                                                                \
    ((condition) ? (void)0 : (print_error("%s:%d: ", __FILE__, __LINE__), test_fail(__VA_ARGS__)))
#define assert_ok(call)                                                                            \
    ({                                                                                             \
        struct error *failure_ = (call);                                                           \
        assert_that(!failure_, "%s", failure_->message);                                           \
    })
/* The call fails with a message that holds `part`. */
#define assert_error(call, part)                                                                   \
    ({                                                                                             \
        SCOPED(error_destroy) struct error *failure_ = (call);                                     \
        assert_that(failure_, "no error, where one with '%s' was due", part);                      \
        assert_contains(failure_->message, part);                                                  \
    })
#define assert_contains(text, part)                                                                \
    assert_that(__builtin_strstr(text, part), "'%s' is not in:\n%s", part, text)
#define assert_lacks(text, part)                                                                   \
    assert_that(!__builtin_strstr(text, part), "'%s' must not be in:\n%s", part, text)
#define assert_near(value, expected, tolerance)                                                    \
    assert_that(__builtin_fabs((double)(value) - (double)(expected)) <= (tolerance),               \
                "%s is %g, not %g within %g", #value, (double)(value), (double)(expected),         \
                (double)(tolerance))

struct run {
    int status; /* 128 + N for signal N */
    char *out, *err;
};
#define RUN_RESULT SCOPED_VALUE(run_deinit) struct run

/* Runs a shell command with no input, to its end. */
PRINTF_LIKE(1, 2) struct run run(const char *format, ...);
void run_deinit(struct run *result);
/* The command must succeed. The first returns its stdout, which the caller frees. */
NEVER_NULL PRINTF_LIKE(1, 2) char *run_output(const char *format, ...);
PRINTF_LIKE(1, 2) void run_ok(const char *format, ...);
/* The command must succeed and print JSON. Release it with SCOPED(json_decref). */
NEVER_NULL PRINTF_LIKE(1, 2) json_t *run_json(const char *format, ...);
DEFINE_SCOPED(json_decref, json_t *)

/* Starts one simple command in the background. It dies with the test program at the latest. */
PRINTF_LIKE(1, 2) pid_t spawn(const char *format, ...);
/* Sends `signal_number` unless it is 0, waits, and returns the status as in struct run. */
int finish(pid_t pid, int signal_number);

void write_file(const char *path, const char *text);
/* Waits until the file exists. */
void await_file(const char *path);

/* The next number below `bound` of the sequence that `seed` starts. */
uint32_t test_random(uint64_t *seed, uint32_t bound);
