#include "engine/events/generic.h"

#include <string.h>

#define HARDWARE(config) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config
#define SOFTWARE(config) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config

static const struct generic_event named_events[] = {
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), "clock cycles while not halted"},
    {"instructions", NULL, HARDWARE(INSTRUCTIONS), "instructions retired"},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), "branches retired"},
    {"branch-misses", NULL, HARDWARE(BRANCH_MISSES), "mispredicted branches"},
    {"cache-references", NULL, HARDWARE(CACHE_REFERENCES), "accesses to an outer cache"},
    {"cache-misses", NULL, HARDWARE(CACHE_MISSES), "misses in that cache"},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
     "cycles with nothing to issue"},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
     "cycles with nothing retired"},
    {"bus-cycles", NULL, HARDWARE(BUS_CYCLES), "cycles of the bus clock"},
    {"ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), "cycles at the nominal frequency"},

    {"cpu-clock", NULL, SOFTWARE(CPU_CLOCK), "time by each CPU's clock"},
    {"task-clock", NULL, SOFTWARE(TASK_CLOCK), "time that tasks spent on a CPU"},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS), "page faults"},
    {"minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), "page faults served from memory"},
    {"major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), "page faults that needed I/O"},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), "task switches", .in_kernel = true},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), "moves to another CPU",
     .in_kernel = true},
    {"cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES), "switches to another cgroup",
     .in_kernel = true},
    {"alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS), "unaligned accesses that trapped"},
    {"emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS), "instructions that were emulated"},
    {"dummy", NULL, SOFTWARE(DUMMY), "nothing"},
    {"bpf-output", NULL, SOFTWARE(BPF_OUTPUT), "output of BPF programs"},

    {"duration_time", .help = "elapsed time", .tool = TOOL_DURATION},
    {"user_time", .help = "CPU time in user mode", .tool = TOOL_USER_TIME},
    {"system_time", .help = "CPU time in the kernel", .tool = TOOL_SYSTEM_TIME},
    {"busy-time", .help = "time in which CPUs were not idle", .tool = TOOL_BUSY_TIME},
};

/* A cache event is CACHE[-OPERATION][-RESULT]. Each table is in the kernel's order. */
enum { MOST_SPELLINGS = 5 };
typedef const char *const spellings[MOST_SPELLINGS];

static spellings caches[] = {
    {"L1-dcache", "l1-d", "l1d", "L1-data"},
    {"L1-icache", "l1-i", "l1i", "L1-instruction"},
    {"LLC", "L2"},
    {"dTLB", "d-tlb", "Data-TLB"},
    {"iTLB", "i-tlb", "Instruction-TLB"},
    {"branch", "bpu", "btb", "bpc"},
    {"node"},
};
static spellings operations[] = {
    {"load", "loads", "read"},
    {"store", "stores", "write"},
    {"prefetch", "prefetches", "speculative-read", "speculative-load"},
};
static spellings results[] = {{"refs", "reference", "ops", "access"}, {"misses", "miss"}};

enum {
    CACHE_EVENT_COUNT = ARRAY_LENGTH(caches) * ARRAY_LENGTH(operations) * ARRAY_LENGTH(results)
};

static struct generic_event cache_event(size_t cache, size_t operation, size_t miss)
{
    struct generic_event event = {
        .type = PERF_TYPE_HW_CACHE,
        .config = cache | operation << 8 | miss << 16,
        .help = "",
    };
    snprintf(event.name, sizeof event.name, "%s-%s%s", caches[cache][0],
             operations[operation][miss ? 0 : 1], miss ? "-misses" : "");
    return event;
}

bool generic_event_at(size_t index, struct generic_event *event)
{
    if (index < ARRAY_LENGTH(named_events)) {
        *event = named_events[index];
        return true;
    }
    index -= ARRAY_LENGTH(named_events);
    if (index >= CACHE_EVENT_COUNT)
        return false;
    size_t access = index / ARRAY_LENGTH(results);
    *event = cache_event(access / ARRAY_LENGTH(operations), access % ARRAY_LENGTH(operations),
                         index % ARRAY_LENGTH(results));
    return true;
}

/* Steps over one spelling and the dash after it, and sets `*row`. */
static bool take_word(const char **text, spellings *table, size_t rows, size_t *row)
{
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < MOST_SPELLINGS && table[i][j]; j++) {
            size_t length = strlen(table[i][j]);
            if (strncasecmp(*text, table[i][j], length) != 0)
                continue;
            const char *rest = *text + length;
            if (*rest && (*rest != '-' || !rest[1]))
                continue;
            *text = *rest ? rest + 1 : rest;
            *row = i;
            return true;
        }
    }
    return false;
}

bool generic_event_find(const char *name, struct generic_event *event)
{
    for (size_t i = 0; i < ARRAY_LENGTH(named_events); i++) {
        *event = named_events[i];
        if (strcasecmp(name, event->name) == 0 ||
            (event->alias && strcasecmp(name, event->alias) == 0))
            return true;
    }
    size_t cache, operation = 0, miss = 0;
    if (!take_word(&name, caches, ARRAY_LENGTH(caches), &cache))
        return false;
    bool result_first = take_word(&name, results, ARRAY_LENGTH(results), &miss);
    take_word(&name, operations, ARRAY_LENGTH(operations), &operation);
    if (!result_first)
        take_word(&name, results, ARRAY_LENGTH(results), &miss);
    *event = cache_event(cache, operation, miss);
    return !*name;
}
