/* `ptop generate` */
#include "cli/generate/generate.h"

#include "cli/commands.h"

#include <errno.h>
#include <string.h>

static const struct {
    const char *name;
    void (*print)(void);
} other_files[] = {
    {"ptop-keymap.5", manual_print_keymap},
    {"bash", completions_print_bash},
    {"zsh", completions_print_zsh},
    {"fish", completions_print_fish},
};

/* With nothing wanted, it lists the name. */
static bool is_wanted(const char *name, const char *wanted)
{
    if (!wanted)
        puts(name);
    return wanted && strcmp(name, wanted) == 0;
}

static struct error *generate(const char *wanted)
{
    for (const struct command *const *command = commands; *command; command++) {
        SCOPED(free) char *page = manual_page_name(*command);
        SCOPED(free) char *name = xasprintf("%s.1", page);
        if (is_wanted(name, wanted)) {
            manual_print_command(*command);
            return NULL;
        }
    }
    for (size_t i = 0; i < ARRAY_LENGTH(other_files); i++) {
        if (is_wanted(other_files[i].name, wanted)) {
            other_files[i].print();
            return NULL;
        }
    }
    return wanted ? error_usage("there is no '%s'; 'ptop generate' lists the names", wanted) : NULL;
}

static int run(int argc, char **argv)
{
    char **rest;
    struct error *error = options_parse(&generate_command, argc, argv, NULL, &rest);
    if (!error)
        error = *rest && rest[1] ? error_usage("give one name") : generate(*rest);
    if (!error && (fflush(stdout) != 0 || ferror(stdout)))
        error = error_errno(errno, "cannot write");
    return error ? error_print(error) : EXIT_SUCCESS;
}

const struct command generate_command = {
    .name = "generate",
    .arguments = "[bash|zsh|fish|PAGE]",
    .summary = "Prints a shell's completions or a man page; with no name, lists them.",
    .groups = (const struct option_group[]){{0}},
    .run = run,
};
