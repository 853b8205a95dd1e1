/* `ptop record`: samples with no screen, then writes a file. */
#include "base/number.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/headless.h"
#include "cli/sampling_options.h"
#include "cli/target_options.h"

#include <unistd.h>

struct settings {
    struct sampling_settings sampling;
    struct query_settings query;
    struct output_settings output;
    struct snapshot_series series;
    uint64_t delay;
    bool quiet;
};

static void summarise(const struct headless_job *job, const struct store *store)
{
    uint64_t samples = 0, lost = 0;
    VEC_FOR_EACH (slice, &store->slices) {
        VEC_FOR_EACH (cell, &slice->cells)
            samples += cell->samples;
        VEC_FOR_EACH (tally, &slice->tallies)
            lost += tally->lost;
    }
    VEC_FOR_EACH (notice, &store->notices)
        fprintf(stderr, "ptop: %s\n", store_text(store, *notice));
    SCOPED(free)
    char *path = text_clean(output_is_stdout(&job->output) ? "stdout" : job->output.path);
    fprintf(stderr, "ptop: wrote %s samples over %s to %s", number_grouped(samples).text,
            number_duration(store->end - store->start).text, path);
    fprintf(stderr, lost ? "; %s more were lost\n" : "\n", number_grouped(lost).text);
}

static struct error *choose_output(const struct output_settings *settings, char **usual,
                                   struct output *output)
{
    const struct format *format;
    TRY(format_choose(settings->format ? settings->format : "ptop", "", &format));
    *usual = xasprintf("profile%s", format->extension);
    return output_prepare(settings, settings->stdio ? "-" : *usual, output);
}

static struct error *record(struct settings *settings, int argc, char **argv, int *status)
{
    char **command;
    TRY(options_parse(&record_command, argc, argv, settings, &command));
    sampling_settle_clock(&settings->sampling, &settings->query);
    SCOPED_VALUE(query_deinit) struct query query;
    SCOPED(free) char *usual_path = NULL;
    struct headless_job job = {.keep_old = true,
                               .settings = &settings->query,
                               .query = &query,
                               .series = settings->series,
                               .delay = settings->delay};
    query_init(&query);
    TRY(choose_output(&settings->output, &usual_path, &job.output));
    if (job.output.format->keeps_query)
        query_init_for_screen(&query);
    query_settings_apply(&settings->query, &query);
    if (job.series.keep && !job.series.every)
        return error_usage("--keep limits the files of --every; give that too");
    if (job.series.every && output_is_stdout(&job.output))
        return error_usage("--every writes a series of files; name the first with -o");

    if (settings->sampling.engine.duration)
        settings->sampling.engine.duration +=
            MIN(job.delay, UINT64_MAX - settings->sampling.engine.duration);
    settings->sampling.live.child_output = sampling_child_output(&job.output);
    headless_hold_signals();
    TRY(sampling_start(&settings->sampling, command, &job.engine));
    SCOPED(engine_destroy) struct engine *engine = job.engine;
    if (!*command && !settings->sampling.engine.duration && !settings->quiet &&
        isatty(STDERR_FILENO))
        fputs("ptop: recording; Ctrl-C saves and exits\n", stderr);
    struct headless_result result;
    TRY(headless_run(&job, &result));
    if (!settings->quiet)
        summarise(&job, result.store);
    *status = result.command_status;
    return NULL;
}

static int run(int argc, char **argv)
{
    struct settings settings = {0};
    int status = EXIT_SUCCESS;
    struct error *error = record(&settings, argc, argv, &status);
    sampling_settings_deinit(&settings.sampling);
    query_settings_deinit(&settings.query);
    return error ? error_print(error) : status;
}

#define AT(field) offsetof(struct settings, field)

static const struct option_spec record_options[] = {
    {"every", 0, "SECS", option_duration, AT(series.every),
     "also write a file this often, with the time in its name"},
    {"keep", 0, "N", option_positive, AT(series.keep), "keep only the newest N of those"},
    {"quiet", 'q', NULL, option_set_true, AT(quiet), "print no summary"},
    {0},
};

/* They come first, since the live screen has other uses for some of their names and letters. */
static const struct option_spec perf_record_options[] = {
    {"delay", 'D', "MS", option_milliseconds, AT(delay), "drop the first MS milliseconds"},
    {"refresh", 'd', "SECS", sampling_option_refresh, AT(sampling.engine.refresh)},
    {"clockid", 'k', "CLOCK", option_ignore},
    {"no-buildid", 'B', NULL, option_ignore},
    {"no-buildid-cache", 'N', NULL, option_ignore},
    {"buildid-all", 0, NULL, option_ignore},
    {"period", 'P', NULL, option_ignore},
    {"timestamp", 'T', NULL, option_ignore},
    {"sample-cpu", 0, NULL, option_ignore},
    {"compression-level", 'z', "[N]", option_ignore},
    {0},
};

const struct command record_command = {
    .name = "record",
    .arguments = "[FLAGS] [-o FILE] [-- COMMAND...]",
    .summary = "Samples with no screen, then writes a file (default: profile.ptop).",
    .groups =
        (const struct option_group[]){
            {"Target", target_options, AT(sampling.live.target)},
            {"Target", scope_options, AT(sampling)},
            {"Sampling", perf_record_options, 0},
            {"Sampling", sampling_options, AT(sampling)},
            {"Names", symbols_flags, AT(sampling.live.symbols)},
            {"Query", query_options, AT(query)},
            {"Output", output_options, AT(output)},
            {"Output", record_options, 0},
            {0},
        },
    .takes_command = true,
    .run = run,
};
