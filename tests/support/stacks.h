/* Profiles a real program with the real ptop, and asks what share of its stacks look a certain way.
 */
#pragma once

#include "support/test.h"

#define SYMBOL_PROGRAMS PROGRAMS "/symbols"
/* Starts a command line that compiles one of them as distributions do. */
#define COMPILE "cc -O2 -fomit-frame-pointer -pthread -D_GNU_SOURCE -w "
#define COMPILE_CXX "c++ -O2 -fomit-frame-pointer -w "

/* Folded stacks, which the caller frees. `arguments` are those of `ptop record`.
 * A normal user's system time is left out: it comes from no sample, and has no stack. */
NEVER_NULL PRINTF_LIKE(1, 2) char *record_stacks(const char *arguments, ...);
#define STACKS SCOPED(free) char *

/* The period in stacks that match an extended regular expression. It sees
 * "comm;outermost;...;innermost", with the kernel's frames left out unless it mentions "\[k". */
double stacks_weight(const char *stacks, const char *pattern);
/* The same as a percentage of the stacks that match `whole`, or of all. */
double stacks_share_of(const char *stacks, const char *pattern, const char *whole);
double stacks_share(const char *stacks, const char *pattern);

#define assert_share(stacks, pattern, least)                                                       \
    assert_that(stacks_share(stacks, pattern) >= (least), "under %g%% match %s in:\n%s",           \
                (double)(least), pattern, stacks)
#define assert_rare(stacks, pattern, most)                                                         \
    assert_that(stacks_share(stacks, pattern) <= (most), "over %g%% match %s in:\n%s",             \
                (double)(most), pattern, stacks)
#define assert_never(stacks, pattern) assert_rare(stacks, pattern, 0)
/* A sample taken inside exec has no stack to follow, hence the margin. */
#define assert_whole(stacks) assert_rare(stacks, "\\[truncated]", 3)
/* Most of the time is in stacks of this form, and the stacks are whole. */
#define assert_mostly(stacks, pattern) (assert_share(stacks, pattern, 75), assert_whole(stacks))
