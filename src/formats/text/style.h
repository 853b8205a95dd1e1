/* How text is laid out: what perf report's flags say beyond the query. */
#pragma once

#include "model/sort_key.h"

/* id, name in -F, heading, width */
#define TEXT_VALUES(X)                                                                             \
    X(CHILDREN, "overhead_children", "Children", 8)                                                \
    X(SELF, "overhead", "Overhead", 8)                                                             \
    X(SYSTEM, "overhead_sys", "sys", 8)                                                            \
    X(USER, "overhead_us", "usr", 8)                                                               \
    X(SAMPLES, "sample", "Samples", 12)                                                            \
    X(PERIOD, "period", "Period", 12)                                                              \
    X(OLD, NULL, "Old", 8)                                                                         \
    X(NEW, NULL, "New", 8)                                                                         \
    X(CHANGE, NULL, "Change", 8)                                                                   \
    X(VERDICT, NULL, "Verdict", 7)

enum text_value {
#define AS_ENUM(id, ...) VALUE_##id,
    TEXT_VALUES(AS_ENUM)
#undef AS_ENUM
        VALUE_COUNT
};

enum { TEXT_MAX_FIELDS = (int)VALUE_COUNT + SORT_KEY_COUNT, TEXT_MAX_WIDTH = 4096 };

/* A column. */
struct text_field {
    bool is_key;
    unsigned id; /* an enum sort_key, or else an enum text_value */
};

struct text_fields {
    struct text_field items[TEXT_MAX_FIELDS];
    size_t count;
    bool extends; /* they follow the usual columns */
};

/* Replaces `fields` with "overhead,sample,sym" or "+period". Fails with a usage error. */
struct error *text_fields_parse(struct text_fields *fields, const char *text);
/* Does nothing if it is there. */
void text_fields_add(struct text_fields *fields, struct text_field field);

struct graph_style {
    enum graph_kind { GRAPH_NONE, GRAPH_ABSOLUTE, GRAPH_FRACTAL, GRAPH_FLAT, GRAPH_FOLDED } kind;
    enum graph_order { GRAPH_USUAL_ORDER, GRAPH_FROM_CALLERS, GRAPH_FROM_CALLEES } order;
    enum graph_value { GRAPH_PERCENT, GRAPH_PERIOD, GRAPH_COUNT } value;
    double threshold;    /* percent */
    uint64_t most_steps; /* under one row, or 0 */
    bool by_line;
    bool has_branches; /* the word "branch" was given */
};
#define GRAPH_STYLE_USUAL ((struct graph_style){GRAPH_ABSOLUTE, .threshold = 0.5})

/* Lays "fractal,0.5,caller" over `style`. Fails with a usage error. */
struct error *graph_style_parse(struct graph_style *style, const char *text);

/* All zeros is the plain table. */
struct text_style {
    struct text_fields fields;
    bool shows_samples, shows_period, shows_modes;
    const char *separator;            /* or NULL */
    uint16_t widths[TEXT_MAX_FIELDS]; /* by column; 0 fits the content */
    bool is_quiet, skips_empty_events;
    struct graph_style graph;
    /* Events that stand side by side. */
    const struct event_group *groups;
    size_t group_count;
};

/* Reads "10,0,20" into the style's widths. Fails with a usage error. */
struct error *text_widths_parse(uint16_t widths[TEXT_MAX_FIELDS], const char *text);
/* Whether a column parts the kernel's time from the user's. */
bool text_style_shows_modes(const struct text_style *style);
