/* The addresses in one function at which samples landed, or from which they were called. */
#pragma once

#include "model/listing.h"
#include "model/view.h"

struct site {
    frame_id frame;
    uint64_t samples, self;
    uint64_t weight;    /* 0 if no selected sample has it; under recursion more than its total */
    function_id callee; /* that most of its calls went to */

    const struct stored_listing *listing;         /* or NULL */
    const struct stored_instruction *instruction; /* or NULL */
    struct source_place inner, own;
    string_id inlined;

    uint32_t row; /* for the caller to set: the innermost one that counts it */
};

/* Samples whose stacks have just these calls from the function: this one and those before. */
struct passage {
    uint32_t before; /* 0 is the passage with no calls */
    uint32_t site;
    function_id callee; /* or none, where the samples land at the site */
    uint64_t period;
};

struct sites {
    VEC(struct site) list;
    VEC(struct passage) passages;
    uint64_t samples, self, total;
};

void sites_init(struct sites *sites, const struct store *store, const struct selection *selection,
                uint64_t function);
void sites_deinit(struct sites *sites);

/* Adds each site with a weight to its row and that row's ancestors. A sample counts once in a
 * row's total, however often it passes there. */
void sites_sum_into_rows(const struct sites *sites, struct view *view);
