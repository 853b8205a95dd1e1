/* What a profile in a file may hold; doc/limits.md lists these. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    PROFILE_MAX_DEPTH = 65536,
    PROFILE_MAX_INLINE_DEPTH = 1024,
    PROFILE_MAX_NOTES = 4096, /* facts, and notices */
};

/* Of a compressed file's content. */
#define PROFILE_MAX_BYTES (UINT64_C(1) << 30)
/* Of times, and of the sums of an event's samples and periods, so that differences fit too. */
#define PROFILE_MAX_SUM (UINT64_C(1) << 62)

/* Adds `value` to a sum that is within the limit, and says whether it still is. */
static inline bool profile_sum_add(uint64_t *sum, uint64_t value)
{
    return value <= PROFILE_MAX_SUM && (*sum += value) <= PROFILE_MAX_SUM;
}

/* The object of kernel frames in files that do not name it. */
#define KERNEL_OBJECT_NAME "[kernel.kallsyms]"
#define NOT_A_PROFILE "is not a snapshot, a perf.data, a pprof file or folded stacks"
