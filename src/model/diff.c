#include "model/diff.h"

#include "model/unit.h"

#include <math.h>

/* How often a comparison of two like runs may report anything at all. */
static const double FALSE_ALARM_RATE = 0.01;
/* Runs differ by about this much for reasons that more samples do not average out. */
static const double LEAST_CHANGE = 0.03;
/* Fewer cannot pass the test, so they do not raise the bar for others. */
enum { LEAST_SAMPLES = 8 };

static struct window window_of(struct time_range range)
{
    /* A length of 0 would reach back to the start, but nothing lies at the end of time. */
    if (range.start >= range.end)
        return (struct window){UINT64_MAX, 1};
    return (struct window){range.end, range.end - range.start};
}

struct comparison diff_sides(const struct store *store, const struct query *query)
{
    if (!query_has_baseline(query))
        return (struct comparison){.new = query->window, .scale = 1};
    const struct baseline *baseline = &query->baseline;
    struct time_range old = event_bounds(store, query->event, baseline->window);
    struct time_range new =
        event_bounds(store, query->event, baseline->to_rest ? (struct window){0} : query->window);
    /* What came after the baseline is not to be blended with it. */
    if (new.end > old.end || baseline->to_rest)
        new.start = MAX(new.start, old.end);
    struct comparison sides = {window_of(old), window_of(new), 1};
    if (!baseline->absolute && old.start < old.end)
        sides.scale = (double)(new.end - new.start) / (double)(old.end - old.start);
    return sides;
}

uint64_t diff_scaled(uint64_t period, double scale)
{
    return scale == 1 ? period : (uint64_t)MIN(round((double)period * scale), 0x1p62);
}

void judge_offer(struct judge *judge, struct weight old, struct weight new)
{
    judge->candidates += old.samples + new.samples >= LEAST_SAMPLES;
}

/* The period of one sample: in the row if it has any, else on its side, else on the other. */
static double sample_size(struct weight row, struct weight side, struct weight other_side)
{
    struct weight known = row.period ? row : side.period ? side : other_side;
    return (double)known.period / (double)MAX(known.samples, 1);
}

static double surprise(double count, double expected)
{
    return count > 0 ? 2 * count * log(count / expected) : 0;
}

struct change judge_change(const struct judge *judge, struct weight old, struct weight new)
{
    struct change change = {diff_scaled(old.period, judge->scale), new.period, old.samples};
    if (fabs((double)change.new - (double)change.old) <= LEAST_CHANGE * (double)change.old ||
        old.samples + new.samples < LEAST_SAMPLES)
        return change;

    /* If nothing changed, the samples divide between the sides as the sides' sample sizes say.
     * This is the likelihood-ratio test of that, which also holds for small counts. */
    double old_size = judge->scale * sample_size(old, judge->old, judge->new);
    double new_size = sample_size(new, judge->new, judge->old);
    double old_count = (double)old.samples, new_count = (double)new.samples;
    double old_share = new_size / (old_size + new_size);
    double statistic = surprise(old_count, (old_count + new_count) * old_share) +
                       surprise(new_count, (old_count + new_count) * (1 - old_share));
    change.significant = statistic > 2 * log((double)MAX(judge->candidates, 1) / FALSE_ALARM_RATE);
    return change;
}

static double growth_percent(struct change change, uint64_t of)
{
    return 100 * ((double)change.new - (double)change.old) / (double)of;
}

struct number_text change_text(struct change change)
{
    if (!change.old != !change.new)
        return change.new ? (struct number_text){"new"} : (struct number_text){"gone"};
    double percent = change.old ? growth_percent(change, change.old) : 0;
    struct number_text text = {"0.0%"};
    if (percent >= 9999.5)
        snprintf(text.text, sizeof text.text, "x%.8s", number_short(1 + percent / 100).text);
    else if (fabs(percent) >= 0.05)
        snprintf(text.text, sizeof text.text, "%+.*f%%", percent < 999.95, percent);
    return text;
}

struct change_phrase change_phrase(struct change change, const char *unit)
{
    struct change_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.20s to %.20s: %.20s%s",
             unit_amount(change.old, unit).text, unit_amount(change.new, unit).text,
             change_text(change).text, change.significant ? "" : ", within noise");
    return phrase;
}

static bool is_regression(struct change change, uint64_t old_total, double percent)
{
    uint64_t base = change.old ? change.old : old_total;
    return change.significant && change.new > change.old &&
           (!base || growth_percent(change, base) > percent);
}

bool diff_has_regression(const struct view *view, double percent, uint32_t *row)
{
    const struct diff *diff = view->diff;
    uint64_t largest = 0;
    *row = ROW_NONE;
    VEC_FOR_EACH (change, &diff->changes) {
        if (is_regression(*change, diff->total.old, percent) &&
            change->new - change->old > largest) {
            largest = change->new - change->old;
            *row = (uint32_t)(change - diff->changes.items);
        }
    }
    return largest || is_regression(diff->total, diff->total.old, percent);
}
