#include "formats/pprof.h"

#include "base/clock.h"
#include "base/text.h"
#include "formats/bounds.h"
#include "formats/gzip.h"
#include "formats/pprof/fields.h"
#include "formats/varint.h"
#include "model/diff.h"
#include "model/slice.h"

#include <math.h>
#include <string.h>

struct writer {
    FILE *out;
    const struct store *store;
    const struct query *query;
    struct buffer message, part;
    struct map strings;   /* hash to index */
    struct map functions; /* function and file to id */
    uint32_t *frame_ids;  /* 0 until first used; small ids make short samples */
    VEC(frame_id) frames;
    struct buffer *task_labels;
};

static void writer_deinit(struct writer *writer)
{
    fclose(writer->out);
    buffer_deinit(&writer->message);
    buffer_deinit(&writer->part);
    map_deinit(&writer->strings);
    map_deinit(&writer->functions);
    free(writer->frame_ids);
    VEC_FREE(&writer->frames);
    for (size_t task = 0; task < writer->store->tasks.count; task++)
        buffer_deinit(&writer->task_labels[task]);
    free(writer->task_labels);
}

static void add_number(struct buffer *message, unsigned field, uint64_t value)
{
    if (!value)
        return;
    varint_add(message, field << WIRE_TYPE_BITS | WIRE_VARINT);
    varint_add(message, value);
}

static void add_bytes(struct buffer *message, unsigned field, const char *bytes, size_t size)
{
    varint_add(message, field << WIRE_TYPE_BITS | WIRE_BYTES);
    varint_add(message, size);
    buffer_add(message, bytes, size);
}

/* Moves `part` into a field of `message`. */
static void add_part(struct buffer *message, unsigned field, struct buffer *part)
{
    add_bytes(message, field, part->bytes, part->size);
    buffer_truncate(part, 0);
}

static void put_bytes(struct writer *writer, unsigned field, const char *bytes, size_t size)
{
    uint8_t head[1 + VARINT_MOST_BYTES] = {(uint8_t)(field << WIRE_TYPE_BITS | WIRE_BYTES)};
    fwrite(head, 1, 1 + varint_put(head + 1, size), writer->out);
    fwrite(bytes, 1, size, writer->out);
}

static void put_message(struct writer *writer, unsigned field, struct buffer *message)
{
    put_bytes(writer, field, buffer_text(message), message->size);
    buffer_truncate(message, 0);
}

/* Fields may come in any order, so a string is written when it is first used. */
static uint64_t string_index(struct writer *writer, const char *text)
{
    union map_value *known = map_at(&writer->strings, hash_text(text));
    if (!known->number) {
        known->number = writer->strings.count;
        put_bytes(writer, PROFILE_STRING, text, strlen(text));
    }
    return known->number - 1;
}

static void add_text(struct writer *writer, struct buffer *message, unsigned field,
                     const char *text)
{
    add_number(message, field, string_index(writer, text));
}

static void put_value_type(struct writer *writer, unsigned field, const char *type,
                           const char *unit)
{
    add_text(writer, &writer->message, VALUE_TYPE, type);
    add_text(writer, &writer->message, VALUE_UNIT, unit);
    put_message(writer, field, &writer->message);
}

static void put_event(struct writer *writer, const struct sampled_event *event, bool is_default)
{
    const char *name = store_text(writer->store, event->name);
    const char *unit = store_text(writer->store, event->unit);
    bool is_time = strcmp(unit, "ns") == 0, is_alone = writer->store->events.count == 1;
    unit = is_time ? "nanoseconds" : strcmp(unit, "events") == 0 ? "count" : unit;
    /* Profile stores know CPU time by this name. */
    if (is_alone && (strcmp(name, "cpu-clock") == 0 || strcmp(name, "task-clock") == 0))
        name = "cpu";
    SCOPED(free) char *count = xasprintf("%s_" PPROF_COUNT_SUFFIX, name);
    put_value_type(writer, PROFILE_SAMPLE_TYPE, is_alone ? PPROF_COUNT_SUFFIX : count, "count");
    put_value_type(writer, PROFILE_SAMPLE_TYPE, name, unit);
    if (!is_default)
        return;
    put_value_type(writer, PROFILE_PERIOD_TYPE, name, unit);
    struct buffer *fields = &writer->message;
    add_text(writer, fields, PROFILE_DEFAULT_TYPE, name);
    add_number(fields, PROFILE_PERIOD,
               is_time && event->frequency ? NS_PER_SECOND / event->frequency : event->period);
    fwrite(buffer_text(fields), 1, fields->size, writer->out);
    buffer_truncate(fields, 0);
}

