/* The one path from records, in time order, into the store. */
#pragma once

#include "engine/records/namer.h"
#include "engine/records/tasks.h"

enum { CONVERTER_MAX_FRAMES = UNWIND_MAX_FRAMES + 1024 };

struct converter {
    struct store *store; /* borrowed */
    struct symbols *symbols;
    struct tasks tasks;
    struct namer *namer;

    /* Of the last sample: */
    struct unwind_result user;
    code_address frames[CONVERTER_MAX_FRAMES]; /* innermost first, the kernel's before the user's */
    size_t frame_count;
    bool whole;
    uint64_t branch_chain[256];
};

/* Unless `is_recording` is set, /proc fills the gaps in the records. */
NEVER_NULL struct converter *converter_create(const struct symbols_options *options);
void converter_destroy(struct converter *converter);

/* Before the first record, and whenever the store is replaced by a copy. */
void converter_use_store(struct converter *converter, struct store *store);

/* A record's time as the store counts it, from its `clock_origin`. */
static inline uint64_t converter_time(const struct converter *converter, uint64_t time)
{
    /* Only a damaged record lies 73 years on, and a snapshot could not hold much more. */
    const uint64_t latest = (UINT64_C(1) << 61) - 1, origin = converter->store->clock_origin;
    return time > origin ? MIN(time - origin, latest) : 0;
}

/* Takes in a sample, a loss, a throttling, or news of tasks, mappings or kernel code. */
void converter_apply(struct converter *converter, const struct record *record);

/* The two halves of taking in a sample, for a source that steps in between. The first
 * fills `frames`, with at least one. The second adds them to the store. */
void converter_unwind(struct converter *converter, struct thread *thread,
                      const struct record *record);
void converter_add(struct converter *converter, struct thread *thread, const struct record *record,
                   uint32_t extra);
/* Where a sample landed. */
code_address converter_locate(struct converter *converter, const struct thread *thread,
                              const struct record *record);
/* In place of converter_unwind: one frame, whose callers are unknown. */
static inline void converter_take_frame(struct converter *converter, code_address code)
{
    converter->frames[0] = code;
    converter->frame_count = 1;
    converter->whole = false;
}
/* The two halves of converter_add. */
struct cell converter_cell(struct converter *converter, struct thread *thread,
                           const struct record *record);
void converter_count(struct converter *converter, const struct record *record, struct cell cell);

/* Seals the store at this time of the records, and forgets the threads that ended long before. */
void converter_seal(struct converter *converter, uint64_t time);
