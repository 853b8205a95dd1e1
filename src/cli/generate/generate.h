/* Man pages and shell completions, written from the tables that the program itself runs on. */
#pragma once

#include "cli/options.h"

/* "ptop", "ptop-stat-record". The caller frees it. */
NEVER_NULL char *manual_page_name(const struct command *command);
void manual_print_command(const struct command *command);
void manual_print_keymap(void);

void completions_print_bash(void);
void completions_print_zsh(void);
void completions_print_fish(void);
