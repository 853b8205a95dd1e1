/* steady-work compute|calls|switches: does a fixed amount of work under a deep stack, and prints
 * the nanoseconds that it took, without the start of the process. */
#include "base/clock.h"

#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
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

/* Each turn takes about 10 us with its switch, which makes 100,000 switches a second. */
static void *take_turns(void *pipe_ends)
{
    const int *ends = pipe_ends;
    char byte = 0;
    for (int left = 20000; left && read(ends[0], &byte, 1) == 1; left--) {
        for (uint64_t until = clock_now() + 8 * NS_PER_US; clock_now() < until;)
            continue;
        if (write(ends[1], &byte, 1) != 1)
            break;
    }
    return NULL;
}

static void switch_threads(void)
{
    cpu_set_t one = {0};
    CPU_SET((size_t)sched_getcpu(), &one);
    int there[2], back[2];
    pthread_t other;
    if (sched_setaffinity(0, sizeof one, &one) || pipe(there) || pipe(back) ||
        write(there[1], "", 1) != 1)
        return;
    int its_ends[] = {there[0], back[1]}, own_ends[] = {back[0], there[1]};
    pthread_create(&other, NULL, take_turns, its_ends);
    take_turns(own_ends);
    pthread_join(other, NULL);
}

int main(int argc, char **argv)
{
    /* What a sampler copies of a compiler's stack, on average. */
    char frames[20 * 1024];
    explicit_bzero(frames, sizeof frames);
    uint64_t start = clock_now();
    const char *work = argc > 1 ? argv[1] : "";
    (!strcmp(work, "calls") ? make_calls : !strcmp(work, "switches") ? switch_threads : compute)();
    printf("%" PRIu64 "\n", clock_now() - start);
    return 0;
}
