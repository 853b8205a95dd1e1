/* One filter term, parsed. For the model's own use. */
#pragma once

#include "base/number.h"
#include "model/sort_key.h"

#include <regex.h>

#define TERM_UNDER "under"

struct term {
    enum sort_key key;
    bool negated;
    bool anywhere; /* in the stack, not only at its innermost step */
    enum {
        MATCH_NOTHING,
        MATCH_PART,
        MATCH_CASELESS_PART,
        MATCH_WHOLE,
        MATCH_REGEX,
        MATCH_NUMBER
    } match;
    bool sees_full_names;
    char *text;
    char *untrimmed; /* for MATCH_WHOLE, since a name may end in a space */
    regex_t regex;
    struct number_set numbers;
};

/* Call term_deinit whether or not it fails. */
struct error *term_parse(struct term *term, const char *text);
void term_deinit(struct term *term);

/* Before negation. */
bool term_matches(const struct term *term, const struct key_value *value);
bool term_matches_function(const struct term *term, const char *short_name, const char *name);
