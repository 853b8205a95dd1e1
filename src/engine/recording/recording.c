#include "engine/recording/recording.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "engine/recording/parts.h"
#include "model/history.h"
#include "symbols/recording.h"

enum { MOST_SLICES = 256, STEPS_BETWEEN_CLOCKS = 512, LEAST_BYTES_TO_READ_AHEAD = 1 << 20 };
static const uint64_t PUMP_TIME = 20 * NS_PER_MS;
/* A stream that has been quiet for this long has sent all that belongs before what it has sent. */
static const uint64_t QUIET_TIME = 250 * NS_PER_MS;

struct error *recording_open(int fd, const char *name, struct cursor taken, struct recording **out)
{
    SCOPED(recording_destroy) struct recording *recording = xcalloc(1, sizeof *recording);
    TRY(reader_init(&recording->reader, fd, name, taken));
    *out = TAKE(recording);
    return NULL;
}

void recording_destroy(struct recording *recording)
{
    if (recording->ahead)
        read_ahead_destroy(recording->ahead);
    loader_deinit(&recording->loader);
    reader_deinit(&recording->reader);
    free(recording);
}

struct header *recording_header(struct recording *recording)
{
    return &recording->reader.header;
}

uint64_t recording_fields(const struct recording *recording)
{
    uint64_t fields = 0;
    VEC_FOR_EACH (event, &recording->reader.header.events)
        fields |= event->attr.sample_type;
    return fields;
}

char *recording_damage(const struct recording *recording)
{
    return reader_damage(&recording->reader);
}

static struct recording *recording_of(struct source *source)
{
    return (struct recording *)source;
}

static void tell_build_ids(struct recording *recording)
{
    enum { HAS_SIZE = 1 << 15, ID_ROOM = 24, LONGEST_ID = 20 };
    const struct buffer *all = &recording->reader.header.build_ids;
    struct cursor in = cursor_over(all->bytes, all->size);
    cursor_take(&in, recording->build_ids_told);
    recording->build_ids_told = all->size;
    while (in.left) {
        struct perf_event_header record;
        cursor_read(&in, &record, sizeof record);
        struct cursor entry = cursor_split(&in, record.size - sizeof record);
        cursor_u32(&entry); /* the machine's pid */
        const uint8_t *id = cursor_take(&entry, ID_ROOM);
        const char *path = cursor_string(&entry);
        unsigned mode = record.misc & PERF_RECORD_MISC_CPUMODE_MASK;
        if (!entry.failed && mode != PERF_RECORD_MISC_GUEST_KERNEL &&
            mode != PERF_RECORD_MISC_GUEST_USER)
            symbols_expect_build_id(recording->source.converter->symbols, path, id,
                                    record.misc & HAS_SIZE ? MIN(id[LONGEST_ID], LONGEST_ID)
                                                           : LONGEST_ID);
    }
}

static void describe_origin(struct recording *recording)
{
    const struct header *header = &recording->reader.header;
    struct converter *converter = recording->source.converter;
    struct store *store = converter->store;
    struct recording_origin origin = {
        header_text(header, FEATURE_ARCHITECTURE),
        header_text(header, FEATURE_HOSTNAME),
        header_text(header, FEATURE_OS_RELEASE),
        header->written,
    };
    symbols_set_origin(converter->symbols, &origin);
    tell_build_ids(recording);

    SCOPED_VALUE(buffer_deinit) struct buffer command = {0};
    header_command_line(header, 1, &command);
    SCOPED(free) char *target = xasprintf("perf %s", buffer_text(&command));
    store_set_fact(store, FACT_TARGET, command.size ? target : recording->reader.name);
    const char *facts[][2] = {{FACT_HOST, origin.hostname},
                              {FACT_KERNEL, origin.kernel_release},
                              {FACT_CPU, header_text(header, FEATURE_CPU_NAME)}};
    for (size_t i = 0; i < ARRAY_LENGTH(facts); i++)
        if (facts[i][1])
            store_set_fact(store, facts[i][0], facts[i][1]);
    store->cpu_count = header_cpu_count(header);
}

