/* tasks CASE [ARGUMENT...]: processes and threads that come and go in awkward ways. */
#include "spin.h"

#include <fcntl.h>
#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

KEPT static void in_child(void)
{
    SPIN();
}

static pthread_t leader;

/* Given a file to create, it goes on for ever. */
KEPT static void *outlives_leader(void *file)
{
    pthread_join(leader, NULL);
    if (file)
        close(creat(file, 0600));
    do
        SPIN();
    while (file);
    return NULL;
}

KEPT static void *named(void *name)
{
    prctl(PR_SET_NAME, name);
    SPIN();
    return NULL;
}

/* Runs the program under this pid, or under any for 0, and returns the pid. */
static pid_t run_as(pid_t pid, char *program)
{
    struct clone_args arguments = {
        .exit_signal = SIGCHLD, .set_tid = pid ? (uintptr_t)&pid : 0, .set_tid_size = pid != 0};
    pid_t child = (pid_t)syscall(SYS_clone3, &arguments, sizeof arguments);
    if (!child)
        _exit(execl(program, program, (char *)NULL));
    return child < 0 ? child : waitpid(child, NULL, 0);
}

int main(int argc, char **argv)
{
    pthread_t thread;
    if (argc == 2 && !strcmp(argv[1], "fork")) {
        if (fork())
            wait(NULL);
        else
            in_child();
    } else if (argc >= 2 && !strcmp(argv[1], "leader-exits")) {
        leader = pthread_self();
        pthread_create(&thread, NULL, outlives_leader, argv[2]);
        syscall(SYS_exit, 0);
    } else if (argc == 4 && !strcmp(argv[1], "same-pid")) {
        pid_t first = run_as(0, argv[2]);
        return first < 0 || run_as(first, argv[3]) != first;
    } else {
        for (int i = 2; i < argc; i++) {
            pthread_create(&thread, NULL, named, argv[i]);
            pthread_join(thread, NULL);
        }
    }
    return 0;
}
