#include "engine/recording/summer.h"

#include "base/sort.h"

enum {
    BATCH_SAMPLES = 1 << 17,
    BATCH_FRAMES = 1 << 18,
    AHEAD = 16,
    GRAIN_BITS = 7,
    RANGE_SLOTS = 1 << 16,
    FIRST_SUM_SLOTS = 1 << 12
};

/* The last two functions that were met in one grain of code, or in another with the same slot. */
struct known_ranges {
    struct code_range newer, older;
};

struct waiting_sample {
    uint64_t hash, period;
    task_id task;
    uint32_t extra, family;
    uint16_t cpu, event, frame_count;
    bool whole;
};

struct sum {
    uint64_t hash; /* 0 for a free slot */
    uint64_t samples, period;
    uint32_t cell;
    bool whole;
};

struct summer {
    struct converter *converter;
    bool is_numberless;
    struct known_ranges *ranges; /* NULL when lines are kept */
    VEC(task_id) plain_tasks;    /* the one without numbers plus one, by task */

    VEC(struct waiting_sample) batch;
    VEC(code_address) frames;        /* of all the batch, end to end */
    VEC(struct sort_item) strangers; /* those of them that lie in no known range */

    struct sum *sums;
    size_t sum_slots;
    VEC(struct cell) cells;
};

struct summer *summer_create(struct converter *converter, bool is_lineless, bool is_numberless)
{
    struct summer *summer = xmalloc(sizeof *summer);
    *summer = (struct summer){
        converter,
        is_numberless,
        is_lineless ? xcalloc(RANGE_SLOTS, sizeof *summer->ranges) : NULL,
        .sums = xcalloc(FIRST_SUM_SLOTS, sizeof *summer->sums),
        .sum_slots = FIRST_SUM_SLOTS,
    };
    VEC_RESERVE(&summer->batch, BATCH_SAMPLES);
    VEC_RESERVE(&summer->frames, BATCH_FRAMES);
    return summer;
}

static void release_all_but_cells(struct summer *summer)
{
    free(TAKE(summer->ranges));
    VEC_FREE(&summer->plain_tasks);
    VEC_FREE(&summer->batch);
    VEC_FREE(&summer->frames);
    VEC_FREE(&summer->strangers);
    free(TAKE(summer->sums));
}

void summer_destroy(struct summer *summer)
{
    release_all_but_cells(summer);
    VEC_FREE(&summer->cells);
    free(summer);
}

static struct known_ranges *ranges_near(const struct summer *summer, code_address code)
{
    /* Objects all start at 0, so each is moved to another place. */
    return &summer->ranges[((code >> GRAIN_BITS) + (uint64_t)code_object(code) * 40503) %
                           RANGE_SLOTS];
}

static struct code_range range_around(const struct summer *summer, code_address code)
{
    struct symbols *symbols = summer->converter->symbols;
    struct code_range range;
    symbols_function_in_range(symbols, code, &range);
    /* Names that are on their way may part the code differently. */
    bool is_sure = code - range.start < range.size && !symbols_downloads(symbols);
    return is_sure ? range : (struct code_range){code, 1};
}

/* In the order of their addresses, each finds its symbols still in the processor's cache. */
static void move_strangers_to_starts(struct summer *summer)
{
    sort_by_key(summer->strangers.items, summer->strangers.count);
    struct code_range range = {0};
    VEC_FOR_EACH (stranger, &summer->strangers) {
        if (stranger->key - range.start >= range.size)
            range = range_around(summer, stranger->key);
        struct known_ranges *known = ranges_near(summer, stranger->key);
        if (known->newer.start != range.start || !known->newer.size)
            *known = (struct known_ranges){range, known->newer};
        *(code_address *)stranger->value = range.start;
    }
    summer->strangers.count = 0;
}

static void move_frames_to_starts(struct summer *summer)
{
    code_address *frames = summer->frames.items;
    for (size_t i = 0, count = summer->frames.count; i < count; i++) {
        __builtin_prefetch(ranges_near(summer, frames[MIN(i + AHEAD, count - 1)]));
        const struct known_ranges *known = ranges_near(summer, frames[i]);
        const struct code_range *range =
            frames[i] - known->newer.start < known->newer.size ? &known->newer : &known->older;
        if (frames[i] - range->start < range->size)
            frames[i] = range->start;
        else
            VEC_PUSH(&summer->strangers, {frames[i], &frames[i]});
    }
    move_strangers_to_starts(summer);
}

static struct sum *sum_for(const struct summer *summer, uint64_t hash)
{
    for (size_t at = hash;; at++) {
        struct sum *sum = &summer->sums[at & (summer->sum_slots - 1)];
        if (sum->hash == hash || !sum->hash)
            return sum;
    }
}

