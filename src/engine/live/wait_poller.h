/* Finds out where threads wait, from a thread of its own, without ever stopping them.
 *
 * The scheduler's own sums in /proc say exactly how long each thread ran and how long it stood
 * in a run queue; the rest of its time it was blocked. That time goes to the stack in which the
 * thread is next found blocked. Nothing happens at a context switch, so no rate of them slows it.
 */
#pragma once

#include "engine/records/record.h"

/* The types of its records. Each has a `sample`, whose period is the time waited. */
enum {
    RECORD_BLOCKED = RECORD_FIRST_OWN, /* with registers and a stack */
    RECORD_STILL_BLOCKED,              /* in the stack of the thread's last RECORD_BLOCKED */
    RECORD_BLOCKED_UNSEEN,             /* in no stack that could be read */
    RECORD_QUEUED,                     /* ready to run, with no CPU free */
};

/* Called on the poller's thread. It sets the record's time. */
typedef void wait_sink(void *context, struct record *record);

struct wait_poller;

struct error *wait_poller_create(wait_sink *sink, void *context, struct wait_poller **out);
/* Takes NULL too. */
void wait_poller_destroy(struct wait_poller *poller);

/* Follows a thread until it ends. `born` is the time of its start, or 0 to count from now.
 * A thread that is followed already stays as it is. */
void wait_poller_follow(struct wait_poller *poller, pid_t pid, pid_t tid, uint64_t born);
