/* The query that a snapshot was saved under. A setting that this program does not know falls back
 * to its default: the data is whole all the same. */
#include "formats/bounds.h"
#include "formats/snapshot/sections.h"
#include "model/filter.h"

static unsigned transfer_choice(struct table *table, unsigned value, unsigned count)
{
    uint64_t choice = table_number(table, value, UINT64_MAX);
    return choice < count ? (unsigned)choice : 0;
}

void section_query(struct table *table)
{
    if (!table_row(table, 0, 1))
        return;
    struct query query = *table->transfer->query;
    SCOPED(free) char *own_levels = key_list_text(&query.levels);
    const char *levels = table_text(table, own_levels);
    query.view = transfer_choice(table, query.view, VIEW_KIND_COUNT);
    query.event = (uint16_t)transfer_choice(table, query.event,
                                            (unsigned)table->transfer->store->events.count);
    query.window.end = table_number(table, query.window.end, UINT64_MAX);
    query.window.length = table_number(table, query.window.length, UINT64_MAX);
    query.hierarchy = table_flag(table, query.hierarchy);
    query.totals = table_flag(table, query.totals);
    query.absolute = table_flag(table, query.absolute);
    query.inlines = table_flag(table, query.inlines);
    query.full_names = table_flag(table, query.full_names);
    query.percent_limit = table_real(table, query.percent_limit);
    query.order = transfer_choice(table, query.order, ROW_ORDER_COUNT);
    query.fold_rule = transfer_choice(table, query.fold_rule, FOLD_RULE_COUNT);
    query.selected = table_number(table, query.selected, UINT64_MAX);
    query.page_rows = (uint32_t)table_number(table, query.page_rows, UINT32_MAX);
    query.counter_split = transfer_choice(table, query.counter_split, COUNTER_SPLIT_COUNT);
    query.baseline.window.end = table_number(table, query.baseline.window.end, UINT64_MAX);
    query.baseline.window.length = table_number(table, query.baseline.window.length, UINT64_MAX);
    query.baseline.to_rest = table_flag(table, query.baseline.to_rest);
    query.baseline.absolute = table_flag(table, query.baseline.absolute);
    query.function = table_number(table, query.function, UINT64_MAX);
    query.inverted = table_flag(table, query.inverted);
    query.side_by_side = table_flag(table, query.side_by_side);
    query.lanes = transfer_choice(table, query.lanes, SORT_KEY_COUNT);
    query.zoom = table_number(table, query.zoom, UINT64_MAX);
    query.annotate_mode = transfer_choice(table, query.annotate_mode, ANNOTATE_MODE_COUNT);
    table_require(table, query.percent_limit >= 0 && query.percent_limit <= 100);
    if (!table_keeps(table))
        return;
    struct key_list parsed = query.levels;
    SCOPED(error_destroy) struct error *unknown_key = key_list_parse(&parsed, levels);
    if (!unknown_key)
        query.levels = parsed;
    *table->transfer->query = query;
}

void section_filters(struct table *table)
{
    string_list *filters = &table->transfer->query->filters;
    table_require(table, table->row_count <= PROFILE_MAX_NOTES);
    for (size_t i = 0; table_row(table, i, MIN(filters->count, PROFILE_MAX_NOTES)); i++) {
        const char *term = table_text(table, table->reading ? "" : filters->items[i]);
        if (!table_keeps(table))
            continue;
        SCOPED(error_destroy) struct error *unknown_term = filter_check(term);
        if (!unknown_term)
            string_list_add(filters, term);
    }
}

void section_folds(struct table *table)
{
    struct map *folds = &table->transfer->query->folds;
    struct map_entry *entry = NULL;
    for (size_t i = 0; table_row(table, i, folds->count); i++) {
        entry = table->reading ? NULL : map_next(folds, entry);
        uint64_t row = table_number(table, entry ? entry->key : 0, UINT64_MAX);
        uint64_t choice = table_number(table, entry ? entry->value.number : 0, FOLD_CHOICE_CLOSED);
        if (table_keeps(table))
            map_at(folds, row)->number = choice;
    }
}
