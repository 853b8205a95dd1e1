#include "cli/several.h"

#include "cli/input.h"
#include "model/merge.h"

#include <poll.h>
#include <string.h>

struct file {
    const char *path;
    struct input input;
    struct query saved;
};
typedef VEC(struct file) file_list;

static void files_deinit(file_list *files)
{
    VEC_FOR_EACH (file, files) {
        engine_destroy(file->input.engine);
        query_deinit(&file->saved);
    }
    VEC_FREE(files);
}

static struct error *finish_loading(struct file *file, const struct query_settings *settings,
                                    const struct query *query, struct merge_input *input)
{
    struct engine_status status;
    do {
        poll(&(struct pollfd){engine_fd(file->input.engine), POLLIN}, 1, -1);
        status = engine_take(file->input.engine).status;
    } while (status.collecting || status.awaits_names);
    if (status.failed)
        return error_new("%s", status.ending);

    struct query timed = {0};
    *input = (struct merge_input){engine_finish(file->input.engine, query), file->path};
    if (file->input.recording)
        input_warn(&file->input);
    else
        TRY(error_context(query_settings_apply_time(settings, input->store, &timed), "%s",
                          file->path));
    input->window = timed.window;
    return NULL;
}

struct error *several_open(char *const *paths, enum combination combination,
                           const struct query_settings *settings,
                           const struct recording_options *reading, bool needs_lines,
                           struct engine **engine, struct query *query)
{
    struct recording_options options = reading ? *reading : (struct recording_options){0};
    options.times = settings->spans;
    /* Each engine has a thread, so the files load side by side. */
    SCOPED_VALUE(files_deinit) file_list files = {0};
    for (; *paths; paths++) {
        VEC_PUSH(&files, {*paths});
        struct file *file = &VEC_LAST(&files);
        query_init(&file->saved);
        TRY(input_open(*paths, &options, &file->saved, &file->input));
        query->inlines |= file->saved.inlines;
    }
    query_settings_apply(settings, query);
    struct query with_lines = *query;
    with_lines.inlines |= needs_lines;
    SCOPED(free) struct merge_input *inputs = xcalloc(files.count, sizeof *inputs);
    for (size_t i = 0; i < files.count; i++)
        TRY(finish_loading(&files.items[i], settings, &with_lines, &inputs[i]));

    struct store *store;
    if (combination == COMBINE_BY_MERGING)
        TRY(merge_profiles(inputs, files.count, &store));
    else
        TRY(merge_for_diff(inputs[0], inputs[1], combination == COMBINE_AS_DIFF_OF_RATES, &store,
                           &query->baseline));
    return engine_create(store, NULL, &(struct engine_options){0}, engine);
}
