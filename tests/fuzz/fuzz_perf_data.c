/* perf.data, in the layouts of a file and of a pipe, with samples or with counts. */
#include "engine/recording/recording.h"
#include "fuzz/exercise.h"
#include "model/counters/log.h"
#include "support/exports.h"

#include <fcntl.h>
#include <zstd.h>

enum { PID = 4000001, ID = 7, CODE = 0x400000, FILE_HEADER_SIZE = 104 };
#define KERNEL UINT64_C(0xffffffff81000000)
#define TASK ((uint64_t)PID << 32 | PID)
#define USUAL_FIELDS                                                                               \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |                \
     PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)
#define RARE_FIELDS                                                                                \
    (PERF_SAMPLE_READ | PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER |       \
     PERF_SAMPLE_STACK_USER | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_CGROUP |     \
     PERF_SAMPLE_ADDR)

static struct perf_event_attr attr_of(unsigned event)
{
    return (struct perf_event_attr){
        .type = event ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
        .size = sizeof(struct perf_event_attr),
        .sample_type = USUAL_FIELDS | PERF_SAMPLE_CALLCHAIN | (event ? RARE_FIELDS : 0),
        .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID,
        .sample_regs_user = 0x1c0,
        .sample_id_all = 1,
    };
}

/* Makes a record of the body and the text, and empties the body. */
static void add_record(struct buffer *out, uint32_t type, uint16_t misc, struct buffer *body,
                       const char *text)
{
    if (text)
        buffer_add(body, text, strlen(text) + 1);
    while (body->size % 8)
        buffer_add_char(body, 0);
    if (type != PERF_RECORD_SAMPLE && type < TOOL_RECORD_ATTR)
        ADD_U64(body, TASK, 1000000 * out->size, 1, ID);
    ADD_U32(out, type);
    ADD_U16(out, misc, (uint16_t)(8 + body->size));
    buffer_add(out, buffer_text(body), body->size);
    buffer_deinit(body);
}

#define RECORD(out, type, misc, text, ...)                                                         \
    ({                                                                                             \
        struct buffer body_ = {0};                                                                 \
        ADD_U64(&body_, __VA_ARGS__);                                                              \
        add_record(out, type, misc, &body_, text);                                                 \
    })

static void add_samples(struct buffer *out)
{
    const uint16_t user = PERF_RECORD_MISC_USER, kernel = PERF_RECORD_MISC_KERNEL;
    RECORD(out, PERF_RECORD_MMAP, kernel, "[kernel.kallsyms]_text", UINT64_MAX, KERNEL, 4096,
           KERNEL);
    RECORD(out, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, "app", TASK);
    RECORD(out, PERF_RECORD_MMAP2, user, "/app", TASK, CODE, 4096, 0, 1, 2, 3, 5);
    RECORD(out, PERF_RECORD_MMAP, user, "//anon", TASK, 2 * CODE, 4096, 0);
    RECORD(out, PERF_RECORD_KSYMBOL, 0, "bpf_prog", KERNEL + 8192, 64);
    RECORD(out, PERF_RECORD_CGROUP, 0, "/system.slice/docker-0123456789ab.scope", 9);
    RECORD(out, PERF_RECORD_FORK, 0, NULL, TASK + 1, TASK + 1, 1);
    RECORD(out, PERF_RECORD_SAMPLE, kernel, NULL, ID, KERNEL + 1, TASK, 900000000, 1, 1000, 5,
           PERF_CONTEXT_KERNEL, KERNEL + 1, PERF_CONTEXT_USER, CODE + 1, 2 * CODE);
    RECORD(out, TOOL_RECORD_FINISHED_ROUND, 0, NULL, 0);
    RECORD(out, PERF_RECORD_SAMPLE, user, NULL, ID + 1, CODE, TASK, 910000000, CODE + 8, 0, 10,
           /* counts */ 2, 5, ID, 6, ID + 1, /* chain */ 1, CODE, /* raw */ 4,
           /* branches */ 1, CODE, CODE + 9, 0x31, /* registers */ 2, 0x7008, 0x7000, CODE,
           /* stack */ 16, 0, CODE, 16, /* weight, source, cgroup */ 30, 0x68100142, 9);
    RECORD(out, PERF_RECORD_SAMPLE, kernel, NULL, ID, KERNEL, TASK, 920000000, 1, 1000, 4,
           PERF_CONTEXT_KERNEL, KERNEL, CONTEXT_USER_DEFERRED, 3);
    RECORD(out, KERNEL_RECORD_DEFERRED_CHAIN, 0, NULL, 3, 1, CODE + 2);
    RECORD(out, PERF_RECORD_LOST, 0, NULL, ID, 3);
    RECORD(out, PERF_RECORD_THROTTLE, 0, NULL, 1, ID, ID);
    RECORD(out, PERF_RECORD_READ, 0, NULL, TASK, 1, 5, ID);
    RECORD(out, PERF_RECORD_EXIT, 0, NULL, TASK, TASK, 1);
}

