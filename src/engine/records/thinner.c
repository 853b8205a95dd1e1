#include "engine/records/thinner.h"

#include "base/hash.h"

enum { SAMPLES_IN_MEAN = 256 };

void thinner_deinit(struct thinner *thinner)
{
    VEC_FREE(&thinner->lanes);
}

/* By chance, not by turn: CPUs take turns too, and one of them would always lose. */
static uint64_t draw_quota(struct thinner *thinner, const struct thinner_lane *lane, double factor)
{
    double chance = (double)hash_number(++thinner->dice) / 0x1p64;
    return (uint64_t)MIN(lane->usual_period * factor * (0.5 + chance), 0x1p62) + 1;
}

/* Marks are set along the running sum of the periods, and a sample takes the quota of each mark
 * that falls in it. So a sample with a long period is as much more likely to pass. */
bool thinner_passes(struct thinner *thinner, uint16_t event, double factor, uint64_t *period)
{
    VEC_EXTEND(&thinner->lanes, (size_t)event + 1);
    struct thinner_lane *lane = &thinner->lanes.items[event];
    lane->usual_period += ((double)*period - lane->usual_period) / SAMPLES_IN_MEAN;
    lane->owed += *period;
    if (factor <= 1) {
        *period = lane->owed;
        lane->owed = lane->quota = 0;
        return true;
    }
    for (*period = 0; lane->owed >= lane->quota; lane->quota = draw_quota(thinner, lane, factor)) {
        *period += lane->quota;
        lane->owed -= lane->quota;
    }
    return *period;
}
