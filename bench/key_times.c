/* key_times PTOP FILE: writes a large profile to FILE, opens it in a pseudo-terminal, and times
 * each key from the press to the last byte of the screen that it leads to. */
#include "base/clock.h"
#include "base/file.h"
#include "formats/format.h"

#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SAMPLES = 1000000, FUNCTIONS = 100000, OBJECTS = 40, THREADS = 32, CPUS = 16, SECONDS = 60 };
enum { PATHS = 300000, ROUNDS = 5, QUIET_MS = 30, MOVE_MS = 16, QUERY_MS = 100 };

/* They run in turn, and each round ends where it began. */
static const struct key {
    const char *name, *bytes;
    int target_ms;
} keys[] = {
    {"tree: down", "j", MOVE_MS},
    {"tree: page down", "\033[6~", MOVE_MS},
    {"tree: home", "\033OH", MOVE_MS},
    {"tree: drill", "\r", QUERY_MS},
    {"tree: back", "\177", QUERY_MS},
    {"tree: expand all", "E", QUERY_MS},
    {"tree: reset", "r", QUERY_MS},
    {"view 2, functions", "2", QUERY_MS},
    {"functions: down", "j", MOVE_MS},
    {"functions: end", "\033OF", MOVE_MS},
    {"functions: home", "\033OH", MOVE_MS},
    {"functions: callers", "l", QUERY_MS},
    {"functions: exclude", "x", QUERY_MS},
    {"filter by name", "/step_1\r", QUERY_MS},
    {"filter under:", "/under:step_12\r", QUERY_MS},
    {"functions: reset", "r", QUERY_MS},
    {"help", "?", MOVE_MS},
    {"close help", "?", MOVE_MS},
    {"functions: callers and callees", "\r", QUERY_MS},
    {"view 3, calls", "3", QUERY_MS},
    {"calls: hot path", "H", QUERY_MS},
    {"calls: invert", "v", QUERY_MS},
    {"calls: top down", "v", QUERY_MS},
    {"view 4, flame", "4", QUERY_MS},
    {"flame: down", "j", MOVE_MS},
    {"flame: zoom", "+", QUERY_MS},
    {"flame: search", "fstep_7\r", QUERY_MS},
    {"flame: reset", "r", QUERY_MS},
    {"view 5, timeline", "5", QUERY_MS},
    {"timeline: left", "h", MOVE_MS},
    {"view 1, tree", "1", QUERY_MS},
    {"window", "w", QUERY_MS},
    {"window: earlier", "[", QUERY_MS},
    {"window: reset", "r", QUERY_MS},
};

/* Small numbers are much the likeliest, as hot functions are. */
static uint32_t skewed(uint64_t *seed, uint32_t bound)
{
    double share = (double)(hash_number(++*seed) >> 11) / 0x1p53;
    return (uint32_t)(share * share * share * bound);
}

static frame_id add_function(struct store *store, uint32_t number)
{
    char name[96];
    snprintf(name, sizeof name, "lib%u.so", number % OBJECTS);
    object_id object =
        store_object(store, (struct code_object){store_string(store, name), .kind = CODE_LIBRARY});
    int short_length =
        snprintf(name, sizeof name, "module_%u::Worker::step_%u", number % 977, number);
    string_id short_name = store_string(store, name);
    snprintf(name + short_length, sizeof name - (size_t)short_length, "(std::vector<int> const&)");
    frame_id frame = store_frame(store, object, number);
    store->frames.items[frame].function =
        store_function(store, object, store_string(store, name), short_name);
    return frame;
}

