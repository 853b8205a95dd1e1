#include "formats/pprof.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "formats/bounds.h"
#include "formats/pprof/wire.h"

#include <inttypes.h>

typedef VEC(struct cursor) cursor_list;
typedef VEC(uint64_t) number_list;

/* Where an event's numbers stand among a sample's values. */
struct event_columns {
    size_t period, samples; /* the same when no column counts its samples */
    uint64_t usual_period;  /* then this gives them, or is 0 for one a record */
    uint64_t period_sum, sample_sum;
};

struct reader {
    struct store *store;
    const char *fault; /* the first one */
    cursor_list messages[PROFILE_STRING + 1];
    struct numbers profile, period_type;
    number_list comments, locations, values;
    VEC(string_id) strings;
    VEC(struct event_columns) events;
    struct map mappings, functions; /* the file's id to the place in `messages`, plus one */
    struct map frames;              /* the file's id of a location to its frame */
};

static void reader_deinit(struct reader *reader)
{
    store_destroy(reader->store);
    for (size_t i = 0; i < ARRAY_LENGTH(reader->messages); i++)
        VEC_FREE(&reader->messages[i]);
    VEC_FREE(&reader->comments);
    VEC_FREE(&reader->locations);
    VEC_FREE(&reader->values);
    VEC_FREE(&reader->strings);
    VEC_FREE(&reader->events);
    map_deinit(&reader->mappings);
    map_deinit(&reader->functions);
    map_deinit(&reader->frames);
}

static bool require(struct reader *reader, bool sound, const char *fault)
{
    if (!sound && !reader->fault)
        reader->fault = fault;
    return sound;
}

static struct numbers numbers_of(struct reader *reader, struct cursor message)
{
    struct numbers numbers = message_numbers(message);
    require(reader, !numbers.failed, "a message in it is garbled");
    return numbers;
}

static string_id string_at(struct reader *reader, uint64_t index)
{
    bool exists = require(reader, index < reader->strings.count, "it refers to a missing string");
    return exists ? reader->strings.items[index] : STRING_EMPTY;
}

static const char *text_at(struct reader *reader, uint64_t index)
{
    return store_text(reader->store, string_at(reader, index));
}

/* A repeated number may come packed or one to a field. */
static void add_repeated(struct reader *reader, struct cursor packed, number_list *list)
{
    while (packed.left && require(reader, list->count < PROFILE_MAX_DEPTH,
                                  "a stack or a list is over the limit of 65,536"))
        VEC_PUSH(list, cursor_uleb(&packed));
    require(reader, !packed.failed, "a list in it is garbled");
}

static void sort_fields(struct reader *reader, struct cursor file)
{
    for (struct field field; field_next(&file, &field);) {
        /* The samples are read from the file itself, in a second pass. */
        if (field.number == PROFILE_STRING)
            VEC_PUSH(&reader->strings,
                     store_string_n(reader->store, (const char *)field.bytes.at, field.bytes.left));
        else if (field.number < PROFILE_STRING && field.number != PROFILE_SAMPLE &&
                 field.bytes.left)
            VEC_PUSH(&reader->messages[field.number], field.bytes);
        else if (field.number == PROFILE_PERIOD_TYPE)
            reader->period_type = numbers_of(reader, field.bytes);
        else if (field.number == PROFILE_COMMENT)
            add_repeated(reader, field.bytes, &reader->comments);
        else if (field.number < PPROF_FIELD_LIMIT)
            reader->profile.of[field.number] = field.value;
    }
    require(reader, !file.failed, "it is cut short or garbled");
    require(reader, reader->messages[PROFILE_SAMPLE_TYPE].count, "it has no sample type");
}

