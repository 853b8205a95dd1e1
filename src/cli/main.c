#include "cli/commands.h"

#include <string.h>

int main(int argc, char **argv)
{
    for (const struct command *const *command = commands; argc > 1 && *command; command++)
        if (strcmp(argv[1], (*command)->name) == 0)
            return (*command)->run(argc - 1, argv + 1);
    return error_print(error_usage("name a command"));
}
