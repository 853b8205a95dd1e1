#include "cli/commands.h"
#include "cli/generate/generate.h"
#include "formats/format.h"
#include "ui/input/keymap.h"

#include <ctype.h>
#include <string.h>

/* Prints a line of plain text as roff. */
PRINTF_LIKE(1, 2) static void line(const char *format, ...)
{
    char *formatted = FORMATTED(format);
    if (*formatted == '.')
        fputs("\\&", stdout);
    for (const char *at = formatted; *at; at++) {
        static const char special[] = "\\-'`~^\"";
        static const char *const escapes[] = {"\\e",   "\\-",   "\\(aq", "\\(ga",
                                              "\\(ti", "\\(ha", "\\(dq"};
        const char *found = strchr(special, *at);
        if (found)
            fputs(escapes[found - special], stdout);
        else
            putchar(*at);
    }
    putchar('\n');
    free(formatted);
}

static void heading(const char *macro, const char *title)
{
    printf(".%s\n", macro);
    line("%s", title);
}

static void entry(const char *term, const char *text)
{
    puts(".TP\n.B");
    line("%s", term);
    line("%s", text);
}

static void example(const char *text)
{
    SCOPED(free) char *copy = xstrdup(text);
    puts(".PP\n.RS\n.nf");
    for (char *rest = copy; rest;)
        line("%s", strsep(&rest, "\n"));
    puts(".fi\n.RE");
}

static void begin_page(const char *name, int section, const char *summary)
{
    fputs(".TH ", stdout);
    for (const char *at = name; *at; at++)
        putchar(toupper((unsigned char)*at));
    printf(" %d \"\" \"ptop " PTOP_VERSION "\" \"ptop manual\"\n.nh\n.ad l\n.SH NAME\n", section);
    line("%s - %c%.*s", name, tolower((unsigned char)*summary), (int)strlen(summary) - 2,
         summary + 1);
}

char *manual_page_name(const struct command *command)
{
    char *name = xasprintf("ptop%s%s", *command->name ? "-" : "", command->name);
    for (char *space; (space = strchr(name, ' '));)
        *space = '-';
    return name;
}

static void end_page(const struct command *own)
{
    puts(".SH SEE ALSO");
    for (const struct command *const *command = commands; *command; command++) {
        SCOPED(free) char *name = manual_page_name(*command);
        if (*command != own)
            line("%s(1)%s", name, own || command[1] ? "," : "");
    }
    if (own)
        line("ptop-keymap(5)");
    puts(".PP");
    line("The full manual is in share/doc/ptop, under the prefix where ptop is installed.");
}

static void print_flags(const flag_list *flags)
{
    puts(".SH OPTIONS");
    entry("-h, --help", "print the flags and exit");
    const char *title = "";
    VEC_FOR_EACH (flag, flags) {
        if (!flag->spec->help)
            continue;
        if (strcmp(title, flag->group->title) != 0)
            heading("SS", title = flag->group->title);
        SCOPED(free) char *usage = flag_usage(flag);
        entry(usage, flag->spec->help);
    }
}

/* The values of the flags that take theirs from a table. */
static void print_values(const flag_list *flags)
{
    VEC_FOR_EACH (flag, flags) {
        if (strcmp(flag->spec->name, "sort") == 0) {
            puts(".SH SORT KEYS");
            for (size_t key = 0; key < SORT_KEY_COUNT; key++)
                if (sort_keys[key].help)
                    entry(sort_keys[key].name, sort_keys[key].help);
        } else if (strcmp(flag->spec->name, "format") == 0) {
            puts(".SH FORMATS");
            for (const struct format *format = formats; format->name; format++) {
                SCOPED(free) char *term = xasprintf("%s (%s)", format->name, format->extension);
                entry(term, format->help);
            }
        }
    }
}