static struct error *write_profile(const char *path)
{
    SCOPED(store_destroy) struct store *store = store_create();
    VEC_PUSH(&store->events, (struct sampled_event){store_string(store, "cpu-clock"),
                                                    store_string(store, "ns"), 999, 0, true});
    frame_id first = add_function(store, 0);
    for (uint32_t number = 1; number < FUNCTIONS; number++)
        add_function(store, number);
    /* Each path is a few calls deeper than an earlier one. Every function ends at least one. */
    uint64_t seed = 1;
    SCOPED(free) stack_id *paths = xcalloc(PATHS, sizeof *paths);
    for (uint32_t i = 0; i < PATHS; i++) {
        stack_id stack = i ? paths[hash_number(i) % i] : STACK_ROOT;
        for (uint32_t calls = skewed(&seed, 5); calls; calls--)
            stack = store_stack(store, stack, first + skewed(&seed, FUNCTIONS));
        paths[i] =
            store_stack(store, stack, first + (i < FUNCTIONS ? i : skewed(&seed, FUNCTIONS)));
    }
    for (uint64_t i = 0; i < SAMPLES; i++) {
        int32_t thread = (int32_t)skewed(&seed, THREADS);
        char comm[32];
        snprintf(comm, sizeof comm, "server-%d", thread / 8);
        task_id task =
            store_task(store, (struct task){100, 100 + thread, store_string(store, comm)});
        store_add(store, i * SECONDS * NS_PER_SECOND / SAMPLES,
                  (struct cell){task, paths[i % 10 ? skewed(&seed, PATHS) : i / 10], 0,
                                (uint16_t)(i % CPUS), 0, 1, NS_PER_MS});
    }
    store_seal(store, SECONDS * NS_PER_SECOND);
    SCOPED_VALUE(query_deinit) struct query query;
    query_init(&query);
    query.hierarchy = true;
    query.absolute = false;
    const struct format *format;
    TRY(format_choose("ptop", path, &format));
    return format_save(format, path, false, store, &query);
}

/* When the last byte came, or 0 if none did. ptop is done when it neither writes nor computes. */
static uint64_t await_quiet(int terminal, clockid_t cpu_clock)
{
    uint64_t last_byte = 0;
    for (uint64_t used = UINT64_MAX; used != clock_read(cpu_clock);) {
        used = clock_read(cpu_clock);
        char bytes[65536];
        while (poll(&(struct pollfd){terminal, POLLIN}, 1, QUIET_MS) > 0 &&
               read(terminal, bytes, sizeof bytes) > 0)
            last_byte = clock_now();
    }
    return last_byte;
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static bool time_keys(int terminal, clockid_t cpu_clock)
{
    double times[ARRAY_LENGTH(keys)][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
            uint64_t start = clock_now();
            file_write_all(terminal, keys[i].bytes, strlen(keys[i].bytes));
            uint64_t end = await_quiet(terminal, cpu_clock);
            if (!end) {
                printf("'%s' changed nothing on the screen\n", keys[i].name);
                return false;
            }
            times[i][round] = (double)(end - start) / NS_PER_MS;
        }
    }
    bool all_met = true;
    printf("%-32s %10s %10s %10s\n", "key", "median ms", "worst ms", "target ms");
    for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
        qsort(times[i], ROUNDS, sizeof times[i][0], compare_times);
        bool met = times[i][ROUNDS / 2] <= keys[i].target_ms;
        printf("%-32s %10.1f %10.1f %10d%s\n", keys[i].name, times[i][ROUNDS / 2],
               times[i][ROUNDS - 1], keys[i].target_ms, met ? "" : "  MISSED");
        all_met &= met;
    }
    return all_met;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return error_print(error_usage("usage: key_times PTOP FILE"));
    struct error *error = write_profile(argv[2]);
    if (error)
        return error_print(error);
    int terminal;
    pid_t pid = forkpty(&terminal, NULL, NULL, &(struct winsize){50, 160});
    if (pid == 0) {
        setenv("TERM", "xterm-256color", 1);
        setenv("LC_ALL", "C.UTF-8", 1);
        execl(argv[1], argv[1], argv[2], (char *)NULL);
        _exit(EXIT_NOT_FOUND);
    }
    clockid_t cpu_clock;
    if (pid < 0 || clock_getcpuclockid(pid, &cpu_clock) != 0)
        return error_print(error_new("cannot start %s", argv[1]));
    poll(&(struct pollfd){terminal, POLLIN}, 1, -1);
    await_quiet(terminal, cpu_clock);
    printf("%d samples, %d functions, %d call paths, on a 160x50 screen\n", SAMPLES, FUNCTIONS,
           PATHS);
    bool all_met = time_keys(terminal, cpu_clock);
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
    return all_met ? EXIT_SUCCESS : EXIT_FAILURE;
}
