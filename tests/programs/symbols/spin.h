/* What the profiled programs share. */
#pragma once

#include <stdint.h>
#include <time.h>

/* A function that keeps its name, its frame and its place. */
#ifdef __clang__
#define KEPT __attribute__((noinline, used))
#else
#define KEPT __attribute__((noipa, used))
#endif
/* Keeps the call before it from becoming a jump. */
#define STAY() __asm__ volatile("" ::: "memory")

#ifndef SPIN_MS
#define SPIN_MS 150
#endif

static inline __attribute__((always_inline)) int64_t thread_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Repeats the statement that follows for that much of this thread's CPU time. */
#define FOR_MS(ms) for (int64_t end_ = thread_ms() + (ms); thread_ms() < end_;)
#define BURN()                                                                                     \
    for (unsigned step_ = 0; step_ < 400000; step_++)                                              \
    __asm__ volatile("" : "+r"(step_))
#define SPIN() FOR_MS(SPIN_MS) BURN()
