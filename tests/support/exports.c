#include "support/exports.h"

#include "base/clock.h"
#include "formats/format.h"
#include "formats/read.h"
#include "model/counters/log.h"
#include "support/test.h"

#include <inttypes.h>
#include <string.h>

const char *const hostile_names[] = {
    "</script><script>window.hacked=1</script>",
    "<img src=x onerror=\"window.hacked=1\">",
    "=cmd()",
    "a;b",
    "say \"hi\", it's",
    "two\nlines",
    "\x1b[31mred",
    "back\\slash\\",
    "]]>&amp;<!--",
    "caf\xc3\xa9 \xff",
    "ends in 12",
    NULL,
};

static string_id random_name(struct store *store, uint64_t *seed, const char *stem, uint32_t count)
{
    if (!test_random(seed, 4))
        return store_string(store,
                            hostile_names[test_random(seed, ARRAY_LENGTH(hostile_names) - 1)]);
    SCOPED(free) char *name = xasprintf("%s%u", stem, test_random(seed, count));
    return store_string(store, name);
}

static function_id random_function(struct store *store, uint64_t *seed, object_id object)
{
    string_id short_name = random_name(store, seed, "function", 20);
    SCOPED(free) char *name = xasprintf("%s(int)", store_text(store, short_name));
    return store_function(store, object, store_string(store, name), short_name);
}

static void add_frames(struct store *store, uint64_t *seed)
{
    static const char *const paths[] = {"/bin/app", "/lib/libc.so.6", "/[kernel.kallsyms]"};
    for (size_t i = 0; i < ARRAY_LENGTH(paths); i++) {
        struct code_object code = {
            .name = store_string(store, strrchr(paths[i], '/') + 1),
            .path = store_string(store, paths[i] + (i == 2)),
            .build_id = store_string(store, i ? "" : "00c0ffee"),
            .kind = (enum code_kind)(CODE_PROGRAM + i),
            .origin = store_string(store, "its symbol table"),
        };
        object_id object = store_object(store, code);
        for (uint32_t count = 1 + test_random(seed, 15); count; count--) {
            uint64_t offset = (i == 2 ? 0xffffffff81000000 : 0) + test_random(seed, 100000);
            frame_id id = store_frame(store, object, offset);
            function_id function = random_function(store, seed, object);
            location_id location = LOCATION_NONE;
            for (uint32_t depth = test_random(seed, 4); depth; depth--) {
                function_id inner = location ? random_function(store, seed, object) : function;
                string_id file = random_name(store, seed, "/src/file", 3);
                location = store_location(
                    store, (struct location){inner, file, 1 + test_random(seed, 900), location});
            }
            store->frames.items[id].function = function;
            store->frames.items[id].location = location;
        }
    }
}

static void add_counters(struct store *store, uint64_t *seed)
{
    struct counter_log *log = store->counters = counter_log_create();
    log->title = counter_log_text(log, "'app'");
    log->cpu_count = 2;
    counter_log_add_counter(
        log, (struct counter){
                 .name = "task-clock", .kind = "task-clock", .unit = "msec", .scale = 1e-6});
    counter_log_add_counter(
        log, (struct counter){
                 .name = "cycles", .kind = "cycles", .scale = 1, .state = COUNTER_UNSUPPORTED});
    counter_log_add_site(log, COUNTER_SITE_NOWHERE);
    for (uint64_t i = 0; i < 2; i++) {
        uint64_t busy = 1 + test_random(seed, 1000000000);
        struct counter_interval *interval =
            counter_log_add_interval(log, i * NS_PER_SECOND, (i + 1) * NS_PER_SECOND);
        VEC_PUSH(&interval->readings, {0, 0, busy, busy, busy});
    }
}

struct store *random_profile(uint64_t seed)
{
    struct store *store = store_create();
    string_id events = store_string(store, "events");
    VEC_PUSH(&store->events,
             {store_string(store, "cpu-clock"), store_string(store, "ns"), 999, 0, true});
    VEC_PUSH(&store->events, {store_string(store, "page-faults"), events, 0, 100, true});
    store_set_fact(store, FACT_HOST, "db7");
    store_set_fact(store, FACT_TARGET, hostile_names[0]);
    store_notice(store, "%s", hostile_names[1]);
    store->cpu_count = 2;
    store->clock_origin = 123456789;
    add_frames(store, &seed);
    add_counters(store, &seed);
    for (int32_t tid = 100; tid < 105; tid++)
        store_task(
            store,
            (struct task){.pid = 100, .tid = tid, .comm = random_name(store, &seed, "thread", 3)});

