#include "engine/recording/loader.h"

#include "model/unit.h"
#include "symbols/recording.h"

enum { MOST_DEFERRED_BYTES = 64 << 20 };
/* Views add up periods, and files that ptop writes hold no larger sum. */
static const uint64_t MOST_PERIOD = UINT64_C(1) << 62;

typedef VEC(struct record *) record_list;

static void drop_deferred(record_list *records)
{
    VEC_FOR_EACH (record, records)
        free(*record);
    VEC_FREE(records);
    free(records);
}

void loader_deinit(struct loader *loader)
{
    MAP_FOR_EACH (entry, &loader->deferred)
        drop_deferred(entry->value.pointer);
    VEC_FREE(&loader->events);
    map_deinit(&loader->last_counts);
    map_deinit(&loader->cgroups);
    map_deinit(&loader->deferred);
    if (loader->summer)
        summer_destroy(loader->summer);
    extras_deinit(&loader->extras);
    if (loader->reshaper)
        reshaper_destroy(loader->reshaper);
    VEC_FREE(&loader->thread_counts);
    arena_deinit(&loader->arena);
}

static bool is_software(const struct perf_event_attr *attr, uint64_t config)
{
    return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

static int store_event(struct loader *loader, size_t index)
{
    const struct perf_event_attr *attr = &loader->header->events.items[index].attr;
    struct store *store = loader->converter->store;
    enum recording_mode mode = loader->options->mode;
    bool is_clock =
        is_software(attr, PERF_COUNT_SW_CPU_CLOCK) || is_software(attr, PERF_COUNT_SW_TASK_CLOCK);
    const char *unit = mode == RECORDING_BRANCHES ? UNIT_BRANCHES
                       : mode == RECORDING_MEMORY ? UNIT_WEIGHT
                       : is_clock                 ? "ns"
                                                  : "events";
    bool has_stacks = attr->sample_type & RECORDING_STACK_FIELDS;
    struct sampled_event event = {
        .name = store_string(store, header_event_name(loader->header, index)),
        .unit = store_string(store, unit),
        .frequency = attr->freq ? attr->sample_freq : 0,
        .period = attr->freq || mode != RECORDING_SAMPLES ? 0 : attr->sample_period,
        .has_stacks =
            (has_stacks && mode != RECORDING_BRANCHES) || mode == RECORDING_BRANCH_HISTORY,
    };
    return (int)VEC_PUSH(&store->events, event);
}

void loader_add_events(struct loader *loader)
{
    for (size_t i = loader->events.count; i < loader->header->events.count; i++) {
        /* It only carries the news of tasks and mappings. */
        bool is_dummy = is_software(&loader->header->events.items[i].attr, PERF_COUNT_SW_DUMMY);
        VEC_PUSH(&loader->events, {is_dummy ? -1 : store_event(loader, i)});
    }
}

static void begin(struct loader *loader, uint64_t time)
{
    loader->has_begun = true;
    loader->first_sample = loader->last_sample = time;
    const struct time_spans *times = &loader->options->times;
    for (size_t i = 0; i < times->count; i++) {
        struct time_range *kept = &loader->kept[i];
        *kept = time_span_resolve(&times->spans[i], time, loader->whole);
        /* Percentages part the samples, where seconds include both ends, as in perf. */
        const struct time_point *end = &times->spans[i].end;
        kept->end -= end->is_percent && end->percent < 100 && kept->end;
    }
    loader->converter->store->clock_origin = time;
}

static bool is_wanted(const struct loader *loader, uint64_t time)
{
    for (size_t i = 0; i < loader->options->times.count; i++)
        if (time >= loader->kept[i].start && time <= loader->kept[i].end)
            return true;
    return !loader->options->times.count;
}

static void set_cgroup(struct loader *loader, struct thread *thread, uint64_t id)
{
    const char *path = map_pointer(&loader->cgroups, id);
    struct process *process = thread->process;
    const struct store *store = loader->converter->store;
    if (!path || (thread->task &&
                  !strcmp(store_text(store, store->tasks.items[thread->task - 1].cgroup), path)))
        return;
    free(process->cgroup);
    process->cgroup = xstrdup(path);
    thread->task = 0;
}

/* Counts the frames that the converter holds as a sample of the header's event `index`. */
static void count(struct loader *loader, struct thread *thread, struct record *record, size_t index,
                  uint64_t period, uint32_t extra)
{
    struct loader_event *event = &loader->events.items[index];
    if (event->stored < 0)
        event->stored = store_event(loader, index);
    if (period > MOST_PERIOD - event->period) {
        loader->oversized++;
        return;
    }
    event->period += period;
    record->event = (uint16_t)event->stored;
    record->sample.period = period;
    struct converter *converter = loader->converter;
    if (loader->reshaper)
        extra = reshape_time(loader->reshaper, converter->store, record->time, extra);
    if (loader->summer) {
        summer_add(loader->summer, thread, record, extra);
        return;
    }
    struct cell cell = converter_cell(converter, thread, record);
    cell.extra = extra;
    if (loader->reshaper) {
        namer_catch_up(converter->namer);
        reshape_stack(loader->reshaper, converter->store, &cell);
    }
    converter_count(converter, record, cell);
}

static bool next_branch(struct cursor *in, struct perf_branch_entry *branch)
{
    /* CPUs fill the unused entries with zeros. */
    do
        cursor_read(in, branch, sizeof *branch);
    while (!in->failed && !branch->from && !branch->to);
    return !in->failed;
}

static void count_branches(struct loader *loader, struct thread *thread, struct record *record)
{
    struct converter *converter = loader->converter;
    struct cursor in = cursor_over(record->sample.branches.bytes, record->sample.branches.size);
    size_t event = record->event;
    for (struct perf_branch_entry branch; next_branch(&in, &branch);) {
        converter_take_frame(converter,
                             extras_locate(&loader->extras, thread, record, branch.from));
        count(loader, thread, record, event, 1,
              extras_of_branch(&loader->extras, thread, record, &branch));
    }
}

/* Puts the way that led to the sample between its own frame and its callers. */
static void insert_branches(struct loader *loader, struct thread *thread,
                            const struct record *record)
{
    struct converter *converter = loader->converter;
    struct cursor in = cursor_over(record->sample.branches.bytes, record->sample.branches.size);
    code_address way[256];
    size_t length = 0, room = MIN(ARRAY_LENGTH(way), CONVERTER_MAX_FRAMES - converter->frame_count);
    struct perf_branch_entry branch, last = {0};
    for (; length + 2 <= room && next_branch(&in, &branch); last = branch) {
        if (branch.from == last.from && branch.to == last.to)
            continue; /* one turn stands for a loop */
        way[length++] = extras_locate(&loader->extras, thread, record, branch.to);
        way[length++] = extras_locate(&loader->extras, thread, record, branch.from);
    }
    memmove(converter->frames + 1 + length, converter->frames + 1,
            (converter->frame_count - 1) * sizeof *way);
    memcpy(converter->frames + 1, way, length * sizeof *way);
    converter->frame_count += length;
}

/* With leader sampling, each counter's gain since its last reading is a sample of its event.
 * A NULL thread only notes the readings. */
static void count_readings(struct loader *loader, struct thread *thread, struct record *record)
{
    const struct perf_event_attr *attr = &loader->header->events.items[record->event].attr;
    uint64_t format = attr->read_format;
    uint64_t times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    size_t time_words = (size_t)__builtin_popcountll(format & times);
    bool is_group = format & PERF_FORMAT_GROUP;
    struct cursor in = cursor_over(record->sample.counts.bytes, record->sample.counts.size);
    cursor_take_array(&in, is_group ? 1 + time_words : 0, sizeof(uint64_t));
    while (in.left) {
        uint64_t value = cursor_u64(&in);
        cursor_take_array(&in, is_group ? 0 : time_words, sizeof(uint64_t));
        uint64_t id = cursor_u64(&in);
        cursor_take_array(&in, (format & PERF_FORMAT_LOST) != 0, sizeof(uint64_t));
        int event = header_find_event(loader->header, id);
        if (event < 0)
            continue;
        /* An inherited counter counts for each thread by itself. */
        union map_value *last =
            map_at(&loader->last_counts, attr->inherit ? hash_pair(id, (uint32_t)record->tid) : id);
        uint64_t gain = value >= last->number ? value - last->number : value;
        last->number = value;
        if (gain && thread)
            count(loader, thread, record, (size_t)event, gain,
                  extras_of_cpu(&loader->extras, record->cpu));
    }
}

static void take_sample(struct loader *loader, struct record *record)
{
    struct converter *converter = loader->converter;
    if (!loader->has_begun)
        begin(loader, record->time);
    loader->last_sample = MAX(loader->last_sample, record->time);
    loader->samples_seen++;
    loader->events.items[record->event].sample_records++;
    bool has_readings =
        record->sample.counts.size &&
        loader->header->events.items[record->event].attr.read_format & PERF_FORMAT_ID;
    if (!is_wanted(loader, record->time)) {
        if (has_readings)
            count_readings(loader, NULL, record);
        return;
    }
    if (!loader->samples_kept++ && loader->options->times.count && !converter->store->end)
        converter->store->start = converter->store->end = converter_time(converter, record->time);
    loader->latest = MAX(loader->latest, record->time);

    struct thread *thread = tasks_thread(&converter->tasks, record->pid, record->tid);
    if (record->sample.cgroup)
        set_cgroup(loader, thread, record->sample.cgroup);
    enum recording_mode mode = loader->options->mode;
    if (mode == RECORDING_BRANCHES) {
        count_branches(loader, thread, record);
        return;
    }
    const struct sample_record *sample = &record->sample;
    if (loader->options->is_stackless ||
        !(sample->has_chain || sample->has_registers || sample->branches_are_calls))
        converter_take_frame(converter, loader->options->is_codeless
                                            ? CODE_NOWHERE
                                            : converter_locate(converter, thread, record));
    else
        converter_unwind(converter, thread, record);
    if (mode == RECORDING_BRANCH_HISTORY)
        insert_branches(loader, thread, record);
    if (loader->options->has_accesses)
        count(loader, thread, record, record->event,
              mode == RECORDING_MEMORY ? MAX(record->sample.weight, 1) : record->sample.period,
              extras_of_access(&loader->extras, thread, record));
    else if (has_readings)
        count_readings(loader, thread, record);
    else
        count(loader, thread, record, record->event, record->sample.period,
              extras_of_cpu(&loader->extras, record->cpu));
}

/* The cookie with which a chain ends if its user part comes later, or 0. */
static uint64_t cookie_of(const struct record *record)
{
    struct cursor chain = cursor_over(record->sample.chain.bytes, record->sample.chain.size);
    struct cursor end = cursor_slice(chain, chain.left - 16, 16);
    return cursor_u64(&end) == CONTEXT_USER_DEFERRED ? cursor_u64(&end) : 0;
}

static void take_joined(struct loader *loader, struct record *record, struct cursor user_chain)
{
    SCOPED_VALUE(buffer_deinit) struct buffer chain = {0};
    buffer_add(&chain, record->sample.chain.bytes, record->sample.chain.size - 16);
    buffer_add(&chain, &(uint64_t){PERF_CONTEXT_USER}, sizeof(uint64_t));
    /* With no user part the stack must not pass for a kernel thread's, which is whole. */
    if (user_chain.left)
        buffer_add(&chain, user_chain.at, user_chain.left);
    else
        buffer_add(&chain, &(uint64_t){0}, sizeof(uint64_t));
    record->sample.chain = (struct record_bytes){chain.bytes, chain.size};
    take_sample(loader, record);
}

static void resolve_deferred(struct loader *loader, uint32_t tid, struct cursor in)
{
    record_list *records = map_pointer(&loader->deferred, tid);
    if (!records)
        return;
    map_remove(&loader->deferred, tid);
    uint64_t cookie = cursor_u64(&in), length = cursor_u64(&in);
    struct cursor chain = cursor_split(&in, MIN(length, UINT16_MAX) * sizeof(uint64_t));
    VEC_FOR_EACH (record, records) {
        loader->deferred_bytes -= record_copy_size(*record);
        take_joined(loader, *record, cookie_of(*record) == cookie ? chain : (struct cursor){0});
    }
    drop_deferred(records);
}

static void resolve_all_deferred(struct loader *loader)
{
    SCOPED(vec) VEC(uint32_t) tids = {0};
    MAP_FOR_EACH (entry, &loader->deferred)
        VEC_PUSH(&tids, (uint32_t)entry->key);
    VEC_FOR_EACH (tid, &tids)
        resolve_deferred(loader, *tid, (struct cursor){0});
}

static void defer(struct loader *loader, const struct record *record)
{
    if (loader->deferred_bytes > MOST_DEFERRED_BYTES)
        resolve_all_deferred(loader);
    union map_value *entry = map_at(&loader->deferred, (uint32_t)record->tid);
    if (!entry->pointer)
        entry->pointer = xcalloc(1, sizeof(record_list));
    size_t size = record_copy_size(record);
    VEC_PUSH((record_list *)entry->pointer, record_copy(record, xmalloc(size)));
    loader->deferred_bytes += size;
}

static void take_mapping(struct loader *loader, const struct record *record)
{
    unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    struct mapping_info mapping = mapping_info_of(record);
    if (mode == PERF_RECORD_MISC_KERNEL)
        symbols_map_kernel(loader->converter->symbols, &mapping);
    else if (mode != PERF_RECORD_MISC_GUEST_KERNEL && mode != PERF_RECORD_MISC_GUEST_USER)
        converter_apply(loader->converter, record);
}

/* perf repeats the losses of the rings when it ends, in LOST_SAMPLES records that have no time. */
static void take_trouble(struct loader *loader, struct record *record)
{
    enum { DROPPED_BY_FILTER = 1 << 15 };
    struct loader_event *event = &loader->events.items[record->event];
    if (record->type != PERF_RECORD_THROTTLE) {
        record->lost = MIN(record->lost, UINT32_MAX);
        if (record->type == PERF_RECORD_LOST_SAMPLES && record->misc & DROPPED_BY_FILTER)
            return;
        if (record->type == PERF_RECORD_LOST_SAMPLES && !record->time) {
            event->closing_losses += record->lost;
            return;
        }
        loader->ring_losses += record->type == PERF_RECORD_LOST ? record->lost : 0;
    }
    record->event = (uint16_t)MAX(event->stored, 0);
    if (!loader->has_begun)
        record->time = 0;
    if (loader->converter->store->events.count &&
        (!record->time || is_wanted(loader, record->time)))
        converter_apply(loader->converter, record);
}

static void take_thread_count(struct loader *loader, const struct record *record)
{
    uint64_t format = loader->header->events.items[record->event].attr.read_format;
    uint64_t before_value =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    struct cursor in = cursor_over(record->rest.bytes, record->rest.size);
    struct thread_count count = {.event = record->event};
    count.pid = (int32_t)cursor_u32(&in);
    count.tid = (int32_t)cursor_u32(&in);
    if (format & PERF_FORMAT_GROUP)
        cursor_take_array(&in, (uint64_t)__builtin_popcountll(format & before_value),
                          sizeof(uint64_t));
    count.value = cursor_u64(&in);
    if (!in.failed && loader->options->counts_threads)
        VEC_PUSH(&loader->thread_counts, count);
}

void loader_take(struct loader *loader, struct record *record)
{
    if (loader->events.count < loader->header->events.count)
        loader_add_events(loader);
    if (loader->options->has_accesses)
        extras_track_memory(&loader->extras, record);
    switch (record->type) {
    case PERF_RECORD_READ:
        take_thread_count(loader, record);
        break;
    case PERF_RECORD_SAMPLE:
        if (record->sample.chain.size >= 16 && cookie_of(record))
            defer(loader, record);
        else
            take_sample(loader, record);
        break;
    case KERNEL_RECORD_DEFERRED_CHAIN:
        resolve_deferred(loader, (uint32_t)record->tid,
                         cursor_over(record->rest.bytes, record->rest.size));
        break;
    case PERF_RECORD_MMAP:
        take_mapping(loader, record);
        break;
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
    case PERF_RECORD_THROTTLE:
        take_trouble(loader, record);
        break;
    case PERF_RECORD_CGROUP:
        map_at(&loader->cgroups, record->cgroup)->pointer =
            arena_strdup(&loader->arena, record->text);
        break;
    case PERF_RECORD_COMM:
    case PERF_RECORD_EXIT:
        /* What still waits belongs to the thread as it was. */
        resolve_deferred(loader, (uint32_t)record->tid, (struct cursor){0});
        converter_apply(loader->converter, record);
        break;
    default:
        converter_apply(loader->converter, record);
    }
}

void loader_finish(struct loader *loader)
{
    resolve_all_deferred(loader);
    struct store *store = loader->converter->store;
    if (loader->summer)
        summer_finish(loader->summer, loader->latest);
    if (loader->summer && loader->reshaper) {
        namer_catch_up(loader->converter->namer);
        VEC_FOR_EACH (slice, &store->slices)
            VEC_FOR_EACH (cell, &slice->cells)
                reshape_stack(loader->reshaper, store, cell);
    }
    uint64_t counted = loader->ring_losses;
    VEC_FOR_EACH (event, &loader->events) {
        uint64_t known = MIN(counted, event->closing_losses);
        counted -= known;
        if (event->closing_losses > known && event->stored >= 0)
            store_tally(store, converter_time(loader->converter, loader->latest),
                        (uint16_t)event->stored)
                ->lost += event->closing_losses - known;
    }
}
