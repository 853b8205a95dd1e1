/* The sections that let a snapshot be annotated where the binaries are missing. They hold
 * instructions and line numbers, and of a source file never more than its path and a hash. */
#include "formats/bounds.h"
#include "formats/snapshot/sections.h"
#include "model/listing.h"

void section_listings(struct table *table)
{
    struct store *store = table->transfer->store;
    table_require(table, table->row_count <= PROFILE_MAX_NOTES);
    for (size_t i = 0; table_row(table, i, MIN(store->listings.count, PROFILE_MAX_NOTES)); i++) {
        struct stored_listing listing = TABLE_ITEM(table, &store->listings, i);
        listing.object = table_id(table, ID_OBJECT, listing.object);
        listing.function = table_id(table, ID_FUNCTION, listing.function);
        listing.start = table_number(table, listing.start, UINT64_MAX);
        listing.size = (uint32_t)table_number(table, listing.size, UINT32_MAX);
        listing.address = table_number(table, listing.address, UINT64_MAX);
        listing.built = table_delta(table, listing.built, INT64_MAX);
        listing.failure = table_id(table, ID_STRING, listing.failure);
        if (table_keeps(table))
            listing_add(store, listing);
    }
}

static struct source_place transfer_place(struct table *table, struct source_place place)
{
    place.file = table_id(table, ID_STRING, place.file);
    place.line = (uint32_t)table_delta(table, place.line, UINT32_MAX);
    return place;
}

static void transfer_instruction(struct table *table, size_t index, struct stored_instruction item)
{
    struct store *store = table->transfer->store;
    index = table_delta(table, index, UINT32_MAX);
    item.offset = (uint32_t)table_delta(table, item.offset, UINT32_MAX);
    item.text = table_id(table, ID_STRING, item.text);
    item.flow = (enum code_flow)table_number(table, item.flow, CODE_FLOW_COUNT - 1);
    item.target = (uint32_t)table_number(table, item.target, UINT32_MAX);
    item.target_name = table_id(table, ID_STRING, item.target_name);
    item.inlined = table_id(table, ID_STRING, item.inlined);
    item.inner = transfer_place(table, item.inner);
    item.own = transfer_place(table, item.own);
    table_require(table, index < store->listings.count);
    if (!table_keeps(table))
        return;
    struct stored_listing *listing = &store->listings.items[index];
    bool is_next = listing->instructions.count
                       ? item.offset > VEC_LAST(&listing->instructions).offset
                       : item.offset == 0;
    table_require(table, is_next && item.offset < listing->size && item.target <= listing->size);
    VEC_PUSH(&listing->instructions, item);
}

void section_instructions(struct table *table)
{
    const struct store *store = table->transfer->store;
    if (table->reading) {
        for (size_t i = 0; table_row(table, i, 0); i++)
            transfer_instruction(table, 0, (struct stored_instruction){0});
        return;
    }
    for (size_t index = 0; index < MIN(store->listings.count, PROFILE_MAX_NOTES); index++) {
        VEC_FOR_EACH (instruction, &store->listings.items[index].instructions) {
            table_row(table, 0, 1);
            transfer_instruction(table, index, *instruction);
        }
    }
}

void section_sources(struct table *table)
{
    struct store *store = table->transfer->store;
    table_require(table, table->row_count <= PROFILE_MAX_NOTES);
    for (size_t i = 0; table_row(table, i, MIN(store->sources.count, PROFILE_MAX_NOTES)); i++) {
        struct stored_source source = TABLE_ITEM(table, &store->sources, i);
        string_id path = table_id(table, ID_STRING, source.path);
        uint64_t hash = table_number(table, source.hash, UINT64_MAX);
        if (table_keeps(table))
            source_at(store, path)->hash = hash;
    }
}
