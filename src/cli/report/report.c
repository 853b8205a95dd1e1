/* `ptop report`: opens a saved profile or a perf.data. */
#include "cli/commands.h"
#include "cli/headless.h"
#include "cli/report/settings.h"
#include "cli/sampling_options.h"
#include "cli/screen_options.h"
#include "cli/several.h"
#include "formats/text.h"
#include "model/filter.h"

#include <string.h>
#include <unistd.h>

static const char *name_of(const char *path)
{
    return strcmp(path, "-") == 0 ? "stdin" : path;
}

static struct error *prepare(const struct report_settings *settings, const char *path,
                             struct recording *recording, struct store *store)
{
    TRY(report_settings_check(settings, name_of(path), recording, store));
    SCOPED(reshaper_destroy) struct reshaper *reshaper = NULL;
    if (store)
        TRY(reshaper_create(&settings->reading.reshape, &reshaper));
    if (reshaper)
        reshape_store(reshaper, store);
    return NULL;
}

/* `has_stacks` may be NULL. */
static struct error *open_file(const struct report_settings *settings, const char *path,
                               struct query *saved, struct input *input, bool *has_stacks)
{
    SCOPED(recording_destroy) struct recording *recording = NULL;
    SCOPED(store_destroy) struct store *store = NULL;
    TRY(input_read(path, &recording, &store, saved));
    TRY(prepare(settings, path, recording, store));
    if (has_stacks)
        *has_stacks = recording && recording_fields(recording) & RECORDING_STACK_FIELDS;
    return input_start(TAKE(recording), TAKE(store), &settings->reading, input);
}

/* Where binaries lie holds for the next file too; what was asked of this one does not. */
static struct error *open_another(const void *context, const char *path, struct engine **engine,
                                  struct query *query)
{
    const struct report_settings *settings = context;
    struct input input;
    TRY(input_open(path, &(struct recording_options){settings->reading.symbols}, query, &input));
    *engine = input.engine;
    return NULL;
}

static struct error *show(struct report_settings *settings)
{
    settings->screen.open_file = open_another;
    settings->screen.context = settings;
    SCOPED(ui_destroy) struct ui *ui = NULL;
    TRY(ui_create(&settings->screen, &ui));
    SCOPED_VALUE(query_deinit) struct query query;
    query_init_for_screen(&query);
    SCOPED_VALUE(input_deinit) struct input input = {0};
    if (settings->several) {
        TRY(several_open(settings->several, COMBINE_BY_MERGING, &settings->query,
                         &settings->reading, false, &input.engine, &query));
    } else {
        TRY(open_file(settings, settings->input, &query, &input, NULL));
        query_settings_apply(&settings->query, &query);
    }
    if (input.store) {
        TRY(query_settings_apply_time(&settings->query, input.store, &query));
        TRY(query_settings_apply_clock(&settings->query, input.store, &query));
    }
    query.side_by_side |= settings->group == CHOICE_YES;
    return ui_run(ui, input.engine, &query);
}

struct printing {
    struct query query; /* first, so that the writer finds the rest from it */
    const struct report_settings *settings;
    struct input input;
    struct text_style style;
};

static void printing_deinit(struct printing *printing)
{
    input_deinit(&printing->input);
    query_deinit(&printing->query);
}

static void write_buffer(FILE *out, struct buffer *text)
{
    fputs(buffer_text(text), out);
    buffer_deinit(text);
}

static struct error *write_report(FILE *out, const struct store *store, const struct query *query)
{
    const struct printing *printing = (const struct printing *)query;
    const struct report_settings *settings = printing->settings;
    struct recording *recording = printing->input.recording;
    struct buffer text = {0};
    if (recording && (settings->header || settings->full_header))
        header_describe(recording_header(recording), settings->full_header, &text);
    if (recording && settings->stats)
        recording_describe_records(recording, &text);
    write_buffer(out, &text);
    if (recording && settings->stats)
        return NULL;

    SCOPED(vec) event_group_list groups = {0};
    if (recording && settings->group != CHOICE_NO)
        groups = recording_groups(recording);
    if (!groups.count && settings->group == CHOICE_YES)
        VEC_PUSH(&groups, {"anon group", 0, (uint16_t)store->events.count});
    struct text_style style = printing->style;
    style.groups = groups.items;
    style.group_count = groups.count;
    TRY(text_write_styled(out, store, query, &style));

