/* To the kernel a stop is like a signal: some waits fail with EINTR, and a blocking transfer ends
 * early. This takes them up again, so that the program sees neither. */
#pragma once

#include "base/vec.h"
#include "engine/ptrace/registers.h"

#include <sys/uio.h>

/* Whether the call was waiting, or about to, when the stop came. */
bool repair_was_waiting(const struct system_call *call);

/* Has a wait that failed with EINTR start again, unless a signal handler runs first. */
void repair_wait(pid_t tid, struct registers *registers, const struct system_call *call);

/* The rest of a transfer, which the thread does itself in further calls. No memory of the program
 * is changed, and its registers are put back at the end. */
struct transfer {
    struct registers saved;
    struct system_call call;  /* to make for each piece */
    VEC(struct iovec) pieces; /* all that the program asked for */
    uint64_t done;
    bool is_in_call;
};

/* NULL unless `call` is a blocking transfer that ended early. Else the thread is set up for the
 * rest: resume it with PTRACE_SYSCALL. */
struct transfer *transfer_create(pid_t tid, const struct registers *registers,
                                 const struct system_call *call);
/* Takes NULL too. */
void transfer_destroy(struct transfer *transfer);

/* Call it at each system-call stop. Returns whether there is more to do. */
bool transfer_step(struct transfer *transfer, pid_t tid);
/* Has the program's own call return all that was transferred. Not while `is_in_call`. */
void transfer_end(const struct transfer *transfer, pid_t tid);
