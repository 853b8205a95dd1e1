#include "model/annotation.h"

#include "base/sort.h"
#include "model/subject.h"
#include "model/views/annotate/page.h"

#include <string.h>

enum { MOST_REMARKS = 4, PARTS_OF_HOT_SPOT = 200 };

double annotation_self_percent(const struct annotation *annotation, const struct row *row)
{
    return annotation->self ? 100 * ((double)row->self / (double)annotation->self) : 0;
}

double annotation_total_percent(const struct annotation *annotation, const struct row *row)
{
    return annotation->total ? 100 * ((double)row->total / (double)annotation->total) : 0;
}

static void remark(struct page *page, const char *text)
{
    VEC_FOR_EACH (known, &page->annotation->remarks)
        if (strcmp(*known, text) == 0)
            return;
    if (page->annotation->remarks.count < MOST_REMARKS)
        VEC_PUSH(&page->annotation->remarks, arena_strdup(&page->view->arena, text));
}

#define REMARK(page, ...) remark(page, arena_printf(&(page)->view->arena, __VA_ARGS__))

static int compare_pieces(const void *left, const void *right)
{
    const struct piece *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->listing, b->listing);
}

static void find_pieces(struct page *page)
{
    VEC_FOR_EACH (site, &page->sites.list) {
        if (!site->weight || !site->instruction)
            continue;
        size_t at = 0;
        while (at < page->pieces.count && page->pieces.items[at].listing != site->listing)
            at++;
        if (at == page->pieces.count)
            VEC_PUSH(&page->pieces, {site->listing});
        page->pieces.items[at].weight += site->weight;
    }
    VEC_SORT(&page->pieces, compare_pieces);
}

static bool has_lines(const struct page *page)
{
    VEC_FOR_EACH (site, &page->sites.list)
        if (site->weight && place_is_known(site->own))
            return true;
    return false;
}

static void explain_file(struct page *page, struct source_place place)
{
    const struct stored_source *source = source_find(page->store, place.file);
    if (source && source->remark)
        remark(page, source->remark);
    else if (source && place.line && !source_line(source, place.line))
        REMARK(page, "%s has changed since the build: it is too short for the code's lines",
               store_text(page->store, place.file));
}

static void explain(struct page *page, const struct code_object *object)
{
    const struct store *store = page->store;
    VEC_FOR_EACH (site, &page->sites.list) {
        if (site->weight && !site->instruction)
            remark(page, site->listing && site->listing->failure
                             ? store_text(store, site->listing->failure)
                             : "this profile does not hold the function's instructions; "
                               "a snapshot has those of its hottest functions");
    }
    if (page->pieces.count && !has_lines(page) && object->kind != CODE_JIT)
        REMARK(page, "%s has no line numbers; build it with -g, or install its debug package",
               page->annotation->object);
    if (page->annotation->mode == ANNOTATE_ASSEMBLY)
        return;
    VEC_FOR_EACH (site, &page->sites.list)
        if (site->weight)
            explain_file(page, site->own);
    VEC_FOR_EACH (site, &page->sites.list)
        if (site->weight)
            explain_file(page, site->inner);
}

static void find_hot_spots(struct page *page)
{
    struct annotation *annotation = page->annotation;
    const struct view *view = page->view;
    SCOPED(vec) VEC(struct sort_item) hot = {0};
    VEC_FOR_EACH (row, &view->rows) {
        bool is_spot = annotation->mode == ANNOTATE_SOURCE ? row->kind == ROW_SOURCE && !row->depth
                                                           : row->kind == ROW_INSTRUCTION;
        if (is_spot && row->total && row->total >= annotation->total / PARTS_OF_HOT_SPOT)
            VEC_PUSH(&hot, {~row->total, row});
    }
    sort_by_key(hot.items, hot.count);
    VEC_FOR_EACH (item, &hot)
        VEC_PUSH(&annotation->hot_spots,
                 (uint32_t)((const struct row *)item->value - view->rows.items));
}

static void find_callees(struct page *page)
{
    SCOPED(free) uint64_t *largest = xcalloc(page->view->rows.count, sizeof *largest);
    VEC_FOR_EACH (site, &page->sites.list) {
        if (!site->callee || site->row == ROW_NONE ||
            site->weight - site->self <= largest[site->row])
            continue;
        largest[site->row] = site->weight - site->self;
        struct annotated_line *line = &page->annotation->lines.items[site->row];
        line->callee = page->store->functions.items[site->callee].key;
        line->callee_name = store_function_name(page->store, site->callee, false);
    }
}

static void write_page(struct page *page, const struct code_object *object)
{
    struct annotation *annotation = page->annotation;
    find_pieces(page);
    if (!has_lines(page))
        annotation->mode = ANNOTATE_ASSEMBLY;
    else if (!page->pieces.count)
        annotation->mode = ANNOTATE_SOURCE;
    if (annotation->mode == ANNOTATE_SOURCE)
        page_write_source(page);
    else
        page_write_instructions(page, annotation->mode == ANNOTATE_BOTH);
    sites_sum_into_rows(&page->sites, page->view);
    VEC_FOR_EACH (row, &page->view->rows)
        row->code = object->kind;
    find_callees(page);
    find_hot_spots(page);
    explain(page, object);
}

static function_id function_with_key(const struct store *store, uint64_t key)
{
    for (function_id id = 0; id < store->functions.count; id++)
        if (store->functions.items[id].key == key)
            return id;
    return FUNCTION_UNKNOWN;
}

void annotation_build(struct view *view, const struct store *store,
                      const struct selection *selection)
{
    const struct query *query = &view->query;
    struct annotation *annotation = view->annotation = xcalloc(1, sizeof *annotation);
    *annotation = (struct annotation){"", "", query->annotate_mode};
    view->has_totals = true;
    struct page page = {store, view, annotation,
                        subject_host(store, selection, query, query->function)};
    function_id function = function_with_key(store, page.function);
    if (!function) {
        remark(&page, "there is no known function to annotate");
        return;
    }
    const struct code_object *object =
        &store->objects.items[store->functions.items[function].object];
    annotation->name = store_function_name(store, function, query->full_names);
    annotation->object = store_text(store, object->name);
    if (page.function != query->function)
        REMARK(&page, "%s is inlined; most of it is here, in %s",
               store_function_name(store, function_with_key(store, query->function), false),
               annotation->name);

    sites_init(&page.sites, store, selection, page.function);
    annotation->samples = page.sites.samples;
    annotation->self = page.sites.self;
    annotation->total = page.sites.total;
    if (annotation->total)
        write_page(&page, object);
    else
        REMARK(&page, "%s has no samples in this window that pass the filters", annotation->name);
    sites_deinit(&page.sites);
    VEC_FREE(&page.pieces);
}

void annotation_destroy(struct annotation *annotation)
{
    if (!annotation)
        return;
    VEC_FREE(&annotation->lines);
    VEC_FREE(&annotation->hot_spots);
    VEC_FREE(&annotation->remarks);
    free(annotation);
}
