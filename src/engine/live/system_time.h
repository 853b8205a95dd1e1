/* Where the kernel may not be sampled, the time spent there would silently vanish.
 * This gives each thread a "[kernel]" row from its system time in /proc. */
#pragma once

#include "engine/records/converter.h"

struct system_time {
    struct map seen; /* tid to the ns that it had at the last look */
    uint64_t added;  /* ns, in all */
};

void system_time_deinit(struct system_time *account);

/* Adds what a thread has gained since the last look to each event that measures time. The first
 * look at a thread that is older than the run only takes note. */
void system_time_look(struct system_time *account, struct converter *converter,
                      struct thread *thread, uint64_t time);
/* The same for every known thread. */
void system_time_look_at_all(struct system_time *account, struct converter *converter,
                             uint64_t time);

/* Children that ended between two looks are known only as a sum: `total` ns for the launched
 * command `pid` and all that it started. Adds what is missing of it. */
void system_time_settle(struct system_time *account, struct converter *converter, pid_t pid,
                        uint64_t total, uint64_t time);