static void make_room(struct summer *summer)
{
    size_t old_slots = summer->sum_slots;
    if (summer->cells.count < old_slots / 8 * 5)
        return;
    SCOPED(free) struct sum *old = summer->sums;
    summer->sum_slots *= 2;
    summer->sums = xcalloc(summer->sum_slots, sizeof *summer->sums);
    for (size_t i = 0; i < old_slots; i++)
        if (old[i].hash)
            *sum_for(summer, old[i].hash) = old[i];
}

static void hash_batch(struct summer *summer)
{
    const code_address *frame = summer->frames.items;
    VEC_FOR_EACH (sample, &summer->batch) {
        uint64_t hash =
            hash_pair((uint64_t)sample->task << 1 | sample->whole,
                      (uint64_t)sample->extra << 32 | (uint32_t)sample->cpu << 16 | sample->event);
        for (size_t left = sample->frame_count; left; left--)
            hash = hash_number(hash + *frame++);
        sample->hash = MAX(hash, 1);
    }
}

static struct sum *add_sum(struct summer *summer, const struct waiting_sample *sample,
                           const code_address *frames)
{
    struct converter *converter = summer->converter;
    bool is_cut = !sample->whole && converter->store->events.items[sample->event].has_stacks;
    stack_id stack =
        namer_new_stack(converter->namer, frames, sample->frame_count, !is_cut, sample->family);
    size_t cell =
        VEC_PUSH(&summer->cells, {sample->task, stack, sample->extra, sample->cpu, sample->event});
    make_room(summer);
    struct sum *sum = sum_for(summer, sample->hash);
    *sum = (struct sum){sample->hash, .cell = (uint32_t)cell, .whole = sample->whole};
    return sum;
}

static void sum_batch(struct summer *summer)
{
    if (summer->ranges)
        move_frames_to_starts(summer);
    hash_batch(summer);
    const code_address *frames = summer->frames.items;
    const struct waiting_sample *samples = summer->batch.items;
    for (size_t i = 0, count = summer->batch.count; i < count; i++) {
        uint64_t later = samples[MIN(i + AHEAD, count - 1)].hash;
        __builtin_prefetch(&summer->sums[later & (summer->sum_slots - 1)]);
        struct sum *sum = sum_for(summer, samples[i].hash);
        if (!sum->hash)
            sum = add_sum(summer, &samples[i], frames);
        sum->samples++;
        sum->period += samples[i].period;
        frames += samples[i].frame_count;
    }
    summer->batch.count = summer->frames.count = 0;
}

static task_id without_numbers(struct summer *summer, task_id id)
{
    struct store *store = summer->converter->store;
    VEC_EXTEND(&summer->plain_tasks, (size_t)id + 1);
    if (!summer->plain_tasks.items[id]) {
        struct task task = store->tasks.items[id];
        task.pid = task.tid = -1;
        summer->plain_tasks.items[id] = store_task(store, task) + 1;
    }
    return summer->plain_tasks.items[id] - 1;
}

void summer_add(struct summer *summer, struct thread *thread, const struct record *record,
                uint32_t extra)
{
    struct converter *converter = summer->converter;
    task_id task = tasks_intern(&converter->tasks, thread, converter->store);
    uint16_t cpu = (uint16_t)MIN((uint32_t)record->cpu, CPU_UNKNOWN);
    VEC_PUSH(&summer->batch,
             {
                 .period = record->sample.period,
                 .task = summer->is_numberless ? without_numbers(summer, task) : task,
                 .extra = extra,
                 .family = (uint32_t)thread->tid,
                 .cpu = summer->is_numberless ? CPU_UNKNOWN : cpu,
                 .event = record->event,
                 .frame_count = (uint16_t)converter->frame_count,
                 .whole = converter->whole,
             });
    for (size_t i = 0; i < converter->frame_count; i++)
        VEC_PUSH(&summer->frames, converter->frames[i]);
    if (summer->batch.count == BATCH_SAMPLES ||
        summer->frames.count > BATCH_FRAMES - CONVERTER_MAX_FRAMES)
        sum_batch(summer);
}

void summer_finish(struct summer *summer, uint64_t time)
{
    struct store *store = summer->converter->store;
    time = converter_time(summer->converter, time);
    sum_batch(summer);
    for (const struct sum *sum = summer->sums; sum < summer->sums + summer->sum_slots; sum++) {
        if (!sum->hash)
            continue;
        struct cell *cell = &summer->cells.items[sum->cell];
        cell->samples = sum->samples;
        cell->period = sum->period;
        if (sum->whole)
            store_tally(store, time, cell->event)->whole_stacks += sum->samples;
    }
    release_all_but_cells(summer);
    VEC_FOR_EACH (cell, &summer->cells)
        store_add(store, time, *cell);
    VEC_FREE(&summer->cells);
}
