/* Where records come from: live rings, a recording, or stopped threads. A source feeds its
 * converter, which fills the store. After `start` only the engine thread calls it. */
#pragma once

#include "engine/engine.h"
#include "engine/records/converter.h"

struct source_ops {
    /* Called once, before the engine thread exists, with the converter writing to the store.
     * Describes the events and the machine there, and starts collecting. */
    struct error *(*start)(struct source *source, struct engine_status *status);
    /* Does at most some tens of milliseconds of work, and never blocks. At the end of the data it
     * clears `status->collecting`, and may say why in `ending`. */
    void (*pump)(struct source *source, struct engine_status *status);
    /* Takes in what has happened by now, and seals the store. */
    void (*seal)(struct source *source);
    /* Stops collecting for good and seals the store. Called once, also after the end of the data.
     */
    void (*stop)(struct source *source, struct engine_status *status);
    /* Frees it, but not its converter. May come at any time. */
    void (*destroy)(struct source *source);
    /* Starts to collect the time in which threads wait. NULL where that cannot be done. */
    void (*add_off_cpu)(struct source *source);
};

struct source {
    const struct source_ops *ops;
    struct converter *converter;
    int fd;              /* readable when `pump` has work; -1 while it always has */
    struct child *child; /* a command that it launched, or NULL; the engine releases it */
};

/* Releases a source that no engine took, with its converter and child. Takes NULL too. */
void source_destroy(struct source *source);
DEFINE_SCOPED(source_destroy, struct source *)
