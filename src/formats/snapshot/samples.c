/* The time slices, with their tallies and cells. */
#include "base/sort.h"
#include "formats/bounds.h"
#include "formats/snapshot/sections.h"

static size_t sealed_count(const struct store *store)
{
    size_t count = store->slices.count;
    while (count && store->slices.items[count - 1].end > store->end)
        count--;
    return count;
}

/* Rows count from 1, because extra 0 is built in. */
void section_extras(struct table *table)
{
    struct store *store = table->transfer->store;
    for (size_t i = 0; table_row(table, i, store->extras.count - 1); i++) {
        struct extra extra = TABLE_ITEM(table, &store->extras, i + 1);
        extra.target = table_id(table, ID_FRAME, extra.target);
        for (size_t number = 0; number < EXTRA_NUMBER_COUNT; number++)
            extra.numbers[number] = table_delta(table, extra.numbers[number], UINT64_MAX);
        for (size_t text = 0; text < EXTRA_TEXT_COUNT; text++)
            extra.texts[text] = table_id(table, ID_STRING, extra.texts[text]);
        if (table_keeps(table))
            table_define(table, ID_EXTRA, store_extra(store, extra));
    }
}

void section_slices(struct table *table)
{
    struct store *store = table->transfer->store;
    uint64_t last_end = 0;
    for (size_t i = 0, count = sealed_count(store); table_row(table, i, count); i++) {
        struct slice slice = TABLE_ITEM(table, &store->slices, i);
        slice.start = last_end + table_number(table, slice.start - last_end, PROFILE_MAX_SUM);
        slice.end = slice.start + table_number(table, slice.end - slice.start, PROFILE_MAX_SUM);
        table_require(table, slice.end <= store->end);
        last_end = slice.end;
        if (table_keeps(table))
            VEC_PUSH(&store->slices, slice);
    }
}

static size_t transfer_slice_index(struct table *table, size_t index)
{
    index = table_delta(table, index, UINT32_MAX);
    table_require(table, index < table->transfer->store->slices.count);
    return index;
}

/* A slice's tallies come in the order of the events. */
static void transfer_tally(struct table *table, size_t slice, struct tally tally, struct tally *sum)
{
    struct store *store = table->transfer->store;
    slice = transfer_slice_index(table, slice);
    tally.whole_stacks = table_number(table, tally.whole_stacks, UINT64_MAX);
    tally.lost = table_number(table, tally.lost, UINT64_MAX);
    tally.throttled = table_number(table, tally.throttled, UINT64_MAX);
    table_require(table, profile_sum_add(&sum->whole_stacks, tally.whole_stacks) &&
                             profile_sum_add(&sum->lost, tally.lost) &&
                             profile_sum_add(&sum->throttled, tally.throttled));
    if (table_keeps(table))
        table_require(table,
                      VEC_PUSH(&store->slices.items[slice].tallies, tally) < STORE_MAX_EVENTS);
}

void section_tallies(struct table *table)
{
    const struct store *store = table->transfer->store;
    struct tally sum = {0};
    if (table->reading) {
        for (size_t i = 0; table_row(table, i, 0); i++)
            transfer_tally(table, 0, (struct tally){0}, &sum);
        return;
    }
    for (size_t slice = 0, count = sealed_count(store); slice < count; slice++) {
        const struct slice *from = &store->slices.items[slice];
        for (size_t i = 0; table_row(table, i, from->tallies.count); i++)
            transfer_tally(table, slice, from->tallies.items[i], &sum);
    }
}

/* Most samples have the period of those before them. */
struct cell_coder {
    uint64_t usual_period;
    struct {
        uint64_t samples, period;
    } sums[STORE_MAX_EVENTS];
};

/* `cell.stack` is already a row when writing. */
static void transfer_cell(struct table *table, struct cell_coder *coder, size_t slice,
                          struct cell cell)
{
    slice = transfer_slice_index(table, slice);
    cell.event = (uint16_t)table_id(table, ID_EVENT, cell.event);
    cell.task = table_id(table, ID_TASK, cell.task);
    cell.cpu = (uint16_t)table_delta(table, cell.cpu, UINT16_MAX);
    cell.stack = table->reading ? table_id(table, ID_STACK, 0)
                                : (stack_id)table_delta(table, cell.stack, UINT32_MAX);
    cell.samples = table_number(table, cell.samples, UINT64_MAX);
    cell.period = table_near(table, cell.period, cell.samples * coder->usual_period);
    const id_list *extras = &table->transfer->ids[ID_EXTRA];
    cell.extra = (uint32_t)table_delta(table, cell.extra, extras->count);
    if (table->reading && cell.extra)
        cell.extra = extras->items[cell.extra - 1];

    coder->usual_period = cell.samples > 1 ? cell.period / cell.samples : cell.period;
    table_require(table, cell.stack != STACK_ROOT &&
                             profile_sum_add(&coder->sums[cell.event].samples, cell.samples) &&
                             profile_sum_add(&coder->sums[cell.event].period, cell.period));
    if (table_keeps(table))
        VEC_PUSH(&table->transfer->store->slices.items[slice].cells, cell);
}

static uint64_t context_of(const struct cell *cell)
{
    return (uint64_t)cell->event << 48 | (uint64_t)cell->task << 16 | cell->cpu;
}

/* In the order of event, task, CPU, stack and extra, with equal ones added up. */
static void write_cells(struct table *table, struct cell_coder *coder, size_t slice)
{
    const uint32_t *rows = table->transfer->ids[ID_STACK].items;
    SCOPED(vec) VEC(struct sort_item) items = {0};
    VEC_FOR_EACH (cell, &table->transfer->store->slices.items[slice].cells)
        VEC_PUSH(&items, {(uint64_t)rows[cell->stack] << 32 | cell->extra, cell});
    sort_by_key(items.items, items.count);
    VEC_FOR_EACH (item, &items)
        item->key = context_of(item->value);
    sort_by_key(items.items, items.count);
    for (size_t i = 0; table_row(table, i, items.count);) {
        struct cell sum = *(const struct cell *)items.items[i].value;
        while (++i < items.count) {
            const struct cell *next = items.items[i].value;
            if (next->stack != sum.stack || next->extra != sum.extra ||
                context_of(next) != context_of(&sum))
                break;
            sum.samples += next->samples;
            sum.period += next->period;
        }
        sum.stack = rows[sum.stack];
        transfer_cell(table, coder, slice, sum);
    }
}

void section_cells(struct table *table)
{
    SCOPED(free) struct cell_coder *coder = xcalloc(1, sizeof *coder);
    if (table->reading) {
        for (size_t i = 0; table_row(table, i, 0); i++)
            transfer_cell(table, coder, 0, (struct cell){0});
        return;
    }
    for (size_t slice = 0, count = sealed_count(table->transfer->store); slice < count; slice++)
        write_cells(table, coder, slice);
}
