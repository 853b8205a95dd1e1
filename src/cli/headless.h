/* Running an engine with no screen: waiting for its end, and writing its result. */
#pragma once

#include "cli/output_options.h"
#include "cli/query_options.h"
#include "engine/engine.h"

/* Snapshots to take while it runs. */
struct snapshot_series {
    uint64_t every; /* ns, or 0 */
    uint64_t keep;  /* how many of those to keep; 0 for all */
};

struct headless_job {
    struct engine *engine;
    struct output output;
    bool keep_old;
    bool has_no_snapshots;                 /* its format can be written only at the end */
    const struct query_settings *settings; /* for --time; or NULL */
    struct query *query;
    struct snapshot_series series;
    uint64_t delay; /* ns after which to forget what came before; or 0 */
};

/* From now on, SIGINT, SIGTERM, SIGHUP and SIGUSR1 wait for headless_run. Call it before the
 * engine starts, so that no signal can end ptop with data unsaved. */
void headless_hold_signals(void);

struct headless_result {
    const struct store *store; /* lasts as long as the engine */
    struct engine_status status;
    int command_status; /* to pass on: 0 with no command, or one that --duration ended */
};

/* Waits until collection ends or a signal asks for that, then writes the output. */
struct error *headless_run(const struct headless_job *job, struct headless_result *result);
