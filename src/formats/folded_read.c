#include "formats/folded.h"

#include "base/sort.h"
#include "base/text.h"
#include "formats/bounds.h"
#include "model/unit.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum {
    LONGEST_COMM = 15,     /* the kernel's limit */
    LEAST_PERIOD = 100000, /* a typical weight above this is a period, not a count of samples */
    GREATEST_PERIOD = 1 << 24,
};

struct span {
    const char *start, *end;
};

struct line {
    struct span stack;
    long double weight;
    size_t number;
    uint64_t period;
};

/* A frame of the line before. */
struct known_frame {
    size_t end; /* of its text in the line */
    stack_id stack;
};

struct reader {
    const char *name;
    struct store *store;
    VEC(struct line) lines;
    unsigned decimals;
    bool starts_with_comm;
    object_id kernel;
    struct span last_stack;
    VEC(struct known_frame) known;
    struct buffer scratch;
};

static void reader_deinit(struct reader *reader)
{
    store_destroy(reader->store);
    VEC_FREE(&reader->lines);
    VEC_FREE(&reader->known);
    buffer_deinit(&reader->scratch);
}

static size_t length_of(struct span span)
{
    return (size_t)(span.end - span.start);
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\x1a';
}

static struct span trimmed(struct span span)
{
    while (span.start < span.end && is_blank(*span.start))
        span.start++;
    while (span.start < span.end && is_blank(span.end[-1]))
        span.end--;
    return span;
}

/* The first `c` in the span, or its end. */
static const char *find(struct span span, char c)
{
    const char *found = memchr(span.start, c, length_of(span));
    return found ? found : span.end;
}

/* Takes the last word off a trimmed span, if it is a number that is not negative. */
static bool take_weight(struct span *text, long double *weight)
{
    const char *start = text->end;
    while (start > text->start && !is_blank(start[-1]))
        start--;
    char word[48] = "", *rest;
    size_t length = (size_t)(text->end - start);
    if (start == text->start || length >= sizeof word)
        return false;
    memcpy(word, start, length);
    if (length < 19 && strspn(word, "0123456789") == length)
        *weight = (long double)strtoull(word, &rest, 10);
    else if (strspn(word, "0123456789.eE+-") == length)
        *weight = strtold(word, &rest);
    else
        return false;
    *text = trimmed((struct span){text->start, start});
    return !*rest && *weight >= 0;
}

static struct error *bad_line(const struct reader *reader, size_t number, struct span text)
{
    enum { SHOWN = 60 };
    bool is_long = length_of(text) > SHOWN;
    struct error *error = error_new("%s:%zu: no stack and weight in '%s%.*s'", reader->name, number,
                                    is_long ? "..." : "", (int)MIN(length_of(text), SHOWN),
                                    is_long ? text.end - SHOWN : text.start);
    if (!reader->lines.count)
        error = error_hint(error, "the file " NOT_A_PROFILE);
    return error_hint(error, "a line of folded stacks reads like 'app;main;work 12.5'");
}

static struct error *split_lines(struct reader *reader, struct span rest)
{
    char line_end = find(rest, '\n') == rest.end ? '\r' : '\n';
    size_t with_two_weights = 0;
    for (size_t number = 1; rest.start < rest.end; number++) {
        struct span text = {rest.start, find(rest, line_end)};
        rest.start = text.end + (text.end < rest.end);
        /* Also after the first line, where files were joined. */
        if (length_of(text) >= 3 && memcmp(text.start, "\xef\xbb\xbf", 3) == 0)
            text.start += 3;
        text = trimmed(text);
        if (!length_of(text) || (*text.start == '#' && find(text, ';') == text.end))
            continue;
        struct line line = {text, .number = number};
        if (!take_weight(&line.stack, &line.weight))
            return bad_line(reader, number, text);
        VEC_PUSH(&reader->lines, line);
        with_two_weights += take_weight(&line.stack, &line.weight);
    }
    if (!reader->lines.count)
        return error_new("%s holds no stacks", reader->name);
    if (with_two_weights > 1 && with_two_weights == reader->lines.count)
        return error_hint(
            error_new("%s has two weights a line, as a comparison does", reader->name),
            "give the two profiles to: ptop diff OLD NEW");
    return NULL;
}

