#include "fuzz/fuzz.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "support/test.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

/* Of CPU time, since libFuzzer's own timeout would count the time that others take. */
enum { SECONDS_FOR_ONE_INPUT = 20 };

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* libFuzzer hands its callbacks no state. */
static uint64_t choices, stop_at = UINT64_MAX;

void fuzz_file(const char *path, struct cursor bytes)
{
    /* Some file systems write a file out at once if it was emptied as it was opened. */
    SCOPED(close) int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    fuzz_require(file_write_all(fd, bytes.at, bytes.left) && ftruncate(fd, (off_t)bytes.left) == 0,
                 "cannot write %s", path);
}

static void write_seed(const void *bytes, size_t size)
{
    SCOPED(free)
    char *path = xasprintf("%s/%016zx", getenv("FUZZ_SEEDS"), (size_t)hash_bytes(bytes, size));
    fuzz_file(path, cursor_over(bytes, size));
}

static void damage(struct buffer *input)
{
    static const char telling[] = "\0\1\x7f\x80\xff\n ;,:/(0";
    uint32_t size = (uint32_t)input->size, at = fuzz_choose(size), from = fuzz_choose(size);
    uint32_t length = 1 + fuzz_choose(MIN(size - MAX(at, from), 16));
    char *bytes = input->bytes;
    switch (fuzz_choose(6)) {
    case 0:
        memmove(bytes + at, bytes + from, length);
        break;
    case 1:
        memset(bytes + at, 0xff, MIN(length, 8));
        break;
    case 2:
        memmove(bytes + at, bytes + at + length, size - at - length);
        buffer_truncate(input, size - length);
        break;
    case 3:
        bytes[at] = telling[fuzz_choose(sizeof telling - 1)];
        break;
    default:
        bytes[at] = (char)(bytes[at] ^ 1 << fuzz_choose(8));
    }
}

/* libFuzzer's own changes follow coverage, which varies with addresses and the clock. */
void fuzz_seed(const void *bytes, size_t size)
{
    write_seed(bytes, size);
    const char *variants = getenv("FUZZ_VARIANTS");
    for (unsigned long left = variants ? strtoul(variants, NULL, 10) : 0; left; left--) {
        SCOPED_VALUE(buffer_deinit) struct buffer variant = {0};
        buffer_add(&variant, bytes, size);
        for (uint32_t times = 1 + fuzz_choose(3); times && variant.size; times--)
            damage(&variant);
        write_seed(variant.bytes, variant.size);
    }
}

void fuzz_seed_text(const char *text)
{
    fuzz_seed(text, strlen(text));
}

void fuzz_seed_buffer(struct buffer *bytes)
{
    fuzz_seed(buffer_text(bytes), bytes->size);
    buffer_deinit(bytes);
}

struct cursor fuzz_part(struct cursor *input)
{
    const uint8_t *end = input->left ? memmem(input->at, input->left, FUZZ_BREAK, 2) : NULL;
    struct cursor part = cursor_over(input->at, end ? (size_t)(end - input->at) : input->left);
    cursor_take(input, part.left + (end ? 2 : 0));
    return part;
}

char *fuzz_text(struct cursor bytes)
{
    return xstrndup(bytes.left ? (const char *)bytes.at : "", bytes.left);
}

uint32_t fuzz_choose(uint32_t bound)
{
    return bound ? test_random(&choices, bound) : 0;
}

bool fuzz_succeeds(struct error *error)
{
    fuzz_require(!error || *error->message, "an error has no message");
    bool succeeds = !error;
    error_destroy(error);
    return succeeds;
}

/* libFuzzer then prints where it was, and keeps the input. */
static void input_takes_too_long(int number)
{
    (void)number;
    abort();
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    const char *scratch = getenv("FUZZ_SCRATCH"), *seconds = getenv("FUZZ_SECONDS");
    fuzz_require(scratch && chdir(scratch) == 0, "FUZZ_SCRATCH must name an empty folder");
    setenv("HOME", ".", 1);
    unsetenv("XDG_CONFIG_HOME");
    unsetenv("PERF_CONFIG");
    unsetenv("DEBUGINFOD_URLS");
    signal(SIGPROF, input_takes_too_long);
    if (getenv("FUZZ_SEEDS"))
        fuzz_make_seeds();
    if (seconds)
        stop_at = strtoull(seconds, NULL, 10) * NS_PER_SECOND;
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    choices = hash_bytes(bytes, size);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {SECONDS_FOR_ONE_INPUT}}, NULL);
    fuzz_try(cursor_over(bytes, size));
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    if (clock_read(CLOCK_PROCESS_CPUTIME_ID) >= stop_at)
        raise(SIGUSR1); /* libFuzzer's signal to finish */
    return 0;
}