    if (recording && settings->reading.counts_threads)
        recording_describe_threads(recording, &text);
    if (recording && !style.is_quiet)
        recording_describe_branches(recording, &text);
    write_buffer(out, &text);
    return NULL;
}

/* A perf.data with call chains gets totals and graphs unasked, as it does from perf. */
static void choose_style(struct printing *printing, bool has_stacks)
{
    const struct report_settings *settings = printing->settings;
    struct query *query = &printing->query;
    struct text_style *style = &printing->style;
    enum recording_mode mode = settings->reading.mode;
    has_stacks &= mode == RECORDING_SAMPLES;
    *style = settings->style;
    style->skips_empty_events = printing->input.recording;
    if (has_stacks || settings->graph.is_given || settings->callers_first ||
        mode == RECORDING_BRANCH_HISTORY)
        style->graph = settings->graph.style;
    bool names_columns = style->fields.count && !style->fields.extends;
    if (has_stacks && !settings->query.totals && !query->hierarchy && !names_columns)
        query->totals = true;
    if (query->totals && query->view == VIEW_TREE && !query_has_baseline(query))
        query->order = ORDER_TOTAL;
    if (names_columns && style->fields.items[0].is_key)
        query->order = ORDER_NAME;
}

static struct error *open_for_printing(struct printing *printing, const struct format *format,
                                       bool *has_stacks)
{
    const struct report_settings *settings = printing->settings;
    struct query *query = &printing->query;
    if (settings->several)
        return several_open(settings->several, COMBINE_BY_MERGING, &settings->query,
                            &settings->reading, format->carries_lines, &printing->input.engine,
                            query);
    SCOPED_VALUE(query_deinit) struct query saved;
    query_init(&saved);
    TRY(open_file(settings, settings->input, format->keeps_query ? query : &saved, &printing->input,
                  has_stacks));
    /* These say what the file is of, where the rest says how it was last looked at. */
    if (!format->keeps_query) {
        query->event = saved.event;
        query->inlines = saved.inlines;
        if (saved.baseline.to_rest)
            query->baseline = saved.baseline;
    }
    query_settings_apply(&settings->query, query);
    return NULL;
}

/* For text. A file that has no stacks has none to spare, so this supposes that it has. */
static void spare_code(struct report_settings *settings, struct printing *trial)
{
    const struct query *query = &trial->query;
    struct recording_options *reading = &settings->reading;
    choose_style(trial, true);
    bool is_timeline = query->view == VIEW_TIMELINE;
    bool is_flat = query->view == VIEW_TREE && !query->totals && !trial->style.graph.kind;
    bool needs_callers = !(is_flat || is_timeline) || reading->mode != RECORDING_SAMPLES ||
                         reading->reshape.parent || reading->reshape.ignore_callees;
    VEC_FOR_EACH (term, &query->filters)
        needs_callers |= filter_sees_callers(*term);
    unsigned traits = report_key_traits(settings) | (is_timeline ? sort_keys[query->lanes].traits
                                                                 : key_list_traits(&query->levels));
    bool needs_code = traits & KEY_OF_CODE || text_style_shows_modes(&trial->style);
    reading->is_stackless = settings->stats || !needs_callers;
    reading->is_codeless = settings->stats || (!needs_callers && !needs_code);
}

/* A file is written for one query, so what that does not ask for need not be loaded. */
static void spare_detail(struct report_settings *settings, const struct format *format)
{
    SCOPED_VALUE(printing_deinit) struct printing trial = {.settings = settings};
    query_init(&trial.query);
    query_settings_apply(&settings->query, &trial.query);
    struct recording_options *reading = &settings->reading;
    input_spare_detail(reading, format, &trial.query);
    reading->is_lineless &= !settings->graph.style.by_line;
    /* pprof labels each sample with them. */
    reading->is_numberless =
        !format->carries_lines && !(report_key_traits(settings) & KEY_IS_NUMBER);
    if (format->write == text_write && !settings->several)
        spare_code(settings, &trial);
}

