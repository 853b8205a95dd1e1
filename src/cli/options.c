#include "cli/options.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/config.h"
#include "cli/libraries.h"

#include <getopt.h>
#include <string.h>
#include <unistd.h>

struct error *option_set_true(void *field, const char *value)
{
    (void)value;
    *(bool *)field = true;
    return NULL;
}

struct error *option_set_false(void *field, const char *value)
{
    (void)value;
    *(bool *)field = false;
    return NULL;
}

struct error *option_choose_yes(void *field, const char *value)
{
    (void)value;
    *(enum choice *)field = CHOICE_YES;
    return NULL;
}

struct error *option_choose_no(void *field, const char *value)
{
    (void)value;
    *(enum choice *)field = CHOICE_NO;
    return NULL;
}

struct error *option_count(void *field, const char *value)
{
    (void)value;
    ++*(unsigned *)field;
    return NULL;
}

struct error *option_text(void *field, const char *value)
{
    *(const char **)field = value;
    return NULL;
}

struct error *option_text_list(void *field, const char *value)
{
    string_list_add(field, value);
    return NULL;
}

static struct error *require(bool valid, const char *value, const char *what)
{
    return valid ? NULL : error_usage("'%s' is not %s", value, what);
}

struct error *option_number(void *field, const char *value)
{
    return require(number_parse(value, field), value, "a whole number");
}

struct error *option_positive(void *field, const char *value)
{
    return require(number_parse(value, field) && *(uint64_t *)field, value,
                   "a whole number above 0");
}

struct error *option_percent(void *field, const char *value)
{
    SCOPED(free) char *digits = xstrndup(value, strlen(value) - text_ends_with(value, "%"));
    return require(number_parse_real(digits, field) && *(double *)field <= 100, value,
                   "a percentage from 0 to 100");
}

struct error *option_duration(void *field, const char *value)
{
    return require(number_parse_duration(value, field) && *(uint64_t *)field, value,
                   "a time above 0, such as 2.5 (seconds), 100ms or 5m");
}

struct error *option_size(void *field, const char *value)
{
    return require(number_parse_size(value, field), value, "a size, such as 64M or 1G");
}

struct error *option_number_set(void *field, const char *value)
{
    return number_set_parse(field, value);
}

struct error *option_milliseconds(void *field, const char *value)
{
    uint64_t ms = 0;
    TRY(require(number_parse(value, &ms) && ms <= UINT32_MAX, value,
                "a whole number of milliseconds"));
    *(uint64_t *)field = ms * NS_PER_MS;
    return NULL;
}

struct error *option_ignore(void *field, const char *value)
{
    (void)field;
    (void)value;
    return NULL;
}

struct error *option_choose(const char *value, const char *const *names, size_t count,
                            size_t *chosen)
{
    SCOPED_VALUE(buffer_deinit) struct buffer all = {0};
    for (*chosen = 0; *chosen < count; ++*chosen) {
        if (!names[*chosen])
            continue;
        if (strcasecmp(value, names[*chosen]) == 0)
            return NULL;
        buffer_printf(&all, "%s%s",
                      !all.size             ? ""
                      : *chosen + 1 < count ? ", "
                                            : " or ",
                      names[*chosen]);
    }
    return require(false, value, buffer_text(&all));
}

flag_list options_flags(const struct command *command)
{
    flag_list flags = {0};
    for (const struct option_group *group = command->groups; group && group->specs; group++) {
        for (const struct option_spec *spec = group->specs; spec->name; spec++) {
            struct flag flag = {spec, group, spec->letter};
            bool is_shadowed = false;
            VEC_FOR_EACH (earlier, &flags) {
                is_shadowed |= strcmp(earlier->spec->name, spec->name) == 0;
                if (earlier->letter == flag.letter)
                    flag.letter = 0;
            }
            if (!is_shadowed)
                VEC_PUSH(&flags, flag);
        }
    }
    return flags;
}

static int argument_kind(const struct option_spec *spec)
{
    return !spec->argument          ? no_argument
           : *spec->argument == '[' ? optional_argument
                                    : required_argument;
}

/* What getopt_long returns for the long flag at index i is FIRST_LONG + i. */
enum { FIRST_LONG = 256, LONG_HELP = FIRST_LONG - 1 };

static const struct flag *flag_for(const flag_list *flags, int code)
{
    VEC_FOR_EACH (flag, flags)
        if (code && (code == flag->letter || code == FIRST_LONG + (flag - flags->items)))
            return flag;
    return NULL;
}

