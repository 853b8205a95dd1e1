/* Time is counted in nanoseconds throughout. */
#pragma once

#include <limits.h>
#include <stdint.h>
#include <time.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

static inline uint64_t clock_read(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

/* CLOCK_MONOTONIC, which live records carry too. */
static inline uint64_t clock_now(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

/* The timeout with which poll() returns at `deadline` or just after. */
static inline int clock_ms_until(uint64_t deadline)
{
    uint64_t now = clock_now();
    uint64_t ms = deadline > now ? (deadline - now - 1) / NS_PER_MS + 1 : 0;
    return ms > INT_MAX ? INT_MAX : (int)ms;
}