    for (uint32_t i = 0, count = 1 + test_random(&seed, 400); i < count; i++) {
        /* Often a branch off an earlier stack, as in real programs. */
        stack_id stack =
            test_random(&seed, 2) ? test_random(&seed, (uint32_t)store->stacks.count) : 0;
        if (!stack && !test_random(&seed, 8))
            stack = store_stack(store, STACK_ROOT, FRAME_TRUNCATED);
        bool needs_more = !stack || store->stacks.items[stack].frame == FRAME_TRUNCATED;
        for (uint32_t depth = test_random(&seed, 4) + needs_more; depth; depth--) {
            frame_id frame = test_random(&seed, (uint32_t)store->frames.count);
            stack = store_stack(store, stack, frame == FRAME_TRUNCATED ? FRAME_UNKNOWN : frame);
        }
        uint64_t time = 2 * NS_PER_SECOND * i / count;
        struct cell cell = {.stack = stack, .samples = 1};
        cell.task = test_random(&seed, (uint32_t)store->tasks.count);
        cell.cpu = test_random(&seed, 8) ? (uint16_t)test_random(&seed, 2) : CPU_UNKNOWN;
        cell.event = i && !test_random(&seed, 4);
        cell.period = test_random(&seed, 2) ? 1001001 : 1 + test_random(&seed, UINT32_MAX);
        store_add(store, time, cell);
        store_tally(store, time, cell.event)->whole_stacks += test_random(&seed, 2);
        store_tally(store, time, cell.event)->lost += !test_random(&seed, 50);
    }
    store_seal(store, 2 * NS_PER_SECOND);
    return store;
}

struct buffer export_bytes(const char *name, const struct store *store, const struct query *query)
{
    SCOPED_VALUE(query_deinit) struct query plain;
    query_init(&plain);
    const struct format *format;
    assert_ok(format_choose(name, NULL, &format));
    struct buffer bytes = {0};
    FILE *out = open_memstream(&bytes.bytes, &bytes.size);
    assert_ok(format->write(out, store, query ? query : &plain));
    fclose(out);
    bytes.capacity = bytes.size + 1;
    return bytes;
}

char *export_text(const char *name, const struct store *store, const struct query *query)
{
    struct buffer bytes = export_bytes(name, store, query);
    return buffer_release(&bytes);
}

struct listed {
    char *what;
    uint64_t samples, period;
};

static int compare_listed(const void *first, const void *second)
{
    return strcmp(((const struct listed *)first)->what, ((const struct listed *)second)->what);
}

static char *describe(const struct store *store, const struct cell *cell, uint64_t time)
{
    struct buffer text = {0};
    const struct task *task = &store->tasks.items[cell->task];
    buffer_printf(&text, "%" PRIu64 " %s %d/%d cpu %u", time, store_text(store, task->comm),
                  task->pid, task->tid, cell->cpu);
    for (struct walk w = walk_start(store, cell->stack, true); w.stack; walk_next(store, &w)) {
        const struct frame *frame = &store->frames.items[store->stacks.items[w.stack].frame];
        const struct code_object *object = &store->objects.items[frame->object];
        const struct function *function = &store->functions.items[w.function];
        const struct location *location = &store->locations.items[w.location];
        buffer_printf(&text, " < %s = %s at %s:%u in %s %s %s %d +%" PRIx64,
                      store_text(store, function->name),
                      store_function_name(store, w.function, false),
                      store_text(store, location->file), location->line,
                      store_text(store, object->name), store_text(store, object->path),
                      store_text(store, object->build_id), object->kind, frame->offset);
    }
    return buffer_release(&text);
}

char *profile_listing(const struct store *store, uint16_t event, bool times)
{
    SCOPED(vec) VEC(struct listed) lines = {0};
    VEC_FOR_EACH (slice, &store->slices)
        VEC_FOR_EACH (cell, &slice->cells)
            if (cell->event == event)
                VEC_PUSH(&lines, {describe(store, cell, times ? slice->start + slice->end : 0),
                                  cell->samples, cell->period});
    VEC_SORT(&lines, compare_listed);
    struct buffer text = {0};
    for (size_t i = 0; i < lines.count; i++) {
        struct listed *line = &lines.items[i];
        if (i + 1 < lines.count && compare_listed(line, line + 1) == 0) {
            line[1].samples += line->samples;
            line[1].period += line->period;
        } else {
            buffer_printf(&text, "%s: %" PRIu64 " %" PRIu64 "\n", line->what, line->samples,
                          line->period);
        }
        free(line->what);
    }
    return buffer_release(&text);
}

struct store *import_bytes(const void *bytes, size_t size, struct query *query)
{
    QUERY(unwanted);
    struct store *store = NULL;
    assert_ok(profile_read(bytes, size, "it", &store, query ? query : &unwanted));
    return store;
}

struct error *import_error(const void *bytes, size_t size)
{
    QUERY(query);
    SCOPED(store_destroy) struct store *store = NULL;
    TRY(profile_read(bytes, size, "it", &store, &query));
    /* What can be read can be shown. */
    free(export_text("json", store, &query));
    free(export_text("folded", store, &query));
    return NULL;
}