static struct error *start(struct source *source, struct engine_status *status)
{
    struct recording *recording = recording_of(source);
    describe_origin(recording);
    extras_init(&recording->loader.extras, source->converter, &recording->reader.header);
    loader_add_events(&recording->loader);
    source->converter->store->slice_length =
        recording->options.is_timeless ? UINT64_C(1) << 61 : 10 * NS_PER_MS;
    status->progress = reader_progress(&recording->reader);
    if (recording->reader.total_bytes >= LEAST_BYTES_TO_READ_AHEAD)
        recording->ahead = read_ahead_create(&recording->reader);
    return NULL;
}

/* Reads until `deadline`, or until there is nothing to read. */
static enum reader_step read_until(struct recording *recording, uint64_t deadline)
{
    struct store *store = recording->source.converter->store;
    for (unsigned steps = 1;; steps++) {
        struct record record;
        enum reader_step step = recording->ahead ? read_ahead_next(recording->ahead, &record)
                                                 : reader_next(&recording->reader, &record);
        if (step == READER_RECORD)
            loader_take(&recording->loader, &record);
        else if (step != READER_BUSY)
            return step;
        else if (recording->build_ids_told < recording->reader.header.build_ids.size)
            tell_build_ids(recording);
        if (step == READER_RECORD && steps % STEPS_BETWEEN_CLOCKS)
            continue;
        if (store->slices.count > MOST_SLICES)
            history_limit_slices(store, MOST_SLICES);
        if (clock_now() >= deadline)
            return READER_BUSY;
    }
}

static void pump(struct source *source, struct engine_status *status)
{
    struct recording *recording = recording_of(source);
    enum reader_step step = read_until(recording, clock_now() + PUMP_TIME);
    source->fd = step == READER_WAITS ? recording->reader.streams.items[0].fd : -1;
    recording->waits_since = step == READER_WAITS ? clock_now() : 0;
    recording->has_ended = step == READER_ENDED;
    status->collecting = !recording->has_ended;
    status->progress = recording->ahead ? read_ahead_progress(recording->ahead)
                                        : reader_progress(&recording->reader);
}

static void take_queue(struct recording *recording)
{
    struct reader *reader = &recording->reader;
    reader_flush(reader);
    for (struct record record; reader_has_due(reader);)
        if (reader_next(reader, &record) == READER_RECORD)
            loader_take(&recording->loader, &record);
}

static void seal(struct source *source)
{
    struct recording *recording = recording_of(source);
    if (recording->waits_since && recording->reader.at_round_end &&
        clock_now() - recording->waits_since >= QUIET_TIME)
        take_queue(recording);
    if (recording->loader.samples_kept && !recording->options.is_timeless)
        converter_seal(source->converter, recording->loader.latest);
}

static void note_missing_objects(struct converter *converter)
{
    enum { MOST_NAMED = 12 };
    SCOPED(vec) object_list missing = {0};
    symbols_missing(converter->symbols, &missing);
    SCOPED_VALUE(buffer_deinit) struct buffer names = {0};
    for (size_t i = 0; i < MIN(missing.count, MOST_NAMED); i++)
        buffer_printf(&names, "%s%s", i ? ", " : "",
                      symbols_describe(converter->symbols, missing.items[i]).name);
    if (missing.count > MOST_NAMED)
        buffer_printf(&names, " and %zu more", missing.count - MOST_NAMED);
    if (missing.count)
        store_notice(converter->store,
                     "no file here matches %s, so that code has no names; "
                     "see --symfs, --kallsyms and --vmlinux",
                     names.bytes);
    const char *refusal = symbols_kernel_refusal(converter->symbols);
    if (refusal)
        store_notice(converter->store, "no kernel names were taken from %s", refusal);
    if (symbols_kernel_was_hidden(converter->symbols))
        store_notice(converter->store, "kernel addresses were hidden from the recording "
                                       "(kptr_restrict); record as root to name kernel code");
}

