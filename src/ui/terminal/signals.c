#include "ui/terminal/signals.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <termios.h>
#include <unistd.h>

static void note_signal(int number);
static void leave_and_die(int number);

static const struct {
    int number;
    void (*handler)(int);
} caught[] = {
    {SIGINT, note_signal},    {SIGTERM, note_signal},   {SIGHUP, note_signal},
    {SIGTSTP, note_signal},   {SIGCONT, note_signal},   {SIGWINCH, note_signal},
    {SIGSEGV, leave_and_die}, {SIGBUS, leave_and_die},  {SIGILL, leave_and_die},
    {SIGFPE, leave_and_die},  {SIGABRT, leave_and_die}, {SIGQUIT, leave_and_die},
};

static struct {
    int pipe[2];
    int input_fd;
    struct termios modes;
    char farewell[256];
    size_t farewell_size;
    int real_stderr; /* or -1 when stderr is not the terminal, and so is left alone */
    atomic_bool holds_terminal;
    struct sigaction before[ARRAY_LENGTH(caught)];
} guard;

static void note_signal(int number)
{
    int saved = errno;
    file_write_all(guard.pipe[1], &number, sizeof number);
    errno = saved;
}

static void replay_stderr(void)
{
    if (guard.real_stderr < 0)
        return;
    char bytes[1024];
    off_t offset = 0;
    for (ssize_t size; (size = pread(STDERR_FILENO, bytes, sizeof bytes, offset)) > 0;
         offset += size)
        file_write_all(guard.real_stderr, bytes, (size_t)size);
    dup2(guard.real_stderr, STDERR_FILENO);
    close(guard.real_stderr);
}

static void restore_handlers(void)
{
    for (size_t i = 0; i < ARRAY_LENGTH(caught); i++)
        sigaction(caught[i].number, &guard.before[i], NULL);
}

/* Also runs at an exit, which is how libraries, and ptop, end when memory runs out. */
static void leave(void)
{
    if (!atomic_exchange(&guard.holds_terminal, false))
        return;
    file_write_all(STDOUT_FILENO, guard.farewell, guard.farewell_size);
    tcsetattr(guard.input_fd, TCSANOW, &guard.modes);
    replay_stderr();
    restore_handlers();
}

static void leave_and_die(int number)
{
    leave();
    raise(number);
}

static void capture_stderr(void)
{
    guard.real_stderr = -1;
    SCOPED(close) int kept = isatty(STDERR_FILENO) ? memfd_create("stderr", MFD_CLOEXEC) : -1;
    if (kept >= 0 && (guard.real_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)) >= 0)
        dup2(kept, STDERR_FILENO);
}

/* A handler needs a stack of its own to run after the thread's has overflowed. */
static void provide_signal_stack(void)
{
    static char stack[1 << 16];
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
}

struct error *signals_guard(int input_fd, const char *farewell)
{
    if (tcgetattr(input_fd, &guard.modes) != 0 || pipe2(guard.pipe, O_CLOEXEC | O_NONBLOCK) != 0)
        return error_errno(errno, "cannot set up the terminal");
    guard.input_fd = input_fd;
    int size = snprintf(guard.farewell, sizeof guard.farewell, "%s", farewell);
    guard.farewell_size = MIN((size_t)size, sizeof guard.farewell - 1);
    capture_stderr();
    provide_signal_stack();
    guard.holds_terminal = true;
    if (atexit(leave) != 0 || at_quick_exit(leave) != 0)
        out_of_memory();
    for (size_t i = 0; i < ARRAY_LENGTH(caught); i++) {
        struct sigaction action = {.sa_handler = caught[i].handler,
                                   .sa_flags = SA_RESTART | SA_ONSTACK};
        sigaction(caught[i].number, &action, &guard.before[i]);
    }
    return NULL;
}

void signals_release(void)
{
    guard.holds_terminal = false;
    restore_handlers();
    replay_stderr();
    close(guard.pipe[0]);
    close(guard.pipe[1]);
}

int signals_fd(void)
{
    return guard.pipe[0];
}

int signals_next(void)
{
    int number;
    return read(guard.pipe[0], &number, sizeof number) == sizeof number ? number : 0;
}

void signals_stop(int whom)
{
    struct sigaction ours;
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &ours);
    kill(whom, SIGTSTP);
    sigaction(SIGTSTP, &ours, NULL);
}
