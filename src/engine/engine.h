/* The engine thread owns a store, feeds it from a source and answers queries.
 * Call these from one other thread. Only engine_finish and engine_destroy wait for it. */
#pragma once

#include "model/view.h"

struct engine;
struct source;

struct engine_options {
    uint64_t refresh;  /* ns between views while data arrives */
    uint64_t duration; /* ns after which to stop collecting, or 0 */
    size_t max_memory; /* for the history of a live source */
};

/* Takes `store` and `source`, also on failure. With no source it shows the store as it is. */
struct error *engine_create(struct store *store, struct source *source,
                            const struct engine_options *options, struct engine **out);
/* Ends a command that the source launched, and prints the output that was kept of it. */
void engine_destroy(struct engine *engine);
DEFINE_SCOPED(engine_destroy, struct engine *)

#define ENDING_FOR_MEMORY "sampling stopped because memory ran out"

struct engine_status {
    bool live;       /* the source watches this machine, as opposed to reading a file */
    bool collecting; /* more data may come */
    double progress; /* 0 to 1 while a file of known size loads, else -1 */
    double own_cpus; /* that ptop itself kept busy lately, or -1 */
    bool has_command, keeps_output;
    uint16_t off_cpu_event; /* its index, if waits are collected from the start; else 0 */
    bool awaits_names;      /* debug information is being downloaded */
    int exit_status;        /* of a launched command that has ended, else -1 */
    char ending[160];       /* why collection is over, such as "make exited with status 2"; or "" */
    bool failed;            /* `ending` is an error */
    bool lacks_memory;      /* so it ended early, while the store could still be saved */
};

/* All that is new since the last engine_take. The caller owns the pointers. */
struct engine_update {
    struct engine_status status;
    struct view *view;     /* or NULL */
    uint64_t query_serial; /* of the query that `view` answers */
    struct store *store;   /* the answer to engine_request_store, or NULL */
};

/* Readable when engine_take has something new. */
int engine_fd(const struct engine *engine);
struct engine_update engine_take(struct engine *engine);

/* Copies the query and returns its serial, which counts from 1. A view follows at once,
 * and another at each refresh. Between refreshes all views show the same samples.
 * Until the first query there are no views. */
uint64_t engine_set_query(struct engine *engine, const struct query *query);

/* Asks for a copy of the store, with the lines that `query` needs, to save while sampling goes on.
 */
void engine_request_store(struct engine *engine, const struct query *query);

/* Stops collecting. Views of what was collected go on. */
void engine_stop(struct engine *engine);

/* Has a live source collect the time in which threads wait as well, from now on. */
void engine_add_off_cpu(struct engine *engine);

/* Sends a signal to the launched command, if there is one that still runs. */
void engine_signal_command(struct engine *engine, int signal_number);

/* Drops the history of a live source. */
void engine_forget(struct engine *engine);

/* The last `limit` bytes that the launched command wrote, raw. The caller frees it. */
NEVER_NULL char *engine_command_output(struct engine *engine, size_t limit);

/* Stops collecting, ends a launched command and stops the thread. Returns the store, with the
 * lines that `query` needs; it lasts until engine_destroy. engine_take gives the final status. */
NEVER_NULL const struct store *engine_finish(struct engine *engine, const struct query *query);
