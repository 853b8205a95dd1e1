/* Has libdw interpret one function's unwind record, and reduces the row to a rule. */
#pragma once

#include "symbols/elf/scratch_elf.h"
#include "symbols/unwind/frame_table.h"
#include "symbols/unwind/rule.h"

/* A zeroed reader is ready. */
struct rule_reader {
    VEC(struct reader_desk) desks; /* one for each architecture met */
};

void rule_reader_deinit(struct rule_reader *reader);

/* Where to put the record, with frame_table_extract. */
uint8_t *rule_reader_buffer(struct rule_reader *reader, const struct arch *arch);
/* The rule at `address`, from the record in that buffer. */
void rule_reader_read(struct rule_reader *reader, const struct arch *arch,
                      const struct frame_record *record, uint64_t address, struct rule *rule);
