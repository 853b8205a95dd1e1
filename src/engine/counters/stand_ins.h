/* The counters that ptop reads elsewhere than from a perf event of their own: its tool events, and
 * software events that the kernel refuses. */
#pragma once

#include "engine/counters/channels.h"
#include "engine/counters/counting.h"

struct stand_ins;

/* Takes over the slots that it has a source for, and gives the tool events that it cannot measure
 * a refusal. Adds a site to `log` if it needs one. */
NEVER_NULL struct stand_ins *stand_ins_create(const struct counting_options *options,
                                              slot_list *slots, const struct place *places,
                                              size_t place_count, struct counter_log *log);
/* Takes NULL too. */
void stand_ins_destroy(struct stand_ins *stand_ins);

bool stand_ins_serve(const struct stand_ins *stand_ins, size_t slot);

void stand_ins_start(struct stand_ins *stand_ins);
void stand_ins_stop(struct stand_ins *stand_ins);
/* Appends what was gained in `interval`, whose bounds are set. */
void stand_ins_read(struct stand_ins *stand_ins, struct counter_interval *interval);
