/* The process that stops the target's threads. It is a process of its own so that it can put back
 * a thread's registers even when ptop is killed. It is the parent of a launched command because
 * Yama, as Ubuntu sets it, lets a process trace only its descendants. */
#pragma once

#include "engine/target.h"

struct tracer_settings {
    const struct target *target;
    int fd;            /* its end of the channel */
    uint64_t interval; /* ns between samples, on average */
    size_t dump_size;  /* bytes of stack to copy; 0 for no stacks */
};

/* Call it in a new process. `command` is its child, which it leaves unreaped, or 0. It exits once
 * the target has ended or ptop is gone, and it holds no thread. */
_Noreturn void tracer_run(const struct tracer_settings *settings, pid_t command);
