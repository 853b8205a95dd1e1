/* The first half of counter_table_create: which events and parts a table has. */
#pragma once

#include "model/counters/table.h"

enum { NO_PART = UINT32_MAX };

/* Fills `table->events`, and pairs them for their metrics. */
void layout_events(struct counter_table *table);

/* Fills `table->parts`, and gives each site's part or NO_PART. */
void layout_parts(struct counter_table *table, uint32_t *part_of_site);