static void read_events(struct reader *reader, uint16_t *shown)
{
    struct store *store = reader->store;
    const cursor_list *types = &reader->messages[PROFILE_SAMPLE_TYPE];
    if (!require(reader, types->count <= STORE_MAX_EVENTS, "it has over 4,096 sample types"))
        return;
    bool has_default = false;
    for (size_t i = 0; i < types->count; i++) {
        struct event_columns columns = {i, i};
        struct numbers type = numbers_of(reader, types->items[i]);
        if (i + 1 < types->count && strcmp(text_at(reader, type.of[VALUE_UNIT]), "count") == 0 &&
            text_ends_with(text_at(reader, type.of[VALUE_TYPE]), PPROF_COUNT_SUFFIX))
            type = numbers_of(reader, types->items[columns.period = ++i]);

        const char *unit = text_at(reader, type.of[VALUE_UNIT]);
        bool is_count = strcmp(unit, "count") == 0;
        unit = is_count ? "events" : strcmp(unit, "nanoseconds") == 0 ? "ns" : unit;
        struct sampled_event event = {string_at(reader, type.of[VALUE_TYPE]),
                                      store_string(store, unit), .has_stacks = true};
        if (event.name == string_at(reader, reader->period_type.of[VALUE_TYPE]))
            event.period = reader->profile.of[PROFILE_PERIOD];
        columns.usual_period = event.period ? event.period : is_count;
        if (event.period && strcmp(unit, "ns") == 0 && event.period <= NS_PER_SECOND)
            event.frequency = (NS_PER_SECOND + event.period / 2) / event.period;
        if (!has_default)
            *shown = (uint16_t)store->events.count;
        has_default |= event.name == string_at(reader, reader->profile.of[PROFILE_DEFAULT_TYPE]);
        VEC_PUSH(&store->events, event);
        VEC_PUSH(&reader->events, columns);
    }
}

static void read_start(struct reader *reader)
{
    time_t seconds = (time_t)(reader->profile.of[PROFILE_TIME] / NS_PER_SECOND);
    struct tm utc;
    char text[64];
    if (seconds && gmtime_r(&seconds, &utc) &&
        strftime(text, sizeof text, FACT_STARTED_FORMAT, &utc))
        store_set_fact(reader->store, FACT_STARTED, text);
}

static void read_comments(struct reader *reader)
{
    VEC_FOR_EACH (index, &reader->comments) {
        const char *comment = text_at(reader, *index);
        const char *fact = text_after(comment, PPROF_FACT_PREFIX);
        const char *value = fact ? strchr(fact, '=') : NULL;
        if (value && reader->store->facts.count < PROFILE_MAX_NOTES) {
            SCOPED(free) char *name = xstrndup(fact, (size_t)(value - fact));
            store_set_fact(reader->store, name, value + 1);
        } else if (*comment) {
            store_notice(reader->store, "%s", comment);
        }
    }
}

/* Every such message has its id in field 1. */
static void index_by_id(struct reader *reader, unsigned field, struct map *places)
{
    for (size_t i = 0; i < reader->messages[field].count; i++)
        map_at(places, numbers_of(reader, reader->messages[field].items[i]).of[1])->number = i + 1;
}

static struct numbers find_message(struct reader *reader, unsigned field, const struct map *places,
                                   uint64_t id)
{
    const union map_value *place = map_find(places, id);
    if (!require(reader, place, "it refers to a missing function or mapping"))
        return (struct numbers){0};
    return numbers_of(reader, reader->messages[field].items[place->number - 1]);
}

/* The file does not say, so this goes by the names that Linux gives. */
static enum code_kind kind_of(const char *name)
{
    static const char *const user_areas[] = {"[vdso", "[vsyscall", "[anon", "[heap", "[stack"};
    if (strcmp(name, "[jit]") == 0)
        return CODE_JIT;
    for (size_t i = 0; i < ARRAY_LENGTH(user_areas); i++)
        if (text_after(name, user_areas[i]))
            return CODE_LIBRARY;
    if (*name == '[' || text_after(name, "vmlinu") || text_ends_with(name, ".ko"))
        return CODE_KERNEL;
    return strstr(name, ".so") ? CODE_LIBRARY : CODE_PROGRAM;
}

static object_id object_of(struct reader *reader, const struct numbers *mapping)
{
    const char *path = text_at(reader, mapping->of[MAPPING_PATH]);
    if (!*path)
        return OBJECT_ID_UNKNOWN;
    const char *name = text_base_name(path);
    return store_object(reader->store,
                        (struct code_object){
                            .name = store_string(reader->store, name),
                            .path = string_at(reader, mapping->of[MAPPING_PATH]),
                            .build_id = string_at(reader, mapping->of[MAPPING_BUILD_ID]),
                            .kind = kind_of(name),
                            .origin = store_string(reader->store, "the pprof file"),
                        });
}

