/* Carries things from one store into another, each at its first use. */
#pragma once

#include "model/store.h"

struct import {
    struct store *to;
    const struct store *from;
    /* The new id plus one, by the old id. */
    uint32_t *strings, *objects, *functions, *locations, *frames, *stacks, *tasks, *extras;
    VEC(uint32_t) pending;
    string_id file; /* in `to`: for threads that have none */
};

void import_init(struct import *import, struct store *to, const struct store *from);
void import_deinit(struct import *import);

string_id import_string(struct import *import, string_id id);
function_id import_function(struct import *import, function_id id);
frame_id import_frame(struct import *import, frame_id id);
task_id import_task(struct import *import, task_id id);
/* Its `event` stays as it is. */
struct cell import_cell(struct import *import, struct cell cell);

/* The instructions and source files that `to` lacks. */
void import_listings(struct import *import);
/* Everything but the samples: events, facts, notices, listings, counters and times. */
void import_context(struct import *import);
