/* `ptop stat report` */
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/stat/output.h"
#include "model/store.h"

struct report_settings {
    const char *path;
    struct output_settings output;
};

/* Each kind of file that holds counts becomes a log here. */
static struct error *load_log(const char *path, struct counter_log **log)
{
    SCOPED(recording_destroy) struct recording *recording = NULL;
    SCOPED(store_destroy) struct store *store = NULL;
    SCOPED_VALUE(query_deinit) struct query query;
    query_init(&query);
    TRY(input_read(path, &recording, &store, &query));
    if (recording)
        return recording_read_counts(recording, log);
    *log = TAKE(store->counters);
    return NULL;
}

static struct error *report(const struct report_settings *settings)
{
    SCOPED(counter_log_destroy) struct counter_log *log = NULL;
    TRY(load_log(settings->path, &log));
    if (!log || !log->intervals.count)
        return error_new("%s holds no counts; 'ptop stat record' saves them", settings->path);
    enum counter_split split = settings->output.style.table.split;
    if (!counter_log_can_split(log, split))
        return error_new("%s has no counts by %s; record with %s", settings->path,
                         counter_split_name(split),
                         split == SPLIT_THREAD ? "-p or -t" : "-a or -C");

    SCOPED_VALUE(stat_output_deinit) struct stat_output output;
    TRY(stat_output_init(&output, &settings->output));
    for (size_t i = 0; log->timing == TIMING_INTERVALS && i < log->intervals.count; i++)
        TRY(stat_output_interval(&output, log, &log->intervals.items[i]));
    TRY(stat_output_totals(&output, log));
    stat_output_note(&output, log->missing);
    return NULL;
}

static int run(int argc, char **argv)
{
    struct report_settings settings = {0};
    char **rest;
    struct error *error = options_parse(&stat_report_command, argc, argv, &settings, &rest);
    if (!error && !settings.path && *rest)
        settings.path = *rest++;
    if (!error && !settings.path)
        error = input_usual_path(&settings.path);
    if (!error)
        error = *rest ? error_usage("'%s' is one file too many", *rest) : report(&settings);
    return error ? error_print(error) : 0;
}

#define AT(field) offsetof(struct report_settings, field)

static const struct option_spec input_options[] = {
    {"input", 'i', "FILE", option_text, AT(path),
     "the file to read (default: the newer of profile.ptop and perf.data); - is stdin"},
    {0},
};

const struct command stat_report_command = {
    .name = "stat report",
    .arguments = "[FLAG...] [FILE]",
    .summary = "Print saved counts again, broken down in any way.",
    .groups =
        (const struct option_group[]){
            {"Input", input_options, 0},
            {"Breaking down", stat_split_options, AT(output)},
            {"Output", stat_output_options, AT(output)},
            {0},
        },
    .run = run,
};
