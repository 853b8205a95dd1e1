/* first_sight PTOP COMMAND: runs a shell command under the live screen, after a quiet second, and
 * times a key again and again. Prints the slowest answer before and after the command's start. */
#include "base/clock.h"
#include "base/memory.h"

#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

enum { QUIET_MS = 3, PATIENCE_MS = 5000 };

static bool take_output(int terminal, int timeout_ms)
{
    char bytes[1 << 16];
    return poll(&(struct pollfd){terminal, POLLIN}, 1, timeout_ms) > 0 &&
           read(terminal, bytes, sizeof bytes) > 0;
}

static double slowest_answer_ms(int terminal, uint64_t until)
{
    uint64_t slowest = 0;
    while (clock_now() < until) {
        while (take_output(terminal, QUIET_MS))
            continue;
        uint64_t pressed = clock_now();
        if (write(terminal, "?", 1) != 1 || !take_output(terminal, PATIENCE_MS)) {
            fputs("first_sight: ptop does not answer\n", stderr);
            exit(1);
        }
        uint64_t taken = clock_now() - pressed;
        slowest = MAX(slowest, taken);
    }
    return (double)slowest / (double)NS_PER_MS;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    SCOPED(free) char *command = xasprintf("sleep 1; %s", argv[2]);
    int terminal;
    uint64_t start = clock_now();
    pid_t ptop = forkpty(&terminal, NULL, NULL, &(struct winsize){.ws_row = 24, .ws_col = 80});
    if (!ptop) {
        setenv("TERM", "xterm-256color", true);
        _exit(execl(argv[1], argv[1], "--", "sh", "-c", command, (char *)NULL));
    }
    take_output(terminal, PATIENCE_MS);
    double before = slowest_answer_ms(terminal, start + 900 * NS_PER_MS);
    double during = slowest_answer_ms(terminal, start + 2500 * NS_PER_MS);
    printf("slowest key: %.1f ms before, %.1f ms while it loads\n", before, during);
    kill(ptop, SIGTERM);
    while (take_output(terminal, PATIENCE_MS))
        continue;
    waitpid(ptop, NULL, 0);
    return 0;
}
