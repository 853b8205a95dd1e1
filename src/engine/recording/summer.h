/* Sums the samples of a recording whose times will not be asked for, and stores each sum once.
 *
 * Storing a sample takes three cache misses, one after another. Here samples go by in large
 * batches, so the misses overlap, and new code is looked up in the order of its addresses. Detail
 * that will not be shown is dropped first, which keeps the sums few. Samples count as alike if
 * their 64-bit hashes are, as the rows of a view do: among a million different ones, two meet once
 * in 30 million loads. */
#pragma once

#include "engine/records/converter.h"

/* With `is_lineless` a frame stands for its whole function. With `is_numberless` the numbers of
 * processes, threads and CPUs are dropped. */
NEVER_NULL struct summer *summer_create(struct converter *converter, bool is_lineless,
                                        bool is_numberless);
void summer_destroy(struct summer *summer);

/* In place of converter_add. */
void summer_add(struct summer *summer, struct thread *thread, const struct record *record,
                uint32_t extra);
/* Puts the sums into the store, at this time of the records. Call it once. */
void summer_finish(struct summer *summer, uint64_t time);
