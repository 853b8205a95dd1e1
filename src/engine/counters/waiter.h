/* Waits for whatever ends a run of `ptop stat`: its command, its tasks, a deadline or a signal. */
#pragma once

#include "engine/launch.h"
#include "engine/target.h"

#include <signal.h>

struct waiter {
    int signal_fd;
    sigset_t old_mask;
    int interruption; /* the first signal that asked us to stop, or 0 */

    /* Of the current run: */
    struct launch *launch;
    const struct target *target;
    uint64_t patience; /* when to stop waiting for a command that was told to end, or 0 */
    int pid, tid;      /* the first of the target's that may still live, or -1 */
    int pid_fd;
};

/* Takes over SIGINT, SIGTERM, SIGHUP and SIGCHLD. The process must have no other thread. */
struct error *waiter_init(struct waiter *waiter);
void waiter_deinit(struct waiter *waiter);

/* A run ends with its command or, where that is NULL, with the last task of `target`. */
void waiter_watch(struct waiter *waiter, struct launch *launch, const struct target *target);

enum wait_result {
    WAIT_DEADLINE,
    WAIT_ENDED,       /* a command is left to be reaped */
    WAIT_INTERRUPTED, /* a command still runs */
};

/* `deadline` is by clock_now(), or UINT64_MAX. After Ctrl-C, which the command gets too, it goes on
 * waiting until a second one. Other signals are passed on, and give the command a second to end. */
enum wait_result waiter_wait(struct waiter *waiter, uint64_t deadline);
