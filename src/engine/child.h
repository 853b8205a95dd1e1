/* A launched command while it is sampled: its end, and the output that is kept of it. */
#pragma once

#include "engine/engine.h"
#include "engine/launch.h"

enum child_output {
    CHILD_OUTPUT_SHARED,
    CHILD_OUTPUT_TO_STDERR, /* because stdout carries our result */
    CHILD_OUTPUT_KEPT,      /* because the screen is ours */
};

struct child {
    struct launch *launch;
    const char *name;
    struct kept_output *output; /* or NULL */
};

/* The command waits for launch_release. */
struct error *child_create(char *const *command, enum child_output output, struct child **out);
struct error *child_create_with_keeper(char *const *command, enum child_output output,
                                       struct keeper keeper, struct child **out);
/* Ends it, and prints the output that was kept. Takes NULL too. */
void child_destroy(struct child *child);

/* If it has ended, reaps it and says how in `status`. */
bool child_report_end(struct child *child, struct engine_status *status);
