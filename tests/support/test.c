#include "support/test.h"

#include "base/file.h"
#include "base/hash.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

void test_begin(void)
{
    char folder[] = "/tmp/ptop-test-XXXXXX";
    if (!mkdtemp(folder) || chmod(folder, 0755) != 0 || chdir(folder) != 0) {
        perror(folder);
        exit(EXIT_FAILURE);
    }
    /* Nothing of the user's own may steer a test. */
    setenv("TEST_SCRATCH", folder, 1);
    setenv("HOME", folder, 1);
    setenv("LC_ALL", "C.UTF-8", 1);
    unsetenv("XDG_CONFIG_HOME");
    unsetenv("XDG_CACHE_HOME");
    unsetenv("DEBUGINFOD_URLS");
    unsetenv("NO_COLOR");
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (getenv("TEST_FILTER"))
        cmocka_set_test_filter(getenv("TEST_FILTER"));
}

int test_end(int failures)
{
    RUN_RESULT removal = run("chmod -R u+w \"$TEST_SCRATCH\"; rm -rf \"$TEST_SCRATCH\"");
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

void test_fail(const char *format, ...)
{
    char *message = FORMATTED(format);
    fprintf(stderr, "%s\n", message);
    free(message);
    fail();
    abort();
}

void test_skip(const char *format, ...)
{
    char *reason = FORMATTED(format);
    printf("skipped because %s\n", reason);
    free(reason);
    skip();
    abort();
}

static void need_event(pid_t pid, bool in_kernel, const char *what)
{
    struct perf_event_attr attr = {
        .size = sizeof attr,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .exclude_kernel = !in_kernel,
    };
    long fd = syscall(SYS_perf_event_open, &attr, pid, pid < 0 ? sched_getcpu() : -1, -1, 0);
    if (fd < 0)
        test_skip("the kernel does not let this user %s (%s)", what, strerror(errno));
    close((int)fd);
}

void need_perf_events(void)
{
    need_event(0, false, "open perf events");
}

void need_kernel_samples(void)
{
    need_event(0, true, "sample kernel code");
}

void need_whole_machine(void)
{
    need_event(-1, true, "watch the whole machine");
}

void need_root(void)
{
    if (geteuid() != 0)
        test_skip("the kernel allows this only to root");
}

bool can_limit_memory(void)
{
    return !dlsym(RTLD_DEFAULT, "__asan_init") && !dlsym(RTLD_DEFAULT, "__tsan_init");
}

void need_memory_limits(void)
{
    if (!can_limit_memory())
        test_skip("a sanitizer needs more addresses than any limit on memory leaves it");
}

static pid_t start_shell(const char *command, int out, int err)
{
    pid_t pid = fork();
    assert_that(pid >= 0, "cannot fork: %s", strerror(errno));
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        /* A shell that runs the tests in the background hands these down ignored. */
        signal(SIGINT, SIG_DFL);
        signal(SIGQUIT, SIG_DFL);
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(out, STDOUT_FILENO);
        dup2(err, STDERR_FILENO);
        execl("/bin/sh", "sh", "-c", command, (char *)NULL);
        _exit(EXIT_NOT_FOUND);
    }
    return pid;
}

int finish(pid_t pid, int signal_number)
{
    if (signal_number)
        kill(pid, signal_number);
    int status;
    while (waitpid(pid, &status, 0) < 0)
        assert_that(errno == EINTR, "cannot wait for %d: %s", pid, strerror(errno));
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static int capture_file(void)
{
    int fd = memfd_create("output", MFD_CLOEXEC);
    /* Several processes may write at once. */
    fcntl(fd, F_SETFL, O_APPEND);
    return fd;
}

static char *captured_text(int fd)
{
    struct buffer text = {0};
    lseek(fd, 0, SEEK_SET);
    assert_ok(file_read_fd(fd, "captured output", SIZE_MAX / 2, &text));
    return buffer_release(&text);
}

struct run run(const char *format, ...)
{
    SCOPED(free) char *command = FORMATTED(format);
    SCOPED(close) int out = capture_file();
    SCOPED(close) int err = capture_file();
    struct run result = {.status = finish(start_shell(command, out, err), 0)};
    result.out = captured_text(out);
    result.err = captured_text(err);
    assert_that(!strstr(result.err, "Sanitizer") && !strstr(result.err, "runtime error:"),
                "%s:\n%s", command, result.err);
    return result;
}

void run_deinit(struct run *result)
{
    free(result->out);
    free(result->err);
}

char *run_output(const char *format, ...)
{
    SCOPED(free) char *command = FORMATTED(format);
    RUN_RESULT result = run("%s", command);
    assert_that(result.status == 0, "%s: exit status %d\n%s", command, result.status, result.err);
    return TAKE(result.out);
}

void run_ok(const char *format, ...)
{
    SCOPED(free) char *command = FORMATTED(format);
    free(run_output("%s", command));
}

json_t *run_json(const char *format, ...)
{
    SCOPED(free) char *command = FORMATTED(format);
    SCOPED(free) char *text = run_output("%s", command);
    json_error_t error;
    json_t *document = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    assert_that(document, "%s: %s at line %d of:\n%s", command, error.text, error.line, text);
    return document;
}

pid_t spawn(const char *format, ...)
{
    SCOPED(free) char *command = FORMATTED(format);
    SCOPED(free) char *in_place = xasprintf("exec %s", command);
    return start_shell(in_place, STDOUT_FILENO, STDERR_FILENO);
}

void write_file(const char *path, const char *text)
{
    SCOPED(fclose) FILE *file = fopen(path, "we");
    assert_that(file && fputs(text, file) >= 0, "cannot write %s", path);
}

void await_file(const char *path)
{
    for (int tries = 0; access(path, F_OK) != 0; tries++) {
        assert_that(tries < 12000, "%s never appeared", path);
        usleep(5000);
    }
}

uint32_t test_random(uint64_t *seed, uint32_t bound)
{
    return (uint32_t)(hash_pair(++*seed, bound) % bound);
}