static function_id function_of(struct reader *reader, object_id object, const struct numbers *named)
{
    string_id name = string_at(reader, named->of[ROUTINE_NAME]);
    string_id system_name = string_at(reader, named->of[ROUTINE_SYSTEM_NAME]);
    const char *system_text = store_text(reader->store, system_name);
    bool is_mangled = text_after(system_text, "_Z") || text_after(system_text, "_R");
    if (!name)
        name = system_name;
    if (!name)
        return FUNCTION_UNKNOWN;
    if (strcmp(store_text(reader->store, name), "[truncated]") == 0)
        return FUNCTION_TRUNCATED;
    return store_function(reader->store, object, system_name && !is_mangled ? system_name : name,
                          name);
}

/* Sets the frame's function and location. The file lists the innermost line first. */
static void read_lines(struct reader *reader, struct cursor message, struct frame *frame)
{
    SCOPED(vec) cursor_list lines = {0};
    for (struct field field; field_next(&message, &field);)
        if (field.number == PLACE_LINE && require(reader, lines.count < PROFILE_MAX_INLINE_DEPTH,
                                                  "a location has over 1,024 inlined functions"))
            VEC_PUSH(&lines, field.bytes);
    for (size_t i = lines.count; i-- > 0;) {
        struct numbers line = numbers_of(reader, lines.items[i]), named = {0};
        if (line.of[LINE_FUNCTION])
            named =
                find_message(reader, PROFILE_FUNCTION, &reader->functions, line.of[LINE_FUNCTION]);
        struct location location = {
            .function = function_of(reader, frame->object, &named),
            .file = string_at(reader, named.of[ROUTINE_FILE]),
            .line = line.of[LINE_NUMBER] <= UINT32_MAX ? (uint32_t)line.of[LINE_NUMBER] : 0,
            .outer = frame->location,
        };
        if (i + 1 == lines.count)
            frame->function = location.function;
        if (location.file || lines.count > 1)
            frame->location = store_location(reader->store, location);
    }
}

static frame_id read_location(struct reader *reader, struct cursor message,
                              const struct numbers *place)
{
    struct store *store = reader->store;
    struct frame frame = {.offset = place->of[PLACE_ADDRESS]};
    if (place->of[PLACE_MAPPING]) {
        struct numbers mapping =
            find_message(reader, PROFILE_MAPPING, &reader->mappings, place->of[PLACE_MAPPING]);
        frame.object = object_of(reader, &mapping);
        frame.offset += mapping.of[MAPPING_OFFSET] - mapping.of[MAPPING_START];
    }
    read_lines(reader, message, &frame);
    if (frame.function == FUNCTION_TRUNCATED)
        return FRAME_TRUNCATED;
    if (frame.function == FUNCTION_UNKNOWN && frame.object) {
        SCOPED(free)
        char *text =
            xasprintf("[%s+0x%" PRIx64 "]",
                      store_text(store, store->objects.items[frame.object].name), frame.offset);
        string_id name = store_string(store, text);
        frame.function = store_function(store, frame.object, name, name);
    }
    return store_named_frame(store, frame);
}

static void read_label(struct reader *reader, struct cursor message, struct task *task,
                       struct cell *cell)
{
    struct numbers label = numbers_of(reader, message);
    const char *key = text_at(reader, label.of[LABEL_KEY]);
    string_id text = string_at(reader, label.of[LABEL_TEXT]);
    uint64_t number = label.of[LABEL_NUMBER];
    if (strcmp(key, "comm") == 0 || strcmp(key, "thread_name") == 0 ||
        strcmp(key, "thread name") == 0)
        task->comm = text;
    else if (strcmp(key, "cgroup") == 0)
        task->cgroup = text;
    else if (strcmp(key, "file") == 0)
        task->file = text;
    else if ((text && !number_parse(store_text(reader->store, text), &number)) ||
             number > INT32_MAX)
        return;
    else if (strcmp(key, "pid") == 0)
        task->pid = (int32_t)number;
    else if (strcmp(key, "tid") == 0)
        task->tid = (int32_t)number;
    else if (strcmp(key, "cpu") == 0)
        cell->cpu = (uint16_t)MIN(number, CPU_UNKNOWN);
}

