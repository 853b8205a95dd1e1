/* perf's own configuration. The file is perf's, so what ptop cannot use is passed over. */
#include "base/number.h"
#include "base/text.h"
#include "base/typed_file.h"
#include "cli/report/settings.h"

#include <ini.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct reading {
    const char *path;
    struct report_settings found;
};

static struct error *parse_truth(void *field, const char *value)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < ARRAY_LENGTH(words); i++) {
        if (strcasecmp(value, words[i]) == 0) {
            *(enum choice *)field = i % 2 ? CHOICE_YES : CHOICE_NO;
            return NULL;
        }
    }
    return error_usage("'%s' is neither true nor false", value);
}

#define AT(field) offsetof(struct report_settings, field)

static const struct option_spec entries[] = {
    {"group", .parse = parse_truth, AT(group)},
    {"children", .parse = parse_truth, AT(query.totals)},
    {"percent-limit", .parse = option_percent, AT(query.percent_limit)},
    {"sort_order", .parse = query_option_sort, AT(query.levels)},
    {"queue-size", .parse = option_size, AT(reading.queue_bytes)},
};

static int take_entry(void *argument, const char *section, const char *name, const char *value)
{
    struct reading *reading = argument;
    SCOPED(free) char *section_name = xstrdup(section);
    SCOPED(free)
    char *plain = xstrndup(value + (*value == '"'), strcspn(value + (*value == '"'), "\"#;"));
    for (size_t i = 0; i < ARRAY_LENGTH(entries); i++) {
        if (strcasecmp(text_trim(section_name), "report") != 0 ||
            strcasecmp(name, entries[i].name) != 0)
            continue;
        struct report_settings trial = reading->found;
        struct error *error =
            entries[i].parse((char *)&trial + entries[i].offset, text_trim(plain));
        if (error)
            error_print(error_context(error, "%s: report.%s is ignored", reading->path, name));
        else
            reading->found = trial;
    }
    return 1;
}

static void read_file(struct reading *reading)
{
    struct stat status;
    if (stat(reading->path, &status) != 0 || (status.st_uid != geteuid() && status.st_uid != 0))
        return;
    SCOPED(free) char *text = NULL;
    struct error *error = typed_file_read(reading->path, &text);
    if (error) {
        error_print(error_context(error, "perf's settings are ignored"));
        return;
    }
    /* inih would take an indented line to continue the one before. */
    SCOPED_VALUE(buffer_deinit) struct buffer lines = {0};
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        buffer_printf(&lines, "%s\n", text_trim(line));
    ini_parse_string(buffer_text(&lines), take_entry, reading);
}

void report_read_perfconfig(struct report_settings *settings)
{
    const char *chosen = getenv("PERF_CONFIG"), *home = getenv("HOME");
    if (!chosen && !home)
        return;
    SCOPED(free) char *path = chosen ? xstrdup(chosen) : xasprintf("%s/.perfconfig", home);
    struct reading reading = {path};
    report_settings_init(&reading.found);
    read_file(&reading);

    const struct report_settings *found = &reading.found;
    struct query_settings *query = &settings->query;
    /* In perf, true only keeps the groups that were recorded, which is the default. */
    if (!settings->group && found->group == CHOICE_NO)
        settings->group = CHOICE_NO;
    if (!query->totals && found->query.totals == CHOICE_NO)
        query->totals = CHOICE_NO;
    if (query->percent_limit < 0)
        query->percent_limit = found->query.percent_limit;
    if (!settings->reading.queue_bytes)
        settings->reading.queue_bytes = found->reading.queue_bytes;
    if (!query->levels.count && !settings->style.fields.count && settings->branches != CHOICE_YES &&
        !settings->memory && !settings->branch_history) {
        query->levels = found->query.levels;
        query->extends_levels = found->query.extends_levels;
    }
}