static void note_skipped(struct recording *recording, struct store *store)
{
    const struct record_counts *counts = &recording->reader.counts;
    uint64_t unknown = 0, malformed = counts->malformed + recording->loader.oversized;
    for (uint32_t type = 0; type < RECORD_TYPE_COUNT; type++)
        unknown += record_type_name(type) ? 0 : counts->by_type[type];
    if (unknown)
        store_notice(store, "records of unknown types, skipped: %s", number_grouped(unknown).text);
    if (malformed)
        store_notice(store, "malformed records, skipped: %s", number_grouped(malformed).text);
    if (counts->aux_bytes)
        store_notice(store, "%s bytes of AUX trace data were skipped, not decoded",
                     number_grouped(counts->aux_bytes).text);
}

static void stop(struct source *source, struct engine_status *status)
{
    struct recording *recording = recording_of(source);
    struct loader *loader = &recording->loader;
    struct store *store = source->converter->store;
    if (recording->ahead) {
        read_ahead_stop(recording->ahead);
        read_until(recording, UINT64_MAX);
        read_ahead_destroy(TAKE(recording->ahead));
    }
    take_queue(recording);
    reader_finish(&recording->reader);
    loader_finish(loader);
    store_seal(store, converter_time(source->converter, loader->latest));

    SCOPED(free) char *damage = recording_damage(recording);
    double progress = reader_progress(&recording->reader);
    if (damage)
        store_notice(store, "%s", damage);
    if (!recording->has_ended && progress >= 0)
        store_notice(store, "reading was stopped after %.0f%% of the file", 100 * progress);
    note_skipped(recording, store);
    note_missing_objects(source->converter);
    if (recording->has_ended && loader->samples_seen && !loader->samples_kept) {
        status->failed = true;
        snprintf(status->ending, sizeof status->ending,
                 "no sample lies within --time; the recording covers %.6f to %.6f seconds",
                 (double)loader->first_sample / 1e9, (double)loader->last_sample / 1e9);
    }
}

static void destroy(struct source *source)
{
    recording_destroy(recording_of(source));
}

static const struct source_ops ops = {
    .start = start, .pump = pump, .seal = seal, .stop = stop, .destroy = destroy};

static struct error *check_options(struct recording *recording)
{
    const struct recording_options *options = &recording->options;
    struct reader *reader = &recording->reader;
    uint64_t fields = recording_fields(recording);
    if (reader->header.features[FEATURE_STAT].at)
        return error_new("%s holds counts, not samples; open it with 'ptop stat report'",
                         reader->name);
    bool wants_branches =
        options->mode == RECORDING_BRANCHES || options->mode == RECORDING_BRANCH_HISTORY;
    if (wants_branches && !(fields & PERF_SAMPLE_BRANCH_STACK))
        return error_new("%s has no branch stacks; record with 'perf record -b'", reader->name);
    if (options->has_accesses && !(fields & (PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_TYPE)))
        return error_new(
            "%s has no memory data; record with 'perf record -d -W', or 'perf mem record'",
            reader->name);
    if ((options->times.count || options->reshape.time_quantum) && !(fields & PERF_SAMPLE_TIME))
        return error_new("%s has no times; record with 'perf record -T'", reader->name);
    struct time_range *whole = &recording->loader.whole;
    if (time_spans_have_percent(&options->times) &&
        !reader_sample_times(reader, &whole->start, &whole->end) && !reader->total_bytes)
        return error_usage("the length of a stream is not known ahead; give --time in seconds");
    return NULL;
}

struct error *recording_to_source(struct recording *recording,
                                  const struct recording_options *options, struct source **out)
{
    SCOPED(recording_destroy) struct recording *owned = recording;
    recording->options = *options;
    recording->options.symbols.is_recording = true;
    recording->reader.queue_bytes = options->queue_bytes;
    TRY(check_options(recording));
    TRY(reshaper_create(&options->reshape, &recording->loader.reshaper));
    recording->source = (struct source){&ops, converter_create(&recording->options.symbols), -1};
    recording->loader.converter = recording->source.converter;
    recording->loader.header = &recording->reader.header;
    recording->loader.options = &recording->options;
    if (options->is_timeless)
        recording->loader.summer = summer_create(recording->source.converter, options->is_lineless,
                                                 options->is_numberless);
    *out = &TAKE(owned)->source;
    return NULL;
}
