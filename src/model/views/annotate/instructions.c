/* An annotation in the order of the addresses. */
#include "model/views/annotate/page.h"

#include <inttypes.h>

static uint32_t add_instruction(struct page *page, uint32_t parent, uint64_t identity,
                                const struct stored_listing *listing,
                                const struct stored_instruction *instruction)
{
    const struct store *store = page->store;
    uint32_t row =
        page_add_row(page, ROW_INSTRUCTION, parent, identity, store_text(store, instruction->text));
    page->annotation->lines.items[row] = (struct annotated_line){
        .file = store_text(store, instruction->inner.file),
        .line = instruction->inner.line,
        .inlined = store_text(store, instruction->inlined),
        .address = listing->address + instruction->offset,
        .flow = instruction->flow,
        .target_name = store_text(store, instruction->target_name),
        .target_row = ROW_NONE,
        .callee_name = "",
    };
    return row;
}

static void link_jumps(struct page *page, const struct stored_listing *listing,
                       const uint32_t *rows)
{
    struct annotated_line *lines = page->annotation->lines.items;
    for (size_t i = 0; i < listing->instructions.count; i++) {
        const struct stored_instruction *jump = &listing->instructions.items[i];
        if (!jump->target || (jump->flow != CODE_FLOW_JUMP && jump->flow != CODE_FLOW_BRANCH))
            continue;
        lines[rows[i]].target_row = rows[listing_instruction_at(listing, jump->target - 1)];
        lines[lines[rows[i]].target_row].is_target = true;
    }
}

static void write_piece(struct page *page, const struct stored_listing *listing, bool with_source)
{
    const struct store *store = page->store;
    const struct code_object *object = &store->objects.items[listing->object];
    uint64_t build = hash_pair(store->strings.items[object->path].hash,
                               store->strings.items[object->build_id].hash);
    if (page->pieces.count > 1)
        page_add_row(page, ROW_HEADING, ROW_NONE, hash_pair(build, listing->start),
                     arena_printf(&page->view->arena, "%s at %" PRIx64,
                                  store_text(store, object->path ? object->path : object->name),
                                  listing->address));

    SCOPED(free) uint32_t *rows = xcalloc(listing->instructions.count, sizeof *rows);
    uint32_t parent = ROW_NONE;
    for (size_t i = 0; i < listing->instructions.count; i++) {
        const struct stored_instruction *instruction = &listing->instructions.items[i];
        uint64_t identity = hash_pair(build, listing->start + instruction->offset);
        if (with_source && (!i || !places_are_equal(instruction->inner, instruction[-1].inner)))
            parent =
                page_add_source(page, ROW_NONE, identity, instruction->inner, instruction->inlined);
        rows[i] = add_instruction(page, parent, identity, listing, instruction);
    }
    link_jumps(page, listing, rows);
    VEC_FOR_EACH (site, &page->sites.list)
        if (site->listing == listing)
            site->row = rows[site->instruction - listing->instructions.items];
}

void page_write_instructions(struct page *page, bool with_source)
{
    VEC_FOR_EACH (piece, &page->pieces)
        write_piece(page, piece->listing, with_source);
    page_add_rest(page, "[code that is not at hand]");
}
