/* Stretches of a profile's time, as users type them after --time. */
#pragma once

#include "model/selection.h"

enum { TIME_SPANS_MOST = 32 };

struct time_point {
    bool is_set, is_percent;
    uint64_t ns;
    double percent;
};

struct time_span {
    struct time_point start, end;
};

struct time_spans {
    struct time_span spans[TIME_SPANS_MOST];
    size_t count;
};

/* Reads "2.5,10", "2.5," and "1,2 5,6" in seconds; "0%,50%", "0%-10%,30%-40%" and "10%/2" (the
 * second tenth) in percent. Fails with a usage error. */
struct error *time_spans_parse(struct time_spans *spans, const char *text);
bool time_spans_have_percent(const struct time_spans *spans);

/* The span on the records' clock. Percentages are of `whole`. Seconds are on that clock too, unless
 * they lie before `origin`, the start of the run: then they count from there. */
struct time_range time_span_resolve(const struct time_span *span, uint64_t origin,
                                    struct time_range whole);
