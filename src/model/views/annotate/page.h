/* An annotation while its rows are written. */
#pragma once

#include "model/annotation.h"
#include "model/views/annotate/sites.h"

/* A listing that has instructions and samples. */
struct piece {
    const struct stored_listing *listing;
    uint64_t weight;
};

struct page {
    const struct store *store;
    struct view *view;
    struct annotation *annotation;
    uint64_t function;
    struct sites sites;
    VEC(struct piece) pieces; /* the heaviest first */
};

/* Appends a row. `identity` tells it from its siblings, and `label` must last as the view does. */
uint32_t page_add_row(struct page *page, enum row_kind kind, uint32_t parent, uint64_t identity,
                      const char *label);
/* Appends a row for a line of source. Where there is no text, its label is "file:line". */
uint32_t page_add_source(struct page *page, uint32_t parent, uint64_t identity,
                         struct source_place place, string_id inlined);
/* Gives the sites that have a weight but no row yet a last row, with this label. */
void page_add_rest(struct page *page, const char *label);
/* Makes the row one that opens, and says whether it is open. */
bool page_opens(struct page *page, uint32_t row);

/* Each of these writes all the rows, and sets those of the sites. */
void page_write_source(struct page *page);
void page_write_instructions(struct page *page, bool with_source);

static inline bool place_is_known(struct source_place place)
{
    return place.file && place.line;
}

static inline bool places_are_equal(struct source_place a, struct source_place b)
{
    return a.file == b.file && a.line == b.line;
}
