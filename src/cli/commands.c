#include "cli/commands.h"

const struct command *const commands[] = {
    &stat_command, &stat_record_command, &stat_report_command, &list_command, NULL,
};
