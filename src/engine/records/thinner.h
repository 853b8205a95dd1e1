/* Lets only some samples pass, and gives them the weight of the rest. Totals stay exact, and each
 * function's expected share stays the same, however the periods of its samples differ. */
#pragma once

#include "base/vec.h"

#include <stdbool.h>

struct thinner_lane {
    uint64_t owed;  /* the period that no sample has carried yet */
    uint64_t quota; /* the next sample passes when this much is owed; 0 when none is drawn */
    double usual_period;
};

/* A zeroed one is ready. */
struct thinner {
    VEC(struct thinner_lane) lanes; /* by event */
    uint64_t dice;
};

void thinner_deinit(struct thinner *thinner);

/* About one sample in `factor` passes. If this one does, `period` becomes its weight. */
bool thinner_passes(struct thinner *thinner, uint16_t event, double factor, uint64_t *period);