static void add_counts(struct buffer *out)
{
    RECORD(out, TOOL_RECORD_THREAD_MAP, 0, "fifteen-letters", 1, PID);
    RECORD(out, TOOL_RECORD_CPU_MAP, 0, NULL, 0x0001000000020000);
    RECORD(out, TOOL_RECORD_EVENT_UPDATE, 0, "joules", 0, ID + 1);
    RECORD(out, TOOL_RECORD_EVENT_UPDATE, 0, NULL, 1, ID + 1, 0x3fe0000000000000);
    for (uint64_t round = 1; round <= 2; round++) {
        for (uint64_t i = 0; i < 4; i++)
            RECORD(out, TOOL_RECORD_STAT, 0, NULL, ID + i % 2, i / 2, round * 500, round * 9,
                   round * 8);
        RECORD(out, TOOL_RECORD_STAT_ROUND, 0, NULL, 0, round * 1000000);
    }
}

#define NUMBER(byte) byte "\0\0\0"
#define STRING(three) "\4\0\0\0" three "\0"
#define WORD "\1\0\0\0\0\0\0\0"
static const struct {
    enum feature feature;
    const char *bytes;
    size_t size;
} features[] = {
#define FEATURE(name, bytes)                                                                       \
    {                                                                                              \
        FEATURE_##name, bytes, sizeof(bytes) - 1                                                   \
    }
    FEATURE(BUILD_IDS, NUMBER("\0") "\2\0\51\0" NUMBER("\0") "twenty-bytes-long-id\0\0\0\0/app\0"),
    FEATURE(HOSTNAME, STRING("db7")),
    FEATURE(OS_RELEASE, STRING("6.1")),
    FEATURE(ARCHITECTURE, NUMBER("\10") "aarch64\0"),
    FEATURE(CPU_COUNTS, NUMBER("\1") NUMBER("\1")),
    FEATURE(TOTAL_MEMORY, WORD),
    FEATURE(COMMAND_LINE, NUMBER("\2") STRING("prf") STRING("rec")),
    FEATURE(EVENT_NAMES, NUMBER("\1") NUMBER("\0") NUMBER("\0") STRING("clk")),
    FEATURE(CPU_TOPOLOGY, NUMBER("\1") STRING("0-1") NUMBER("\1") STRING("0,1") WORD),
    FEATURE(NUMA_TOPOLOGY, NUMBER("\1") NUMBER("\0") WORD WORD STRING("0-1")),
    FEATURE(PMU_NAMES, NUMBER("\1") NUMBER("\4") STRING("cpu")),
    FEATURE(GROUPS, NUMBER("\1") STRING("two") NUMBER("\0") NUMBER("\2")),
    FEATURE(CACHES, NUMBER("\1") NUMBER("\1") WORD WORD STRING("Dat") STRING("32K") STRING("0-1")),
    FEATURE(SAMPLE_TIMES, WORD WORD),
    FEATURE(COMPRESSION, WORD WORD NUMBER("\1")),
    FEATURE(CLOCK, WORD WORD WORD),
    FEATURE(HYBRID_TOPOLOGY, NUMBER("\1") STRING("big") STRING("0-1")),
};

static void seed_pipe(const struct buffer *data, bool has_features)
{
    struct buffer seed = {0}, body = {0};
    ADD_LITERAL(&seed, "PERFILE2\20\0\0\0\0\0\0\0");
    for (unsigned event = 0; event < 2; event++) {
        struct perf_event_attr attr = attr_of(event);
        buffer_add(&body, &attr, sizeof attr);
        ADD_U64(&body, ID + event);
        add_record(&seed, TOOL_RECORD_ATTR, 0, &body, NULL);
    }
    for (size_t i = 0; has_features && i < ARRAY_LENGTH(features); i++) {
        ADD_U64(&body, features[i].feature);
        buffer_add(&body, features[i].bytes, features[i].size);
        add_record(&seed, TOOL_RECORD_FEATURE, 0, &body, NULL);
    }
    buffer_add(&seed, data->bytes, data->size);
    fuzz_seed_buffer(&seed);
}

