/* steady-work compute|calls: does a fixed amount of work under a deep stack, and prints the
 * nanoseconds that it took, without the start of the process. */
#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void compute(void)
{
    for (uint64_t left = 200000000, x = 1; left; left--) {
        x = x * 6364136223846793005U + left;
        __asm__ volatile("" : "+r"(x));
    }
}

static void make_calls(void)
{
    char bytes[4096] = {0};
    int ends[2];
    if (pipe(ends) != 0)
        return;
    for (int left = 300000; left; left--)
        if (write(ends[1], bytes, sizeof bytes) < 0 || read(ends[0], bytes, sizeof bytes) < 0)
            return;
}

int main(int argc, char **argv)
{
    /* What a sampler copies of a compiler's stack, on average. */
    char frames[20 * 1024];
    explicit_bzero(frames, sizeof frames);
    uint64_t start = clock_now();
    (argc > 1 && strcmp(argv[1], "calls") == 0 ? make_calls : compute)();
    printf("%" PRIu64 "\n", clock_now() - start);
    return 0;
}