static struct error *unknown_flag(const struct command *command, const flag_list *flags,
                                  const char *word)
{
    const char *space = *command->name ? " " : "";
    if (optopt)
        return error_usage("unknown flag -%c; see 'ptop%s%s --help'", optopt, space, command->name);
    const char *start = word + strspn(word, "-");
    SCOPED(free) char *name = xstrndup(start, strcspn(start, "="));
    struct nearest_word nearest = {.typed = name};
    VEC_FOR_EACH (flag, flags)
        nearest_word_offer(&nearest, flag->spec->name);
    if (nearest.best)
        return error_usage("unknown flag --%s; did you mean --%s?", name, nearest.best);
    return error_usage("unknown flag --%s; see 'ptop%s%s --help'", name, space, command->name);
}

/* A command's flags as getopt_long wants them. */
struct syntax {
    flag_list flags;
    struct option *longs;
    struct buffer letters;
};

static struct syntax syntax_of(const struct command *command)
{
    struct syntax syntax = {options_flags(command)};
    syntax.longs = xcalloc(syntax.flags.count + 2, sizeof *syntax.longs);
    buffer_add_text(&syntax.letters, command->takes_command ? "+:h" : ":h");
    for (size_t i = 0; i < syntax.flags.count; i++) {
        const struct flag *flag = &syntax.flags.items[i];
        int kind = argument_kind(flag->spec);
        syntax.longs[i] = (struct option){flag->spec->name, kind, NULL, FIRST_LONG + (int)i};
        if (flag->letter)
            buffer_printf(&syntax.letters, "%c%.*s", flag->letter, kind, "::");
    }
    syntax.longs[syntax.flags.count] = (struct option){"help", no_argument, NULL, LONG_HELP};
    return syntax;
}

static void syntax_deinit(struct syntax *syntax)
{
    VEC_FREE(&syntax->flags);
    free(syntax->longs);
    buffer_deinit(&syntax->letters);
}

static int next_flag(const struct syntax *syntax, int argc, char **argv)
{
    return getopt_long(argc, argv, syntax->letters.bytes, syntax->longs, NULL);
}

bool options_name_a_file(const struct command *command, int argc, char **argv)
{
    SCOPED_VALUE(syntax_deinit) struct syntax syntax = syntax_of(command);
    optind = 0;
    bool all_known = true;
    for (int code; (code = next_flag(&syntax, argc, argv)) != -1;) {
        if (code == '?' && (optopt == 'i' || text_after(argv[optind - 1], "--input")))
            return true;
        all_known &= code != '?';
    }
    if (optind == argc || strcmp(argv[optind - 1], "--") == 0)
        return false;
    /* After an unknown flag, the next word may be just its value. */
    for (char **word = argv + optind; !all_known && *word && strcmp(*word, "--") != 0; word++)
        all_known = access(*word, F_OK) == 0 || strcmp(*word, "-i") == 0;
    return all_known;
}

struct error *options_parse(const struct command *command, int argc, char **argv, void *settings,
                            char ***rest)
{
    SCOPED_VALUE(syntax_deinit) struct syntax syntax = syntax_of(command);
    SCOPED_VALUE(map_deinit) struct map given = {0};
    optind = 0;
    for (int code; (code = next_flag(&syntax, argc, argv)) != -1;) {
        if (code == 'h' || code == LONG_HELP) {
            options_print_help(command, stdout);
            exit(EXIT_SUCCESS);
        }
        const struct flag *flag =
            flag_for(&syntax.flags, code == ':' || code == '?' ? optopt : code);
        if (!flag)
            return unknown_flag(command, &syntax.flags, argv[optind - 1]);
        const struct option_spec *spec = flag->spec;
        if (code == ':')
            return error_usage("--%s needs a value: %s", spec->name, spec->argument);
        if (code == '?')
            return error_usage("--%s takes no value", spec->name);
        if (spec->parse != option_ignore)
            map_at(&given, flag->group->offset + spec->offset);
        struct error *error =
            spec->parse((char *)settings + flag->group->offset + spec->offset, optarg);
        if (error)
            return code < FIRST_LONG ? error_context(error, "-%c", code)
                                     : error_context(error, "--%s", spec->name);
    }
    *rest = argv + optind;
    TRY(config_apply(command, settings, &given));
    return command->needs_no_libraries ? NULL : libraries_load();
}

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
    if (argument_kind(spec) == optional_argument)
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
