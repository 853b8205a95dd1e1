#include "base/text.h"
#include "cli/commands.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

static const struct command *command_named(const char *word)
{
    for (const struct command *const *command = commands; *word && *command; command++)
        if (strcmp(word, (*command)->name) == 0)
            return *command;
    return NULL;
}

/* A first word that is neither a command nor a file may be a command misspelt. */
static const char *command_near(const char *word)
{
    struct nearest_word nearest = {.typed = word};
    for (const struct command *const *command = commands; *command; command++)
        if (*(*command)->name)
            nearest_word_offer(&nearest, (*command)->name);
    return *word != '-' && access(word, F_OK) != 0 ? nearest.best : NULL;
}

/* A file that passes 'ulimit -f' must fail like any other write. */
static void hold_size_signal(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &signals, NULL);
}

int main(int argc, char **argv)
{
    hold_size_signal();
    const char *first = argc > 1 ? argv[1] : "-";
    if (strcmp(first, "--version") == 0 || strcmp(first, "-V") == 0)
        return puts("ptop " PTOP_VERSION) < 0;
    const struct command *command = command_named(first);
    if (command)
        return command->run(argc - 1, argv + 1);
    if (command_near(first))
        return error_print(error_usage("there is no command or file '%s'; did you mean 'ptop %s'?",
                                       first, command_near(first)));
    return (options_name_a_file(&live_command, argc, argv) ? &report_command : &live_command)
        ->run(argc, argv);
}
