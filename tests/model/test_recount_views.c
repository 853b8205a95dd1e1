/* The views that follow calls, time and lines, against a naive recount of random samples. */
#include "base/clock.h"
#include "model/annotation.h"
#include "model/timeline.h"
#include "support/test.h"
#include "support/trial.h"

#include <string.h>

struct count {
    uint64_t samples, self, total;
};

#define FOR_EACH_KEPT(sample, trial)                                                               \
    for (const struct sample *(sample) = (trial)->samples; (sample) < (trial)->samples + SAMPLES;  \
         (sample)++)                                                                               \
        if (trial_passes(trial, sample))

static void for_each_trial(enum view_kind kind, void (*check)(struct trial *, struct store *))
{
    for (uint64_t seed = 0; seed < SEEDS / 2; seed++) {
        struct trial trial = {.seed = seed << 32};
        SCOPED(store_destroy) struct store *store = trial_store(&trial);
        trial_query(&trial);
        trial.query.view = kind;
        check(&trial, store);
        query_deinit(&trial.query);
    }
}

/* A sample's functions in the order of the tree, with each run of one function as one. */
static struct functions path_of(const struct trial *trial, const struct sample *sample)
{
    struct functions all = trial_functions(trial, sample), path = {0};
    for (unsigned i = 0; i < all.count; i++) {
        unsigned number = all.numbers[trial->query.inverted ? i : all.count - 1 - i];
        if (!path.count || path.numbers[path.count - 1] != number)
            path.numbers[path.count++] = number;
    }
    return path;
}

/* How many steps of the path the row stands for, or -1 if the sample is not in it. */
static int steps_to(const struct view *view, uint32_t index, const struct sample *sample,
                    const struct functions *path)
{
    if (index == ROW_NONE)
        return 0;
    const struct row *row = &view->rows.items[index];
    int steps = steps_to(view, row->parent, sample, path);
    if (steps < 0 || row->kind == ROW_NO_CALLER)
        return steps == (int)path->count ? steps : -1;
    if (row->keys[0].key == SORT_COMM)
        return trial_value(sample, SORT_COMM, 0) == trial_number_in(row->keys) ? 0 : -1;
    return steps < (int)path->count && path->numbers[steps] == trial_number_in(row->keys)
               ? steps + 1
               : -1;
}

static void check_call_row(const struct trial *trial, const struct view *view, uint32_t index)
{
    const struct row *row = &view->rows.items[index];
    struct count count = {0};
    uint64_t trend[TREND_POINTS] = {0}, seconds = SAMPLES / TREND_POINTS;
    FOR_EACH_KEPT(sample, trial)
    {
        struct functions path = path_of(trial, sample);
        int steps = steps_to(view, index, sample, &path);
        if (steps < 0)
            continue;
        count.samples++;
        count.total += sample->period;
        count.self += view->query.inverted || steps == (int)path.count ? sample->period : 0;
        trend[(uint64_t)(sample - trial->samples) / seconds] += sample->period;
    }
    assert_int_equal(row->samples, count.samples);
    assert_int_equal(row->self, count.self);
    assert_int_equal(MAX(row->self, row->total), count.total);
    for (size_t point = 0; view->query.view == VIEW_CALLS && point < TREND_POINTS; point++)
        assert_near(row->trend[point] * (double)seconds, trend[point], 0.5);
}

static void check_calls(struct trial *trial, struct store *store)
{
    trial->query.inverted = test_random(&trial->seed, 3) == 0;
    trial->query.fold_rule = FOLD_OPEN;
    SCOPED(view_destroy) struct view *view = view_create(store, &trial->query);
    SCOPED(free) uint64_t *below = xcalloc(view->rows.count + 1, sizeof *below);
    for (uint32_t index = 0; index < view->rows.count; index++) {
        const struct row *row = &view->rows.items[index];
        below[row->parent + 1] += MAX(row->self, row->total);
        if (row->kind != ROW_MORE && (row->depth < 3 || test_random(&trial->seed, 8) == 0))
            check_call_row(trial, view, index);
    }
    assert_int_equal(below[0], view->sums.shown_period);
    VEC_FOR_EACH (row, &view->rows)
        if (row->open)
            assert_int_equal(below[row - view->rows.items + 1],
                             view->query.inverted ? row->self : row->total - row->self);
}

