#include "cli/commands.h"

const struct command *const commands[] = {
    &live_command,
    &record_command,
    &report_command,
    &stat_command,
    &stat_record_command,
    &stat_report_command,
    &diff_command,
    &list_command,
    &doctor_command,
    &generate_command,
    NULL,
};