static void seed_file(const struct buffer *data)
{
    const uint64_t entry = sizeof(struct perf_event_attr) + 16;
    const uint64_t ids_at = FILE_HEADER_SIZE + 2 * entry, data_at = ids_at + 16;
    uint64_t bits = 0, at = data_at + data->size + 16 * ARRAY_LENGTH(features);
    for (size_t i = 0; i < ARRAY_LENGTH(features); i++)
        bits |= UINT64_C(1) << features[i].feature;
    struct buffer seed = {0};
    ADD_LITERAL(&seed, "PERFILE2");
    ADD_U64(&seed, FILE_HEADER_SIZE, entry, FILE_HEADER_SIZE, 2 * entry, data_at, data->size, 0, 0,
            bits, 0, 0, 0);
    for (unsigned event = 0; event < 2; event++) {
        struct perf_event_attr attr = attr_of(event);
        buffer_add(&seed, &attr, sizeof attr);
        ADD_U64(&seed, ids_at + 8 * event, 8);
    }
    ADD_U64(&seed, ID, ID + 1);
    buffer_add(&seed, data->bytes, data->size);
    for (size_t i = 0; i < ARRAY_LENGTH(features); at += features[i++].size)
        ADD_U64(&seed, at, features[i].size);
    for (size_t i = 0; i < ARRAY_LENGTH(features); i++)
        buffer_add(&seed, features[i].bytes, features[i].size);
    fuzz_seed_buffer(&seed);
}

void fuzz_make_seeds(void)
{
    BYTES samples = {0};
    add_samples(&samples);
    seed_file(&samples);
    seed_pipe(&samples, true);
    seed_pipe(&samples, false);

    BYTES counts = {0};
    add_counts(&counts);
    seed_file(&counts);
    seed_pipe(&counts, false);

    char packed[4096];
    size_t size = ZSTD_compress(packed, sizeof packed, samples.bytes, samples.size, 1);
    BYTES compressed = {0};
    struct buffer body = {0};
    ADD_U64(&body, size);
    buffer_add(&body, packed, size);
    add_record(&compressed, TOOL_RECORD_COMPRESSED2, 0, &body, NULL);
    seed_pipe(&compressed, false);
}

static struct recording_options any_options(void)
{
    struct recording_options options = {.symbols = {.symfs = ".", .kallsyms = "kallsyms"},
                                        .counts_threads = true};
    options.mode = fuzz_choose(2) ? RECORDING_SAMPLES : fuzz_choose(RECORDING_MEMORY + 1);
    options.has_accesses = options.mode == RECORDING_MEMORY;
    options.is_timeless = fuzz_choose(2);
    options.is_lineless = options.is_timeless && fuzz_choose(2);
    options.is_numberless = options.is_timeless && fuzz_choose(2);
    options.queue_bytes = fuzz_choose(2);
    if (!fuzz_choose(8))
        options.reshape = (struct reshape_rules){3, "bpf", "app", 1000000};
    if (!fuzz_choose(8))
        fuzz_succeeds(time_spans_parse(&options.times, fuzz_choose(2) ? "10%,90%" : "0.001,"));
    return options;
}

/* As the engine does, but with no thread, whose timing would differ from run to run. */
static void load(struct recording *recording)
{
    struct recording_options options = any_options();
    SCOPED(store_destroy) struct store *store = store_create();
    SCOPED(source_destroy) struct source *source = NULL;
    if (!fuzz_succeeds(recording_to_source(recording, &options, &source)))
        return;
    converter_use_store(source->converter, store);
    struct engine_status status = {.collecting = true};
    if (!fuzz_succeeds(source->ops->start(source, &status)))
        return;
    while (status.collecting)
        source->ops->pump(source, &status);
    source->ops->stop(source, &status);
    namer_poll(source->converter->namer);

    BYTES text = {0};
    header_describe(recording_header(recording), true, &text);
    recording_describe_records(recording, &text);
    recording_describe_threads(recording, &text);
    recording_describe_branches(recording, &text);
    require_clean_lines(&text, "the description");
    free(recording_groups(recording).items);
    QUERY(query);
    exercise_store(store, &query);
}

static struct recording *open_recording(void)
{
    struct recording *recording = NULL;
    fuzz_succeeds(
        recording_open(open("it", O_RDONLY | O_CLOEXEC), "it", (struct cursor){0}, &recording));
    return recording;
}

void fuzz_try(struct cursor input)
{
    /* Without it, the running kernel's would be read each time. */
    static const char kallsyms[] = "ffffffff81000000 T _text\nffffffff81000100 T _etext\n";
    fuzz_file("kallsyms", cursor_over(kallsyms, sizeof kallsyms - 1));
    fuzz_file("it", input);
    SCOPED(recording_destroy) struct recording *recording = open_recording();
    if (!recording)
        return;
    SCOPED(counter_log_destroy) struct counter_log *log = NULL;
    if (fuzz_succeeds(recording_read_counts(recording, &log)))
        exercise_counters(log);
    load(open_recording());
}
