#include "model/store.h"

#include "base/clock.h"
#include "base/text.h"
#include "model/counters/log.h"
#include "model/listing.h"
#include "model/slice.h"
#include "model/stack_order.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

enum { MAX_NOTICES = 64 };

struct shared_text {
    atomic_uint holders;
    struct arena arena;
};

struct store_indexes {
    struct shared_text *text;
    struct id_index strings, objects, functions, locations, frames, stacks, tasks, extras;
    struct id_index short_names; /* the functions that were unambiguous when they came */
    struct id_index cells;       /* of the open slice */
    stack_id first_unindexed;    /* or 0 */
    bool has_open_slice;
    uint64_t latest; /* the time of the last addition */
};

frame_id store_placeholder(struct store *store, const char *name)
{
    string_id text = store_string(store, name);
    object_id object = store_object(store, (struct code_object){.name = text});
    frame_id frame = store_frame(store, object, 0);
    store->frames.items[frame].function = store_function(store, object, text, text);
    return frame;
}

struct store *store_create(void)
{
    struct store *store = xcalloc(1, sizeof *store);
    store->order = xcalloc(1, sizeof *store->order);
    store->indexes = xcalloc(1, sizeof *store->indexes);
    store->indexes->text = xcalloc(1, sizeof *store->indexes->text);
    store->indexes->text->holders = 1;
    store->slice_length = 250 * NS_PER_MS;
    store_string(store, "");
    store_placeholder(store, "[unknown]");
    store_placeholder(store, "[truncated]");
    VEC_EXTEND(&store->locations, 1);
    VEC_EXTEND(&store->stacks, 1);
    store_extra(store, (struct extra){0});
    return store;
}

#define TABLES(X)                                                                                  \
    X(strings) X(objects) X(functions) X(locations) X(frames) X(stacks) X(tasks) X(extras)

void store_destroy(struct store *store)
{
    if (!store)
        return;
#define RELEASE(table)                                                                             \
    VEC_FREE(&store->table);                                                                       \
    id_index_deinit(&store->indexes->table);
    TABLES(RELEASE)
    VEC_FOR_EACH (slice, &store->slices)
        slice_deinit(slice);
    VEC_FREE(&store->slices);
    listings_deinit(store);
    stack_order_deinit(store->order);
    free(store->order);
    VEC_FREE(&store->events);
    VEC_FREE(&store->facts);
    VEC_FREE(&store->notices);
    counter_log_destroy(store->counters);
    id_index_deinit(&store->indexes->short_names);
    id_index_deinit(&store->indexes->cells);
    shared_text_release(store->indexes->text);
    free(store->indexes);
    free(store);
}

size_t store_bytes(const struct store *store)
{
    const struct store_indexes *indexes = store->indexes;
    size_t bytes = indexes->text->arena.bytes + VEC_BYTES(&store->slices) + listings_bytes(store);
    size_t slots = (size_t)indexes->short_names.size + indexes->cells.size;
#define MEASURE(table)                                                                             \
    bytes += VEC_BYTES(&store->table);                                                             \
    slots += indexes->table.size;
    TABLES(MEASURE)
    VEC_FOR_EACH (slice, &store->slices)
        bytes += VEC_BYTES(&slice->cells) + VEC_BYTES(&slice->tallies);
    if (store->counters)
        bytes += counter_log_bytes(store->counters);
    return bytes + stack_order_bytes(store->order) + slots * sizeof(struct id_slot);
}

struct shared_text *store_share_text(const struct store *store)
{
    store->indexes->text->holders++;
    return store->indexes->text;
}

void shared_text_release(struct shared_text *text)
{
    if (text && --text->holders == 0) {
        arena_deinit(&text->arena);
        free(text);
    }
}

static string_id intern_clean(struct store *store, const char *text, size_t length)
{
    uint64_t hash = hash_bytes(text, length);
    ID_INDEX_FOR_EACH (id, &store->indexes->strings, hash) {
        const char *known = store_text(store, id);
        if (strncmp(known, text, length) == 0 && !known[length])
            return id;
    }
    const char *copy = arena_strndup(&store->indexes->text->arena, text, length);
    string_id id = (string_id)VEC_PUSH(&store->strings, {copy, hash});
    id_index_add(&store->indexes->strings, hash, id);
    return id;
}

