/* simple [FILE]: main > outer > INNER. With a FILE, it first creates it and waits until it is gone.
 */
#include "spin.h"

#include <fcntl.h>
#include <unistd.h>

#ifndef INNER
#define INNER inner
#endif

long counters[8];

KEPT void exported_before(void)
{
    STAY();
}

KEPT static void INNER(void)
{
    SPIN();
}

KEPT void outer(void)
{
    INNER();
    STAY();
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        close(creat(argv[1], 0600));
        while (!access(argv[1], F_OK))
            usleep(2000);
    }
    outer();
    STAY();
    return 0;
}
