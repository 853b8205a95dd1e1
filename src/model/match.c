#include "model/match.h"

#include "model/unit.h"

#include <string.h>

/* An event's name without what does not change the count, as a number to compare. */
static uint64_t event_identity(const char *name)
{
    static const char *const aliases[][2] = {
        {"task-clock", "cpu-clock"}, {"cpu", "cpu-clock"},
        {"cpu-cycles", "cycles"},    {"faults", "page-faults"},
        {"cs", "context-switches"},  {"branch-instructions", "branches"},
    };
    SCOPED(free) char *base = xstrdup(name);
    char *colon = strrchr(base, ':');
    bool user = false, kernel = false;
    if (colon && !colon[1 + strspn(colon + 1, "ukhpPGHSDIW")]) {
        user = strchr(colon, 'u');
        kernel = strchr(colon, 'k');
        *colon = '\0';
    }
    name = base;
    for (size_t i = 0; i < ARRAY_LENGTH(aliases); i++)
        if (strcasecmp(base, aliases[i][0]) == 0)
            name = aliases[i][1];
    return hash_pair(hash_text(name), user == kernel ? 0 : 1U + user);
}

static const char *name_of(const struct store *store, size_t event)
{
    return store_text(store, store->events.items[event].name);
}

static const char *unit_of(const struct store *store, size_t event)
{
    return unit_base(store_text(store, store->events.items[event].unit));
}

bool match_events(const struct store *a, size_t a_event, const struct store *b, size_t b_event)
{
    return strcmp(unit_of(a, a_event), unit_of(b, b_event)) == 0 &&
           event_identity(name_of(a, a_event)) == event_identity(name_of(b, b_event));
}

bool match_unnamed_event(const struct store *a, size_t a_event, const struct store *b,
                         size_t b_event)
{
    if (strcmp(name_of(b, b_event), EVENT_UNNAMED) != 0)
        return false;
    /* Small weights were taken for counts of samples, which cannot be nanoseconds. */
    return strcmp(unit_of(b, b_event), UNIT_SAMPLES) != 0 || strcmp(unit_of(a, a_event), "ns") != 0;
}

/* Functions are paired in rounds, from the surest likeness to the loosest. */
static const struct likeness {
    bool same_object, same_full_name;
} rounds[] = {{true, true}, {false, true}, {true, false}, {false, false}};

struct candidates {
    const struct store *store;
    bool *paired;
    struct map by_key; /* the one unpaired function with a key, plus one; or SEVERAL */
};
#define SEVERAL UINT64_MAX

static void candidates_deinit(struct candidates *candidates)
{
    free(candidates->paired);
    map_deinit(&candidates->by_key);
}

static uint64_t key_of(const struct store *store, function_id id, struct likeness likeness)
{
    const struct function *function = &store->functions.items[id];
    const struct stored_string *strings = store->strings.items;
    return hash_pair(
        likeness.same_object ? strings[store->objects.items[function->object].name].hash : 0,
        strings[likeness.same_full_name ? function->name : function->short_name].hash);
}

static void list_unpaired(struct candidates *candidates, struct likeness likeness)
{
    const struct store *store = candidates->store;
    map_deinit(&candidates->by_key);
    for (function_id id = 0; id < store->functions.count; id++) {
        if (candidates->paired[id])
            continue;
        union map_value *entry = map_at(&candidates->by_key, key_of(store, id, likeness));
        /* Two builds of one object may each have the function, which is then still one. */
        if (!entry->number)
            entry->number = id + 1;
        else if (entry->number != SEVERAL &&
                 store->functions.items[entry->number - 1].key != store->functions.items[id].key)
            entry->number = SEVERAL;
    }
}

/* The function that the other side has for `id`, plus one; or 0. */
static function_id partner_of(const struct candidates *own, const struct candidates *other,
                              function_id id, struct likeness likeness)
{
    if (own->paired[id])
        return 0;
    uint64_t key = key_of(own->store, id, likeness);
    const union map_value *partner = map_find(&other->by_key, key);
    if (!partner || partner->number == SEVERAL || map_find(&own->by_key, key)->number == SEVERAL)
        return 0;
    return (function_id)partner->number;
}

static void drop_objects(struct import *import)
{
    for (function_id id = FUNCTION_TRUNCATED + 1; id < import->from->functions.count; id++) {
        string_id name = store_string(import->to, store_function_name(import->from, id, false));
        import->functions[id] = store_function(import->to, OBJECT_ID_UNKNOWN, name, name) + 1;
    }
}

void match_functions(struct import *old, struct import *new, bool by_name_only)
{
    if (by_name_only) {
        drop_objects(old);
        drop_objects(new);
        return;
    }
    SCOPED_VALUE(candidates_deinit)
    struct candidates before = {old->from, xcalloc(old->from->functions.count, sizeof(bool))};
    SCOPED_VALUE(candidates_deinit)
    struct candidates after = {new->from, xcalloc(new->from->functions.count, sizeof(bool))};
    for (size_t round = 0; round < ARRAY_LENGTH(rounds); round++) {
        list_unpaired(&before, rounds[round]);
        list_unpaired(&after, rounds[round]);
        for (function_id id = 0; id < old->from->functions.count; id++) {
            function_id partner = partner_of(&before, &after, id, rounds[round]);
            if (partner) {
                old->functions[id] = import_function(new, partner - 1) + 1;
                before.paired[id] = true;
            }
        }
        for (function_id id = 0; id < new->from->functions.count; id++)
            after.paired[id] |= partner_of(&after, &before, id, rounds[round]) != 0;
    }
}

/* The thread name that most samples have, or STRING_EMPTY. */
static string_id main_comm(const struct store *store)
{
    SCOPED(free) uint64_t *samples = xcalloc(store->strings.count, sizeof *samples);
    uint64_t all = 0;
    VEC_FOR_EACH (slice, &store->slices) {
        VEC_FOR_EACH (cell, &slice->cells) {
            samples[store->tasks.items[cell->task].comm] += cell->samples;
            all += cell->samples;
        }
    }
    VEC_FOR_EACH (task, &store->tasks)
        if (samples[task->comm] > all / 2)
            return task->comm;
    return STRING_EMPTY;
}

static bool has_comm(const struct store *store, const char *name)
{
    VEC_FOR_EACH (task, &store->tasks)
        if (strcmp(store_text(store, task->comm), name) == 0)
            return true;
    return false;
}

void match_threads(struct import *old, struct import *new)
{
    string_id before = main_comm(old->from), after = main_comm(new->from);
    const char *old_name = store_text(old->from, before), *new_name = store_text(new->from, after);
    if (!before || !after || has_comm(new->from, old_name) || has_comm(old->from, new_name))
        return;
    for (task_id id = 0; id < old->from->tasks.count; id++) {
        if (old->from->tasks.items[id].comm != before)
            continue;
        task_id copy = import_task(old, id);
        struct task renamed = old->to->tasks.items[copy];
        renamed.comm = import_string(new, after);
        old->tasks[id] = store_task(old->to, renamed) + 1;
    }
    store_notice(old->to, "the old threads named %s are taken for the new %s", old_name, new_name);
}
