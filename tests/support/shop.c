#include "support/shop.h"

#include "base/clock.h"
#include "formats/snapshot.h"
#include "model/counters/log.h"
#include "support/profile.h"
#include "support/tty.h"

#include <string.h>

#define TICK (NS_PER_SECOND / 2)
enum { TICKS = 80, CPUS = 4, SPIKE_TICK = 16 };

#define LIBC "libc.so.6`"
#define KERNEL "[kernel]`"
#define SERVE LIBC "start_thread;shop`serve;"
#define SORT_OF(type)                                                                              \
    "shop`std::__introsort_loop<__gnu_cxx::__normal_iterator<shop::" type "*, std::vector<shop::"  \
    "Row, std::allocator<shop::Row> > >, long>(__gnu_cxx::__normal_iterator<shop::Row*>, long)"

static const struct load {
    const char *comm;
    int32_t pid, tid;
    uint16_t cpu;
    unsigned first, last; /* samples in the first and in the last tick */
    const char *stack;
} loads[] = {
    {"shop", 700, 701, 0, 180, 180, SERVE "shop`get_item;shop`dict_find"},
    {"shop", 700, 702, 1, 60, 60, SERVE "shop`put_item;shop`dict_find"},
    {"shop", 700, 702, 1, 20, 178, SERVE "shop`put_item;shop`dict_grow"},
    {"shop", 700, 701, 0, 50, 50, SERVE "shop`get_item;shop`parse_request"},
    {"shop", 700, 701, 0, 24, 24, SERVE "shop`list_items;" SORT_OF("Price")},
    {"shop", 700, 702, 1, 16, 16, SERVE "shop`list_items;" SORT_OF("Rating")},
    {"shop", 700, 701, 0, 8, 8, SERVE "shop`get_item"},
    {"shop", 700, 701, 0, 4, 4, LIBC "start_thread;shop`serve"},
    {"shop", 700, 702, 1, 45, 45, SERVE "shop`put_item;shop`dict_grow;" LIBC "malloc"},
    {"shop", 700, 701, 0, 30, 30, SERVE "shop`get_item;" LIBC "memcpy"},
    {"shop", 700, 701, 0, 70, 70, SERVE LIBC "write;" KERNEL "ksys_write;" KERNEL "tcp_sendmsg"},
    {"shop", 700, 702, 1, 12, 12, SERVE LIBC "write;" KERNEL "ksys_write"},
    {"postgres", 410, 410, 2, 189, 31, "postgres`main;postgres`ExecScan;postgres`heap_getnext"},
    {"postgres", 410, 410, 2, 40, 40, "postgres`main;postgres`ExecScan"},
    {"postgres", 410, 410, 2, 25, 25, "postgres`main;" LIBC "read;" KERNEL "copy_to_user"},
    {"node", 950, 950, 3, 36, 36, "node`main;[jit]`renderPage"},
    {"sshd", 88, 88, 3, 1, 1, "sshd`main;" KERNEL "do_select"},
};

static const struct load spike = {"backup", 990, 990, 3, 450, 450, "backup`main;backup`crc32"};
static const struct load unnamed = {
    "node", 950, 950, 3, 90, 90, "libssl.so.3`[libssl.so.3+0x2f00]"};

static object_id object_named(struct store *store, const char *name, size_t length)
{
    struct code_object object = {store_string_n(store, name, length)};
    const char *text = store_text(store, object.name);
    object.kind = strcmp(text, "[kernel]") == 0 ? CODE_KERNEL
                  : strcmp(text, "[jit]") == 0  ? CODE_JIT
                  : strstr(text, ".so")         ? CODE_LIBRARY
                                                : CODE_PROGRAM;
    bool is_stripped = strstr(text, "libssl");
    object.origin =
        store_string(store, is_stripped ? "none: the file is stripped" : "symbol table");
    object.advice =
        store_string(store, is_stripped ? "install libssl3-dbgsym to name libssl.so.3" : "");
    return store_object(store, object);
}

static stack_id stack_of(struct store *store, const char *text)
{
    SCOPED_VALUE(string_list_deinit) string_list frames = {0};
    string_list_split(&frames, text, ';');
    stack_id stack = STACK_ROOT;
    VEC_FOR_EACH (each, &frames) {
        const char *name = strchr(*each, '`') + 1;
        object_id object = object_named(store, *each, (size_t)(name - 1 - *each));
        frame_id frame = store_frame(store, object, hash_text(name) % 0x100000);
        store->frames.items[frame].function =
            store_function(store, object, store_string(store, name),
                           store_string_n(store, name, strcspn(name, "<")));
        stack = store_stack(store, stack, frame);
    }
    return stack;
}

