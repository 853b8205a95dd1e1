/* Adds the poller's records to the store, as the event "off-cpu". */
#pragma once

#include "engine/records/converter.h"

/* Adds the off-CPU event and, if the first event measures time, the wall clock after it.
 * Returns the index of the former. */
uint16_t waits_describe(struct store *store);

void waits_take(struct converter *converter, uint16_t event, const struct record *record);

/* Call after converter_unwind of a sample: a thread that loses its CPU waits in such a stack. */
void waits_note_running(struct converter *converter, struct thread *thread);
