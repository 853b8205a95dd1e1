/* The kernel's copy of a stack stops at the first page that was never touched, such as one in a
 * large unused buffer. Reading that page from outside maps the shared zero page there, which
 * costs the process no memory, and later copies go past it. */
#pragma once

#include "base/memory.h"

#include <sys/types.h>

NEVER_NULL struct toucher *toucher_create(void);
/* Takes NULL too. */
void toucher_destroy(struct toucher *toucher);

/* Has another thread read the stack from `address` up, unless that was tried. Never blocks. */
void toucher_request(struct toucher *toucher, pid_t tid, uint64_t address);