string_id store_string_n(struct store *store, const char *text, size_t length)
{
    if (length <= STORE_MAX_TEXT && text_is_clean(text, length))
        return intern_clean(store, length ? text : "", length);
    SCOPED_VALUE(buffer_deinit) struct buffer clean = {0};
    text_append_clean(&clean, text, MIN(length, STORE_MAX_TEXT + 1));
    if (clean.size > STORE_MAX_TEXT) {
        size_t kept = STORE_MAX_TEXT - 32;
        while ((clean.bytes[kept] & 0xc0) == 0x80)
            kept--;
        buffer_truncate(&clean, kept);
        buffer_printf(&clean, "...#%016" PRIx64, hash_bytes(text, length));
    }
    return intern_clean(store, clean.bytes, clean.size);
}

string_id store_string(struct store *store, const char *text)
{
    return store_string_n(store, text, strlen(text));
}

/* Gives the id of the item in `table` whose first `size` bytes equal those of `item`. */
#define INTERN(table, item, size)                                                                  \
    ({                                                                                             \
        uint64_t hash = hash_bytes(&(item), size);                                                 \
        uint32_t found = UINT32_MAX;                                                               \
        ID_INDEX_FOR_EACH (id, &store->indexes->table, hash)                                       \
            if (memcmp(&store->table.items[id], &(item), size) == 0)                               \
                found = id;                                                                        \
        if (found == UINT32_MAX) {                                                                 \
            found = (uint32_t)VEC_PUSH(&store->table, item);                                       \
            id_index_add(&store->indexes->table, hash, found);                                     \
        }                                                                                          \
        found;                                                                                     \
    })

object_id store_object(struct store *store, struct code_object object)
{
    return INTERN(objects, object, offsetof(struct code_object, origin));
}

location_id store_location(struct store *store, struct location location)
{
    return INTERN(locations, location, sizeof location);
}

task_id store_task(struct store *store, struct task task)
{
    return INTERN(tasks, task, sizeof task);
}

uint32_t store_extra(struct store *store, struct extra extra)
{
    return INTERN(extras, extra, offsetof(struct extra, target) + sizeof extra.target);
}

static void note_short_name(struct store *store, function_id newcomer)
{
    struct function *function = &store->functions.items[newcomer];
    string_id object_name = store->objects.items[function->object].name;
    uint64_t hash = hash_pair(object_name, function->short_name);
    ID_INDEX_FOR_EACH (id, &store->indexes->short_names, hash) {
        struct function *other = &store->functions.items[id];
        if (other->short_name == function->short_name &&
            store->objects.items[other->object].name == object_name &&
            (other->ambiguous || other->name != function->name))
            other->ambiguous = function->ambiguous = true;
    }
    if (!function->ambiguous)
        id_index_add(&store->indexes->short_names, hash, newcomer);
}

function_id store_function(struct store *store, object_id object, string_id name,
                           string_id short_name)
{
    const struct stored_string *strings = store->strings.items;
    struct function function = {
        .object = object,
        .name = name,
        .short_name = short_name,
        .key = hash_pair(strings[store->objects.items[object].name].hash, strings[name].hash),
    };
    size_t before = store->functions.count;
    function_id interned = INTERN(functions, function, offsetof(struct function, short_name));
    if (store->functions.count > before)
        note_short_name(store, interned);
    return interned;
}

static uint64_t hash_frame(object_id object, uint64_t offset)
{
    return hash_number(offset ^ (uint64_t)object << 40);
}

frame_id store_new_frame(struct store *store, struct frame frame)
{
    return (frame_id)VEC_PUSH(&store->frames, frame);
}

frame_id store_frame(struct store *store, object_id object, uint64_t offset)
{
    for (frame_id id; (id = store->indexes->frames.count) < store->frames.count;)
        id_index_add(&store->indexes->frames,
                     hash_frame(store->frames.items[id].object, store->frames.items[id].offset),
                     id);
    uint64_t hash = hash_frame(object, offset);
    ID_INDEX_FOR_EACH (id, &store->indexes->frames, hash)
        if (store->frames.items[id].offset == offset && store->frames.items[id].object == object)
            return id;
    frame_id id = (frame_id)VEC_PUSH(&store->frames, {.offset = offset, .object = object});
    id_index_add(&store->indexes->frames, hash, id);
    return id;
}

frame_id store_named_frame(struct store *store, struct frame frame)
{
    for (;; frame.offset =
                hash_pair(frame.offset, (uint64_t)frame.function << 32 | frame.location) >> 2) {
        size_t count = store->frames.count;
        frame_id id = store_frame(store, frame.object, frame.offset);
        struct frame *known = &store->frames.items[id];
        if (store->frames.count > count)
            *known = frame;
        if (known->function == frame.function && known->location == frame.location)
            return id;
    }
}

static bool stack_is(const struct store *store, stack_id id, stack_id parent, frame_id frame)
{
    return store->stacks.items[id].parent == parent && store->stacks.items[id].frame == frame;
}

