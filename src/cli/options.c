#include "cli/options.h"

#include "base/text.h"
#include "cli/config.h"
#include "cli/libraries.h"

#include <getopt.h>
#include <string.h>
#include <unistd.h>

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
