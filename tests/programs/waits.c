/* waits mutex SECONDS   the thread "waiter" spends 70% of its time waiting for a lock
 * waits deadlock        two threads each hold the lock that the other wants; prints a line then
 * waits crowd SECONDS   two threads spin on one CPU
 * waits switches N      two threads hand a byte back and forth N times; prints the seconds taken */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline)) static
#define STAY() __asm__ volatile("" ::: "memory")

struct shared {
    pthread_mutex_t locks[2];
    pthread_barrier_t barrier;
    double until;
    int there[2], back[2];
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

KEPT void take_lock(pthread_mutex_t *lock)
{
    pthread_mutex_lock(lock);
    STAY();
}

KEPT void rest_until(double time)
{
    struct timespec end = {(time_t)time, (long)((time - (double)(time_t)time) * 1e9)};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
    STAY();
}

KEPT void *waiter(void *argument)
{
    struct shared *shared = argument;
    pthread_setname_np(pthread_self(), "waiter");
    for (double start; (start = now()) < shared->until;) {
        pthread_barrier_wait(&shared->barrier);
        take_lock(shared->locks);
        pthread_mutex_unlock(shared->locks);
        rest_until(now() + (now() - start) * 3 / 7);
    }
    exit(0);
}

KEPT void *hold_in_turns(struct shared *shared)
{
    for (;;) {
        pthread_mutex_lock(shared->locks);
        pthread_barrier_wait(&shared->barrier);
        rest_until(now() + 0.175);
        pthread_mutex_unlock(shared->locks);
        rest_until(now() + 0.04);
    }
}

KEPT void *lock_both(struct shared *shared, int first)
{
    take_lock(&shared->locks[first]);
    pthread_barrier_wait(&shared->barrier);
    if (first)
        dprintf(STDOUT_FILENO, "stuck\n");
    take_lock(&shared->locks[!first]);
    STAY();
    return NULL;
}

KEPT void *lock_backwards(void *shared)
{
    lock_both(shared, 1);
    STAY();
    return NULL;
}

KEPT void *spin(void *argument)
{
    const struct shared *shared = argument;
    while (now() < shared->until)
        for (int i = 0; i < 100000; i++)
            STAY();
    return NULL;
}

KEPT void *echo(void *argument)
{
    const struct shared *shared = argument;
    for (char byte; read(shared->there[0], &byte, 1) == 1 && write(shared->back[1], &byte, 1) == 1;)
        continue;
    return NULL;
}

static void keep_to_one_cpu(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
}

static int switch_often(struct shared *shared, long count)
{
    pthread_t other;
    if (pipe(shared->there) || pipe(shared->back) || pthread_create(&other, NULL, echo, shared))
        return 1;
    double start = now();
    for (char byte = 0; count-- > 0;)
        if (write(shared->there[1], &byte, 1) != 1 || read(shared->back[0], &byte, 1) != 1)
            return 1;
    printf("%f\n", now() - start);
    return 0;
}

int main(int argc, char **argv)
{
    static struct shared shared = {{PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER}};
    double amount = argc > 2 ? strtod(argv[2], NULL) : 0;
    shared.until = now() + amount;
    pthread_barrier_init(&shared.barrier, NULL, 2);
    pthread_t other;
    if (strcmp(argv[1], "mutex") == 0) {
        pthread_create(&other, NULL, waiter, &shared);
        hold_in_turns(&shared);
    } else if (strcmp(argv[1], "deadlock") == 0) {
        pthread_create(&other, NULL, lock_backwards, &shared);
        lock_both(&shared, 0);
    } else if (strcmp(argv[1], "crowd") == 0) {
        keep_to_one_cpu();
        pthread_create(&other, NULL, spin, &shared);
        spin(&shared);
    } else {
        keep_to_one_cpu();
        return switch_often(&shared, (long)amount);
    }
    return 0;
}
