/* Filling and merging time slices. For the model's own use. */
#pragma once

#include "model/store.h"

void slice_deinit(struct slice *slice);

/* Adds to an equal cell, or appends. `index` must have seen the slice's cells and no others. */
void slice_add(struct slice *slice, struct id_index *index, struct cell cell);
NEVER_NULL struct tally *slice_tally(struct slice *slice, uint16_t event);
void tally_add(struct tally *sum, struct tally more);

/* Gives back the room that was kept for more cells. */
void slice_trim(struct slice *slice);

/* One slice that holds all of these neighbours, which are released. */
struct slice slice_merge(struct slice *slices, size_t count);
