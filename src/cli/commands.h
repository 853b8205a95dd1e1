/* The commands. Each has a file of its own. */
#pragma once

#include "cli/options.h"

extern const struct command live_command, record_command, report_command, diff_command;
extern const struct command stat_command, stat_record_command, stat_report_command, list_command;
extern const struct command doctor_command, generate_command;

/* Ends with NULL. */
extern const struct command *const commands[];