static uint64_t hash_stack(stack_id parent, frame_id frame)
{
    return hash_number((uint64_t)parent << 32 | frame);
}

stack_id store_new_stack(struct store *store, stack_id parent, frame_id frame)
{
    stack_id id = (stack_id)VEC_PUSH(&store->stacks, {parent, frame});
    if (!store->indexes->first_unindexed)
        store->indexes->first_unindexed = id;
    return id;
}

static void index_stacks(struct store *store)
{
    for (stack_id id = store->indexes->first_unindexed; id < store->stacks.count; id++) {
        struct stack stack = store->stacks.items[id];
        if (id != stack.parent + 1)
            id_index_add(&store->indexes->stacks, hash_stack(stack.parent, stack.frame), id);
    }
    store->indexes->first_unindexed = 0;
}

stack_id store_stack(struct store *store, stack_id parent, frame_id frame)
{
    /* A new stack adds a run of nodes, each right after its parent. Those are found by position,
     * so the index holds one entry for each distinct stack, not one for each node. */
    stack_id next = parent + 1;
    if (next == store->stacks.count)
        return (stack_id)VEC_PUSH(&store->stacks, {parent, frame});
    if (stack_is(store, next, parent, frame))
        return next;
    if (store->indexes->first_unindexed)
        index_stacks(store);
    uint64_t hash = hash_stack(parent, frame);
    ID_INDEX_FOR_EACH (id, &store->indexes->stacks, hash)
        if (stack_is(store, id, parent, frame))
            return id;
    stack_id id = (stack_id)VEC_PUSH(&store->stacks, {parent, frame});
    id_index_add(&store->indexes->stacks, hash, id);
    return id;
}

int store_find_event(const struct store *store, const char *name)
{
    VEC_FOR_EACH (event, &store->events)
        if (strcmp(store_text(store, event->name), name) == 0)
            return (int)(event - store->events.items);
    return -1;
}

void store_set_fact(struct store *store, const char *name, const char *value)
{
    struct fact fact = {store_string(store, name), store_string(store, value)};
    VEC_FOR_EACH (known, &store->facts) {
        if (known->name == fact.name) {
            *known = fact;
            return;
        }
    }
    VEC_PUSH(&store->facts, fact);
}

const char *store_fact(const struct store *store, const char *name)
{
    VEC_FOR_EACH (fact, &store->facts)
        if (strcmp(store_text(store, fact->name), name) == 0)
            return store_text(store, fact->value);
    return "";
}

void store_notice(struct store *store, const char *format, ...)
{
    if (store->notices.count >= MAX_NOTICES)
        return;
    SCOPED(free) char *text = FORMATTED(format);
    string_id notice = store_string(store, text);
    VEC_FOR_EACH (known, &store->notices)
        if (*known == notice)
            return;
    VEC_PUSH(&store->notices, notice);
}

static void close_slice(struct store *store)
{
    if (store->indexes->has_open_slice)
        slice_trim(&VEC_LAST(&store->slices));
    store->indexes->has_open_slice = false;
    id_index_clear(&store->indexes->cells);
}

static struct slice *slice_at(struct store *store, uint64_t time)
{
    struct store_indexes *indexes = store->indexes;
    time = MIN(time, INT64_MAX);
    if (!indexes->has_open_slice || time >= VEC_LAST(&store->slices).end) {
        close_slice(store);
        uint64_t earliest = MAX(store->end, store->slices.count ? VEC_LAST(&store->slices).end : 0);
        time = MAX(time, earliest);
        uint64_t grid = time - time % store->slice_length;
        VEC_PUSH(&store->slices, {.start = MAX(grid, earliest), .end = grid + store->slice_length});
        indexes->has_open_slice = true;
    }
    indexes->latest = MAX(indexes->latest, time);
    return &VEC_LAST(&store->slices);
}

void store_add(struct store *store, uint64_t time, struct cell cell)
{
    slice_add(slice_at(store, time), &store->indexes->cells, cell);
}

struct tally *store_tally(struct store *store, uint64_t time, uint16_t event)
{
    return slice_tally(slice_at(store, time), event);
}

void store_seal(struct store *store, uint64_t time)
{
    if (store->indexes->has_open_slice) {
        time = MAX(time, store->indexes->latest + 1);
        VEC_LAST(&store->slices).end = MIN(VEC_LAST(&store->slices).end, time);
        close_slice(store);
    } else if (store->slices.count) {
        time = MAX(time, VEC_LAST(&store->slices).end);
    }
    store->end = MAX(store->end, time);
}
