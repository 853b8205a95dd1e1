#include "engine/memory_share.h"

#include "engine/procfs.h"
#include "engine/records/queue.h"

#include <malloc.h>
#include <unistd.h>

size_t memory_share_of_history(size_t ceiling, size_t history_bytes)
{
#ifdef __GLIBC__
    /* It keeps the holes in its heaps, which in time come to as much as all that is in use. */
    malloc_trim(0);
#endif
    SCOPED(free) char *status = procfs_status(getpid());
    size_t resident = (size_t)procfs_status_field(status, "VmRSS", 10) * 1024;
    /* The queue fills while the history shrinks. */
    size_t others = resident - MIN(history_bytes, resident) + RECORD_QUEUE_USUAL_LIMIT / 2;
    return MAX(ceiling - MIN(others, ceiling), ceiling / 3);
}