static void put_context(struct writer *writer, struct time_range range)
{
    const struct store *store = writer->store;
    SCOPED_VALUE(buffer_deinit) struct buffer fields = {0};
    struct tm started = {0};
    if (strptime(store_fact(store, FACT_STARTED), FACT_STARTED_FORMAT, &started)) {
        time_t zone = started.tm_gmtoff;
        add_number(&fields, PROFILE_TIME,
                   (uint64_t)(timegm(&started) - zone) * NS_PER_SECOND + range.start);
    }
    if (time_is_known(range.end - range.start))
        add_number(&fields, PROFILE_DURATION, range.end - range.start);
    VEC_FOR_EACH (fact, &store->facts) {
        SCOPED(free)
        char *comment = xasprintf(PPROF_FACT_PREFIX "%s=%s", store_text(store, fact->name),
                                  store_text(store, fact->value));
        add_text(writer, &fields, PROFILE_COMMENT, comment);
    }
    VEC_FOR_EACH (notice, &store->notices)
        add_text(writer, &fields, PROFILE_COMMENT, store_text(store, *notice));
    VEC_FOR_EACH (term, &writer->query->filters) {
        SCOPED(free) char *comment = xasprintf("filtered by %s", *term);
        SCOPED(free) char *clean = text_clean(comment);
        add_text(writer, &fields, PROFILE_COMMENT, clean);
    }
    fwrite(buffer_text(&fields), 1, fields.size, writer->out);
}

static void add_text_label(struct writer *writer, struct buffer *sample, const char *key,
                           const char *text)
{
    if (!*text)
        return;
    add_text(writer, &writer->part, LABEL_KEY, key);
    add_text(writer, &writer->part, LABEL_TEXT, text);
    add_part(sample, SAMPLE_LABEL, &writer->part);
}

static void add_number_label(struct writer *writer, struct buffer *sample, const char *key,
                             int32_t number)
{
    if (number < 0)
        return;
    uint64_t key_index = string_index(writer, key);
    add_number(&writer->part, LABEL_KEY, key_index);
    add_number(&writer->part, LABEL_NUMBER, (uint64_t)number);
    /* Without a unit, pprof drops a label whose number is 0. */
    add_number(&writer->part, LABEL_UNIT, key_index);
    add_part(sample, SAMPLE_LABEL, &writer->part);
}

static const struct buffer *labels_of(struct writer *writer, task_id id)
{
    const struct store *store = writer->store;
    const struct task *task = &store->tasks.items[id];
    struct buffer *labels = &writer->task_labels[id];
    if (!labels->size) {
        add_number_label(writer, labels, "pid", task->pid);
        add_number_label(writer, labels, "tid", task->tid);
        add_text_label(writer, labels, "comm", store_text(store, task->comm));
        add_text_label(writer, labels, "cgroup", store_text(store, task->cgroup));
        add_text_label(writer, labels, "file", store_text(store, task->file));
    }
    return labels;
}

/* A negative `scale` makes it a sample of the baseline. */
static void put_sample(struct writer *writer, const struct cell *cell, double scale)
{
    const struct store *store = writer->store;
    struct buffer *sample = &writer->message;
    for (stack_id at = cell->stack; at; at = store->stacks.items[at].parent) {
        frame_id frame = store->stacks.items[at].frame;
        if (!writer->frame_ids[frame])
            writer->frame_ids[frame] = (uint32_t)VEC_PUSH(&writer->frames, frame) + 1;
        varint_add(&writer->part, writer->frame_ids[frame]);
    }
    add_part(sample, SAMPLE_LOCATIONS, &writer->part);

    uint64_t values[] = {cell->samples, cell->period};
    for (size_t i = 0; i < 2 * store->events.count; i++) {
        uint64_t value = i / 2 == cell->event ? values[i % 2] : 0;
        varint_add(&writer->part, scale < 0 ? -diff_scaled(value, -scale) : value);
    }
    add_part(sample, SAMPLE_VALUES, &writer->part);

    const struct buffer *labels = labels_of(writer, cell->task);
    buffer_add(sample, labels->bytes, labels->size);
    add_number_label(writer, sample, "cpu", cell->cpu == CPU_UNKNOWN ? -1 : cell->cpu);
    add_text_label(writer, sample, "pprof::base", scale < 0 ? "true" : "");
    put_message(writer, PROFILE_SAMPLE, sample);
}

static void put_samples(struct writer *writer, struct window window, double scale)
{
    struct query query = *writer->query;
    query.window = window;
    for (query.event = 0; query.event < writer->store->events.count; query.event++) {
        SCOPED_VALUE(selection_deinit) struct selection selection;
        selection_init(&selection, writer->store, &query);
        SCOPED_VALUE(slice_deinit) struct slice sums = {0};
        SCOPED_VALUE(id_index_deinit) struct id_index index = {0};
        VEC_FOR_EACH (cell, &selection.cells)
            slice_add(&sums, &index, **cell);
        VEC_FOR_EACH (cell, &sums.cells)
            put_sample(writer, cell, scale);
    }
}

