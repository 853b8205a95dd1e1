#include "engine/recording/summer.h"

enum { BATCH = 32, GRAIN_BITS = 7, RANGE_SLOTS = 1 << 16, FIRST_SUM_SLOTS = 1 << 12 };

/* The last two functions that were met in one grain of code, or in another with the same slot. */
struct known_ranges {
    struct code_range newer, older;
};

struct waiting_sample {
    struct cell cell; /* without its stack */
    uint64_t hash;
    uint32_t first_frame, frame_count, family;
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

    struct waiting_sample batch[BATCH];
    size_t batch_size;
    VEC(code_address) frames;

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
    return summer;
}

void summer_destroy(struct summer *summer)
{
    free(summer->ranges);
    VEC_FREE(&summer->plain_tasks);
    VEC_FREE(&summer->frames);
    free(summer->sums);
    VEC_FREE(&summer->cells);
    free(summer);
}

static struct known_ranges *ranges_near(const struct summer *summer, code_address code)
{
    /* Objects all start at 0, so each is moved to another place. */
    return &summer->ranges[((code >> GRAIN_BITS) + (uint64_t)code_object(code) * 40503) %
                           RANGE_SLOTS];
}

static code_address start_of_function(const struct summer *summer, code_address code)
{
    struct known_ranges *known = ranges_near(summer, code);
    if (code - known->newer.start < known->newer.size)
        return known->newer.start;
    if (code - known->older.start < known->older.size)
        return known->older.start;
    struct symbols *symbols = summer->converter->symbols;
    struct code_range range;
    symbols_function_in_range(symbols, code, &range);
    /* Names that are on their way may part the code differently. */
    if (code - range.start >= range.size || symbols_downloads(symbols))
        range = (struct code_range){code, 1};
    *known = (struct known_ranges){range, known->newer};
    return range.start;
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
    if (summer->cells.count + BATCH < old_slots / 8 * 5)
        return;
    SCOPED(free) struct sum *old = summer->sums;
    summer->sum_slots *= 2;
    summer->sums = xcalloc(summer->sum_slots, sizeof *summer->sums);
    for (size_t i = 0; i < old_slots; i++)
        if (old[i].hash)
            *sum_for(summer, old[i].hash) = old[i];
}

static uint64_t hash_of(const struct summer *summer, const struct waiting_sample *sample)
{
    const struct cell *cell = &sample->cell;
    code_address *frames = summer->frames.items + sample->first_frame;
    uint64_t hash =
        hash_pair((uint64_t)cell->task << 1 | sample->whole,
                  (uint64_t)cell->extra << 32 | (uint32_t)cell->cpu << 16 | cell->event);
    for (size_t i = 0; i < sample->frame_count; i++) {
        if (summer->ranges && frames[i] != CODE_NOWHERE)
            frames[i] = start_of_function(summer, frames[i]);
        hash = hash_number(hash + frames[i]);
    }
    return hash ? hash : 1;
}

static void sum_batch(struct summer *summer)
{
    struct converter *converter = summer->converter;
    struct waiting_sample *end = summer->batch + summer->batch_size;
    make_room(summer);
    for (struct waiting_sample *sample = summer->batch; sample < end; sample++) {
        sample->hash = hash_of(summer, sample);
        __builtin_prefetch(&summer->sums[sample->hash & (summer->sum_slots - 1)]);
    }
    for (struct waiting_sample *sample = summer->batch; sample < end; sample++) {
        struct sum *sum = sum_for(summer, sample->hash);
        if (!sum->hash) {
            bool is_cut =
                !sample->whole && converter->store->events.items[sample->cell.event].has_stacks;
            sample->cell.stack =
                namer_new_stack(converter->namer, summer->frames.items + sample->first_frame,
                                sample->frame_count, !is_cut, sample->family);
            *sum =
                (struct sum){sample->hash, .cell = (uint32_t)VEC_PUSH(&summer->cells, sample->cell),
                             .whole = sample->whole};
        }
        sum->samples++;
        sum->period += sample->cell.period;
    }
    summer->batch_size = summer->frames.count = 0;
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
    size_t first = summer->frames.count, count = converter->frame_count;
    summer->batch[summer->batch_size++] = (struct waiting_sample){
        .cell.task = summer->is_numberless ? without_numbers(summer, task) : task,
        .cell.cpu =
            summer->is_numberless ? CPU_UNKNOWN : (uint16_t)MIN((uint32_t)record->cpu, CPU_UNKNOWN),
        .cell.extra = extra,
        .cell.event = record->event,
        .cell.period = record->sample.period,
        .first_frame = (uint32_t)first,
        .frame_count = (uint32_t)count,
        .family = (uint32_t)thread->tid,
        .whole = converter->whole,
    };
    summer->frames.count += count;
    VEC_RESERVE(&summer->frames, summer->frames.count);
    for (size_t i = 0; i < count; i++) {
        summer->frames.items[first + i] = converter->frames[i];
        if (summer->ranges)
            __builtin_prefetch(ranges_near(summer, converter->frames[i]));
    }
    if (summer->batch_size == BATCH)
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
    free(TAKE(summer->sums));
    free(TAKE(summer->ranges));
    VEC_FOR_EACH (cell, &summer->cells)
        store_add(store, time, *cell);
    VEC_FREE(&summer->cells);
}
