/* Does one thing an exact number of times, for counters to count.
 *   exact calls|pages|writes|sleeps|children N
 *   exact threads N      N more threads, which all sleep and wake until a signal comes
 *   exact refused COMMAND...   runs it with perf_event_open refused, as in a container */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define WATCHED ((void *)0x10000000)

static void make_calls(long count)
{
    while (count--)
        syscall(SYS_getpriority, 0, count % 4 ? 0 : getpid());
}

static void touch_pages(long count)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), size = (size_t)(count + 1) * page;
    volatile char *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, size, MADV_NOHUGEPAGE);
    while (count--)
        memory[(size_t)count * page] = 1;
}

static void write_watched(long count)
{
    volatile int *watched =
        mmap(WATCHED, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    *(watched + 16) = 1; /* takes the page fault apart from the watched writes */
    while (count--)
        *watched = 1;
}

static void sleep_often(long count)
{
    while (count--)
        usleep(500);
}

/* Each child writes and sleeps ten times. */
static void start_children(long count)
{
    while (count--) {
        if (fork() == 0) {
            write_watched(10);
            sleep_often(10);
            _exit(0);
        }
        wait(NULL);
    }
}

static void *work(void *name)
{
    prctl(PR_SET_NAME, name);
    for (;;)
        sleep_often(1);
    return NULL;
}

static void start_threads(long count)
{
    pthread_t thread;
    prctl(PR_SET_NAME, "=a,\"b\033[31m");
    while (count--)
        pthread_create(&thread, NULL, work, "worker");
    fclose(fopen("ready", "w"));
    work("=a,\"b\033[31m");
}

static int run_refused(char **command)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0)
        execvp(command[0], command);
    perror("exact refused");
    return 1;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(long count);
    } jobs[] = {
        {"calls", make_calls},   {"pages", touch_pages},       {"writes", write_watched},
        {"sleeps", sleep_often}, {"children", start_children}, {"threads", start_threads},
    };
    if (argc > 2 && strcmp(argv[1], "refused") == 0)
        return run_refused(argv + 2);
    for (size_t i = 0; argc == 3 && i < sizeof jobs / sizeof *jobs; i++) {
        if (strcmp(argv[1], jobs[i].name) == 0) {
            jobs[i].run(strtol(argv[2], NULL, 10));
            return 0;
        }
    }
    return 2;
}
