/* The rows of a view under every event, for showing events side by side. */
#pragma once

#include "model/counters/metrics.h"
#include "model/diff.h"

enum { BESIDE_MOST_EVENTS = 8, BESIDE_LEAST_SAMPLES = 30 };

struct event_column {
    uint16_t event;
    uint64_t whole;         /* the period that percentages are of */
    struct weight *weights; /* for each row: what lands in it */
};

/* One event over another in each row, such as instructions per cycle. */
struct event_ratio {
    const char *heading;
    bool is_percent;
    const struct event_column *above, *below;
    const struct metric *metric;
};

struct beside {
    struct event_column columns[BESIDE_MOST_EVENTS];
    size_t column_count;
    struct event_ratio ratios[BESIDE_MOST_EVENTS];
    size_t ratio_count;
};

/* NAN where there are too few samples for it to mean anything. */
double beside_ratio(const struct event_ratio *ratio, size_t row);

/* For view_create: sets view->beside. */
void beside_add(struct view *view, const struct store *store);
