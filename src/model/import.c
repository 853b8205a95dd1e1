#include "model/import.h"

#include "model/counters/log.h"
#include "model/listing.h"

#define MAPPED_TABLES(X)                                                                           \
    X(strings) X(objects) X(functions) X(locations) X(frames) X(stacks) X(tasks) X(extras)

void import_init(struct import *import, struct store *to, const struct store *from)
{
    *import = (struct import){to, from};
#define ALLOCATE(table) import->table = xcalloc(from->table.count, sizeof(uint32_t));
    MAPPED_TABLES(ALLOCATE)
    import->stacks[STACK_ROOT] = STACK_ROOT + 1;
    import->locations[LOCATION_NONE] = LOCATION_NONE + 1;
}

void import_deinit(struct import *import)
{
#define RELEASE(table) free(import->table);
    MAPPED_TABLES(RELEASE)
    VEC_FREE(&import->pending);
}

string_id import_string(struct import *import, string_id id)
{
    if (!import->strings[id])
        import->strings[id] = store_string(import->to, store_text(import->from, id)) + 1;
    return import->strings[id] - 1;
}

static object_id import_object(struct import *import, object_id id)
{
    if (!import->objects[id]) {
        struct code_object object = import->from->objects.items[id];
        object.name = import_string(import, object.name);
        object.path = import_string(import, object.path);
        object.build_id = import_string(import, object.build_id);
        object.origin = import_string(import, object.origin);
        object.advice = import_string(import, object.advice);
        import->objects[id] = store_object(import->to, object) + 1;
    }
    return import->objects[id] - 1;
}

function_id import_function(struct import *import, function_id id)
{
    if (!import->functions[id]) {
        const struct function *function = &import->from->functions.items[id];
        object_id object = import_object(import, function->object);
        string_id name = import_string(import, function->name);
        function_id copy =
            store_function(import->to, object, name, import_string(import, function->short_name));
        /* It keeps the name that it was shown under, even if its namesake stays behind. */
        import->to->functions.items[copy].ambiguous |= function->ambiguous;
        import->functions[id] = copy + 1;
    }
    return import->functions[id] - 1;
}

static location_id import_location(struct import *import, location_id id)
{
    const struct location *locations = import->from->locations.items;
    size_t floor = import->pending.count;
    for (location_id at = id; !import->locations[at]; at = locations[at].outer)
        VEC_PUSH(&import->pending, at);
    while (import->pending.count > floor) {
        location_id at = import->pending.items[--import->pending.count];
        struct location location = locations[at];
        location.function = import_function(import, location.function);
        location.file = import_string(import, location.file);
        location.outer = import->locations[location.outer] - 1;
        import->locations[at] = store_location(import->to, location) + 1;
    }
    return import->locations[id] - 1;
}

frame_id import_frame(struct import *import, frame_id id)
{
    if (!import->frames[id]) {
        struct frame frame = import->from->frames.items[id];
        frame.object = import_object(import, frame.object);
        frame.function = import_function(import, frame.function);
        frame.location = import_location(import, frame.location);
        import->frames[id] = store_named_frame(import->to, frame) + 1;
    }
    return import->frames[id] - 1;
}

static stack_id import_stack(struct import *import, stack_id id)
{
    const struct stack *stacks = import->from->stacks.items;
    for (stack_id at = id; !import->stacks[at]; at = stacks[at].parent)
        VEC_PUSH(&import->pending, at);
    while (import->pending.count) {
        stack_id at = import->pending.items[--import->pending.count];
        frame_id frame = import_frame(import, stacks[at].frame);
        import->stacks[at] =
            store_stack(import->to, import->stacks[stacks[at].parent] - 1, frame) + 1;
    }
    return import->stacks[id] - 1;
}

task_id import_task(struct import *import, task_id id)
{
    if (!import->tasks[id]) {
        struct task task = import->from->tasks.items[id];
        task.comm = import_string(import, task.comm);
        task.cgroup = import_string(import, task.cgroup);
        task.file = task.file ? import_string(import, task.file) : import->file;
        import->tasks[id] = store_task(import->to, task) + 1;
    }
    return import->tasks[id] - 1;
}

static uint32_t import_extra(struct import *import, uint32_t id)
{
    if (!import->extras[id]) {
        struct extra extra = import->from->extras.items[id];
        for (size_t i = 0; i < EXTRA_TEXT_COUNT; i++)
            extra.texts[i] = import_string(import, extra.texts[i]);
        extra.target = import_frame(import, extra.target);
        import->extras[id] = store_extra(import->to, extra) + 1;
    }
    return import->extras[id] - 1;
}

struct cell import_cell(struct import *import, struct cell cell)
{
    cell.extra = import_extra(import, cell.extra);
    cell.task = import_task(import, cell.task);
    cell.stack = import_stack(import, cell.stack);
    return cell;
}

static void import_listing(struct import *import, const struct stored_listing *original)
{
    struct stored_listing listing = *original;
    listing.object = import_object(import, listing.object);
    listing.function = import_function(import, listing.function);
    listing.failure = import_string(import, listing.failure);
    VEC_FOR_EACH (known, &import->to->listings)
        if (known->object == listing.object && known->function == listing.function &&
            known->start == listing.start)
            return;
    listing.instructions = (__typeof__(listing.instructions)){0};
    VEC_FOR_EACH (next, &original->instructions) {
        struct stored_instruction item = *next;
        string_id *strings[] = {&item.text, &item.target_name, &item.inlined, &item.inner.file,
                                &item.own.file};
        for (size_t i = 0; i < ARRAY_LENGTH(strings); i++)
            *strings[i] = import_string(import, *strings[i]);
        VEC_PUSH(&listing.instructions, item);
    }
    listing_add(import->to, listing);
}

static void import_source(struct import *import, const struct stored_source *original)
{
    string_id path = import_string(import, original->path);
    if (source_find(import->to, path))
        return;
    struct stored_source *source = source_at(import->to, path);
    source->hash = original->hash;
    source->was_sought = original->was_sought;
    source->remark = original->remark ? xstrdup(original->remark) : NULL;
    buffer_add(&source->text, buffer_text(&original->text), original->text.size);
    VEC_FOR_EACH (start, &original->lines)
        VEC_PUSH(&source->lines, *start);
}

void import_listings(struct import *import)
{
    VEC_FOR_EACH (listing, &import->from->listings)
        import_listing(import, listing);
    VEC_FOR_EACH (source, &import->from->sources)
        import_source(import, source);
}

void import_context(struct import *import)
{
    struct store *to = import->to;
    const struct store *from = import->from;
    VEC_FOR_EACH (original, &from->events) {
        struct sampled_event event = *original;
        event.name = import_string(import, event.name);
        event.unit = import_string(import, event.unit);
        VEC_PUSH(&to->events, event);
    }
    VEC_FOR_EACH (fact, &from->facts)
        store_set_fact(to, store_text(from, fact->name), store_text(from, fact->value));
    VEC_FOR_EACH (notice, &from->notices)
        store_notice(to, "%s", store_text(from, *notice));
    import_listings(import);
    to->counters = counter_log_copy(from->counters);
    to->start = from->start;
    to->end = from->end;
    to->clock_origin = from->clock_origin;
    to->slice_length = from->slice_length;
    to->cpu_count = from->cpu_count;
}
