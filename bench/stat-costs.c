/* Runs two shell-free commands in turn, and prints the medians of their wall and CPU times in ms.
 *   stat-costs ROUNDS FIRST... :: SECOND... */
#include "base/clock.h"
#include "base/vec.h"
#include "engine/counters/usage.h"

#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

typedef VEC(uint64_t) times;

static void measure(char **command, times *walls, times *cpus)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t pid;
    int status;
    struct rusage usage;
    uint64_t start = clock_now();
    if (posix_spawnp(&pid, command[0], &actions, NULL, command, environ) != 0 ||
        wait4(pid, &status, 0, &usage) != pid || status != 0) {
        fprintf(stderr, "%s failed\n", command[0]);
        exit(EXIT_FAILURE);
    }
    VEC_PUSH(walls, clock_now() - start);
    VEC_PUSH(cpus, timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime));
    posix_spawn_file_actions_destroy(&actions);
}

static int compare_times(const void *first, const void *second)
{
    return COMPARE(*(const uint64_t *)first, *(const uint64_t *)second);
}

int main(int argc, char **argv)
{
    int divide = 3;
    while (divide < argc && strcmp(argv[divide], "::") != 0)
        divide++;
    if (divide + 1 >= argc)
        return EXIT_USAGE;
    argv[divide] = NULL;
    times measured[4] = {0};
    for (long rounds = strtol(argv[1], NULL, 10); rounds > 0 || !measured[0].count; rounds--) {
        measure(argv + 2, &measured[0], &measured[1]);
        measure(argv + divide + 1, &measured[2], &measured[3]);
    }
    for (size_t i = 0; i < ARRAY_LENGTH(measured); i++) {
        size_t middle = measured[i].count / 2;
        VEC_SORT(&measured[i], compare_times);
        printf("%.3f ", (double)measured[i].items[middle] / 1e6);
        VEC_FREE(&measured[i]);
    }
    putchar('\n');
    return 0;
}
