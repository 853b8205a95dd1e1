/* view_times [SNAPSHOT]: times the building of each view under several filters. With no file it
 * makes up a profile like a compiler's: deep stacks of which few repeat. */
#include "base/clock.h"
#include "base/file.h"
#include "formats/snapshot.h"
#include "model/view.h"

#include <string.h>

enum { SAMPLES = 1000000, FUNCTIONS = 100000, SITES = 4, OBJECTS = 40, THREADS = 32, CPUS = 16 };
enum { SECONDS = 60, ROUNDS = 3, TARGET_MS = 100 };

static const struct job {
    const char *name;
    enum view_kind view;
    bool flat, inverted, totals;
    const char *search;
} jobs[] = {
    {"tree", VIEW_TREE},
    {"flat", VIEW_TREE, .flat = true},
    {"totals", VIEW_TREE, .totals = true},
    {"functions", VIEW_FUNCTIONS},
    {"calls", VIEW_CALLS},
    {"inverted", VIEW_CALLS, .inverted = true},
    {"flame", VIEW_FLAME},
    {"icicle", VIEW_FLAME, .inverted = true},
    {"search", VIEW_FLAME, .search = "e"},
    {"timeline", VIEW_TIMELINE},
    {"callers", VIEW_FOCUS},
    {"annotate", VIEW_ANNOTATE},
};
static const char *const filters[] = {"", "!ab", "!under:ab", "!cpu:1"};

/* Small numbers are much the likeliest, as hot functions are. */
static uint32_t skewed(uint64_t *seed, uint32_t bound)
{
    double share = (double)(hash_number(++*seed) >> 11) / 0x1p53;
    return (uint32_t)(share * share * share * bound);
}

static void add_function(struct store *store, uint32_t number)
{
    SCOPED(free) char *library = xasprintf("lib%u.so", number % OBJECTS);
    SCOPED(free) char *name = xasprintf("module_%u::Worker::step_%x", number % 977, number);
    object_id object = store_object(
        store, (struct code_object){store_string(store, library), .kind = CODE_LIBRARY});
    string_id text = store_string(store, name);
    function_id function = store_function(store, object, text, text);
    for (uint32_t site = 0; site < SITES; site++)
        store_named_frame(store, (struct frame){number * SITES + site, object, function});
}

static struct store *make_up_profile(void)
{
    struct store *store = store_create();
    VEC_PUSH(&store->events, (struct sampled_event){store_string(store, "cpu-clock"),
                                                    store_string(store, "ns"), 999, 0, true});
    frame_id first = (frame_id)store->frames.count;
    for (uint32_t number = 0; number < FUNCTIONS; number++)
        add_function(store, number);
    uint64_t seed = 1;
    SCOPED(free) stack_id *stacks = xcalloc(SAMPLES, sizeof *stacks);
    for (uint64_t i = 0; i < SAMPLES; i++) {
        /* A stack leaves an earlier one a little before its end. */
        stack_id stack = i ? stacks[hash_number(i) % i] : STACK_ROOT;
        for (uint32_t up = skewed(&seed, 4); up && store->stacks.items[stack].parent; up--)
            stack = store->stacks.items[stack].parent;
        for (uint32_t down = 2 + skewed(&seed, 11); down; down--)
            stack = store_stack(store, stack, first + skewed(&seed, FUNCTIONS * SITES));
        stacks[i] = stack;
        int32_t thread = (int32_t)skewed(&seed, THREADS);
        SCOPED(free) char *comm = xasprintf("server-%d", thread / 8);
        task_id task =
            store_task(store, (struct task){100, 100 + thread, store_string(store, comm)});
        store_add(store, i * SECONDS * NS_PER_SECOND / SAMPLES,
                  (struct cell){task, stack, 0, (uint16_t)(i % CPUS), 0, 1, NS_PER_MS});
    }
    store_seal(store, SECONDS * NS_PER_SECOND);
    return store;
}

static struct error *read_profile(const char *path, struct store **store)
{
    SCOPED_VALUE(buffer_deinit) struct buffer file = {0};
    TRY(file_read(path, SIZE_MAX / 2, &file));
    SCOPED_VALUE(query_deinit) struct query saved = {0};
    return snapshot_read(file.bytes, file.size, path, store, &saved);
}

static uint64_t hottest_function(const struct store *store)
{
    SCOPED(view_destroy) struct view *view = view_create(store, &(struct query){VIEW_FOCUS});
    return view->query.function;
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static double median_ms(const struct store *store, const struct job *job, const char *filter,
                        uint64_t function)
{
    SCOPED_VALUE(query_deinit) struct query query;
    query_init(&query);
    query.view = job->view;
    query.hierarchy = !job->flat;
    query.totals = job->totals;
    query.inverted = job->inverted;
    query.search = job->search ? xstrdup(job->search) : NULL;
    query.function = function;
    query.fold_rule = FOLD_HOT;
    query.page_rows = 45;
    if (*filter)
        string_list_add(&query.filters, filter);
    double times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t start = clock_now();
        SCOPED(view_destroy) struct view *view = view_create(store, &query);
        times[round] = (double)(clock_now() - start) / NS_PER_MS;
    }
    qsort(times, ROUNDS, sizeof *times, compare_times);
    return times[ROUNDS / 2];
}

int main(int argc, char **argv)
{
    SCOPED(store_destroy) struct store *store = argc > 1 ? NULL : make_up_profile();
    struct error *error = store ? NULL : read_profile(argv[1], &store);
    if (error)
        return error_print(error);
    size_t cells = 0;
    VEC_FOR_EACH (slice, &store->slices)
        cells += slice->cells.count;
    printf("%zu cells, %zu stack nodes, %zu frames, %zu functions; median ms, target %d\n%-10s",
           cells, store->stacks.count, store->frames.count, store->functions.count, TARGET_MS,
           "filter");
    for (size_t i = 0; i < ARRAY_LENGTH(filters); i++)
        printf(" %10s", *filters[i] ? filters[i] : "none");
    uint64_t function = hottest_function(store);
    const char *only = getenv("ONLY_VIEW");
    bool all_met = true;
    for (const struct job *job = jobs; job < jobs + ARRAY_LENGTH(jobs); job++) {
        if (only && strcmp(only, job->name) != 0)
            continue;
        printf("\n%-10s", job->name);
        bool met = true;
        for (size_t i = 0; i < ARRAY_LENGTH(filters); i++) {
            double ms = median_ms(store, job, filters[i], function);
            printf(" %10.1f", ms);
            met &= ms <= TARGET_MS;
        }
        fputs(met ? "" : "  MISSED", stdout);
        all_met &= met;
    }
    putchar('\n');
    return all_met ? EXIT_SUCCESS : EXIT_FAILURE;
}
