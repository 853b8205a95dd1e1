/* thirds ROUNDS: works in three functions, each for a millisecond of CPU time a round on average.
 * Built with -DSPEEDUP=4, the second takes a quarter of that.
 *
 * The work is measured in CPU time, so that it is the same on a loaded machine, and each piece has
 * a random length, so that no sampling rate keeps in step. */
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#ifndef SPEEDUP
#define SPEEDUP 1
#endif

static int64_t cpu_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

#define WORKER(name)                                                                               \
    __attribute__((noinline, used)) static void name(int64_t until)                                \
    {                                                                                              \
        while (cpu_time() < until)                                                                 \
            for (uint64_t left = 50000, x = __LINE__; left; left--) {                              \
                x = x * 6364136223846793005U + left;                                               \
                __asm__ volatile("" : "+r"(x));                                                    \
            }                                                                                      \
    }
WORKER(first)
WORKER(second)
WORKER(third)

int main(int argc, char **argv)
{
    int64_t until = cpu_time();
    for (long round = argc > 1 ? strtol(argv[1], NULL, 10) : 500; round > 0; round--) {
        int64_t length = 500000 + random() % 1000000;
        first(until += length);
        second(until += length / SPEEDUP);
        third(until += length);
    }
    return 0;
}
