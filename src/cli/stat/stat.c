#include "cli/stat/stat.h"

#include "base/file.h"
#include "cli/commands.h"
#include "cli/stat/output.h"
#include "cli/target_options.h"
#include "engine/machine.h"
#include "formats/format.h"
#include "model/store.h"

#include <inttypes.h>
#include <string.h>

/* "'make -j4'", "process id '12'": perf's words. */
static char *title_of(const struct target *target, bool is_all_threads)
{
    const struct number_set *set = target->pids.ranges.count   ? &target->pids
                                   : target->tids.ranges.count ? &target->tids
                                                               : &target->cpus;
    if (is_all_threads || (!set->ranges.count && target_is_cpu_wide(target)))
        return xstrdup("'system wide'");
    SCOPED(free) char *text = set->ranges.count ? number_set_text(set) : target_describe(target);
    return xasprintf(set == &target->pids   ? "process id '%s'"
                     : set == &target->tids ? "thread id '%s'"
                     : set->ranges.count    ? "'CPU(s) %s'"
                                            : "'%s'",
                     text);
}

static void tell_encodings(const struct stat_output *output, const struct event_list *list)
{
    VEC_FOR_EACH (event, &list->events) {
        VEC_FOR_EACH (instance, &event->instances) {
            const struct perf_event_attr *attr = &instance->attr;
            SCOPED(free)
            char *line = xasprintf("%s -> %s%stype=%u,config=%#llx,config1=%#llx,config2=%#llx",
                                   event->name, instance->pmu, *instance->pmu ? " " : "",
                                   attr->type, attr->config, attr->config1, attr->config2);
            stat_output_note(output, line);
        }
    }
}

static void tell_readings(const struct counter_log *log, size_t first_interval)
{
    for (size_t i = first_interval; i < log->intervals.count; i++) {
        VEC_FOR_EACH (reading, &log->intervals.items[i].readings) {
            const struct counter_site *site = &log->sites.items[reading->site];
            int number = MAX(site->cpu, site->tid);
            SCOPED(free) char *where = number < 0 ? xstrdup("") : xasprintf(" %d:", number);
            fprintf(stderr, "%s:%s %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
                    log->counters.items[reading->counter].name, where, reading->value,
                    reading->enabled, reading->running);
        }
    }
}

struct stat_run {
    const struct stat_settings *settings;
    struct stat_output *output;
};

static struct error *print_interval(void *context, struct counter_log *log)
{
    const struct stat_run *run = context;
    if (run->settings->output.verbosity)
        tell_readings(log, log->intervals.count - 1);
    TRY(stat_output_interval(run->output, log, &VEC_LAST(&log->intervals)));
    if (run->settings->snapshot_path)
        return NULL;
    if (run->output->style.summary)
        counter_log_age(log, 0, 0);
    else
        counter_log_forget(log);
    return NULL;
}

static struct error *save(const struct stat_settings *settings, struct store *store,
                          const struct counter_log *log)
{
    SCOPED(free) char *target = target_describe(&settings->target);
    store_set_fact(store, FACT_TARGET, target);
    store->counters = counter_log_copy(log);
    store->cpu_count = log->cpu_count;
    store_seal(store, VEC_LAST(&log->intervals).end);
    SCOPED_VALUE(query_deinit) struct query query;
    query_init(&query);
    query.counter_split = settings->output.style.table.split;
    const struct format *format;
    TRY(format_choose("ptop", settings->snapshot_path, &format));
    return format_save(format, settings->snapshot_path, true, store, &query);
}

/* Both are told, and the first decides the exit status. */
static void report_error(struct error *error, int *status)
{
    int own = error ? error_print(error) : 0;
    *status = *status ? *status : own;
}

