/* What --help prints. */
#include "base/buffer.h"
#include "cli/commands.h"

#include <string.h>

/* Prints `text` from column HELP_COLUMN on, wrapped to 80 columns. */
static void print_entry(FILE *out, const char *head, const char *text)
{
    enum { HELP_COLUMN = 28, LINE = 80 };
    int column = fprintf(out, "  %s", head);
    if (column >= HELP_COLUMN - 1)
        column = LINE;
    for (; *text; text += strspn(text, " ")) {
        int length = (int)strcspn(text, " ");
        if (column + 1 + length >= LINE) {
            fputc('\n', out);
            column = 0;
        }
        column += fprintf(out, "%*s%.*s", MAX(HELP_COLUMN - column, 1), "", length, text);
        text += length;
    }
    fputc('\n', out);
}

char *flag_usage(const struct flag *flag)
{
    const struct option_spec *spec = flag->spec;
    struct buffer usage = {0};
    if (flag->letter)
        buffer_printf(&usage, "-%c, ", flag->letter);
    buffer_printf(&usage, "--%s", spec->name);
    if (spec->argument && *spec->argument == '[')
        buffer_printf(&usage, "[=%s", spec->argument + 1);
    else if (spec->argument)
        buffer_printf(&usage, " %s", spec->argument);
    return buffer_release(&usage);
}

void options_print_help(const struct command *command, FILE *out)
{
    fprintf(out, "Usage: ptop %s%s%s\n\n%s\n", command->name, *command->name ? " " : "",
            command->arguments, command->summary);
    if (!*command->name) {
        fputs("\nCommands:\n", out);
        for (const struct command *const *other = commands; *other; other++)
            if (*(*other)->name)
                print_entry(out, (*other)->name, (*other)->summary);
    }
    SCOPED(vec) flag_list flags = options_flags(command);
    const char *title = "";
    VEC_FOR_EACH (flag, &flags) {
        const struct option_spec *spec = flag->spec;
        if (!spec->help)
            continue;
        if (strcmp(title, flag->group->title) != 0)
            fprintf(out, "\n%s:\n", title = flag->group->title);
        SCOPED(free) char *usage = flag_usage(flag);
        SCOPED(free) char *head = xasprintf("%s%s", flag->letter ? "" : "    ", usage);
        print_entry(out, head, spec->help);
    }
}