/* Periods are whole numbers, so they count in the smallest decimal place that is used. */
static struct error *scale_weights(struct reader *reader)
{
    long double scale = 1;
    VEC_FOR_EACH (line, &reader->lines) {
        for (; reader->decimals < UNIT_MOST_DECIMALS; reader->decimals++, scale *= 10) {
            long double scaled = line->weight * scale;
            if (!(fabsl(scaled - rintl(scaled)) > scaled * 1e-15L))
                break;
        }
    }
    uint64_t sum = 0;
    VEC_FOR_EACH (line, &reader->lines) {
        long double scaled = rintl(line->weight * scale);
        line->period = scaled <= (long double)PROFILE_MAX_SUM ? (uint64_t)scaled : UINT64_MAX;
        if (!profile_sum_add(&sum, line->period))
            return error_new("%s:%zu: the weights add up to more than the limit of 2^62",
                             reader->name, line->number);
    }
    return NULL;
}

/* Tools write either counts of samples or sums of periods. For sums, this is about the period of
 * one sample, which tells how much of a difference is noise. For counts it is 0. */
static uint64_t estimate_period(const struct reader *reader)
{
    SCOPED(vec) VEC(uint64_t) weights = {0};
    uint64_t divisor = 0;
    for (size_t i = 0; i < reader->lines.count; i += 1 + reader->lines.count / 4096) {
        uint64_t weight = reader->lines.items[i].period;
        if (weight)
            VEC_PUSH(&weights, weight);
        while (weight) {
            uint64_t remainder = divisor % weight;
            divisor = weight;
            weight = remainder;
        }
    }
    VEC_SORT(&weights, sort_compare_numbers);
    if (!weights.count || reader->decimals || weights.items[weights.count / 2] < LEAST_PERIOD)
        return 0;
    uint64_t period = divisor >= LEAST_PERIOD / 10 ? divisor : weights.items[weights.count / 10];
    return MIN(period, GREATEST_PERIOD);
}

/* Nothing marks a thread's name, but it has frames after it, and the kernel keeps it short. */
static bool starts_with_comm(const struct reader *reader)
{
    size_t short_enough = 0;
    VEC_FOR_EACH (line, &reader->lines) {
        const char *end = find(line->stack, ';');
        if (end == line->stack.end)
            return false;
        short_enough += end - line->stack.start <= LONGEST_COMM;
    }
    return short_enough * 2 >= reader->lines.count;
}

static string_id name_of(struct reader *reader, struct span text)
{
    const size_t escape_length = strlen(FOLDED_SEMICOLON);
    buffer_truncate(&reader->scratch, 0);
    for (const char *escape;
         (escape = memmem(text.start, length_of(text), FOLDED_SEMICOLON, escape_length));
         text.start = escape + escape_length) {
        buffer_add(&reader->scratch, text.start, (size_t)(escape - text.start));
        buffer_add_char(&reader->scratch, ';');
    }
    buffer_add(&reader->scratch, text.start, length_of(text));
    return store_string_n(reader->store, buffer_text(&reader->scratch), reader->scratch.size);
}

static bool span_is(struct span span, const char *text)
{
    return length_of(span) == strlen(text) && memcmp(span.start, text, length_of(span)) == 0;
}

static frame_id frame_of(struct reader *reader, struct span text)
{
    struct store *store = reader->store;
    const size_t mark_length = strlen(FOLDED_KERNEL_MARK);
    if (!length_of(text) || span_is(text, "[unknown]"))
        return FRAME_UNKNOWN;
    if (span_is(text, "[truncated]"))
        return FRAME_TRUNCATED;
    object_id object = OBJECT_ID_UNKNOWN;
    if (length_of(text) > mark_length &&
        span_is((struct span){text.end - mark_length, text.end}, FOLDED_KERNEL_MARK)) {
        object = reader->kernel;
        text.end -= mark_length;
    }
    /* There are no addresses, so a hash of the name stands in. */
    size_t known = store->frames.count;
    frame_id frame = store_frame(store, object, hash_bytes(text.start, length_of(text)) >> 2 | 1);
    if (store->frames.count > known) {
        string_id name = name_of(reader, text);
        store->frames.items[frame].function = store_function(store, object, name, name);
    }
    return frame;
}

