/* threads SLEEPERS WORKERS MS: starts sleeping threads and makes the file "ready". Once the file
 * "go" exists, starts workers one after another, which each burn MS of CPU time in late_work. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static void *sleep_for_ever(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static __attribute__((noinline)) void *late_work(void *milliseconds)
{
    for (struct timespec used = {0};
         used.tv_sec * 1000 + used.tv_nsec / 1000000 < (long)milliseconds;) {
        for (int i = 0; i < 200000; i++)
            __asm__ volatile("");
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 * 1024);
    pthread_t thread;
    for (long left = argc > 3 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--)
        if (pthread_create(&thread, &small, sleep_for_ever, NULL) != 0)
            return 1;
    close(creat("ready", 0644));
    while (access("go", F_OK) != 0)
        usleep(2000);
    for (long left = argc > 3 ? strtol(argv[2], NULL, 10) : 0; left > 0; left--) {
        pthread_create(&thread, &small, late_work, (void *)strtol(argv[3], NULL, 10));
        pthread_join(thread, NULL);
    }
    return 0;
}
