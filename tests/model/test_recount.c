/* Random profiles under random queries, against a naive recount of the raw samples. */
#include "base/clock.h"
#include "model/history.h"
#include "model/view.h"
#include "support/profile.h"
#include "support/test.h"

#include <string.h>

enum { SEEDS = 300, SAMPLES = 200, MAX_DEPTH = 7, FUNCTIONS = 6, MAX_TERMS = 3 };

/* Function f is "fN" in "dM", where M is N modulo 2. The first two each have another inlined. */
struct sample {
    unsigned tid, cpu, depth;
    unsigned stack[MAX_DEPTH]; /* innermost first */
    uint64_t period;
};

struct plain_term {
    enum sort_key key;
    unsigned value;
    bool negated, under;
};

struct trial {
    uint64_t seed;
    struct sample samples[SAMPLES];
    struct plain_term terms[MAX_TERMS];
    size_t term_count;
    struct query query;
};

static const enum sort_key keys[] = {SORT_COMM, SORT_PID, SORT_TID,
                                     SORT_CPU,  SORT_DSO, SORT_SYMBOL};
static const char *const letters[SORT_KEY_COUNT] = {
    [SORT_COMM] = "c", [SORT_PID] = "",  [SORT_TID] = "",
    [SORT_CPU] = "",   [SORT_DSO] = "d", [SORT_SYMBOL] = "f"};

static unsigned value_of(const struct sample *sample, enum sort_key key, unsigned function)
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

/* The function that function `number` has inlined, or itself. */
static unsigned inlined_in(unsigned number)
{
    return number < 2 ? number + 2 : number;
}

static frame_id frame_in(struct store *store, unsigned number, unsigned place)
{
    function_id function = function_number(store, number);
    location_id location = store_location(store, (struct location){.function = function});
    if (inlined_in(number) != number)
        location =
            store_location(store, (struct location){function_number(store, inlined_in(number)),
                                                    .outer = location});
    frame_id frame =
        store_frame(store, store->functions.items[function].object, number * 16 + place);
    store->frames.items[frame].function = function;
    store->frames.items[frame].location = location;
    return frame;
}

static struct store *random_store(struct trial *trial)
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
            frame_id frame = frame_in(store, sample->stack[at], test_random(&trial->seed, 2));
            cell.stack = store_stack(store, cell.stack, frame);
        }
        store_add(store, i * NS_PER_SECOND, cell);
    }
    store_seal(store, SAMPLES * NS_PER_SECOND);
    return store;
}

static void random_query(struct trial *trial)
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

struct functions {
    unsigned numbers[2 * MAX_DEPTH], count;
};

static struct functions functions_of(const struct trial *trial, const struct sample *sample)
{
    struct functions functions = {0};
    for (unsigned at = 0; at < sample->depth; at++) {
        if (trial->query.inlines && inlined_in(sample->stack[at]) != sample->stack[at])
            functions.numbers[functions.count++] = inlined_in(sample->stack[at]);
        functions.numbers[functions.count++] = sample->stack[at];
    }
    return functions;
}

static bool passes(const struct trial *trial, const struct sample *sample)
{
    struct functions functions = functions_of(trial, sample);
    for (const struct plain_term *term = trial->terms; term < trial->terms + trial->term_count;
         term++) {
        bool holds = false;
        for (unsigned at = 0; at < (term->under ? functions.count : 1); at++)
            holds |= value_of(sample, term->key, functions.numbers[at]) == term->value;
        if (holds == term->negated)
            return false;
    }
    return true;
}

static unsigned number_in(const struct key_value *key)
{
    return (unsigned)strtoul(key->text + strlen(letters[key->key]), NULL, 10);
}

/* Whether the sample, seen from step `from` of its stack, belongs in the row. */
static bool belongs(const struct view *view, uint32_t index, const struct sample *sample,
                    const struct functions *functions, unsigned from, unsigned *callers)
{
    if (index == ROW_NONE)
        return true;
    const struct row *row = &view->rows.items[index];
    if (!belongs(view, row->parent, sample, functions, from, callers))
        return false;
    if (row->kind != ROW_KEYS) {
        unsigned step = from + ++*callers;
        if (row->kind == ROW_NO_CALLER)
            return step == functions->count;
        return step < functions->count && functions->numbers[step] == number_in(row->keys);
    }
    for (size_t i = 0; i < row->key_count; i++)
        if (value_of(sample, row->keys[i].key, functions->numbers[from]) !=
            number_in(&row->keys[i]))
            return false;
    return true;
}