/* In a sorted file most of a line repeats the one before, and needs no looking up. */
static void keep_shared_frames(struct reader *reader, struct span text)
{
    size_t same = 0, most = MIN(length_of(text), length_of(reader->last_stack));
    while (same + 16 <= most && memcmp(text.start + same, reader->last_stack.start + same, 16) == 0)
        same += 16;
    while (same < most && text.start[same] == reader->last_stack.start[same])
        same++;
    while (reader->known.count && VEC_LAST(&reader->known).end >= same)
        reader->known.count--;
    reader->last_stack = text;
}

static struct error *add_line(struct reader *reader, const struct line *line, uint64_t samples)
{
    struct span text = line->stack;
    struct task task = {.pid = -1, .tid = -1};
    if (reader->starts_with_comm) {
        struct span comm = {text.start, find(text, ';')};
        task.comm = name_of(reader, trimmed(comm));
        text.start = comm.end + 1;
    }
    keep_shared_frames(reader, text);
    stack_id stack = reader->known.count ? VEC_LAST(&reader->known).stack : STACK_ROOT;
    size_t at = reader->known.count ? VEC_LAST(&reader->known).end + 1 : 0;
    /* A semicolon at the very end starts no frame. */
    while (at < length_of(text) || !stack) {
        if (reader->known.count == PROFILE_MAX_DEPTH)
            return error_new("%s:%zu: the stack is over the limit of %d frames", reader->name,
                             line->number, PROFILE_MAX_DEPTH);
        struct span frame = {text.start + at, text.end};
        frame.end = find(frame, ';');
        stack = store_stack(reader->store, stack, frame_of(reader, trimmed(frame)));
        VEC_PUSH(&reader->known, {at + length_of(frame), stack});
        at += length_of(frame) + 1;
    }
    store_add(reader->store, 0,
              (struct cell){.task = store_task(reader->store, task),
                            .stack = stack,
                            .cpu = CPU_UNKNOWN,
                            .samples = samples,
                            .period = line->period});
    if (reader->store->stacks.items[reader->known.items[0].stack].frame != FRAME_TRUNCATED)
        store_tally(reader->store, 0, 0)->whole_stacks += samples;
    return NULL;
}

struct error *folded_read(const char *text, size_t size, const char *name, struct store **store)
{
    SCOPED_VALUE(reader_deinit) struct reader reader = {name, store_create()};
    TRY(split_lines(&reader, (struct span){text, text + size}));
    TRY(scale_weights(&reader));
    reader.starts_with_comm = starts_with_comm(&reader);
    string_id kernel = store_string(reader.store, KERNEL_OBJECT_NAME);
    reader.kernel =
        store_object(reader.store, (struct code_object){kernel, kernel, .kind = CODE_KERNEL});

    uint64_t period = estimate_period(&reader);
    if (period)
        store_notice(reader.store, "folded stacks hold no sample counts; these are estimated");
    struct unit_text unit = unit_with_decimals(period ? "events" : UNIT_SAMPLES, reader.decimals);
    VEC_PUSH(&reader.store->events, {.name = store_string(reader.store, EVENT_UNNAMED),
                                     .unit = store_string(reader.store, unit.text),
                                     .has_stacks = true});
    period = period ? period : unit_scale(reader.decimals);
    VEC_FOR_EACH (line, &reader.lines)
        if (line->period)
            TRY(add_line(&reader, line, MAX((line->period + period / 2) / period, 1)));
    store_seal(reader.store, 0);
    *store = TAKE(reader.store);
    return NULL;
}
