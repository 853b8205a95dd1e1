/* Turns code addresses into the store's frames and stacks, and keeps their names up to date. */
#pragma once

#include "model/store.h"
#include "symbols/symbols.h"

/* New frames of stacks have no names until namer_catch_up. `in_bulk` suits a recording, whose end
 * is in sight: it spends memory on finding stacks faster. */
NEVER_NULL struct namer *namer_create(struct symbols *symbols, bool in_bulk);
void namer_destroy(struct namer *namer);

/* Names go into `store` from now on. It is new, or a copy of the last one. */
void namer_use_store(struct namer *namer, struct store *store);

frame_id namer_frame(struct namer *namer, code_address code);
/* The inverse, or CODE_NOWHERE for a frame that came from elsewhere. */
code_address namer_code(const struct namer *namer, frame_id frame);

/* The stack of these frames, innermost first, of which there is at least one. Unless it is
 * `whole` it starts at FRAME_TRUNCATED. Stacks with equal `family` are likely to start alike. */
stack_id namer_stack(struct namer *namer, const code_address *frames, size_t count, bool whole,
                     uint32_t family);

/* The same, for a caller that knows by itself which stacks it has met before. */
stack_id namer_new_stack(struct namer *namer, const code_address *frames, size_t count, bool whole,
                         uint32_t family);

/* Names the frames that wait for it. The functions below do this first. */
void namer_catch_up(struct namer *namer);
/* Renames the frames whose names arrived late. */
void namer_poll(struct namer *namer);
/* Give a frame, or each, its source line and inlined functions, unless it has them. */
void namer_add_line(struct namer *namer, frame_id id);
void namer_add_lines(struct namer *namer);
