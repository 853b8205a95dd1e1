#include "base/text.h"
#include "cli/commands.h"
#include "cli/generate/generate.h"
#include "formats/format.h"
#include "ui/input/keymap.h"

#include <string.h>

#define LIST_EVENTS "ptop list --raw-dump 2>/dev/null"

enum shell { BASH, ZSH, FISH };

/* How each shell completes the values that are not words of ours. */
static const struct value_kind {
    const char *argument; /* how the flag's argument starts */
    const char *action[3];
} value_kinds[] = {
    {"FILE", {"-f", "_files", "-r -F"}},
    {"SCRIPT", {"-f", "_files", "-r -F"}},
    {"DIR", {"-d", "_files -/", "-x -a '(__fish_complete_directories)'"}},
    {"FOLDER", {"-d", "_files -/", "-x -a '(__fish_complete_directories)'"}},
    {"USER", {"-u", "_users", "-x -a '(__fish_complete_users)'"}},
    {"PID", {"-W \"$(cd /proc && echo [0-9]*)\"", "_pids", "-x -a '(__fish_complete_pids)'"}},
    {"EVENT",
     {"-W \"$(" LIST_EVENTS ")\"", "{_sequence compadd - $(" LIST_EVENTS ")}",
      "-x -a '(" LIST_EVENTS " | string split \" \")'"}},
};

static void add_words(const struct option_spec *spec, struct buffer *words)
{
    const char *argument = spec->argument;
    if (strcmp(spec->name, "format") == 0) {
        for (const struct format *format = formats; format->name; format++)
            buffer_printf(words, " %s", format->name);
    } else if (strcmp(spec->name, "sort") == 0) {
        for (size_t key = 0; key < SORT_KEY_COUNT; key++)
            buffer_printf(words, " %s", sort_keys[key].name);
    } else if (strcmp(spec->name, "keymap") == 0) {
        for (size_t i = 0; keymap_builtin_name(i); i++)
            buffer_printf(words, " %s", keymap_builtin_name(i));
    } else if (!argument[strspn(argument, "abcdefghijklmnopqrstuvwxyz-|")]) {
        SCOPED_VALUE(string_list_deinit) string_list choices = {0};
        string_list_split(&choices, argument, '|');
        VEC_FOR_EACH (choice, &choices)
            buffer_printf(words, " %s", *choice);
    }
}

static void print_value_action(enum shell shell, const struct option_spec *spec)
{
    static const char *const for_words[] = {"-W '%s'", "(%s)", "-x -a '%s'"};
    static const char *const for_nothing[] = {"-W ''", " ", "-x"};
    SCOPED_VALUE(buffer_deinit) struct buffer words = {0};
    add_words(spec, &words);
    const char *action = words.size ? for_words[shell] : for_nothing[shell];
    for (size_t i = 0; i < ARRAY_LENGTH(value_kinds); i++)
        if (text_after(spec->argument, value_kinds[i].argument))
            action = value_kinds[i].action[shell];
    printf(action, buffer_text(&words) + (words.size > 0));
}

static bool needs_value(const struct option_spec *spec)
{
    return spec->argument && *spec->argument != '[';
}

/* For use inside single quotes. Each of `special` gets a backslash. */
static void print_quoted(const char *text, const char *special)
{
    for (; *text; text++)
        printf(*text == '\'' ? "'\\''" : strchr(special, *text) ? "\\%c" : "%c", *text);
}

/* The word that leads from `parent` to `command`, as "record" does from "stat"; or NULL. */
static const char *word_below(const struct command *parent, const struct command *command)
{
    const char *word = text_after(command->name, parent->name);
    if (word && *parent->name)
        word = text_after(word, " ");
    return word && *word && !strchr(word, ' ') ? word : NULL;
}

#define FOR_EACH_COMMAND(each)                                                                     \
    for (const struct command *const *(each) = commands; *(each); (each)++)

/* Prints each command's name with `format`. */
static void print_names(const char *format)
{
    FOR_EACH_COMMAND (command)
        if (*(*command)->name)
            printf(format, (*command)->name);
}

static void print_bash_command(const struct command *command)
{
    SCOPED(vec) flag_list flags = options_flags(command);
    printf("    '%s')\n        flags='--help", command->name);
    VEC_FOR_EACH (flag, &flags)
        if (flag->spec->help)
            printf(" --%s", flag->spec->name);
    printf("'\n        below='");
    FOR_EACH_COMMAND (other)
        if (word_below(command, *other))
            printf(" %s", word_below(command, *other));
    puts("'\n        case $previous in");
    VEC_FOR_EACH (flag, &flags) {
        if (!needs_value(flag->spec))
            continue;
        printf(flag->letter ? "        --%s | -%c) values=(" : "        --%s) values=(",
               flag->spec->name, flag->letter);
        print_value_action(BASH, flag->spec);
        puts(") ;;");
    }
    puts("        esac\n        ;;");
}

