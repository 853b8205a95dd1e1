/* One sample of one thread: attach, stop it, copy, mend what the stop broke, and detach.
 * Between samples nothing is attached, so signals, job control and debuggers work as ever. */
#pragma once

#include "engine/ptrace/family.h"

/* Set the first two, and zero the rest. */
struct stopper {
    struct family *family;
    size_t dump_size; /* bytes of stack to copy; 0 for no stacks */
    size_t held;      /* threads */
    bool gives_up;    /* transfers end with what they have */
    bool told_of_refusal;
    char *stack;
};

/* Asks a running thread to stop. It is held until a later stop_handle lets it go. */
void stop_request(struct stopper *stopper, struct traced_thread *thread,
                  const struct thread_stat *stat);
/* `code` is the si_status of a stop of a held thread. */
void stop_handle(struct stopper *stopper, struct traced_thread *thread, int code);
/* The thread is not ours any more, for instance because it has ended. Harmless if it never was. */
void stop_abandon(struct stopper *stopper, struct traced_thread *thread);

/* Lets go of any thread that has stopped with this `code`. */
void stop_detach(pid_t tid, int code);
