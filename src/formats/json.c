/* Written as it goes, since a tree of objects would cost many times the view itself. */
#include "formats/json.h"

#include "formats/digits.h"
#include "formats/export.h"
#include "model/counters/summary.h"
#include "model/unit.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Clean text has no control characters, so only these two need escapes. */
static void put_string(FILE *out, const char *clean)
{
    fputc('"', out);
    while (*clean) {
        size_t plain = strcspn(clean, "\"\\");
        fwrite(clean, 1, plain, out);
        clean += plain;
        if (*clean) {
            fputc('\\', out);
            fputc(*clean++, out);
        }
    }
    fputc('"', out);
}

static void put_real(FILE *out, const char *before, double value)
{
    fputs(before, out);
    if (isfinite(value))
        fprintf(out, "%.15g", value);
    else
        fputs("null", out);
}

static void put_string_field(FILE *out, const char *before, const char *clean)
{
    fputs(before, out);
    put_string(out, clean);
}

static void put_number_field(FILE *out, const char *before, uint64_t value)
{
    put_period(out, before, value, 0);
}

static void put_keys(FILE *out, const struct view *view, const struct row *row)
{
    fputs("{\"keys\": {", out);
    for (size_t i = 0; i < row->key_count; i++) {
        const struct key_value *key = &row->keys[i];
        fputs(i ? ", " : "", out);
        put_string(out, sort_keys[key->key].name);
        if (!(sort_keys[key->key].traits & KEY_IS_NUMBER))
            put_string_field(out, ": ", key->text);
        else if (key->number >= 0)
            put_number_field(out, ": ", (uint64_t)key->number);
        else
            fputs(": null", out);
    }
    fputc('}', out);
    for (size_t i = 0; i < row->key_count; i++) {
        const struct key_value *key = &row->keys[i];
        if (strcmp(key->text, key->full_text) == 0)
            continue;
        fputs(", \"full_", out);
        fputs(sort_keys[key->key].name, out);
        put_string_field(out, "\": ", key->full_text);
    }
    /* Two objects may each have a function of one name. */
    for (size_t i = 0; i < row->key_count; i++)
        if (row->keys[i].key == SORT_SYMBOL && !key_list_has(&view->keys, SORT_DSO))
            put_string_field(out, ", \"dso\": ", row->keys[i].detail);
}

static void put_change(FILE *out, struct change change, unsigned decimals)
{
    put_period(out, ", \"old\": ", change.old, decimals);
    put_period(out, ", \"new\": ", change.new, decimals);
    put_delta(out, ", \"delta\": ", change, decimals);
    fputs(change.significant ? ", \"significant\": true" : ", \"significant\": false", out);
}

static void put_values(FILE *out, const struct view *view, const struct row *row, unsigned decimals)
{
    put_number_field(out, ", \"samples\": ", row->samples);
    if (view->diff) {
        struct change change = view->diff->changes.items[row - view->rows.items];
        put_number_field(out, ", \"old_samples\": ", change.old_samples);
        put_change(out, change, decimals);
        return;
    }
    put_period(out, ", \"self\": ", row->self, decimals);
    put_period(out, ", \"total\": ", row->total, decimals);
    fputs(", \"percent\": ", out);
    fputs(fixed_text(view_percent(view, row->self), 6).text, out);
}

static void put_rows(FILE *out, const struct view *view, unsigned decimals)
{
    fputs("\"rows\": [", out);
    for (size_t i = 0; i < view->rows.count; i++) {
        const struct row *row = &view->rows.items[i];
        fputs("\n      ", out);
        for (size_t depth = 0; depth < row->depth; depth++)
            fputs("  ", out);
        put_keys(out, view, row);
        put_values(out, view, row, decimals);
        fputs(", \"rows\": [", out);
        bool is_last = i + 1 == view->rows.count;
        int ended = row->depth + 1 - (is_last ? 0 : row[1].depth);
        for (int level = 0; level < ended; level++)
            fputs("]}", out);
        if (ended && !is_last)
            fputc(',', out);
    }
    fputc(']', out);
}

static double seconds_of(const struct view *view)
{
    uint64_t length = view->sums.end - view->sums.start;
    return time_is_known(length) ? (double)length / 1e9 : NAN;
}

static void put_event(FILE *out, const struct view *view, bool began_late)
{
    const struct view_event *event = &view->events.items[view->query.event];
    unsigned decimals = unit_decimals(event->unit);
    put_string_field(out, "\n    {\"name\": ", event->name);
    put_string_field(out, ", \"unit\": ", unit_base(event->unit));
    if (began_late)
        put_real(out, ", \"duration_s\": ", seconds_of(view));
    put_number_field(out, ", \"samples\": ", view->sums.samples);
    put_period(out, ", \"period\": ", view->sums.period, decimals);
    put_period(out, ", \"shown_period\": ", view->sums.shown_period, decimals);
    put_number_field(out, ", \"lost\": ", view->sums.tally.lost);
    put_number_field(out, ", \"throttled\": ", view->sums.tally.throttled);
    put_number_field(out, ", \"whole_stacks\": ", view->sums.tally.whole_stacks);
    if (view->diff)
        put_change(out, view->diff->total, decimals);
    fputs(", ", out);
    put_rows(out, view, decimals);
    fputc('}', out);
}

static void put_counters(FILE *out, const struct counter_summary *counters)
{
    fputs(",\n  \"counters\": [", out);
    const char *comma = "";
    for (size_t i = 0; counters && i < counters->rows.count; i++) {
        const struct counter_row *row = &counters->rows.items[i];
        if (*row->part)
            continue;
        fputs(comma, out);
        put_string_field(out, "\n    {\"event\": ", row->event);
        put_real(out, ", \"value\": ", row->value);
        put_string_field(out, ", \"unit\": ", row->unit);
        put_real(out, ", \"metric\": ", row->metric);
        put_string_field(out, ", \"metric_unit\": ", row->metric_unit);
        fputc('}', out);
        comma = ",";
    }
    fputc(']', out);
}

static void put_context(FILE *out, const struct view *view)
{
    put_real(out, "{\n  \"version\": 1,\n  \"duration_s\": ", seconds_of(view));
    fputs(",\n  \"facts\": {", out);
    VEC_FOR_EACH (fact, &view->facts) {
        put_string_field(out, fact == view->facts.items ? "" : ", ", fact->name);
        put_string_field(out, ": ", fact->value);
    }
    fputs("},\n  \"notices\": [", out);
    VEC_FOR_EACH (notice, &view->notices)
        put_string_field(out, notice == view->notices.items ? "" : ", ", *notice);
    fputc(']', out);
    put_counters(out, view->counters);
}

struct error *json_write(FILE *out, const struct store *store, const struct query *query)
{
    for (uint16_t event = 0; event < (uint16_t)MAX(store->events.count, 1); event++) {
        SCOPED(view_destroy) struct view *view = export_view_in_full(store, query, event, true);
        if (!event)
            put_context(out, view);
        fputs(event ? "," : ",\n  \"events\": [", out);
        if (view->events.count)
            put_event(out, view, store->events.items[event].since);
    }
    fputs("]\n}\n", out);
    return NULL;
}
