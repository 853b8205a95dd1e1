#include "cli/output_options.h"

#include "base/file.h"

#include <string.h>
#include <unistd.h>

#define AT(field) offsetof(struct output_settings, field)

const struct option_spec output_options[] = {
    {"output", 'o', "FILE", option_text, AT(path),
     "write here, in the format that its extension names; - is stdout"},
    {"format", 0, "NAME", option_text, AT(format),
     "ptop, text, json, csv, folded, pprof, svg or html"},
    {"stdio", 0, NULL, option_set_true, AT(stdio), "print text instead of opening the screen"},
    {0},
};

bool output_is_asked_for(const struct output_settings *settings)
{
    return settings->path || settings->format || settings->stdio;
}

struct error *output_prepare(const struct output_settings *settings, const char *usual_path,
                             struct output *output)
{
    output->path = settings->path ? settings->path : usual_path;
    TRY(format_choose(settings->format, output->path, &output->format));
    if (output->format->binary && output_is_stdout(output) && isatty(STDOUT_FILENO))
        return error_usage("the %s format is not for a terminal; name a file with -o",
                           output->format->name);
    return output_file_check(output->path);
}

bool output_is_stdout(const struct output *output)
{
    return strcmp(output->path, "-") == 0;
}