static struct error *print(struct report_settings *settings)
{
    SCOPED_VALUE(printing_deinit) struct printing printing = {.settings = settings};
    query_init(&printing.query);
    struct headless_job job = {.query = &printing.query};
    TRY(output_prepare(&settings->output, "-", &job.output));
    struct format format = *job.output.format;
    bool is_text = format.write == text_write, has_stacks = false;
    if (settings->stats && !is_text)
        return error_usage("--stats is printed only as text");
    spare_detail(settings, &format);
    TRY(open_for_printing(&printing, &format, &has_stacks));
    if (is_text) {
        choose_style(&printing, has_stacks);
        format.write = write_report;
    }
    job.output.format = &format;
    job.engine = printing.input.engine;
    job.settings = printing.input.store ? &settings->query : NULL;
    job.has_no_snapshots = true;
    format.carries_lines |= printing.style.graph.by_line;
    headless_hold_signals();
    struct headless_result result;
    TRY(headless_run(&job, &result));
    input_warn(&printing.input);
    return NULL;
}

static struct error *print_header(const struct report_settings *settings)
{
    SCOPED(recording_destroy) struct recording *recording = NULL;
    SCOPED(store_destroy) struct store *store = NULL;
    SCOPED_VALUE(query_deinit) struct query saved;
    query_init(&saved);
    TRY(input_read(settings->input, &recording, &store, &saved));
    TRY(report_settings_check(settings, name_of(settings->input), recording, store));
    struct buffer text = {0};
    header_describe(recording_header(recording), settings->full_header, &text);
    write_buffer(stdout, &text);
    input_warn(&(struct input){.recording = recording});
    return fflush(stdout) == 0 ? NULL : error_new("cannot write the header");
}

/* As in perf, -g may stand alone. Then it is last, or a flag or a file follows it. */
static void complete_bare_flags(int argc, char **argv)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (strcmp(argv[i], "-g") != 0 && strcmp(argv[i], "--call-graph") != 0)
            continue;
        const char *next = i + 1 < argc ? argv[i + 1] : "-";
        SCOPED(error_destroy)
        struct error *no_style = graph_style_parse(&(struct graph_style){0}, next);
        if (*next == '-' || (no_style && access(next, F_OK) == 0))
            argv[i] = "--call-graph=graph";
    }
}

static struct error *report(struct report_settings *settings, int argc, char **argv)
{
    char **files;
    complete_bare_flags(argc, argv);
    TRY(options_parse(&report_command, argc, argv, settings, &files));
    if (*files && settings->input)
        return error_usage("name the files to open either with -i or without it");
    if (*files && files[1])
        settings->several = files;
    if (*files)
        settings->input = *files;
    if (!settings->input)
        TRY(input_usual_path(&settings->input));
    report_read_perfconfig(settings);
    TRY(report_settings_settle(settings));
    if (settings->several &&
        (settings->header_only || settings->stats || settings->reading.counts_threads))
        return error_usage("--header-only, --stats and -T take one file");
    if (settings->header_only)
        return print_header(settings);

    bool wants_text = output_is_asked_for(&settings->output) || settings->stats ||
                      settings->header || settings->reading.counts_threads;
    if (settings->wants_screen && wants_text)
        return error_usage("--tui opens the screen, and the other flags ask for text or a file");
    if (settings->wants_screen && !ui_suits_terminal())
        return error_new("--tui needs a terminal; use --stdio for text");
    return !wants_text && ui_suits_terminal() ? show(settings) : print(settings);
}

static int run(int argc, char **argv)
{
    SCOPED_VALUE(report_settings_deinit) struct report_settings settings;
    report_settings_init(&settings);
    memory_expect_bulk();
    struct error *error = report(&settings, argc, argv);
    return error ? error_print(error) : EXIT_SUCCESS;
}

#define AT(field) offsetof(struct report_settings, field)

const struct command report_command = {
    .name = "report",
    .arguments = "[FLAGS] [FILE...]",
    .summary =
        "Opens a saved profile or a perf.data: on the screen, or as text when there is none.",
    .groups =
        (const struct option_group[]){
            {"Input", report_input_options, 0},
            {"Names", symbols_flags, AT(reading.symbols)},
            {"Query", query_options, AT(query)},
            {"perf's filters", report_filter_options, 0},
            {"Call chains", report_stack_options, 0},
            {"Branches and memory", report_mode_options, 0},
            {"Text", report_layout_options, 0},
            {"Screen", screen_options, AT(screen)},
            {"Output", output_options, AT(output)},
            {0},
        },
    .run = run,
};