static void print_overview(void)
{
    puts(".SH COMMANDS");
    for (const struct command *const *command = commands; *command; command++)
        if (*(*command)->name)
            entry((*command)->name, (*command)->summary);
    puts(".SH EXAMPLES");
    entry("ptop", "Watch the machine. The key ? shows the keys, and q quits.");
    entry("ptop -p 1234 --off-cpu", "See where a process waits.");
    entry("ptop record -o make.svg -- make", "Write a flame graph of a command.");
    entry("ptop perf.data", "Browse a recording.");
    puts(".SH EXIT STATUS");
    line(
        "0 for success, 1 for failure, 2 for wrong usage, and 3 for a regression that diff "
        "--fail-above has found. stat and record pass on the status of the command that they run.");
    puts(".SH FILES");
    entry("~/.config/ptop/config", "Defaults for flags, as lines such as \"freq = 499\".");
    puts(".SH ENVIRONMENT");
    entry("DEBUGINFOD_URLS", "Servers to ask for debug information. No others are contacted.");
    entry("NO_COLOR", "Turns colours off.");
    entry("XDG_CONFIG_HOME", "Takes the place of ~/.config.");
}

void manual_print_command(const struct command *command)
{
    SCOPED(free) char *name = manual_page_name(command);
    begin_page(name, 1, command->summary);
    puts(".SH SYNOPSIS\n.nf");
    SCOPED(free)
    char *usage =
        xasprintf("ptop %s%s%s", command->name, *command->name ? " " : "", command->arguments);
    for (char *rest = usage; rest;) {
        const char *form = strsep(&rest, "\n");
        line("%s", form + strspn(form, " "));
    }
    puts(".fi\n.SH DESCRIPTION");
    line("%s", command->summary);
    SCOPED(vec) flag_list flags = options_flags(command);
    print_flags(&flags);
    print_values(&flags);
    if (!*command->name)
        print_overview();
    end_page(command);
}

static void print_actions(const struct keymap *keymap, enum action_group group)
{
    heading("SS", action_group_titles[group]);
    for (enum action action = ACTION_NONE + 1; action < ACTION_COUNT; action++) {
        if (actions[action].group != group)
            continue;
        SCOPED(free) char *keys = keymap_key_names(keymap, action, " ");
        SCOPED(free) char *term = xasprintf(*keys ? "%s (%s)" : "%s", actions[action].name, keys);
        entry(term, actions[action].help);
    }
}

void manual_print_keymap(void)
{
    begin_page("ptop-keymap", 5, "Which key does what on ptop's screen.");
    puts(".SH DESCRIPTION");
    line("ptop --keymap NAME|FILE lays a built-in keymap or a file over the default keys. A file "
         "has one directive a line, and comments that start with #.");
    entry("bind KEY ACTION",
          "A key has one action while browsing, and may have another while typing.");
    entry("unbind KEY", "Leaves the key without one.");
    entry("include NAME", "Takes in a built-in keymap.");
    puts(".PP");
    line("A key is a character, Ctrl- or Alt- and a character, or one of Space, Tab, Shift-Tab, "
         "Enter, Esc, Backspace, Up, Down, Left, Right, Home, End, PgUp, PgDn, Insert, Delete, F1 "
         "to F12, WheelUp and WheelDown.");
    example("include vi\nbind d drill\nbind Ctrl-X exclude\nunbind z");
    puts(".SH ACTIONS");
    line("The default keys are in brackets.");
    for (size_t i = 0; keymap_builtin_name(i); i++) {
        SCOPED_VALUE(keymap_deinit) struct keymap keymap = {0};
        error_destroy(keymap_load(&keymap, keymap_builtin_name(i)));
        if (i == 0) {
            for (enum action_group group = 0; group < ACTION_GROUP_COUNT; group++)
                print_actions(&keymap, group);
            puts(".SH BUILT-IN KEYMAPS");
            continue;
        }
        heading("SS", keymap_builtin_name(i));
        for (enum action action = ACTION_NONE + 1; action < ACTION_COUNT; action++) {
            SCOPED(free) char *keys = keymap_key_names(&keymap, action, " ");
            if (*keys)
                entry(keys, actions[action].name);
        }
    }
    end_page(NULL);
}
