/* `ptop diff`: what got slower or faster. */
#include "model/diff.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/headless.h"
#include "cli/input.h"
#include "cli/sampling_options.h"
#include "cli/screen_options.h"
#include "cli/several.h"
#include "formats/export.h"

#include <string.h>

struct settings {
    enum combination combination;
    double fail_above; /* percent, or negative */
    struct recording_options reading;
    struct query_settings query;
    struct output_settings output;
    struct ui_options screen;
};

static struct error *parse_normalize(void *field, const char *value)
{
    static const char *const names[] = {
        [COMBINE_AS_DIFF] = "none", [COMBINE_AS_DIFF_OF_RATES] = "duration"};
    size_t combination;
    TRY(option_choose(value, names, ARRAY_LENGTH(names), &combination));
    *(enum combination *)field = (enum combination)combination;
    return NULL;
}

/* A function can grow by more than 100%. */
static struct error *parse_growth(void *field, const char *value)
{
    SCOPED(free) char *number = xstrndup(value, strlen(value) - text_ends_with(value, "%"));
    if (!number_parse_real(number, field))
        return error_usage("'%s' is not a percentage, such as 10", value);
    return NULL;
}

static struct error *find_regression(const struct store *store, const struct query *query,
                                     double percent)
{
    for (size_t event = 0; event < store->events.count; event++) {
        SCOPED(view_destroy)
        struct view *view = export_view_in_full(store, query, (uint16_t)event, false);
        uint32_t row;
        if (!diff_has_regression(view, percent, &row))
            continue;
        struct change change = row == ROW_NONE ? view->diff->total : view->diff->changes.items[row];
        struct error *error = error_new("regression of more than %g%% in %s: %s went from %s",
                                        percent, view->events.items[event].name,
                                        row == ROW_NONE ? "the total" : view->rows.items[row].label,
                                        change_phrase(change, view_unit(view)).text);
        error->exit_status = EXIT_REGRESSION;
        return error;
    }
    return NULL;
}

static struct error *show(const struct settings *settings, char **files, struct query *query)
{
    SCOPED(ui_destroy) struct ui *ui = NULL;
    TRY(ui_create(&settings->screen, &ui));
    SCOPED(engine_destroy) struct engine *engine = NULL;
    TRY(several_open(files, settings->combination, &settings->query, &settings->reading, false,
                     &engine, query));
    return ui_run(ui, engine, query);
}

static struct error *print(const struct settings *settings, char **files, struct query *query)
{
    struct headless_job job = {.query = query};
    TRY(output_prepare(&settings->output, "-", &job.output));
    SCOPED_VALUE(query_deinit) struct query shown;
    query_copy(&shown, query);
    query_settings_apply(&settings->query, &shown);
    struct recording_options reading = settings->reading;
    input_spare_detail(&reading, job.output.format, &shown);
    TRY(several_open(files, settings->combination, &settings->query, &reading,
                     job.output.format->carries_lines, &job.engine, query));
    SCOPED(engine_destroy) struct engine *engine = job.engine;
    headless_hold_signals();
    struct headless_result result;
    TRY(headless_run(&job, &result));
    return settings->fail_above < 0 ? NULL
                                    : find_regression(result.store, query, settings->fail_above);
}

static struct error *compare(struct settings *settings, int argc, char **argv)
{
    char **files;
    TRY(options_parse(&diff_command, argc, argv, settings, &files));
    if (!files[0] || !files[1] || files[2])
        return error_usage("name two profiles: ptop diff OLD NEW");
    if (settings->query.totals == CHOICE_YES)
        return error_usage(
            "diff compares self time; its flame graph (-o diff.svg) includes callees");
    SCOPED_VALUE(query_deinit) struct query query;
    query_init(&query);
    query.levels = (struct key_list){{SORT_SYMBOL}, 1};
    bool has_screen =
        !output_is_asked_for(&settings->output) && settings->fail_above < 0 && ui_suits_terminal();
    return (has_screen ? show : print)(settings, files, &query);
}

static int run(int argc, char **argv)
{
    struct settings settings = {COMBINE_AS_DIFF, .fail_above = -1};
    memory_expect_bulk();
    struct error *error = compare(&settings, argc, argv);
    query_settings_deinit(&settings.query);
    return error ? error_print(error) : EXIT_SUCCESS;
}

#define AT(field) offsetof(struct settings, field)

static const struct option_spec diff_options[] = {
    {"normalize", 0, "duration", parse_normalize, AT(combination),
     "compare rates, for profiles of different lengths"},
    {"fail-above", 0, "PERCENT", parse_growth, AT(fail_above),
     "exit with status 3 if a row or the total grew significantly, and by more than this"},
    {"comm", 'C', "NAME,...", query_option_comms, AT(query.filters)},
    {"dso", 'd', "NAME,...", query_option_dsos, AT(query.filters)},
    {"symbol", 'S', "NAME,...", query_option_symbols, AT(query.filters)},
    {"force", 'f', NULL, option_ignore},
    {0},
};

const struct command diff_command = {
    .name = "diff",
    .arguments = "[FLAGS] OLD NEW",
    .summary = "Shows what got slower or faster between two profiles.",
    .groups =
        (const struct option_group[]){
            {"Comparison", diff_options, 0},
            {"Names", symbols_flags, AT(reading.symbols)},
            {"Query", query_options, AT(query)},
            {"Screen", screen_options, AT(screen)},
            {"Output", output_options, AT(output)},
            {0},
        },
    .run = run,
};
