#include "model/time_span.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"

#include <string.h>

/* Digit by digit, because a double cannot hold a clock's nanoseconds. */
static bool parse_seconds(char *text, uint64_t *ns)
{
    const char *whole = strsep(&text, "."), *fraction = text ? text : "";
    uint64_t seconds = 0;
    if ((*whole ? !number_parse(whole, &seconds) : !*fraction) || seconds > 9 * NS_PER_SECOND ||
        fraction[strspn(fraction, "0123456789")])
        return false;
    *ns = seconds * NS_PER_SECOND;
    for (uint64_t unit = NS_PER_SECOND / 10; *fraction; fraction++, unit /= 10)
        *ns += (uint64_t)(*fraction - '0') * unit;
    return true;
}

static bool parse_point(struct time_point *point, char *text)
{
    text = text_trim(text);
    *point = (struct time_point){*text, text_ends_with(text, "%")};
    text[strlen(text) - point->is_percent] = '\0';
    if (point->is_percent)
        return number_parse_real(text, &point->percent) && point->percent <= 100;
    return !point->is_set || parse_seconds(text, &point->ns);
}

static bool parse_slice(struct time_span *span, char *width, const char *index)
{
    uint64_t number;
    if (!parse_point(&span->end, width) || !span->end.is_percent || !number_parse(index, &number) ||
        !number)
        return false;
    span->start = span->end;
    span->start.percent *= (double)(number - 1);
    span->end.percent *= (double)number;
    return span->end.percent <= 100.000001;
}

static bool parse_span(struct time_span *span, char *text)
{
    bool is_slice = strchr(text, '/');
    char *first = strsep(&text, strchr(text, '%') ? ",-/" : ",");
    if (is_slice)
        return text && parse_slice(span, first, text);
    return text && parse_point(&span->start, first) && parse_point(&span->end, text);
}

static bool runs_forward(const struct time_span *span)
{
    if (!span->end.is_set || span->start.is_percent != span->end.is_percent)
        return true;
    return span->end.percent > span->start.percent || span->end.ns > span->start.ns;
}

struct error *time_spans_parse(struct time_spans *spans, const char *text)
{
    SCOPED_VALUE(string_list_deinit) string_list parts = {0};
    bool has_one_comma = strchr(text, ',') == strrchr(text, ',');
    if (strchr(text, '%') && strpbrk(text, "-/"))
        string_list_split(&parts, text, ',');
    else if (has_one_comma)
        string_list_add(&parts, text);
    else
        string_list_split(&parts, text, ' ');
    if (parts.count > TIME_SPANS_MOST)
        return error_usage("there may be at most %d ranges", TIME_SPANS_MOST);
    spans->count = 0;
    VEC_FOR_EACH (part, &parts) {
        struct time_span *span = &spans->spans[spans->count++];
        if (!parse_span(span, *part))
            return error_usage(
                "'%s' is not START,END in seconds or percent, such as 2.5,10 or 0%%,50%%", text);
        if (!runs_forward(span))
            return error_usage("'%s' does not end after its start", text);
    }
    return NULL;
}

bool time_spans_have_percent(const struct time_spans *spans)
{
    for (size_t i = 0; i < spans->count; i++)
        if (spans->spans[i].start.is_percent || spans->spans[i].end.is_percent)
            return true;
    return false;
}

static uint64_t resolve(struct time_point point, uint64_t shift, struct time_range whole)
{
    if (!point.is_percent)
        return shift + point.ns;
    if (point.percent >= 100)
        return whole.end;
    return whole.start + (uint64_t)((double)(whole.end - whole.start) * (point.percent / 100));
}

struct time_range time_span_resolve(const struct time_span *span, uint64_t origin,
                                    struct time_range whole)
{
    /* A start just before the first sample is still a time on the clock. */
    bool is_relative = span->end.is_set && !span->end.is_percent ? span->end.ns <= origin
                                                                 : span->start.ns < origin / 2;
    uint64_t shift = is_relative ? origin : 0;
    return (struct time_range){span->start.is_set ? resolve(span->start, shift, whole) : 0,
                               span->end.is_set ? resolve(span->end, shift, whole) : UINT64_MAX};
}