static uint64_t function_index(struct writer *writer, function_id function, string_id file)
{
    const struct store *store = writer->store;
    union map_value *known = map_at(&writer->functions, (uint64_t)function << 32 | file);
    if (!known->number) {
        known->number = writer->functions.count;
        struct buffer *message = &writer->part;
        add_number(message, ROUTINE_ID, known->number);
        add_text(writer, message, ROUTINE_NAME,
                 store_function_name(store, function, writer->query->full_names));
        add_text(writer, message, ROUTINE_SYSTEM_NAME, store_function_name(store, function, true));
        add_text(writer, message, ROUTINE_FILE, store_text(store, file));
        put_message(writer, PROFILE_FUNCTION, message);
    }
    return known->number;
}

static void add_line(struct writer *writer, function_id function, const struct location *location)
{
    uint64_t index = function_index(writer, function, location->file);
    add_number(&writer->part, LINE_FUNCTION, index);
    add_number(&writer->part, LINE_NUMBER, location->line);
    add_part(&writer->message, PLACE_LINE, &writer->part);
}

/* What the frames in one object amount to. */
struct mapping {
    uint64_t limit;
    bool has_lines;
};

static void put_location(struct writer *writer, frame_id id, struct mapping *mappings)
{
    const struct frame *frame = &writer->store->frames.items[id];
    const struct location *locations = writer->store->locations.items;
    add_number(&writer->message, PLACE_ID, writer->frame_ids[id]);
    if (id != FRAME_TRUNCATED && frame->object != OBJECT_ID_UNKNOWN) {
        struct mapping *mapping = &mappings[frame->object];
        mapping->limit = MAX(mapping->limit, frame->offset + (frame->offset < UINT64_MAX));
        mapping->has_lines |= frame->location != LOCATION_NONE;
        add_number(&writer->message, PLACE_MAPPING, frame->object);
        add_number(&writer->message, PLACE_ADDRESS, frame->offset);
    }
    const struct location *location = &locations[frame->location];
    for (; location->outer; location = &locations[location->outer])
        if (writer->query->inlines)
            add_line(writer, location->function, location);
    add_line(writer, frame->function, location);
    put_message(writer, PROFILE_LOCATION, &writer->message);
}

/* Each object starts at address 0, so that addresses are its own offsets in every process. */
static void put_mapping(struct writer *writer, object_id id, struct mapping mapping)
{
    const struct code_object *object = &writer->store->objects.items[id];
    struct buffer *message = &writer->message;
    add_number(message, MAPPING_ID, id);
    add_number(message, MAPPING_LIMIT, mapping.limit);
    bool by_path = object->path && object->kind != CODE_KERNEL && object->kind != CODE_JIT;
    add_text(writer, message, MAPPING_PATH,
             store_text(writer->store, by_path ? object->path : object->name));
    add_text(writer, message, MAPPING_BUILD_ID, store_text(writer->store, object->build_id));
    add_number(message, MAPPING_HAS_FUNCTIONS, true);
    add_number(message, MAPPING_HAS_FILES, mapping.has_lines);
    add_number(message, MAPPING_HAS_LINES, mapping.has_lines);
    add_number(message, MAPPING_HAS_INLINES, mapping.has_lines && writer->query->inlines);
    put_message(writer, PROFILE_MAPPING, message);
}

static void put_code(struct writer *writer)
{
    const struct store *store = writer->store;
    SCOPED(free) struct mapping *mappings = xcalloc(store->objects.count, sizeof *mappings);
    VEC_FOR_EACH (frame, &writer->frames)
        put_location(writer, *frame, mappings);
    /* pprof takes the first mapping for the main program. */
    for (int programs = 1; programs >= 0; programs--)
        for (object_id id = 0; id < store->objects.count; id++)
            if (mappings[id].limit && (store->objects.items[id].kind == CODE_PROGRAM) == programs)
                put_mapping(writer, id, mappings[id]);
}

struct error *pprof_write(FILE *out, const struct store *store, const struct query *query)
{
    SCOPED_VALUE(writer_deinit)
    struct writer writer = {
        .out = gzip_open(out),
        .store = store,
        .query = query,
        .frame_ids = xcalloc(store->frames.count, sizeof *writer.frame_ids),
        .task_labels = xcalloc(store->tasks.count, sizeof *writer.task_labels),
    };
    string_index(&writer, "");
    for (size_t event = 0; event < store->events.count; event++)
        put_event(&writer, &store->events.items[event], event == query->event);
    struct comparison sides = diff_sides(store, query);
    put_context(&writer, window_bounds(store, sides.new));
    put_samples(&writer, sides.new, 1);
    if (query_has_baseline(query))
        put_samples(&writer, sides.old, -sides.scale);
    put_code(&writer);
    return NULL;
}
