/* Commands and their flags as tables, from which come the parser, the help, the man pages and
 * the completions. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <stdbool.h>

/* Stores `value`, which is NULL for a plain flag and lives as long as the program. */
typedef struct error *option_parser(void *field, const char *value);

struct option_spec {
    const char *name;     /* without dashes; NULL ends a table */
    char letter;          /* or 0 */
    const char *argument; /* as the help shows it; NULL for none; "[N]" when optional */
    option_parser *parse;
    size_t offset;    /* of the field in the group's settings */
    const char *help; /* NULL hides it */
};

/* A flag that may also be left unsaid. */
enum choice { CHOICE_UNSET, CHOICE_YES, CHOICE_NO };

option_parser option_set_true;     /* bool */
option_parser option_set_false;    /* bool */
option_parser option_choose_yes;   /* enum choice */
option_parser option_choose_no;    /* enum choice */
option_parser option_count;        /* unsigned: one more each time */
option_parser option_text;         /* const char * */
option_parser option_text_list;    /* string_list: one more each time */
option_parser option_number;       /* uint64_t */
option_parser option_positive;     /* uint64_t, above 0 */
option_parser option_percent;      /* double, 0 to 100 */
option_parser option_duration;     /* uint64_t ns, above 0, typed in seconds */
option_parser option_size;         /* uint64_t bytes */
option_parser option_number_set;   /* struct number_set: adds to it */
option_parser option_separator;    /* const char *, where \t is a tab */
option_parser option_milliseconds; /* uint64_t ns, typed in milliseconds */
option_parser option_ignore;       /* none: for perf's flags that ask for what ptop does anyway */

/* Sets `*chosen` to the index of the name that `value` is, in any letter case. A name may be NULL.
 */
struct error *option_choose(const char *value, const char *const *names, size_t count,
                            size_t *chosen);

/* A table of flags, and where in a command's settings their fields lie. */
struct option_group {
    const char *title;
    const struct option_spec *specs; /* NULL ends a list */
    size_t offset;
};

struct command {
    const char *name;      /* "" for the live screen */
    const char *arguments; /* for the usage line */
    const char *summary;
    /* Where two flags share a name or a letter, the earlier group has it. */
    const struct option_group *groups;
    bool takes_command;      /* flags end at the first word that is none */
    bool needs_no_libraries; /* see cli/libraries.h */
    /* Parses its arguments with options_parse, and returns the exit status. */
    int (*run)(int argc, char **argv);
};

/* Fills `settings` from argv[1] on, and points `*rest` at the other words, which end with NULL.
 * Adds -h and --help, which print the help and exit. Fails with a usage error.
 * Then it loads the libraries, which the command must not call before. */
struct error *options_parse(const struct command *command, int argc, char **argv, void *settings,
                            char ***rest);

/* Whether the words hold -i, --input, or one that is neither a flag of `command`, nor a flag's
 * value, nor after "--". */
bool options_name_a_file(const struct command *command, int argc, char **argv);

/* A flag as one command has it. */
struct flag {
    const struct option_spec *spec;
    const struct option_group *group;
    char letter;
};
typedef VEC(struct flag) flag_list;

/* The caller frees the list. */
flag_list options_flags(const struct command *command);
/* Such as "-F, --freq HZ". The caller frees it. */
NEVER_NULL char *flag_usage(const struct flag *flag);

void options_print_help(const struct command *command, FILE *out);
