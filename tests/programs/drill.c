/* Programs with known answers for the views. `drill callers|line|faults SECONDS`, or
 * `drill spike SECONDS`, which idles, spins for half a second and then idles for SECONDS. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline, used))

/* One chain of multiplications in a register: a step takes the same time wherever the loop stands,
 * on any processor. A loop through memory does not. */
#define BURN(steps)                                                                                \
    for (unsigned long left = (steps), x = 1; left; left--) {                                      \
        x = x * x + left;                                                                          \
        __asm__ volatile("" : "+r"(x));                                                            \
    }

static volatile unsigned long sink;

static double now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static APART void shared_work(void)
{
    BURN(100000);
}

static APART void thrice(void)
{
    for (int i = 0; i < 3; i++)
        shared_work();
    sink++;
}

static APART void once(void)
{
    shared_work();
    sink++;
}

static APART void descend(int depth) /* NOLINT(misc-no-recursion) */
{
    if (depth) {
        descend(depth - 1);
    } else {
        thrice();
        once();
    }
    sink++;
}

static inline __attribute__((always_inline)) void stir(unsigned long rounds)
{
    BURN(rounds); /* INLINED LINE */
}

static APART void long_function(void)
{
    sink += 1;
    sink *= 3;
    sink ^= 5;
    BURN(1000); /* COLD LINE */
    sink += 7;
    sink *= 11;
    sink ^= 13;
    sink += 17;
    BURN(900000); /* HOT LINE */
    sink *= 19;
    sink ^= 23;
    stir(100000); /* CALLS INLINED */
    sink += 29;
    shared_work(); /* CALLS OUT */
    sink *= 31;
}

static inline __attribute__((always_inline)) void touch(size_t pages)
{
    size_t page = (size_t)getpagesize();
    volatile char *memory =
        mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        exit(EXIT_FAILURE);
    madvise((void *)memory, pages * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++)
        memory[i * page] = 1;
}

static APART void touch_many(void)
{
    touch(600);
}

static APART void touch_few(void)
{
    touch(200);
}

static APART void spike(void)
{
    for (double end = now(CLOCK_MONOTONIC) + 0.5; now(CLOCK_MONOTONIC) < end;)
        BURN(100000);
}

static APART void tick_over(double seconds)
{
    for (double end = now(CLOCK_MONOTONIC) + seconds; now(CLOCK_MONOTONIC) < end; usleep(20000))
        for (double busy = now(CLOCK_THREAD_CPUTIME_ID) + 0.002;
             now(CLOCK_THREAD_CPUTIME_ID) < busy;)
            shared_work();
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return EXIT_FAILURE;
    double seconds = strtod(argv[2], NULL);
    if (strcmp(argv[1], "faults") == 0) {
        touch_many();
        touch_few();
    } else if (strcmp(argv[1], "spike") == 0) {
        tick_over(2);
        spike();
        tick_over(seconds);
    } else {
        while (now(CLOCK_THREAD_CPUTIME_ID) < seconds)
            strcmp(argv[1], "line") == 0 ? long_function() : descend(5);
    }
    return EXIT_SUCCESS;
}
