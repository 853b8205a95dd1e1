/* key_times PTOP FOLDER [TEXT]: writes two large profiles to FOLDER, opens each in a
 * pseudo-terminal, and times each key from the press until ptop has drawn all that it leads to.
 * TEXT picks the scenes whose names hold it. */
#include "base/clock.h"
#include "base/file.h"
#include "formats/format.h"

#include <errno.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SAMPLES = 1000000, FUNCTIONS = 100000, SITES = 4, OBJECTS = 40, THREADS = 32, CPUS = 16 };
enum { SECONDS = 60, ROUNDS = 5, MOST_KEYS = 32, QUIET_MS = 30, MOVE_MS = 16, QUERY_MS = 100 };

/* A server's samples keep to the same 300,000 paths. A compiler's stacks are deep, and all differ.
 */
enum shape { SERVER, COMPILER, SHAPE_COUNT };
static const uint32_t path_counts[SHAPE_COUNT] = {300000, SAMPLES};

/* A scene's keys run in turn, and each round ends where it began. */
static const struct scene {
    const char *name, *flag;
    struct key {
        const char *name, *bytes;
        int target_ms;
    } keys[MOST_KEYS];
} scenes[] = {
    {"tree",
     "--hierarchy",
     {
         {"down", "j", MOVE_MS},
         {"page down", "\033[6~", MOVE_MS},
         {"home", "\033OH", MOVE_MS},
         {"help", "?", MOVE_MS},
         {"close help", "?", MOVE_MS},
         {"drill", "\r", QUERY_MS},
         {"back", "\177", QUERY_MS},
         {"expand all", "E", QUERY_MS},
         {"reset", "r", QUERY_MS},
         {"filter by name", "/!step_12\r", QUERY_MS},
         {"back", "\177", QUERY_MS},
         {"filter under:", "/!under:step_123\r", QUERY_MS},
         {"window", "w", QUERY_MS},
         {"earlier", "[", QUERY_MS},
         {"baseline", "b", QUERY_MS},
         {"later", "]", QUERY_MS},
         {"drop the baseline", "b", QUERY_MS},
         {"reset", "r", QUERY_MS},
     }},
    {"views",
     "--hierarchy",
     {
         {"2, functions", "2", QUERY_MS},
         {"functions: down", "j", MOVE_MS},
         {"functions: end", "\033OF", MOVE_MS},
         {"functions: more", "l", QUERY_MS},
         {"functions: home", "\033OH", MOVE_MS},
         {"functions: callers", "l", QUERY_MS},
         {"functions: filter by name", "/!step_12\r", QUERY_MS},
         {"functions: back", "\177", QUERY_MS},
         {"functions: filter under:", "/!under:step_123\r", QUERY_MS},
         {"functions: reset", "r", QUERY_MS},
         {"callers and callees", "\r", QUERY_MS},
         {"source and assembly", "a", QUERY_MS},
         {"3, calls", "3", QUERY_MS},
         {"calls: hot path", "\033OHH", QUERY_MS},
         {"calls: invert", "v", QUERY_MS},
         {"calls: top down", "v", QUERY_MS},
         {"4, flame", "4", QUERY_MS},
         {"flame: down", "j", MOVE_MS},
         {"flame: zoom", "+", QUERY_MS},
         {"flame: search", "fstep_7\r", QUERY_MS},
         {"flame: reset", "r", QUERY_MS},
         {"5, timeline", "5", QUERY_MS},
         {"timeline: left", "h", MOVE_MS},
         {"1, tree", "1", QUERY_MS},
     }},
    {"flat",
     "--no-hierarchy",
     {
         {"filter by name", "/!step_12\r", QUERY_MS},
         {"back", "\177", QUERY_MS},
     }},
    {"totals",
     "--children",
     {
         {"filter by name", "/!step_12\r", QUERY_MS},
         {"back", "\177", QUERY_MS},
     }},
};

