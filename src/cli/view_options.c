#include "cli/view_options.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

struct error *view_option_view(void *field, const char *value)
{
    static const char *const names[VIEW_KIND_COUNT] = {
        [VIEW_TREE] = "tree",         [VIEW_FUNCTIONS] = "functions", [VIEW_CALLS] = "calls",
        [VIEW_FLAME] = "flame",       [VIEW_TIMELINE] = "timeline",   [VIEW_FOCUS] = "callers",
        [VIEW_ANNOTATE] = "annotate",
    };
    struct view_settings *settings = field;
    size_t view;
    TRY(option_choose(value, names, ARRAY_LENGTH(names), &view));
    settings->is_chosen = true;
    settings->view = (enum view_kind)view;
    return NULL;
}

static struct error *choose_function(struct view_settings *settings, enum view_kind view,
                                     const char *name)
{
    settings->is_chosen = true;
    settings->view = view;
    settings->function = name;
    return *name ? NULL : error_usage("the function's name is empty");
}

struct error *view_option_callers(void *field, const char *value)
{
    return choose_function(field, VIEW_FOCUS, value);
}

struct error *view_option_annotate(void *field, const char *value)
{
    return choose_function(field, VIEW_ANNOTATE, value);
}

struct error *view_option_annotate_mode(void *field, const char *value)
{
    static const char *const names[ANNOTATE_MODE_COUNT] = {
        [ANNOTATE_BOTH] = "both", [ANNOTATE_SOURCE] = "source", [ANNOTATE_ASSEMBLY] = "assembly"};
    struct view_settings *settings = field;
    size_t mode;
    TRY(option_choose(value, names, ARRAY_LENGTH(names), &mode));
    settings->has_annotate_mode = true;
    settings->annotate_mode = (enum annotate_mode)mode;
    return NULL;
}

struct error *view_option_source_dir(void *field, const char *value)
{
    struct stat status;
    int errnum = stat(value, &status) != 0 ? errno : S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
    if (errnum)
        return error_usage("cannot look for source in %s: %s", value, strerror(errnum));
    string_list_add(&((struct view_settings *)field)->source_dirs, value);
    return NULL;
}

void view_settings_deinit(struct view_settings *settings)
{
    string_list_deinit(&settings->source_dirs);
}

void view_settings_apply(const struct view_settings *settings, const struct key_list *levels,
                         struct query *query)
{
    if (settings->is_chosen)
        query->view = settings->view;
    else if (settings->inverted)
        query->view = VIEW_CALLS;
    if (settings->function) {
        free(query->function_name);
        query->function_name = xstrdup(settings->function);
        query->function = 0;
    }
    if (query->view == VIEW_TIMELINE && levels->count)
        query->lanes = levels->keys[0];
    if (settings->has_annotate_mode)
        query->annotate_mode = settings->annotate_mode;
    query->inverted |= settings->inverted;
    query->side_by_side |= settings->side_by_side;
    VEC_FOR_EACH (folder, &settings->source_dirs)
        string_list_add(&query->source_dirs, *folder);
}
