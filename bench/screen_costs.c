/* screen_costs SECONDS REGEX COMMAND...: runs a full-screen program in a pseudo-terminal, then
 * presses q. Prints the milliseconds until a line of its screen matched, its CPU milliseconds
 * and its peak resident KiB. */
#include "base/clock.h"
#include "base/memory.h"

#include <locale.h>
#include <poll.h>
#include <pty.h>
#include <regex.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vterm.h>

enum { COLUMNS = 160, LINES = 50 };

static bool shows(VTerm *terminal, const regex_t *pattern)
{
    for (int line = 0; line < LINES; line++) {
        char text[COLUMNS * 8] = "";
        vterm_screen_get_text(vterm_obtain_screen(terminal), text, sizeof text - 1,
                              (VTermRect){line, line + 1, 0, COLUMNS});
        if (regexec(pattern, text, 0, NULL, 0) == 0)
            return true;
    }
    return false;
}

static double milliseconds(struct timeval time)
{
    return (double)time.tv_sec * 1e3 + (double)time.tv_usec / 1e3;
}

int main(int argc, char **argv)
{
    regex_t pattern;
    setlocale(LC_CTYPE, "C.UTF-8");
    if (argc < 4 || regcomp(&pattern, argv[2], REG_EXTENDED | REG_NOSUB) != 0)
        return fputs("usage: screen_costs SECONDS REGEX COMMAND...\n", stderr), 2;
    VTerm *terminal = vterm_new(LINES, COLUMNS);
    vterm_set_utf8(terminal, 1);
    vterm_screen_reset(vterm_obtain_screen(terminal), 1);

    int fd;
    uint64_t start = clock_now(), end = start + (uint64_t)(strtod(argv[1], NULL) * 1e9), first = 0;
    pid_t pid = forkpty(&fd, NULL, NULL, &(struct winsize){LINES, COLUMNS});
    if (pid == 0) {
        setenv("TERM", "xterm-256color", 1);
        setenv("LC_ALL", "C.UTF-8", 1);
        execvp(argv[3], argv + 3);
        _exit(127);
    }
    for (bool has_quit = false;;) {
        char bytes[65536];
        if (!has_quit && clock_now() >= end)
            has_quit = write(fd, "q", 1) == 1;
        if (poll(&(struct pollfd){fd, POLLIN}, 1, has_quit ? 30000 : clock_ms_until(end)) == 0) {
            if (has_quit)
                kill(pid, SIGKILL);
            continue;
        }
        ssize_t size = read(fd, bytes, sizeof bytes);
        if (size <= 0)
            break;
        if (!first) {
            vterm_input_write(terminal, bytes, (size_t)size);
            first = shows(terminal, &pattern) ? clock_now() : 0;
        }
    }
    struct rusage usage;
    wait4(pid, NULL, 0, &usage);
    if (!first || clock_now() < end)
        return fprintf(stderr, "%s ended early, or never showed a named row\n", argv[3]), 1;
    printf("%.0f %.0f %ld\n", (double)(first - start) / 1e6,
           milliseconds(usage.ru_utime) + milliseconds(usage.ru_stime), usage.ru_maxrss);
    return 0;
}