static struct error *count(struct stat_settings *settings, const struct event_host *host,
                           int *status)
{
    SCOPED_VALUE(stat_events_deinit) struct stat_events events = {0};
    TRY(stat_settings_resolve(settings, host, &events));
    SCOPED(store_destroy) struct store *store = NULL;
    if (settings->snapshot_path) {
        TRY(output_file_check(settings->snapshot_path));
        store = store_create();
        machine_describe(store);
    }
    SCOPED_VALUE(stat_output_deinit) struct stat_output output;
    TRY(stat_output_init(&output, &settings->output));
    if (settings->output.verbosity)
        tell_encodings(&output, &events.list);

    SCOPED(counter_log_destroy) struct counter_log *log = counter_log_create();
    SCOPED(free) char *title = title_of(&settings->target, settings->output.style.hide_idle);
    log->title = counter_log_text(log, title);
    struct stat_run run = {settings, &output};
    struct session_options session = settings->session;
    session.on_interval = print_interval;
    session.context = &run;
    SCOPED_VALUE(session_result_deinit) struct session_result result = {0};
    struct error *failure = session_run(&session, log, &result);

    *status = result.exit_status;
    log->missing = counter_log_text(log, result.notes.count ? result.notes.items[0] : "");
    if (log->intervals.count) {
        if (settings->output.verbosity && !session.interval)
            tell_readings(log, 0);
        report_error(stat_output_totals(&output, log), status);
        if (store)
            report_error(save(settings, store, log), status);
    }
    VEC_FOR_EACH (note, &result.notes)
        stat_output_note(&output, *note);

    return failure;
}

/* `ptop stat -- record` runs a program of that name. */
static bool is_subcommand(char **rest, const char *name)
{
    return *rest && strcmp(*rest, name) == 0 && strcmp(rest[-1], "--") != 0;
}

static int count_words(char **words)
{
    int count = 0;
    while (words[count])
        count++;
    return count;
}

static struct error *parse(struct stat_settings *settings, int argc, char **argv, bool records)
{
    char **rest = argv;
    if (!records)
        TRY(options_parse(&stat_command, argc, argv, settings, &rest));
    if (records || is_subcommand(rest, "record")) {
        settings->snapshot_path = "profile.ptop";
        TRY(options_parse(&stat_record_command, count_words(rest), rest, settings, &rest));
    } else if (is_subcommand(rest, "report")) {
        return error_usage("flags go after 'ptop stat report'");
    }
    settings->target.command = *rest ? rest : NULL;
    return NULL;
}

static int run(const struct event_host *host, int argc, char **argv, bool records)
{
    SCOPED_VALUE(stat_settings_deinit) struct stat_settings settings;
    stat_settings_init(&settings);
    int status = 0;
    struct error *error = parse(&settings, argc, argv, records);
    report_error(error ? error : count(&settings, host, &status), &status);
    return status;
}

int stat_main(const struct event_host *host, int argc, char **argv)
{
    if (is_subcommand(argv + 1, "report"))
        return stat_report_command.run(argc - 1, argv + 1);
    return run(host, argc, argv, false);
}

static int run_stat(int argc, char **argv)
{
    return stat_main(&real_host, argc, argv);
}

static int run_record(int argc, char **argv)
{
    return run(&real_host, argc, argv, true);
}

#define AT(field) offsetof(struct stat_settings, field)

static const struct option_spec record_options[] = {
    {"output", 'o', "FILE", option_text, AT(snapshot_path),
     "the snapshot to write (default profile.ptop)"},
    {0},
};

/* The first is only for `stat record`. */
static const struct option_group groups[] = {
    {"Snapshot", record_options, 0},
    {"Events", stat_event_options, AT(events)},
    {"Target", target_options, AT(target)},
    {"Running", stat_session_options, AT(session)},
    {"Breaking down", stat_split_options, AT(output)},
    {"Output", stat_output_options, AT(output)},
    {0},
};

const struct command stat_command = {
    .name = "stat",
    .arguments = "[FLAG...] [--] [COMMAND...]",
    .summary = "Count events, and print them with their metrics.",
    .groups = groups + 1,
    .takes_command = true,
    .needs_no_libraries = true,
    .run = run_stat,
};

const struct command stat_record_command = {
    .name = "stat record",
    .arguments = "[FLAG...] [--] [COMMAND...]",
    .summary = "Count events, print them and save them.",
    .groups = groups,
    .takes_command = true,
    .run = run_record,
};
