/* Random profiles and queries, kept also as plain samples that can be recounted naively. */
#pragma once

#include "model/view.h"

enum { SEEDS = 300, SAMPLES = 200, MAX_DEPTH = 7, FUNCTIONS = 6, PLACES = 8, MAX_TERMS = 3 };

/* Function f is "fN" in "dM", where M is N modulo 2. The first two each have another inlined. */
struct sample {
    unsigned tid, cpu, depth;
    unsigned stack[MAX_DEPTH];  /* innermost first */
    unsigned places[MAX_DEPTH]; /* in each function: its frame is at 16 N plus this */
    uint64_t period;
};

struct plain_term {
    enum sort_key key;
    unsigned value;
    bool negated, under;
};

struct trial {
    uint64_t seed;
    struct sample samples[SAMPLES];
    struct plain_term terms[MAX_TERMS];
    size_t term_count;
    struct query query;
};

/* Sample N is at N seconds. */
NEVER_NULL struct store *trial_store(struct trial *trial);
/* Initialises `trial->query`. */
void trial_query(struct trial *trial);

/* The function that function `number` has inlined, or itself. */
unsigned trial_inlined_in(unsigned number);
/* The line of a place in a function. Two places share one. */
static inline unsigned trial_line(unsigned place)
{
    return 1 + place / 2;
}

/* Innermost first, with the inlined ones if the query asks for them. */
struct functions {
    unsigned numbers[2 * MAX_DEPTH], count;
};

struct functions trial_functions(const struct trial *trial, const struct sample *sample);
bool trial_passes(const struct trial *trial, const struct sample *sample);

/* A key's value as a number: of a sample at one of its functions, and of a row. */
unsigned trial_value(const struct sample *sample, enum sort_key key, unsigned function);
unsigned trial_number_in(const struct key_value *key);