/* Small numbers are much the likeliest, as hot functions are. */
static uint32_t skewed(uint64_t *seed, uint32_t bound)
{
    double share = (double)(hash_number(++*seed) >> 11) / 0x1p53;
    return (uint32_t)(share * share * share * bound);
}

static void add_function(struct store *store, uint32_t number)
{
    SCOPED(free) char *library = xasprintf("lib%u.so", number % OBJECTS);
    SCOPED(free) char *name = xasprintf("module_%u::Worker::step_%u", number % 977, number);
    SCOPED(free) char *full_name = xasprintf("%s(std::vector<int> const&)", name);
    object_id object = store_object(
        store, (struct code_object){store_string(store, library), .kind = CODE_LIBRARY});
    function_id function =
        store_function(store, object, store_string(store, full_name), store_string(store, name));
    for (uint32_t site = 0; site < SITES; site++)
        store_named_frame(store, (struct frame){number * SITES + site, object, function});
}

/* Each path leaves an earlier one a little before its end. Every function ends at least one. */
static stack_id *add_paths(struct store *store, enum shape shape)
{
    frame_id first = (frame_id)store->frames.count;
    for (uint32_t number = 0; number < FUNCTIONS; number++)
        add_function(store, number);
    uint64_t seed = 1;
    stack_id *paths = xcalloc(path_counts[shape], sizeof *paths);
    for (uint32_t i = 0; i < path_counts[shape]; i++) {
        stack_id stack = i ? paths[hash_number(i) % i] : STACK_ROOT;
        for (uint32_t up = skewed(&seed, 4); up && store->stacks.items[stack].parent; up--)
            stack = store->stacks.items[stack].parent;
        uint32_t calls = shape == COMPILER ? 1 + skewed(&seed, 11) : skewed(&seed, 5);
        for (; calls; calls--)
            stack = store_stack(store, stack, first + skewed(&seed, FUNCTIONS * SITES));
        uint32_t last = i < FUNCTIONS ? i * SITES : skewed(&seed, FUNCTIONS * SITES);
        paths[i] = store_stack(store, stack, first + last);
    }
    return paths;
}