static void check_row(const struct trial *trial, const struct view *view, uint32_t index)
{
    const struct row *row = &view->rows.items[index];
    uint64_t samples = 0, self = 0, total = 0;
    for (const struct sample *sample = trial->samples; sample < trial->samples + SAMPLES;
         sample++) {
        if (!passes(trial, sample))
            continue;
        struct functions functions = functions_of(trial, sample);
        for (unsigned from = 0; from < (row->kind == ROW_KEYS ? functions.count : 1); from++) {
            if (belongs(view, index, sample, &functions, from, &(unsigned){0})) {
                samples += from == 0;
                self += from == 0 ? sample->period : 0;
                total += sample->period;
                break;
            }
        }
    }
    assert_int_equal(row->samples, samples);
    assert_int_equal(row->self, self);
    if (view->has_totals)
        assert_int_equal(row->total, total);
}

static void check_view(const struct trial *trial, const struct view *view)
{
    uint64_t all = 0, kept = 0, top = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        all += trial->samples[i].period;
        kept += passes(trial, &trial->samples[i]) ? trial->samples[i].period : 0;
    }
    assert_int_equal(view->sums.period, all);
    assert_int_equal(view->sums.shown_period, kept);

    SCOPED(free) uint64_t *below = xcalloc(view->rows.count, sizeof *below);
    for (uint32_t index = 0; index < view->rows.count; index++) {
        const struct row *row = &view->rows.items[index];
        *(row->parent == ROW_NONE ? &top : &below[row->parent]) += row->self;
        assert_true(view_percent(view, MAX(row->self, row->total)) <= 100);
        if (row->kind != ROW_MORE)
            check_row(trial, view, index);
    }
    assert_int_equal(top, kept);
    for (size_t index = 0; index < view->rows.count; index++)
        assert_int_equal(below[index],
                         view->rows.items[index].open ? view->rows.items[index].self : 0);
}

/* Drilling into a row must keep exactly that row's samples. */
static void check_drill(const struct store *store, const struct view *view, uint32_t index)
{
    if (view->rows.items[index].kind != ROW_KEYS)
        return;
    SCOPED_VALUE(query_deinit) struct query drilled;
    query_copy(&drilled, &view->query);
    view_drill_terms(view, index, &drilled.filters);
    SCOPED(view_destroy) struct view *narrow = view_create(store, &drilled);
    assert_int_equal(narrow->sums.shown_period, view->rows.items[index].self);
}

TEST(every_row_equals_a_recount)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct trial trial = {.seed = seed << 32};
        SCOPED(store_destroy) struct store *store = random_store(&trial);
        random_query(&trial);
        for (int round = 0; round < 3; round++) {
            SCOPED(view_destroy) struct view *view = view_create(store, &trial.query);
            check_view(&trial, view);
            VEC_FOR_EACH (row, &view->rows)
                if (test_random(&trial.seed, 4) == 0)
                    map_at(&trial.query.folds, row->id)->number = FOLD_CHOICE_OPEN;
            if (view->rows.count)
                check_drill(store, view, test_random(&trial.seed, (uint32_t)view->rows.count));
        }
        query_deinit(&trial.query);
    }
}

TEST(the_order_of_terms_merging_and_copying_change_no_row)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct trial trial = {.seed = seed << 32};
        SCOPED(store_destroy) struct store *store = random_store(&trial);
        random_query(&trial);
        SCOPED(free) char *rows = profile_rows(store, &trial.query);

        string_list *terms = &trial.query.filters;
        for (size_t i = 1; i < terms->count; i++) {
            char *term = terms->items[i],
                 **other = &terms->items[test_random(&trial.seed, (uint32_t)i)];
            terms->items[i] = *other;
            *other = term;
        }
        history_limit_slices(store, 20);
        assert_true(store->slices.count <= 20);
        SCOPED(store_destroy) struct store *copy = history_copy(store);
        assert_rows(copy, &trial.query, rows);
        query_deinit(&trial.query);
    }
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(every_row_equals_a_recount),
                     cmocka_unit_test(the_order_of_terms_merging_and_copying_change_no_row));
}
