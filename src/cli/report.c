/* `ptop report`: opens a saved profile. */
#include "cli/commands.h"
#include "cli/headless.h"
#include "cli/input.h"
#include "cli/screen_options.h"
#include "cli/several.h"

struct settings {
    const char *input;
    char **several; /* NULL unless there is more than one file */
    struct query_settings query;
    struct output_settings output;
    struct ui_options screen;
};

static struct error *open_another(const void *context, const char *path, struct engine **engine,
                                  struct query *query)
{
    (void)context;
    struct input input;
    TRY(input_open(path, &(struct recording_options){0}, query, &input));
    *engine = input.engine;
    return NULL;
}

static struct error *show(struct settings *settings)
{
    settings->screen.open_file = open_another;
    SCOPED(ui_destroy) struct ui *ui = NULL;
    TRY(ui_create(&settings->screen, &ui));
    SCOPED_VALUE(query_deinit) struct query query;
    query_init_for_screen(&query);
    SCOPED(engine_destroy) struct engine *engine = NULL;
    if (settings->several) {
        TRY(several_open(settings->several, COMBINE_BY_MERGING, &settings->query, NULL, false,
                         &engine, &query));
        return ui_run(ui, engine, &query);
    }
    struct input input;
    TRY(input_open(settings->input, &(struct recording_options){.times = settings->query.spans},
                   &query, &input));
    engine = input.engine;
    const struct store *store = input.store;
    query_settings_apply(&settings->query, &query);
    if (store) {
        TRY(query_settings_apply_time(&settings->query, store, &query));
        TRY(query_settings_apply_clock(&settings->query, store, &query));
    }
    return ui_run(ui, engine, &query);
}

static struct error *open_for_printing(const struct settings *settings, struct headless_job *job)
{
    const struct format *format = job->output.format;
    if (settings->several)
        return several_open(settings->several, COMBINE_BY_MERGING, &settings->query, NULL,
                            format->carries_lines, &job->engine, job->query);
    SCOPED_VALUE(query_deinit) struct query saved;
    query_init(&saved);
    struct input input;
    TRY(input_open(settings->input, &(struct recording_options){.times = settings->query.spans},
                   format->keeps_query ? job->query : &saved, &input));
    job->engine = input.engine;
    /* These say what the file is of, where the rest says how it was last looked at. */
    if (!format->keeps_query) {
        job->query->event = saved.event;
        job->query->inlines = saved.inlines;
        if (saved.baseline.to_rest)
            job->query->baseline = saved.baseline;
    }
    query_settings_apply(&settings->query, job->query);
    job->settings = input.store ? &settings->query : NULL;
    return NULL;
}

static struct error *print(const struct settings *settings)
{
    SCOPED_VALUE(query_deinit) struct query query;
    query_init(&query);
    struct headless_job job = {.query = &query};
    TRY(output_prepare(&settings->output, "-", &job.output));
    TRY(open_for_printing(settings, &job));
    SCOPED(engine_destroy) struct engine *engine = job.engine;
    headless_hold_signals();
    struct headless_result result;
    return headless_run(&job, &result);
}

static struct error *report(struct settings *settings, int argc, char **argv)
{
    char **files;
    TRY(options_parse(&report_command, argc, argv, settings, &files));
    if (*files && settings->input)
        return error_usage("name the files to open either with -i or without it");
    if (*files && files[1])
        settings->several = files;
    if (*files)
        settings->input = *files;
    if (!settings->input)
        TRY(input_usual_path(&settings->input));
    return !output_is_asked_for(&settings->output) && ui_suits_terminal() ? show(settings)
                                                                          : print(settings);
}

static int run(int argc, char **argv)
{
    struct settings settings = {0};
    struct error *error = report(&settings, argc, argv);
    query_settings_deinit(&settings.query);
    return error ? error_print(error) : EXIT_SUCCESS;
}

#define AT(field) offsetof(struct settings, field)

static const struct option_spec input_options[] = {
    {"input", 'i', "FILE", option_text, AT(input), "the file to open; - is stdin"},
    {0},
};

const struct command report_command = {
    .name = "report",
    .arguments = "[FLAGS] [FILE...]",
    .summary = "Opens a saved profile: on the screen, or as text when there is none.",
    .groups =
        (const struct option_group[]){
            {"Input", input_options, 0},
            {"Query", query_options, AT(query)},
            {"Screen", screen_options, AT(screen)},
            {"Output", output_options, AT(output)},
            {0},
        },
    .run = run,
};
