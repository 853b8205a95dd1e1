/* `ptop`: the live screen, or the same view as text. */
#include "base/clock.h"
#include "cli/commands.h"
#include "cli/headless.h"
#include "cli/sampling_options.h"
#include "cli/screen_options.h"
#include "cli/target_options.h"

struct settings {
    struct sampling_settings sampling;
    struct query_settings query;
    struct output_settings output;
    struct ui_options screen;
    bool shows_one_refresh;
};

static struct error *show(struct settings *settings, char **command, struct query *query)
{
    if (settings->query.spans.count)
        return error_usage(
            "--time needs data that is complete; on the live screen, w, [ and ] choose the time");
    SCOPED(ui_destroy) struct ui *ui = NULL;
    TRY(ui_create(&settings->screen, &ui));
    if (!*command)
        query->window.length = 10 * NS_PER_SECOND;
    uint64_t refresh = settings->sampling.engine.refresh;
    if (settings->shows_one_refresh)
        query->window.length = refresh ? refresh : NS_PER_SECOND;
    settings->sampling.live.child_output = CHILD_OUTPUT_KEPT;
    SCOPED(engine_destroy) struct engine *engine = NULL;
    TRY(sampling_start(&settings->sampling, command, &engine));
    if (settings->query.clock > CLOCK_ON_CPU)
        query->event = (uint16_t)(engine_take(engine).status.off_cpu_event +
                                  (settings->query.clock == CLOCK_WALL));
    return ui_run(ui, engine, query);
}

static struct error *print(struct settings *settings, char **command, struct query *query)
{
    if (settings->screen.shows_samples || settings->screen.shows_period)
        return error_usage("-n and --show-total-period are for the screen; --format csv has both");
    struct headless_job job = {.settings = &settings->query, .query = query};
    TRY(output_prepare(&settings->output, "-", &job.output));
    if (!settings->sampling.engine.duration && !*command)
        settings->sampling.engine.duration = 3 * NS_PER_SECOND;
    settings->sampling.live.child_output = sampling_child_output(&job.output);
    headless_hold_signals();
    TRY(sampling_start(&settings->sampling, command, &job.engine));
    SCOPED(engine_destroy) struct engine *engine = job.engine;
    struct headless_result result;
    TRY(headless_run(&job, &result));
    if (result.command_status)
        fprintf(stderr, "ptop: %s\n", result.status.ending);
    return NULL;
}

static struct error *monitor(struct settings *settings, int argc, char **argv)
{
    char **command;
    TRY(options_parse(&live_command, argc, argv, settings, &command));
    sampling_settle_clock(&settings->sampling, &settings->query);
    SCOPED_VALUE(query_deinit) struct query query;
    query_init_for_screen(&query);
    query_settings_apply(&settings->query, &query);
    bool has_screen = !output_is_asked_for(&settings->output) && ui_suits_terminal();
    return has_screen ? show(settings, command, &query) : print(settings, command, &query);
}

static int run(int argc, char **argv)
{
    struct settings settings = {0};
    struct error *error = monitor(&settings, argc, argv);
    sampling_settings_deinit(&settings.sampling);
    query_settings_deinit(&settings.query);
    return error ? error_print(error) : EXIT_SUCCESS;
}

#define AT(field) offsetof(struct settings, field)

static const struct option_spec perf_top_options[] = {
    {"zero", 'z', NULL, option_set_true, AT(shows_one_refresh),
     "start with a window as short as the time between refreshes"},
    {"show-nr-samples", 'n', NULL, option_set_true, AT(screen.shows_samples),
     "add a column of sample counts"},
    {"show-total-period", 0, NULL, option_set_true, AT(screen.shows_period),
     "add a column of periods"},
    {"hide_kernel_symbols", 'K', NULL, sampling_option_user, AT(sampling.live.level),
     "the same as --all-user"},
    {"hide_user_symbols", 'U', NULL, sampling_option_kernel, AT(sampling.live.level),
     "the same as --all-kernel"},
    {"sym-annotate", 0, "SYMBOL", view_option_annotate, AT(query.views)},
    {"tui", 0, NULL, option_ignore},
    {"force", 0, NULL, option_ignore},
    {0},
};

const struct command live_command = {
    .name = "",
    .arguments = "[FLAGS] [-- COMMAND...]\n       ptop FILE [FLAGS]",
    .summary = "Shows live where the CPU goes: on the whole machine, or in the target named.",
    .groups =
        (const struct option_group[]){
            {"Target", target_options, AT(sampling.live.target)},
            {"Target", scope_options, AT(sampling)},
            {"Sampling", sampling_options, AT(sampling)},
            {"Names", symbols_flags, AT(sampling.live.symbols)},
            {"Query", query_options, AT(query)},
            {"Screen", screen_options, AT(screen)},
            {"Screen", perf_top_options, 0},
            {"Output", output_options, AT(output)},
            {0},
        },
    .takes_command = true,
    .run = run,
};
