/* Reading what ptop made of a real program. */
#pragma once

#include "support/stacks.h"

/* Builds tests/programs/NAME.c as ./NAME, with -O2 and no frame pointers. */
void build_program(const char *name);

/* A number of the first event in ptop's JSON, such as "samples". */
double event_number(const json_t *profile, const char *name);

/* What to put before a command to run it without privileges: as nobody when we are root. The
 * command should use ./ptop, a copy that this makes, and may write to ./out. Skips the test
 * where the kernel gives such a user no perf events. */
const char *as_normal_user(void);

/* Returns once a `ptop record` that writes to `path` is sampling: only then does it answer SIGUSR1.
 */
void await_sampling(pid_t ptop, const char *path);
