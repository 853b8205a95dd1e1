#include "support/trial.h"

#include "base/clock.h"
#include "support/profile.h"
#include "support/test.h"

#include <string.h>

static const enum sort_key keys[] = {SORT_COMM, SORT_PID, SORT_TID,
                                     SORT_CPU,  SORT_DSO, SORT_SYMBOL};
static const char *const letters[SORT_KEY_COUNT] = {
    [SORT_COMM] = "c", [SORT_PID] = "",  [SORT_TID] = "",
    [SORT_CPU] = "",   [SORT_DSO] = "d", [SORT_SYMBOL] = "f"};

unsigned trial_value(const struct sample *sample, enum sort_key key, unsigned function)
{
    const unsigned values[SORT_KEY_COUNT] = {
        [SORT_COMM] = sample->tid % 2, [SORT_PID] = sample->tid / 2, [SORT_TID] = sample->tid,
        [SORT_CPU] = sample->cpu,      [SORT_DSO] = function % 2,    [SORT_SYMBOL] = function,
    };
    return values[key];
}

static function_id function_number(struct store *store, unsigned number)
{
    SCOPED(free) char *dso = xasprintf("d%u", number % 2);
    SCOPED(free) char *text = xasprintf("f%u", number);
    object_id object = store_object(store, (struct code_object){.name = store_string(store, dso)});
    string_id name = store_string(store, text);
    return store_function(store, object, name, name);
}

unsigned trial_inlined_in(unsigned number)
{
    return number < 2 ? number + 2 : number;
}

static frame_id frame_in(struct store *store, unsigned number, unsigned place)
{
    function_id function = function_number(store, number);
    string_id file = store_string(store, "trial.c");
    location_id location =
        store_location(store, (struct location){function, file, trial_line(place)});
    if (trial_inlined_in(number) != number)
        location = store_location(
            store, (struct location){function_number(store, trial_inlined_in(number)), file,
                                     100 + place, location});
    frame_id frame =
        store_frame(store, store->functions.items[function].object, number * 16 + place);
    store->frames.items[frame].function = function;
    store->frames.items[frame].location = location;
    return frame;
}

struct store *trial_store(struct trial *trial)
{
    struct store *store = profile_create();
    for (size_t i = 0; i < SAMPLES; i++) {
        struct sample *sample = &trial->samples[i];
        sample->tid = test_random(&trial->seed, 5);
        sample->cpu = test_random(&trial->seed, 3);
        sample->depth = 1 + test_random(&trial->seed, MAX_DEPTH);
        sample->period = 1 + test_random(&trial->seed, 1000);
        string_id comm = store_string(store, sample->tid % 2 ? "c1" : "c0");
        struct cell cell = {.cpu = (uint16_t)sample->cpu, .samples = 1, .period = sample->period};
        cell.task =
            store_task(store, (struct task){(int32_t)sample->tid / 2, (int32_t)sample->tid, comm});
        for (unsigned at = sample->depth; at-- > 0;) {
            sample->stack[at] = test_random(&trial->seed, FUNCTIONS);
            sample->places[at] = test_random(&trial->seed, PLACES);
            frame_id frame = frame_in(store, sample->stack[at], sample->places[at]);
            cell.stack = store_stack(store, cell.stack, frame);
        }
        store_add(store, i * NS_PER_SECOND, cell);
    }
    store_seal(store, SAMPLES * NS_PER_SECOND);
    return store;
}

void trial_query(struct trial *trial)
{
    struct query *query = &trial->query;
    uint64_t *seed = &trial->seed;
    query_init(query);
    query->levels.count = 0;
    for (unsigned tries = 1 + test_random(seed, 6); tries; tries--) {
        enum sort_key key = keys[test_random(seed, ARRAY_LENGTH(keys))];
        if (!key_list_has(&query->levels, key))
            query->levels.keys[query->levels.count++] = key;
    }
    query->hierarchy = test_random(seed, 2);
    query->absolute = test_random(seed, 2);
    query->inlines = test_random(seed, 2);
    query->totals = test_random(seed, 2);
    query->fold_rule = test_random(seed, 2) ? FOLD_OPEN : FOLD_HOT;
    query->page_rows = 10;
    trial->term_count = test_random(seed, MAX_TERMS + 1);
    for (struct plain_term *term = trial->terms; term < trial->terms + trial->term_count; term++) {
        term->key = keys[test_random(seed, ARRAY_LENGTH(keys))];
        term->value = test_random(seed, term->key == SORT_SYMBOL ? FUNCTIONS : 2);
        term->negated = test_random(seed, 2);
        term->under = term->key == SORT_SYMBOL && test_random(seed, 3);
        const char *prefix = term->under ? "under" : sort_keys[term->key].filter_prefix;
        VEC_PUSH(&query->filters, xasprintf("%s%s:%s%u", term->negated ? "!" : "", prefix,
                                            letters[term->key], term->value));
    }
}

struct functions trial_functions(const struct trial *trial, const struct sample *sample)
{
    struct functions functions = {0};
    for (unsigned at = 0; at < sample->depth; at++) {
        if (trial->query.inlines && trial_inlined_in(sample->stack[at]) != sample->stack[at])
            functions.numbers[functions.count++] = trial_inlined_in(sample->stack[at]);
        functions.numbers[functions.count++] = sample->stack[at];
    }
    return functions;
}

bool trial_passes(const struct trial *trial, const struct sample *sample)
{
    struct functions functions = trial_functions(trial, sample);
    for (const struct plain_term *term = trial->terms; term < trial->terms + trial->term_count;
         term++) {
        bool holds = false;
        for (unsigned at = 0; at < (term->under ? functions.count : 1); at++)
            holds |= trial_value(sample, term->key, functions.numbers[at]) == term->value;
        if (holds == term->negated)
            return false;
    }
    return true;
}

unsigned trial_number_in(const struct key_value *key)
{
    return (unsigned)strtoul(key->text + strlen(letters[key->key]), NULL, 10);
}
