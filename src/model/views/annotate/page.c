#include "model/views/annotate/page.h"

#include "base/text.h"

uint32_t page_add_row(struct page *page, enum row_kind kind, uint32_t parent, uint64_t identity,
                      const char *label)
{
    struct view *view = page->view;
    uint64_t above = parent == ROW_NONE ? page->function : view->rows.items[parent].id;
    VEC_PUSH(
        &page->annotation->lines,
        {.file = "", .inlined = "", .target_name = "", .callee_name = "", .target_row = ROW_NONE});
    /* An instruction is the same row whether or not it stands under a line. */
    return (uint32_t)VEC_PUSH(
        &view->rows,
        {.id = hash_pair((kind == ROW_INSTRUCTION ? page->function : above) + kind, identity),
         .parent = parent,
         .depth = parent != ROW_NONE,
         .kind = kind,
         .label = label,
         .origin = "",
         .advice = ""});
}

uint32_t page_add_source(struct page *page, uint32_t parent, uint64_t identity,
                         struct source_place place, string_id inlined)
{
    struct arena *arena = &page->view->arena;
    const char *file = store_text(page->store, place.file);
    const char *text = source_line(source_find(page->store, place.file), place.line);
    const char *label = text ? arena_strdup(arena, text)
                        : place_is_known(place)
                            ? arena_printf(arena, "%s:%u", text_base_name(file), place.line)
                            : "[no line]";
    uint32_t row = page_add_row(page, ROW_SOURCE, parent, identity, label);
    struct annotated_line *line = &page->annotation->lines.items[row];
    line->file = file;
    line->line = place.line;
    line->has_text = text;
    line->inlined = store_text(page->store, inlined);
    page->view->rows.items[row].inlined = inlined;
    return row;
}

void page_add_rest(struct page *page, const char *label)
{
    uint32_t row = ROW_NONE;
    VEC_FOR_EACH (site, &page->sites.list) {
        if (!site->weight || site->row != ROW_NONE)
            continue;
        if (row == ROW_NONE)
            row = page_add_row(page, ROW_HEADING, ROW_NONE, 0, label);
        site->row = row;
    }
}

bool page_opens(struct page *page, uint32_t row)
{
    struct row *chosen = &page->view->rows.items[row];
    const struct query *query = &page->view->query;
    const union map_value *choice = map_find(&query->folds, chosen->id);
    chosen->expandable = true;
    chosen->open = choice && choice->number ? choice->number == FOLD_CHOICE_OPEN
                                            : query->fold_rule != FOLD_CLOSED;
    return chosen->open;
}
