#include "engine/records/namer.h"

#include "base/sort.h"
#include "model/listing.h"

#include <string.h>

enum { FAMILIES = 64, RECENT_FUNCTIONS = 1 << 15 };

struct recent_step {
    code_address code;
    stack_id stack;
};

/* The last stack of a family, outermost first. Most of the next one will be the same. */
struct recent_stack {
    bool whole;
    VEC(struct recent_step) steps;
};

struct namer {
    struct symbols *symbols;
    struct store *store;
    struct map stored;     /* a symbols object to the store's */
    VEC(uint32_t) sources; /* the inverse; 0 where there is none */
    struct map identities; /* identity_of a stored object to the symbols object; outlasts a store */
    struct {
        uint32_t source;
        object_id object;
    } last_objects[256];
    size_t frames_with_lines;
    bool in_bulk;
    size_t frames_with_names; /* the later ones wait for namer_catch_up */
    struct map stacks;        /* in bulk: a hash of a sample's frames to its stack */
    struct recent_stack recent[FAMILIES];
    /* Guesses, by the address of the name: most new frames lie in a function seen before. */
    function_id recent_functions[RECENT_FUNCTIONS];
};

struct namer *namer_create(struct symbols *symbols, bool in_bulk)
{
    struct namer *namer = xcalloc(1, sizeof *namer);
    namer->symbols = symbols;
    namer->in_bulk = in_bulk;
    return namer;
}

void namer_destroy(struct namer *namer)
{
    map_deinit(&namer->stored);
    map_deinit(&namer->identities);
    map_deinit(&namer->stacks);
    VEC_FREE(&namer->sources);
    for (size_t i = 0; i < FAMILIES; i++)
        VEC_FREE(&namer->recent[i].steps);
    free(namer);
}

static uint64_t identity_of(const struct store *store, const struct code_object *object)
{
    const struct stored_string *strings = store->strings.items;
    return hash_pair(hash_pair(strings[object->name].hash, strings[object->path].hash),
                     strings[object->build_id].hash);
}

static void link_object(struct namer *namer, uint32_t source, object_id object)
{
    VEC_EXTEND(&namer->sources, (size_t)object + 1);
    namer->sources.items[object] = source;
    map_at(&namer->stored, source)->number = object;
    map_at(&namer->identities, identity_of(namer->store, &namer->store->objects.items[object]))
        ->number = source;
}

void namer_use_store(struct namer *namer, struct store *store)
{
    SCOPED_VALUE(map_deinit) struct map identities = namer->identities;
    namer->identities = (struct map){0};
    map_deinit(&namer->stored);
    namer->sources.count = 0;
    namer->store = store;
    namer->frames_with_lines = 0;
    namer->frames_with_names = store->frames.count;
    map_deinit(&namer->stacks);
    for (size_t i = 0; i < ARRAY_LENGTH(namer->last_objects); i++)
        namer->last_objects[i].source = namer->last_objects[i].object = 0;
    for (size_t i = 0; i < FAMILIES; i++)
        namer->recent[i].steps.count = 0;
    for (object_id object = 0; object < store->objects.count; object++) {
        const union map_value *source =
            map_find(&identities, identity_of(store, &store->objects.items[object]));
        if (source)
            link_object(namer, (uint32_t)source->number, object);
    }
}

static void explain_object(struct store *store, struct code_object *object,
                           const struct object_info *info)
{
    object->origin = store_string(store, info->origin);
    object->advice = store_string(store, info->advice);
    object->advice_is_urgent = info->is_urgent;
}

static object_id add_object(struct namer *namer, uint32_t source)
{
    static const enum code_kind kinds[] = {
        [OBJECT_UNKNOWN] = CODE_UNKNOWN, [OBJECT_PROGRAM] = CODE_PROGRAM,
        [OBJECT_LIBRARY] = CODE_LIBRARY, [OBJECT_KERNEL] = CODE_KERNEL,
        [OBJECT_JIT] = CODE_JIT,
    };
    struct store *store = namer->store;
    struct object_info info = symbols_describe(namer->symbols, source);
    struct code_object object = {.name = store_string(store, info.name), .kind = kinds[info.kind]};
    object.path = store_string(store, info.path);
    object.build_id = store_string(store, info.build_id);
    /* With no build id, nothing says that two files of one path hold the same code. */
    if (!object.build_id && map_find(&namer->identities, identity_of(store, &object))) {
        SCOPED(free) char *path = xasprintf("%s (#%u)", info.path, source);
        object.path = store_string(store, path);
    }
    object_id id = store_object(store, object);
    explain_object(store, &store->objects.items[id], &info);
    link_object(namer, source, id);
    return id;
}

static object_id object_for(struct namer *namer, uint32_t source)
{
    __auto_type last = &namer->last_objects[source % ARRAY_LENGTH(namer->last_objects)];
    if (last->source != source) {
        const union map_value *known = map_find(&namer->stored, source);
        last->object = !source ? OBJECT_ID_UNKNOWN
                       : known ? (object_id)known->number
                               : add_object(namer, source);
        last->source = source;
    }
    return last->object;
}

static function_id function_in(struct namer *namer, object_id object, struct function_info info)
{
    struct store *store = namer->store;
    function_id *guess =
        &namer->recent_functions[hash_number((uintptr_t)info.name) % RECENT_FUNCTIONS];
    if (*guess < store->functions.count && store->functions.items[*guess].object == object &&
        strcmp(store_function_name(store, *guess, true), info.name) == 0)
        return *guess;
    string_id name = store_string(store, info.name);
    return *guess = store_function(store, object, name, store_string(store, info.short_name));
}

