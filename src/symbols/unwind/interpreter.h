/* Has libunwind take a step that no small rule expresses. */
#pragma once

#include "symbols/unwind/frame.h"
#include "symbols/unwind/frame_table.h"

/* A zeroed interpreter is ready. */
struct interpreter {
    struct unw_addr_space *space;
};

void interpreter_deinit(struct interpreter *interpreter);

/* Turns `frame`, which is at `address` in its object, into its caller. `section` and `record`
 * come from frame_table_extract. It works only for this machine's own architecture. */
bool interpreter_step(struct interpreter *interpreter, const struct arch *arch,
                      const uint8_t *section, const struct frame_record *record, uint64_t address,
                      struct stack_dump *dump, struct frame *frame);
