#include "model/query.h"

#include "model/filter.h"

void query_init(struct query *query)
{
    *query = (struct query){.levels = {{SORT_COMM, SORT_DSO, SORT_SYMBOL}, 3}, .absolute = true};
}

void query_deinit(struct query *query)
{
    string_list_deinit(&query->filters);
    map_deinit(&query->folds);
    free(query->search);
    free(query->function_name);
    string_list_deinit(&query->source_dirs);
}

void query_copy(struct query *copy, const struct query *query)
{
    *copy = *query;
    copy->filters = (string_list){0};
    VEC_FOR_EACH (term, &query->filters)
        string_list_add(&copy->filters, *term);
    copy->search = query->search ? xstrdup(query->search) : NULL;
    copy->function_name = query->function_name ? xstrdup(query->function_name) : NULL;
    copy->source_dirs = (string_list){0};
    VEC_FOR_EACH (folder, &query->source_dirs)
        string_list_add(&copy->source_dirs, *folder);
    map_copy(&copy->folds, &query->folds);
}

bool query_needs_lines(const struct query *query)
{
    unsigned traits = key_list_traits(&query->levels);
    VEC_FOR_EACH (term, &query->filters)
        traits |= filter_traits(*term);
    return query->inlines || (traits & KEY_NEEDS_LINES);
}
