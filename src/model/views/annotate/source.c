/* An annotation in the order of the source. */
#include "model/views/annotate/page.h"

enum {
    LINES_ABOVE = 2, /* the first line with code is often the brace under the function's name */
    LONGEST_GAP = 60,
};

/* A line that has code. */
struct mark {
    uint32_t file_rank; /* files stand in the order in which they are met */
    struct source_place own;
    struct site *site; /* or NULL */
};
typedef VEC(struct mark) mark_list;

static int compare_marks(const void *left, const void *right)
{
    const struct mark *a = left, *b = right;
    if (a->file_rank != b->file_rank)
        return COMPARE(a->file_rank, b->file_rank);
    if (a->own.line != b->own.line)
        return COMPARE(a->own.line, b->own.line);
    if (!a->site || !b->site)
        return COMPARE(!b->site, !a->site);
    const struct site *first = a->site, *second = b->site;
    if (first->inlined != second->inlined)
        return COMPARE(first->inlined, second->inlined);
    if (first->inner.file != second->inner.file)
        return COMPARE(first->inner.file, second->inner.file);
    return COMPARE(first->inner.line, second->inner.line);
}

static void add_mark(mark_list *marks, struct map *ranks, struct source_place own,
                     struct site *site)
{
    if (!place_is_known(own) ||
        (!site && marks->count && places_are_equal(VEC_LAST(marks).own, own)))
        return;
    union map_value *rank = map_at(ranks, own.file);
    if (!rank->number)
        rank->number = ranks->count;
    VEC_PUSH(marks, {(uint32_t)rank->number, own, site});
}

static mark_list find_marks(struct page *page)
{
    mark_list marks = {0};
    SCOPED_VALUE(map_deinit) struct map ranks = {0};
    /* Without its text, a line that has no samples says nothing. */
    VEC_FOR_EACH (piece, &page->pieces)
        VEC_FOR_EACH (instruction, &piece->listing->instructions)
            if (source_line(source_find(page->store, instruction->own.file), instruction->own.line))
                add_mark(&marks, &ranks, instruction->own, NULL);
    VEC_FOR_EACH (site, &page->sites.list)
        if (site->weight)
            add_mark(&marks, &ranks, site->own, site);
    VEC_SORT(&marks, compare_marks);
    return marks;
}

static uint64_t identity_of(const struct page *page, struct source_place place)
{
    return hash_pair(page->store->strings.items[place.file].hash, place.line);
}

/* Adds what stands between two lines that have code. `last` has no file before the first. */
static void lead_up_to(struct page *page, struct source_place last, struct source_place next)
{
    bool has_text = source_line(source_find(page->store, next.file), next.line);
    uint32_t first = last.line + 1;
    if (last.file != next.file || (has_text && next.line - last.line > LONGEST_GAP)) {
        page_add_row(page, ROW_HEADING, ROW_NONE, identity_of(page, next),
                     last.file == next.file ? "..." : store_text(page->store, next.file));
        first = next.line - MIN(next.line - 1, LINES_ABOVE);
    }
    for (struct source_place place = {next.file, first}; has_text && place.line < next.line;
         place.line++)
        page_add_source(page, ROW_NONE, identity_of(page, place), place, STRING_EMPTY);
}

void page_write_source(struct page *page)
{
    SCOPED(vec) mark_list marks = find_marks(page);
    struct source_place last = {0};
    const struct site *last_site = NULL;
    uint32_t row = ROW_NONE;
    VEC_FOR_EACH (mark, &marks) {
        if (!places_are_equal(mark->own, last)) {
            lead_up_to(page, last, mark->own);
            last = mark->own;
            last_site = NULL;
            row = page_add_source(page, ROW_NONE, identity_of(page, last), last, STRING_EMPTY);
        }
        struct site *site = mark->site;
        if (!site)
            continue;
        if (!site->inlined || !page_opens(page, row))
            site->row = row;
        else if (last_site && last_site->inlined == site->inlined &&
                 places_are_equal(last_site->inner, site->inner))
            site->row = last_site->row;
        else
            site->row = page_add_source(page, row,
                                        identity_of(page, site->inner) +
                                            page->store->strings.items[site->inlined].hash,
                                        site->inner, site->inlined);
        last_site = site;
    }
    page_add_rest(page, "[no line]");
}