void completions_print_bash(void)
{
    fputs("_ptop() {\n"
          "    local word=$2 previous=$3 command='' next=1 flags below values=() list='' at\n"
          "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
          "    [[ $word == = ]] && word=''\n"
          "    for ((at = 1; at < COMP_CWORD; at++)); do\n"
          "        if [[ ${COMP_WORDS[at]} == -- ]]; then\n"
          "            ((at + 1 == COMP_CWORD)) && values=(-c) || values=(-f)\n"
          "            break\n"
          "        fi\n"
          "        ((at == next)) && case ${command:+$command }${COMP_WORDS[at]} in\n"
          "        ''",
          stdout);
    print_names(" | '%s'");
    puts(") command=${command:+$command }${COMP_WORDS[at]} next=$((at + 1)) ;;\n"
         "        esac\n"
         "    done\n"
         "    ((${#values[@]})) || case $command in");
    FOR_EACH_COMMAND (command)
        print_bash_command(*command);
    puts("    esac\n"
         "    if ((${#values[@]})); then\n"
         "        [[ ${values[0]} == -W && $word == *,* ]] && list=${word%,*}, word=${word##*,}\n"
         "    elif [[ $word == -* ]]; then\n"
         "        values=(-W \"$flags\")\n"
         "    else\n"
         "        values=(-f)\n"
         "        ((COMP_CWORD == next)) && values+=(-W \"$below\")\n"
         "    fi\n"
         "    [[ ${values[0]} == -[fd] ]] && compopt -o filenames 2>/dev/null\n"
         "    mapfile -t COMPREPLY < <(compgen -P \"$list\" \"${values[@]}\" -- \"$word\")\n"
         "}\n"
         "complete -F _ptop ptop");
}

static void print_zsh_flag(const struct option_spec *spec, const char *name, const char *joint)
{
    printf(" \\\n        '*%s%s[", name, needs_value(spec) ? joint : "");
    print_quoted(spec->help, "[]\\");
    putchar(']');
    if (needs_value(spec)) {
        putchar(':');
        print_quoted(spec->argument, ":");
        putchar(':');
        print_value_action(ZSH, spec);
    }
    putchar('\'');
}

static void print_zsh_command(const struct command *command)
{
    printf("'%s')\n    below=(", command->name);
    FOR_EACH_COMMAND (other) {
        if (!word_below(command, *other))
            continue;
        printf("\n        '%s:", word_below(command, *other));
        print_quoted((*other)->summary, "");
        putchar('\'');
    }
    fputs(")\n    ((CURRENT == 2)) && _describe command below\n    _arguments -s -S '--help[print "
          "the flags]'",
          stdout);
    SCOPED(vec) flag_list flags = options_flags(command);
    VEC_FOR_EACH (flag, &flags) {
        SCOPED(free) char *name = xasprintf("--%s", flag->spec->name);
        if (flag->spec->help)
            print_zsh_flag(flag->spec, name, "=");
        if (flag->spec->help && flag->letter)
            print_zsh_flag(flag->spec, (char[]){'-', flag->letter, 0}, "+");
    }
    puts(" \\\n        '*:file:_files'\n    ;;");
}

void completions_print_zsh(void)
{
    fputs("#compdef ptop\n"
          "local command='' dashes=${words[(i)--]}\n"
          "local -a below known=(",
          stdout);
    print_names(" '%s'");
    puts(" )\n"
         "if ((dashes < CURRENT)); then\n"
         "    shift $dashes words\n"
         "    ((CURRENT -= dashes))\n"
         "    _normal\n"
         "    return\n"
         "fi\n"
         "while ((CURRENT > 2 && ${known[(Ie)${command:+$command }$words[2]]})); do\n"
         "    command=${command:+$command }$words[2]\n"
         "    shift words\n"
         "    ((CURRENT--))\n"
         "done\n"
         "case $command in");
    FOR_EACH_COMMAND (command)
        print_zsh_command(*command);
    puts("esac");
}

static void end_fish_line(const char *help)
{
    fputs(" -d '", stdout);
    print_quoted(help, "\\");
    puts("'");
}

void completions_print_fish(void)
{
    fputs("# Whether the words so far name this command.\n"
          "function __ptop_is\n"
          "    set -l words (commandline -opc)\n"
          "    contains -- -- $words; and return 1\n"
          "    set -l command ''\n"
          "    for word in $words[2..]\n"
          "        set -l longer (string trim -- \"$command $word\")\n"
          "        contains -- $longer",
          stdout);
    print_names(" '%s'");
    puts("; or break\n"
         "        set command $longer\n"
         "    end\n"
         "    test \"$command\" = \"$argv\"\n"
         "end\n"
         "complete -c ptop -l help -d 'print the flags'");
    FOR_EACH_COMMAND (command) {
        FOR_EACH_COMMAND (other) {
            if (!word_below(*command, *other))
                continue;
            printf("complete -c ptop -n '__ptop_is %s' -a %s", (*command)->name,
                   word_below(*command, *other));
            end_fish_line((*other)->summary);
        }
        SCOPED(vec) flag_list flags = options_flags(*command);
        VEC_FOR_EACH (flag, &flags) {
            if (!flag->spec->help)
                continue;
            printf("complete -c ptop -n '__ptop_is %s' -l %s", (*command)->name, flag->spec->name);
            if (flag->letter)
                printf(" -s %c", flag->letter);
            if (needs_value(flag->spec)) {
                putchar(' ');
                print_value_action(FISH, flag->spec);
            }
            end_fish_line(flag->spec->help);
        }
    }
}