/* Returns the stretch of code around it that has the same name. */
static struct code_range name_frame(struct namer *namer, frame_id id, code_address code)
{
    struct frame *frame = &namer->store->frames.items[id];
    struct code_range range;
    frame->function =
        function_in(namer, frame->object, symbols_function_in_range(namer->symbols, code, &range));
    frame->location = LOCATION_NONE;
    return range;
}

static frame_id find_frame(struct namer *namer, code_address code)
{
    return store_frame(namer->store, object_for(namer, code_object(code)), code_offset(code));
}

frame_id namer_frame(struct namer *namer, code_address code)
{
    frame_id frame = find_frame(namer, code);
    if (frame >= namer->frames_with_names && !namer->store->frames.items[frame].function)
        name_frame(namer, frame, code);
    return frame;
}

void namer_catch_up(struct namer *namer)
{
    struct store *store = namer->store;
    /* In the order of their addresses, each finds its symbol and function still in the cache. */
    SCOPED(vec) VEC(struct sort_item) waiting = {0};
    for (; namer->frames_with_names < store->frames.count; namer->frames_with_names++) {
        const struct frame *frame = &store->frames.items[namer->frames_with_names];
        if (!frame->function)
            VEC_PUSH(&waiting, {namer_code(namer, (frame_id)namer->frames_with_names), frame});
    }
    sort_by_key(waiting.items, waiting.count);
    struct code_range named = {0};
    function_id function = FUNCTION_UNKNOWN;
    VEC_FOR_EACH (item, &waiting) {
        frame_id id = (frame_id)((const struct frame *)item->value - store->frames.items);
        if (item->key - named.start < named.size)
            store->frames.items[id].function = function;
        else
            named = name_frame(namer, id, item->key);
        function = store->frames.items[id].function;
    }
}

code_address namer_code(const struct namer *namer, frame_id frame)
{
    const struct frame *found = &namer->store->frames.items[frame];
    uint32_t source =
        found->object < namer->sources.count ? namer->sources.items[found->object] : 0;
    return source ? code_address_of(source, found->offset) : CODE_NOWHERE;
}

stack_id namer_new_stack(struct namer *namer, const code_address *frames, size_t count, bool whole,
                         uint32_t family)
{
    struct recent_stack *recent = &namer->recent[family % FAMILIES];
    size_t known = recent->whole == whole ? MIN(recent->steps.count, count) : 0, depth = 0;
    VEC_RESERVE(&recent->steps, count);
    struct recent_step *steps = recent->steps.items;
    while (depth < known && steps[depth].code == frames[count - 1 - depth])
        depth++;
    if (depth == count)
        return steps[depth - 1].stack;

    stack_id stack = depth   ? steps[depth - 1].stack
                     : whole ? STACK_ROOT
                             : store_stack(namer->store, STACK_ROOT, FRAME_TRUNCATED);
    /* Frames first: their lookups do not depend on each other, so their cache misses overlap. */
    for (size_t at = depth; at < count; at++)
        steps[at] =
            (struct recent_step){frames[count - 1 - at], find_frame(namer, frames[count - 1 - at])};
    for (size_t at = depth; at < count; at++)
        steps[at].stack = stack = store_stack(namer->store, stack, steps[at].stack);
    recent->steps.count = count;
    recent->whole = whole;
    return stack;
}

stack_id namer_stack(struct namer *namer, const code_address *frames, size_t count, bool whole,
                     uint32_t family)
{
    if (!namer->in_bulk)
        return namer_new_stack(namer, frames, count, whole, family);
    /* One cache miss, where the frames and stacks would take two each. */
    union map_value *known =
        map_at(&namer->stacks, hash_bytes(frames, count * sizeof *frames) + whole);
    if (!known->number)
        known->number = namer_new_stack(namer, frames, count, whole, family);
    return (stack_id)known->number;
}

void namer_poll(struct namer *namer)
{
    namer_catch_up(namer);
    struct store *store = namer->store;
    SCOPED(vec) object_list renamed = {0};
    symbols_poll(namer->symbols, &renamed);
    if (!renamed.count)
        return;
    SCOPED(free) bool *is_stale = xcalloc(store->objects.count, sizeof *is_stale);
    VEC_FOR_EACH (source, &renamed) {
        const union map_value *object = map_find(&namer->stored, *source);
        if (!object)
            continue;
        struct object_info info = symbols_describe(namer->symbols, *source);
        explain_object(store, &store->objects.items[object->number], &info);
        namer->sources.items[object->number] = *source;
        is_stale[object->number] = true;
        /* JIT code only gains names, and may be gone by now. */
        if (info.kind != OBJECT_JIT)
            listings_drop(store, (object_id)object->number);
    }
    for (frame_id frame = 0; frame < store->frames.count; frame++) {
        if (is_stale[store->frames.items[frame].object]) {
            name_frame(namer, frame, namer_code(namer, frame));
            namer->frames_with_lines = MIN(namer->frames_with_lines, frame);
        }
    }
}

void namer_add_line(struct namer *namer, frame_id id)
{
    namer_catch_up(namer);
    struct store *store = namer->store;
    struct frame *frame = &store->frames.items[id];
    code_address code = namer_code(namer, id);
    if (!code || frame->location)
        return;
    const struct source_position *positions;
    for (size_t at = symbols_source(namer->symbols, code, &positions); at-- > 0;) {
        struct location location = {frame->function, store_string(store, positions[at].file),
                                    positions[at].line, frame->location};
        if (location.outer)
            location.function = function_in(namer, frame->object, positions[at].function);
        frame->location = store_location(store, location);
    }
}

void namer_add_lines(struct namer *namer)
{
    for (; namer->frames_with_lines < namer->store->frames.count; namer->frames_with_lines++)
        namer_add_line(namer, (frame_id)namer->frames_with_lines);
}
