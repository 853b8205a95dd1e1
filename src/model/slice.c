#include "model/slice.h"

void slice_deinit(struct slice *slice)
{
    VEC_FREE(&slice->cells);
    VEC_FREE(&slice->tallies);
}

void slice_add(struct slice *slice, struct id_index *index, struct cell cell)
{
    uint64_t hash = hash_pair((uint64_t)cell.task << 32 | cell.stack,
                              (uint64_t)cell.extra << 32 | (uint32_t)cell.cpu << 16 | cell.event);
    ID_INDEX_FOR_EACH (id, index, hash) {
        struct cell *known = &VEC_AT(&slice->cells, id);
        if (known->stack == cell.stack && known->task == cell.task && known->extra == cell.extra &&
            known->cpu == cell.cpu && known->event == cell.event) {
            known->samples += cell.samples;
            known->period += cell.period;
            return;
        }
    }
    id_index_add(index, hash, (uint32_t)VEC_PUSH(&slice->cells, cell));
}

struct tally *slice_tally(struct slice *slice, uint16_t event)
{
    VEC_EXTEND(&slice->tallies, (size_t)event + 1);
    return &slice->tallies.items[event];
}

void tally_add(struct tally *sum, struct tally more)
{
    sum->whole_stacks += more.whole_stacks;
    sum->lost += more.lost;
    sum->throttled += more.throttled;
}

void slice_trim(struct slice *slice)
{
    slice->cells.capacity = slice->cells.count;
    slice->cells.items = xreallocarray(slice->cells.items, slice->cells.count, sizeof(struct cell));
}

struct slice slice_merge(struct slice *slices, size_t count)
{
    if (count == 1)
        return slices[0];
    struct slice merged = {.start = slices[0].start, .end = slices[count - 1].end};
    SCOPED_VALUE(id_index_deinit) struct id_index index = {0};
    for (struct slice *slice = slices; slice < slices + count; slice++) {
        VEC_FOR_EACH (cell, &slice->cells)
            slice_add(&merged, &index, *cell);
        for (size_t event = 0; event < slice->tallies.count; event++)
            tally_add(slice_tally(&merged, (uint16_t)event), slice->tallies.items[event]);
        slice_deinit(slice);
    }
    slice_trim(&merged);
    return merged;
}
