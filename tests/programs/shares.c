/* shares [SECONDS]: spends 60, 30 and 10% of that much CPU time in three functions.
 *
 *     main > phase_a > sixty
 *     main > phase_b > qsort > thirty
 *     main > phase_c > ten
 *
 * Each burns the same loop for a length that varies, so that no sampling rate keeps in step. */
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#define KEPT __attribute__((noinline, used))
#define BURN(steps)                                                                                \
    for (uint64_t left = (steps), x = 1; left; left--) {                                           \
        x = x * 6364136223846793005U + left;                                                       \
        __asm__ volatile("" : "+r"(x));                                                            \
    }
/* Keeps a call from becoming a jump. */
#define STAY() __asm__ volatile("" ::: "memory")

KEPT void sixty(uint64_t unit);
KEPT int thirty(const void *first, const void *second);
KEPT void ten(uint64_t unit);
KEPT void phase_a(uint64_t unit);
KEPT void phase_b(uint64_t unit);
KEPT void phase_c(uint64_t unit);

void sixty(uint64_t unit)
{
    BURN(6 * unit);
}

int thirty(const void *first, const void *second)
{
    (void)second;
    BURN(3 * *(const uint64_t *)first);
    return 0;
}

void ten(uint64_t unit)
{
    BURN(unit);
}

void phase_a(uint64_t unit)
{
    sixty(unit);
    STAY();
}

void phase_b(uint64_t unit)
{
    uint64_t pair[] = {unit, unit};
    qsort(pair, 2, sizeof *pair, thirty);
    STAY();
}

void phase_c(uint64_t unit)
{
    ten(unit);
    STAY();
}

int main(int argc, char **argv)
{
    double seconds = argc > 1 ? strtod(argv[1], NULL) : 2;
    for (uint64_t round = 0; (double)clock() / CLOCKS_PER_SEC < seconds; round++) {
        uint64_t unit = 2000000 + round * 7919 % 500000;
        phase_a(unit);
        phase_b(unit);
        phase_c(unit);
    }
    return 0;
}