/* Returns the CPU time that it stands for. */
static uint64_t add_load(struct store *store, const struct load *load, unsigned tick,
                         uint16_t event)
{
    uint64_t samples = (load->first * (TICKS - 1 - tick) + load->last * tick) / (TICKS - 1);
    uint64_t period = event ? samples * 10 : samples * TICK / 480;
    struct task task = {load->pid, load->tid, store_string(store, load->comm)};
    store_add(store, tick * TICK,
              (struct cell){store_task(store, task), stack_of(store, load->stack), 0, load->cpu,
                            event, samples, period});
    store_tally(store, tick * TICK, event)->whole_stacks += samples;
    return period;
}

static struct counter_log *create_counters(void)
{
    static const char *const names[] = {"cpu-clock", KIND_BUSY_TIME, "context-switches",
                                        "page-faults"};
    struct counter_log *log = counter_log_create();
    log->cpu_count = CPUS;
    log->cpu_wide = true;
    log->missing = "No GHz, IPC or branch misses: this machine has no hardware counters.";
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        counter_log_add_counter(log, (struct counter){names[i], names[i], "", "",
                                                      i < 2 ? "msec" : "", i < 2 ? 1e-6 : 1});
    for (int32_t cpu = 0; cpu < CPUS; cpu++)
        counter_log_add_site(log, (struct counter_site){cpu, cpu / 2, 0, 0, 0, -1, ""});
    return log;
}

static void add_counts(struct counter_log *log, unsigned tick, const uint64_t busy[CPUS])
{
    struct counter_interval *interval =
        counter_log_add_interval(log, tick * TICK, (tick + 1) * TICK);
    for (uint32_t cpu = 0; cpu < CPUS; cpu++) {
        uint64_t values[] = {TICK, MIN(busy[cpu], TICK), 100 + 50 * cpu, cpu == 1 ? 4 * tick : 10};
        for (uint32_t i = 0; i < ARRAY_LENGTH(values); i++)
            VEC_PUSH(&interval->readings, (struct counter_reading){i, cpu, values[i], TICK, TICK});
    }
}

struct store *shop_create(unsigned extras)
{
    struct store *store = profile_create();
    store->events.items[0].frequency = 960;
    store->slice_length = TICK;
    store->cpu_count = CPUS;
    store->counters = create_counters();
    store_set_fact(store, FACT_TARGET, "whole machine");
    store_set_fact(store, FACT_HOST, "web1");
    if (extras & SHOP_TWO_EVENTS)
        VEC_PUSH(&store->events,
                 (struct sampled_event){store_string(store, "page-faults"),
                                        store_string(store, "events"), 0, 10, true});
    for (unsigned tick = 0; tick < TICKS; tick++) {
        uint64_t busy[CPUS] = {0};
        for (const struct load *load = loads; load < loads + ARRAY_LENGTH(loads); load++) {
            busy[load->cpu] += add_load(store, load, tick, 0);
            if (extras & SHOP_TWO_EVENTS && strstr(load->stack, "dict_grow"))
                add_load(store, load, tick, 1);
        }
        if (tick == SPIKE_TICK)
            busy[spike.cpu] += add_load(store, &spike, tick, 0);
        if (extras & SHOP_TROUBLE) {
            busy[unnamed.cpu] += add_load(store, &unnamed, tick, 0);
            store_tally(store, tick * TICK, 0)->lost += 2;
            store_tally(store, tick * TICK, 0)->throttled += tick == 3;
        }
        add_counts(store->counters, tick, busy);
    }
    if (extras & SHOP_TROUBLE)
        store_notice(store, "kernel addresses were hidden");
    store_seal(store, TICKS * TICK);
    return store;
}

void shop_write_store(const char *path, struct store *store)
{
    SCOPED_VALUE(query_deinit) struct query query;
    query_init(&query);
    query.hierarchy = true;
    query.absolute = false;
    SCOPED(fclose) FILE *file = fopen(path, "we");
    assert_non_null(file);
    assert_ok(snapshot_write(file, store, &query));
    store_destroy(store);
}

void shop_write(const char *path, unsigned extras)
{
    shop_write_store(path, shop_create(extras));
}

struct tty *shop_open(int columns, int lines, unsigned extras, const char *flags)
{
    shop_write("shop.ptop", extras);
    struct tty *tty = tty_start(columns, lines, PTOP " report %s shop.ptop", flags);
    tty_await(tty, "q quit");
    return tty;
}
