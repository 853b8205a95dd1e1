/* app [SECONDS]: the program that the manual's examples profile. */
#include <stdlib.h>
#include <time.h>

static __attribute__((noinline)) unsigned long hash(unsigned long value, unsigned long rounds)
{
    while (rounds--)
        value = value * value + rounds;
    return value;
}

#define STEP(name, rounds)                                                                         \
    static __attribute__((noinline)) unsigned long name(unsigned long value)                       \
    {                                                                                              \
        return hash(value, rounds) + 1;                                                            \
    }
STEP(parse, 600000)
STEP(render, 300000)
STEP(encode, 100000)

int main(int argc, char **argv)
{
    double seconds = argc > 1 ? strtod(argv[1], NULL) : 0.2;
    volatile unsigned long value = 1;
    while ((double)clock() / CLOCKS_PER_SEC < seconds)
        value = encode(render(parse(value)));
    return EXIT_SUCCESS;
}