TEST(the_call_tree_equals_a_recount)
{
    for_each_trial(VIEW_CALLS, check_calls);
}

static bool has_function(const struct functions *functions, unsigned number)
{
    for (unsigned i = 0; i < functions->count; i++)
        if (functions->numbers[i] == number)
            return true;
    return false;
}

static void check_flame(struct trial *trial, struct store *store)
{
    unsigned sought = test_random(&trial->seed, FUNCTIONS);
    trial->query.search = xasprintf("f%u", sought);
    check_calls(trial, store);
    uint64_t matched = 0;
    FOR_EACH_KEPT(sample, trial)
    {
        struct functions functions = trial_functions(trial, sample);
        matched += has_function(&functions, sought) ? sample->period : 0;
    }
    SCOPED(view_destroy) struct view *view = view_create(store, &trial->query);
    assert_int_equal(view->matched_period, matched);
    VEC_FOR_EACH (row, &view->rows)
        assert_int_equal(row->matches, strcmp(row->label, trial->query.search) == 0);
}

TEST(the_flame_graph_and_its_search_equal_a_recount)
{
    for_each_trial(VIEW_FLAME, check_flame);
}

static void check_focus(struct trial *trial, struct store *store)
{
    enum { NONE = FUNCTIONS };
    unsigned chosen = test_random(&trial->seed, FUNCTIONS);
    trial->query.function_name = xasprintf("f%u", chosen);
    uint64_t whole = 0, callers[FUNCTIONS + 1] = {0}, callees[FUNCTIONS + 1] = {0};
    FOR_EACH_KEPT(sample, trial)
    {
        struct functions functions = trial_functions(trial, sample);
        if (!has_function(&functions, chosen))
            continue;
        unsigned inner = 0, outer = functions.count - 1;
        while (functions.numbers[inner] != chosen)
            inner++;
        while (functions.numbers[outer] != chosen)
            outer--;
        whole += sample->period;
        callers[outer + 1 < functions.count ? functions.numbers[outer + 1] : NONE] +=
            sample->period;
        callees[inner ? functions.numbers[inner - 1] : NONE] += sample->period;
    }
    SCOPED(view_destroy) struct view *view = view_create(store, &trial->query);
    uint64_t all_rows = 0;
    VEC_FOR_EACH (row, &view->rows) {
        unsigned number = row->key_count ? trial_number_in(row->keys) : NONE;
        bool is_above = row->kind == ROW_CALLER || row->kind == ROW_NO_CALLER;
        assert_int_equal(row->total, row->kind == ROW_KEYS ? whole
                                     : is_above            ? callers[number]
                                                           : callees[number]);
        all_rows += row->total;
    }
    assert_int_equal(all_rows, 3 * whole);
}

TEST(callers_and_callees_equal_a_recount)
{
    for_each_trial(VIEW_FOCUS, check_focus);
}

static void check_timeline(struct trial *trial, struct store *store)
{
    static const enum sort_key lanes[] = {SORT_COMM, SORT_PID, SORT_TID, SORT_CPU};
    struct query *query = &trial->query;
    query->lanes = lanes[test_random(&trial->seed, ARRAY_LENGTH(lanes))];
    query->page_columns = 2 + test_random(&trial->seed, 60);
    SCOPED(view_destroy) struct view *view = view_create(store, query);
    const struct timeline *timeline = view->timeline;
    assert_true(timeline->column_count <= query->page_columns);

    /* A column's heat is what its window holds. */
    uint32_t column = test_random(&trial->seed, timeline->column_count);
    uint64_t start = timeline_column_start(timeline, column);
    uint64_t length = timeline_column_start(timeline, column + 1) - start;
    query->window = (struct window){start + length, length};
    SCOPED(view_destroy) struct view *narrow = view_create(store, query);
    assert_int_equal(narrow->rows.count, view->rows.count);
    for (size_t index = 0; index <= view->rows.count; index++) {
        const struct row *row = index < view->rows.count ? &narrow->rows.items[index] : NULL;
        uint64_t inside = 0;
        FOR_EACH_KEPT(sample, trial)
        {
            uint64_t time = (uint64_t)(sample - trial->samples) * NS_PER_SECOND;
            if (time >= start && time < start + length &&
                (!row || trial_value(sample, query->lanes, 0) == trial_number_in(row->keys)))
                inside += sample->period;
        }
        assert_near(timeline_lane(timeline, index)[column] * ((double)length / 1e9), inside, 0.5);
        assert_int_equal(row ? row->self : narrow->sums.shown_period, inside);
    }
}