static void add_cells(struct reader *reader, struct cell cell, bool is_whole)
{
    VEC_FOR_EACH (event, &reader->events) {
        cell.event = (uint16_t)(event - reader->events.items);
        cell.period = reader->values.items[event->period];
        cell.samples = reader->values.items[event->samples];
        require(reader, !((cell.period | cell.samples) >> 63),
                "it has negative values, as a comparison does; give both profiles to ptop diff");
        if (event->samples == event->period && cell.period)
            cell.samples = event->usual_period ? MAX(cell.period / event->usual_period, 1) : 1;
        require(reader,
                profile_sum_add(&event->period_sum, cell.period) &&
                    profile_sum_add(&event->sample_sum, cell.samples),
                "its values add up to more than the limit of 2^62");
        if (!cell.period && !cell.samples)
            continue;
        store_add(reader->store, 0, cell);
        store_tally(reader->store, 0, cell.event)->whole_stacks += is_whole ? cell.samples : 0;
    }
}

static void read_sample(struct reader *reader, struct cursor message)
{
    struct task task = {.pid = -1, .tid = -1};
    struct cell cell = {.cpu = CPU_UNKNOWN};
    reader->locations.count = reader->values.count = 0;
    for (struct field field; field_next(&message, &field);) {
        if (field.number == SAMPLE_LOCATIONS)
            add_repeated(reader, field.bytes, &reader->locations);
        else if (field.number == SAMPLE_VALUES)
            add_repeated(reader, field.bytes, &reader->values);
        else if (field.number == SAMPLE_LABEL)
            read_label(reader, field.bytes, &task, &cell);
    }
    if (!require(reader,
                 !message.failed &&
                     reader->values.count == reader->messages[PROFILE_SAMPLE_TYPE].count,
                 "a sample has the wrong number of values"))
        return;

    bool is_whole = false;
    for (size_t i = reader->locations.count; i-- > 0;) {
        const union map_value *frame = map_find(&reader->frames, reader->locations.items[i]);
        if (!require(reader, frame, "a sample refers to a missing location"))
            return;
        is_whole |= !cell.stack && frame->number != FRAME_TRUNCATED;
        cell.stack = store_stack(reader->store, cell.stack, (frame_id)frame->number);
    }
    if (!cell.stack)
        cell.stack = store_stack(reader->store, STACK_ROOT, FRAME_UNKNOWN);
    cell.task = store_task(reader->store, task);
    add_cells(reader, cell, is_whole);
}

bool pprof_may_be(const void *bytes, size_t size)
{
    enum { FIELDS_TO_SEE = 3 };
    struct cursor file = cursor_over(bytes, size);
    struct field field;
    for (int i = 0; i < FIELDS_TO_SEE; i++) {
        if (!field_next(&file, &field) || !field.number || field.number >= PPROF_FIELD_LIMIT ||
            (field.number <= PROFILE_STRING && !field.has_bytes))
            return false;
    }
    return true;
}

struct error *pprof_read(const void *bytes, size_t size, const char *name, struct store **store,
                         struct query *query)
{
    SCOPED_VALUE(reader_deinit) struct reader reader = {store_create()};
    struct cursor file = cursor_over(bytes, size);
    uint16_t shown = 0;
    sort_fields(&reader, file);
    read_events(&reader, &shown);
    read_start(&reader);
    read_comments(&reader);
    index_by_id(&reader, PROFILE_MAPPING, &reader.mappings);
    index_by_id(&reader, PROFILE_FUNCTION, &reader.functions);
    VEC_FOR_EACH (message, &reader.messages[PROFILE_LOCATION]) {
        struct numbers place = numbers_of(&reader, *message);
        map_at(&reader.frames, place.of[PLACE_ID])->number =
            read_location(&reader, *message, &place);
    }

    /* Samples have no times, so one slice holds the whole run. */
    uint64_t duration = reader.profile.of[PROFILE_DURATION];
    duration = duration <= PROFILE_MAX_SUM ? duration : 0;
    reader.store->slice_length = MAX(duration, 1);
    for (struct field field; !reader.fault && field_next(&file, &field);)
        if (field.number == PROFILE_SAMPLE)
            read_sample(&reader, field.bytes);
    if (reader.fault)
        return error_new("cannot read the pprof file %s: %s", name, reader.fault);
    store_seal(reader.store, duration);
    *store = TAKE(reader.store);
    query->event = shown;
    query->inlines = true;
    return NULL;
}
