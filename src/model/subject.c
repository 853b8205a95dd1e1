#include "model/subject.h"

#include "model/term.h"

#include <string.h>

enum fit { FIT_NONE, FIT_PART, FIT_WHOLE };

static enum fit fit_of(const struct store *store, function_id function, const char *name,
                       const struct term *term)
{
    struct sample_point point = {store, NULL, {.function = function}};
    struct key_value value = sort_key_value(SORT_SYMBOL, &point, NULL);
    if (strcmp(value.full_text, name) == 0 || strcmp(value.short_text, name) == 0)
        return FIT_WHOLE;
    return term && term_matches(term, &value) ? FIT_PART : FIT_NONE;
}

uint64_t subject_find(const struct store *store, const struct selection *selection,
                      const struct query *query)
{
    if (query->function)
        return query->function;
    SCOPED(free) uint64_t *periods = xcalloc(store->functions.count, sizeof *periods);
    VEC_FOR_EACH (cell, &selection->cells)
        periods[walk_start(store, (*cell)->stack, query->inlines).function] += (*cell)->period;

    const char *name = query->function_name;
    SCOPED(free) char *text = xasprintf("sym:%s", name ? name : "");
    SCOPED_VALUE(term_deinit) struct term term;
    SCOPED(error_destroy) struct error *error = term_parse(&term, text);
    enum fit best_fit = FIT_NONE;
    function_id best = FUNCTION_UNKNOWN;
    for (function_id id = FUNCTION_TRUNCATED + 1; id < store->functions.count; id++) {
        enum fit fit = name          ? fit_of(store, id, name, error ? NULL : &term)
                       : periods[id] ? FIT_WHOLE
                                     : FIT_NONE;
        if (fit > best_fit || (fit == best_fit && periods[id] > periods[best])) {
            best_fit = fit;
            best = id;
        }
    }
    return best_fit ? store->functions.items[best].key : 0;
}

bool subject_is_in_frame(const struct store *store, const struct frame *frame, uint64_t function,
                         bool inlines)
{
    location_id location = inlines ? frame->location : LOCATION_NONE;
    if (!location)
        return store->functions.items[frame->function].key == function;
    for (; location; location = store->locations.items[location].outer)
        if (store->functions.items[store->locations.items[location].function].key == function)
            return true;
    return false;
}

uint64_t subject_host(const struct store *store, const struct selection *selection,
                      const struct query *query, uint64_t function)
{
    if (!query->inlines)
        return function;
    SCOPED(free) function_id *hosts = xcalloc(store->frames.count, sizeof *hosts);
    SCOPED(free) uint64_t *periods = xcalloc(store->functions.count, sizeof *periods);
    function_id best = FUNCTION_UNKNOWN;
    for (size_t id = 0; id < store->frames.count; id++)
        if (subject_is_in_frame(store, &store->frames.items[id], function, true))
            best = hosts[id] = store->frames.items[id].function;
    VEC_FOR_EACH (cell, &selection->cells) {
        function_id host = hosts[store->stacks.items[(*cell)->stack].frame];
        if (host && (periods[host] += (*cell)->period) > periods[best])
            best = host;
    }
    return best ? store->functions.items[best].key : function;
}

uint64_t subject_to_annotate(const struct store *store, const struct query *query)
{
    if (query->function && !query->inlines)
        return query->function;
    SCOPED_VALUE(selection_deinit) struct selection selection;
    selection_init(&selection, store, query);
    return subject_host(store, &selection, query, subject_find(store, &selection, query));
}