static struct error *write_profile(const char *path, enum shape shape)
{
    SCOPED(store_destroy) struct store *store = store_create();
    VEC_PUSH(&store->events, (struct sampled_event){store_string(store, "cpu-clock"),
                                                    store_string(store, "ns"), 999, 0, true});
    SCOPED(free) stack_id *paths = add_paths(store, shape);
    uint64_t seed = SAMPLES * UINT64_C(100);
    for (uint64_t i = 0; i < SAMPLES; i++) {
        int32_t thread = (int32_t)skewed(&seed, THREADS);
        SCOPED(free) char *comm = xasprintf("server-%d", thread / 8);
        task_id task =
            store_task(store, (struct task){100, 100 + thread, store_string(store, comm)});
        uint64_t number = shape == COMPILER ? i
                          : i % 10          ? skewed(&seed, path_counts[shape])
                                            : i / 10;
        store_add(store, i * SECONDS * NS_PER_SECOND / SAMPLES,
                  (struct cell){task, paths[number], 0, (uint16_t)(i % CPUS), 0, 1, NS_PER_MS});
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

/* When ptop last wrote or computed, or 0 if it wrote nothing. A new view may look like the old. */
static uint64_t await_quiet(int terminal, clockid_t cpu_clock)
{
    bool has_written = false;
    uint64_t used = 0, busy_at = clock_now();
    while (clock_now() - busy_at < (has_written ? QUIET_MS * NS_PER_MS : NS_PER_SECOND)) {
        char bytes[65536];
        bool writes = poll(&(struct pollfd){terminal, POLLIN}, 1, 1) > 0 &&
                      read(terminal, bytes, sizeof bytes) > 0;
        uint64_t before = used;
        used = clock_read(cpu_clock);
        busy_at = writes || used != before ? clock_now() : busy_at;
        has_written |= writes;
    }
    return has_written ? busy_at : 0;
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* ptop stays in this session, so that it keeps any priority that the benchmark was given. */
static struct error *start_ptop(char *const *words, int *terminal, pid_t *pid)
{
    SCOPED(close) int inside = -1;
    if (openpty(terminal, &inside, NULL, NULL, &(struct winsize){50, 160}) != 0 ||
        (*pid = fork()) < 0)
        return error_errno(errno, "cannot start %s", words[0]);
    if (*pid)
        return NULL;
    dup2(inside, STDIN_FILENO);
    dup2(inside, STDOUT_FILENO);
    setenv("TERM", "xterm-256color", 1);
    setenv("LC_ALL", "C.UTF-8", 1);
    execv(words[0], words);
    _exit(EXIT_NOT_FOUND);
}

static struct error *time_keys(const struct scene *scene, int terminal, pid_t pid,
                               double times[MOST_KEYS][ROUNDS])
{
    clockid_t cpu_clock;
    if (clock_getcpuclockid(pid, &cpu_clock) != 0 ||
        poll(&(struct pollfd){terminal, POLLIN}, 1, -1) != 1 || !await_quiet(terminal, cpu_clock))
        return error_new("ptop showed nothing");
    for (int round = 0; round < ROUNDS; round++) {
        for (const struct key *key = scene->keys; key->name; key++) {
            uint64_t start = clock_now();
            file_write_all(terminal, key->bytes, strlen(key->bytes));
            uint64_t end = await_quiet(terminal, cpu_clock);
            if (!end)
                return error_new("%s: '%s' changed nothing on the screen", scene->name, key->name);
            times[key - scene->keys][round] = (double)(end - start) / NS_PER_MS;
        }
    }
    return NULL;
}

static struct error *play(const struct scene *scene, char *ptop, char *const paths[SHAPE_COUNT],
                          bool *all_met)
{
    double times[SHAPE_COUNT][MOST_KEYS][ROUNDS] = {0};
    for (enum shape shape = 0; shape < SHAPE_COUNT; shape++) {
        SCOPED(close) int terminal = -1;
        pid_t pid = 0;
        TRY(start_ptop((char *[]){ptop, paths[shape], (char *)scene->flag, NULL}, &terminal, &pid));
        struct error *error = time_keys(scene, terminal, pid, times[shape]);
        kill(pid, SIGKILL);
        waitpid(pid, NULL, 0);
        TRY(error);
    }
    for (const struct key *key = scene->keys; key->name; key++) {
        printf("%-7s %-26s", scene->name, key->name);
        bool met = true;
        for (enum shape shape = 0; shape < SHAPE_COUNT; shape++) {
            double *rounds = times[shape][key - scene->keys];
            qsort(rounds, ROUNDS, sizeof *rounds, compare_times);
            printf(" %8.1f %6.1f", rounds[ROUNDS / 2], rounds[ROUNDS - 1]);
            met &= rounds[ROUNDS / 2] <= key->target_ms;
        }
        printf(" %7d%s\n", key->target_ms, met ? "" : "  MISSED");
        *all_met &= met;
    }
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return error_print(error_usage("usage: key_times PTOP FOLDER [TEXT]"));
    SCOPED(free) char *server = xasprintf("%s/server.ptop", argv[2]);
    SCOPED(free) char *compiler = xasprintf("%s/compiler.ptop", argv[2]);
    struct error *error = write_profile(server, SERVER);
    error = error ? error : write_profile(compiler, COMPILER);
    printf("%d samples in %d functions, on a 160x50 screen; median and worst ms\n%-34s %15s %15s "
           "%7s\n",
           SAMPLES, FUNCTIONS, "", "server", "compiler", "target");
    bool all_met = true;
    for (size_t i = 0; !error && i < ARRAY_LENGTH(scenes); i++)
        if (argc == 3 || strstr(scenes[i].name, argv[3]))
            error = play(&scenes[i], argv[1], (char *[]){server, compiler}, &all_met);
    return error ? error_print(error) : all_met ? EXIT_SUCCESS : EXIT_FAILURE;
}
