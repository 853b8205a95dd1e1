/* A command that ptop starts. It waits before its exec, so that events can attach first. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

struct launch;

/* A process between ptop and the command. It is the command's parent, and adopts the orphans
 * among its descendants. `run` is called in it, must not reap the command, and never returns.
 * When it exits, the command becomes ptop's own child. */
struct keeper {
    void (*run)(void *context, pid_t command);
    void *context;
};

struct launch_options {
    char *const *command;
    /* -1 shares our terminal. Otherwise stdout and stderr go to this descriptor, a terminal
     * on stdin becomes /dev/null, and the command gets a session of its own. */
    int output_fd;
    bool stdout_to_stderr;
    struct keeper keeper; /* or zeros */
};

/* Forks. The command starts with no signal blocked. */
struct error *launch_create(const struct launch_options *options, struct launch **out);
/* Calls launch_stop first. */
void launch_destroy(struct launch *launch);
DEFINE_SCOPED(launch_destroy, struct launch *)

pid_t launch_pid(const struct launch *launch);

/* Lets it exec, and returns when it has. A failure's exit_status is 127 or 126, as in a shell. */
struct error *launch_release(struct launch *launch);

/* Readable once the command has ended. -1 before Linux 5.3: then ask launch_ended now and again. */
int launch_fd(const struct launch *launch);

struct launch_end {
    int status; /* 128 + N for signal N */
    int signal_number;
    struct rusage usage; /* with the children that it waited for */
};

/* Whether it has ended, and how. With `wait` it blocks until then, or until a signal is handled. */
bool launch_ended(struct launch *launch, bool wait, struct launch_end *end);

/* Whether it has ended. Unlike launch_ended, this leaves it in /proc. */
bool launch_is_over(const struct launch *launch);

/* Ends the command and its descendants if it still runs: SIGTERM, and SIGKILL two seconds later. */
void launch_stop(struct launch *launch);

/* Sends a signal to the command, and to its group if it has its own. Harmless after the end. */
void launch_signal(struct launch *launch, int signal_number);