TEST(the_timeline_equals_a_recount)
{
    for_each_trial(VIEW_TIMELINE, check_timeline);
}

/* An instruction of one byte for each place, with no inlined code. */
static void add_listings(struct store *store)
{
    for (frame_id id = FRAME_TRUNCATED + 1; id < store->frames.count; id++) {
        struct frame frame = store->frames.items[id];
        if (listing_of_frame(store, &frame))
            continue;
        struct stored_listing listing = {frame.object, frame.function, frame.offset / 16 * 16,
                                         PLACES};
        for (uint32_t place = 0; place < PLACES; place++) {
            struct source_place line = {store_string(store, "trial.c"), trial_line(place)};
            VEC_PUSH(&listing.instructions, {.offset = place, .inner = line, .own = line});
        }
        listing_add(store, listing);
    }
}

static struct count count_at(const struct trial *trial, unsigned function, enum row_kind kind,
                             const struct annotated_line *line)
{
    struct count count = {0};
    FOR_EACH_KEPT(sample, trial)
    {
        for (unsigned at = 0; at < sample->depth; at++) {
            unsigned place = sample->places[at];
            if (sample->stack[at] != function ||
                (kind == ROW_INSTRUCTION ? place != line->address
                 : *line->inlined        ? 100 + place != line->line
                                         : trial_line(place) != line->line))
                continue;
            count.samples += at == 0;
            count.self += at == 0 ? sample->period : 0;
            count.total += sample->period;
            break;
        }
    }
    return count;
}

static void check_annotation(struct trial *trial, struct store *store)
{
    /* Of the first two, which are inlined nowhere, or of the last two. */
    unsigned chosen = test_random(&trial->seed, 2) + 4 * test_random(&trial->seed, 2);
    trial->query.function_name = xasprintf("f%u", chosen);
    trial->query.annotate_mode = test_random(&trial->seed, ANNOTATE_MODE_COUNT);
    if (test_random(&trial->seed, 3))
        add_listings(store);
    SCOPED(view_destroy) struct view *view = view_create(store, &trial->query);
    const struct annotation *annotation = view->annotation;
    struct count whole = {0};
    FOR_EACH_KEPT(sample, trial)
    {
        struct functions functions = trial_functions(trial, sample);
        whole.self += sample->stack[0] == chosen ? sample->period : 0;
        whole.total += has_function(&functions, chosen) ? sample->period : 0;
    }
    assert_int_equal(annotation->self, whole.self);
    assert_int_equal(annotation->total, whole.total);
    for (size_t index = 0; index < view->rows.count; index++) {
        const struct row *row = &view->rows.items[index];
        whole.self -= row->depth ? 0 : row->self;
        if (row->kind == ROW_HEADING)
            continue;
        struct count count = count_at(trial, chosen, row->kind, &annotation->lines.items[index]);
        assert_int_equal(row->samples, count.samples);
        assert_int_equal(row->self, count.self);
        assert_int_equal(row->total, count.total);
        assert_int_equal(view_find_row(view, row->id), index);
    }
    assert_int_equal(whole.self, 0);
    for (size_t i = 1; i < annotation->hot_spots.count; i++)
        assert_true(view->rows.items[annotation->hot_spots.items[i - 1]].total >=
                    view->rows.items[annotation->hot_spots.items[i]].total);
}

TEST(lines_and_instructions_equal_a_recount)
{
    for_each_trial(VIEW_ANNOTATE, check_annotation);
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(the_call_tree_equals_a_recount),
                     cmocka_unit_test(the_flame_graph_and_its_search_equal_a_recount),
                     cmocka_unit_test(callers_and_callees_equal_a_recount),
                     cmocka_unit_test(the_timeline_equals_a_recount),
                     cmocka_unit_test(lines_and_instructions_equal_a_recount));
}
