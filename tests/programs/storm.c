/* storm RATE SECONDS [COMMAND...]: starts RATE short processes a second, then becomes COMMAND. */
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 0;
    double rate = strtod(argv[1], NULL), count = rate * strtod(argv[2], NULL), start = now();
    for (long started = 0, running = 0; started < (long)count; started++) {
        while ((double)started > (now() - start) * rate)
            usleep(1000);
        pid_t child;
        running += !posix_spawn(&child, argv[0], NULL, NULL, (char *[]){argv[0], NULL}, NULL);
        while (waitpid(-1, NULL, running > 32 ? 0 : WNOHANG) > 0)
            running--;
    }
    if (argc > 3)
        execvp(argv[3], argv + 3);
    return argc > 3;
}
