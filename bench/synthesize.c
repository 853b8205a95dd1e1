/* synthesize samples|stacks|threads|processes|mappings COUNT FILE: writes a perf.data that has so
 * many of one thing, and prints the kallsyms that names its functions. */
#include "base/hash.h"
#include "support/perf_data.h"

#include <inttypes.h>
#include <string.h>

enum { PARENT = 100, FUNCTIONS = 4096, FUNCTION_SIZE = 256, DEPTH = 8, FEW_STACKS = 1000 };
enum { LIBRARY_SIZE = 1 << 16, SAMPLES_EACH = 4, ROUND = 2000 };
static const uint64_t KERNEL = 0xffffffff81000000, PROGRAM = 0x400000, LIBRARIES = 0x7f0000000000;

static void add_sample(struct perf_data *data, uint32_t pid, uint32_t tid, uint64_t stack,
                       uint64_t caller)
{
    uint64_t chain[DEPTH + 3] = {PERF_CONTEXT_KERNEL, [DEPTH + 1] = PERF_CONTEXT_USER, caller};
    /* As in real programs, stacks share their outer frames. */
    for (unsigned depth = 0; depth < DEPTH; depth++)
        chain[depth + 1] =
            KERNEL + 8 + hash_pair(depth, stack >> 2 * depth) % FUNCTIONS * FUNCTION_SIZE;
    perf_data_sample(data, (struct written_sample){pid, chain[1], 1000, tid,
                                                   .chain = {chain, ARRAY_LENGTH(chain)}});
}

/* Each lies below the one before, as mmap places them. */
static uint64_t map_library(struct perf_data *data, uint32_t pid, uint32_t index)
{
    SCOPED(free) char *path = xasprintf("/nowhere/lib%" PRIu32 ".so", index);
    uint64_t start = LIBRARIES - (uint64_t)index * LIBRARY_SIZE;
    perf_data_map(data, pid, start, LIBRARY_SIZE, path);
    return start;
}

static void add_one(struct perf_data *data, const char *thing, uint32_t index)
{
    uint32_t pid = PARENT, tid = PARENT + 1 + index;
    uint64_t caller = PROGRAM;
    if (strcmp(thing, "samples") == 0 || strcmp(thing, "stacks") == 0) {
        add_sample(data, pid, pid, strcmp(thing, "stacks") == 0 ? index : index % FEW_STACKS,
                   caller);
        return;
    }
    if (strcmp(thing, "mappings") == 0) {
        tid = pid;
        caller = map_library(data, pid, index);
    } else if (strcmp(thing, "threads") == 0) {
        perf_data_fork(data, PARENT, pid, tid);
    } else {
        pid = tid;
        perf_data_fork(data, PARENT, pid, tid);
        perf_data_exec(data, pid, "child");
        for (uint32_t library = 0; library < 5; library++)
            caller = map_library(data, pid, library);
    }
    for (uint32_t i = 0; i < SAMPLES_EACH; i++)
        add_sample(data, pid, tid, (index + i) % FEW_STACKS, caller);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    for (unsigned i = 0; i <= FUNCTIONS; i++)
        printf("%" PRIx64 " T function_%u\n", KERNEL + (uint64_t)i * FUNCTION_SIZE, i);
    PERF_DATA data = {0};
    perf_data_event(&data, "cycles", USUAL_FIELDS | PERF_SAMPLE_CALLCHAIN);
    perf_data_map(&data, UINT32_MAX, KERNEL, (uint64_t)FUNCTIONS * FUNCTION_SIZE,
                  "[kernel.kallsyms]_text");
    perf_data_exec(&data, PARENT, "parent");
    perf_data_map(&data, PARENT, PROGRAM, LIBRARY_SIZE, "/nowhere/parent");
    for (uint32_t i = 0, count = (uint32_t)strtoul(argv[2], NULL, 10); i < count; i++) {
        add_one(&data, argv[1], i);
        if (i % ROUND == 0)
            perf_data_end_round(&data);
    }
    return !perf_data_write(&data, argv[3], LAYOUT_FILE);
}
