#include "engine/launch.h"

#include "base/clock.h"
#include "base/file.h"
#include "engine/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

struct launch {
    const char *program;
    pid_t pid, keeper; /* the second is 0 if there is none, or none any more */
    int gate;          /* a byte sent lets the child exec; an errno comes back if that fails */
    int pidfd;
    bool has_own_group, ended;
    struct launch_end end;
};

static void leave_terminal(int output_fd)
{
    setsid();
    if (isatty(STDIN_FILENO))
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output_fd, STDOUT_FILENO);
    dup2(output_fd, STDERR_FILENO);
}

static _Noreturn void run_child(const struct launch_options *options, int gate)
{
    if (options->output_fd >= 0)
        leave_terminal(options->output_fd);
    if (options->stdout_to_stderr)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    char go;
    if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) == 1) {
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        execvp(options->command[0], options->command);
        int failure = errno;
        send(gate, &failure, sizeof failure, MSG_NOSIGNAL);
    }
    _exit(EXIT_NOT_FOUND);
}

/* Sends the command's pid, or minus an errno, through the gate. */
static _Noreturn void run_keeper(const struct launch_options *options, int gate)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t pid = fork(), answer = pid < 0 ? -errno : pid;
    if (pid == 0)
        run_child(options, gate);
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    /* What is sent to ptop's whole job must reach the keeper only if it reaches the command. */
    if (options->output_fd >= 0)
        setsid();
    send(gate, &answer, sizeof answer, MSG_NOSIGNAL);
    close(gate);
    if (pid > 0)
        options->keeper.run(options->keeper.context, pid);
    _exit(EXIT_FAILURE);
}

struct error *launch_create(const struct launch_options *options, struct launch **out)
{
    /* If our parent left SIGCHLD ignored, the kernel would discard the exit status. */
    signal(SIGCHLD, SIG_DFL);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_errno(errno, "cannot start %s", options->command[0]);
    if (options->keeper.run)
        prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t pid = fork(), keeper = options->keeper.run ? pid : 0;
    if (pid == 0) {
        close(ends[0]);
        (options->keeper.run ? run_keeper : run_child)(options, ends[1]);
    }
    pid = pid < 0 ? -errno : pid;
    close(ends[1]);
    if (keeper > 0 && TEMP_FAILURE_RETRY(read(ends[0], &pid, sizeof pid)) != sizeof pid)
        pid = -ECHILD;
    if (pid < 0) {
        close(ends[0]);
        return error_errno(-pid, "cannot start %s", options->command[0]);
    }

    *out = xmalloc(sizeof **out);
    **out = (struct launch){
        .program = options->command[0],
        .pid = pid,
        .keeper = keeper,
        .gate = ends[0],
        .pidfd = (int)syscall(SYS_pidfd_open, pid, 0),
        .has_own_group = options->output_fd >= 0,
    };
    return NULL;
}

static bool has_exited(pid_t child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

bool launch_is_over(const struct launch *launch)
{
    return launch->ended ||
           ((!launch->keeper || has_exited(launch->keeper)) && has_exited(launch->pid));
}

static void signal_family(struct launch *launch, int signal_number)
{
    SCOPED_VALUE(number_set_deinit) struct number_set family = {0};
    if (!launch->has_own_group)
        procfs_descendants(launch->pid, &family);
    launch_signal(launch, signal_number);
    NUMBER_SET_FOR_EACH (pid, &family)
        kill(pid, signal_number);
}

void launch_stop(struct launch *launch)
{
    if (launch->ended)
        return;
    if (launch->gate < 0 && !launch_is_over(launch)) {
        signal_family(launch, SIGTERM);
        launch_signal(launch, SIGCONT);
        for (uint64_t limit = clock_now() + 2 * NS_PER_SECOND;
             !launch_is_over(launch) && clock_now() < limit;)
            poll(&(struct pollfd){launch->pidfd, POLLIN, 0}, 1, 20);
    }
    /* It is not reaped yet, so its id and its group's are still ours to signal. */
    signal_family(launch, SIGKILL);
    struct launch_end end;
    while (!launch_ended(launch, true, &end) && errno == EINTR)
        continue;
}

void launch_destroy(struct launch *launch)
{
    if (!launch)
        return;
    launch_stop(launch);
    scoped_close(&launch->gate);
    scoped_close(&launch->pidfd);
    free(launch);
}

pid_t launch_pid(const struct launch *launch)
{
    return launch->pid;
}

struct error *launch_release(struct launch *launch)
{
    SCOPED(close) int gate = launch->gate;
    launch->gate = -1;
    int failure = 0;
    if (send(gate, "", 1, MSG_NOSIGNAL) != 1)
        return error_errno(errno, "cannot start %s", launch->program);
    if (TEMP_FAILURE_RETRY(read(gate, &failure, sizeof failure)) != sizeof failure)
        return NULL;
    struct error *error =
        failure == ENOENT
            ? error_new("%s: command not found; check its name, or give its path", launch->program)
            : error_errno(failure, "cannot run %s", launch->program);
    error->exit_status = failure == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
    return error;
}

int launch_fd(const struct launch *launch)
{
    return launch->pidfd;
}

bool launch_ended(struct launch *launch, bool wait, struct launch_end *end)
{
    int status;
    if (launch->keeper && waitpid(launch->keeper, NULL, wait ? 0 : WNOHANG) > 0)
        launch->keeper = 0;
    if (!launch->ended && !launch->keeper &&
        wait4(launch->pid, &status, wait ? 0 : WNOHANG, &launch->end.usage) == launch->pid) {
        launch->ended = true;
        launch->end.signal_number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        launch->end.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    }
    *end = launch->end;
    return launch->ended;
}

void launch_signal(struct launch *launch, int signal_number)
{
    /* Until the child has called setsid, its group does not exist. */
    if (!launch->ended && (!launch->has_own_group || kill(-launch->pid, signal_number) != 0))
        kill(launch->pid, signal_number);
}
