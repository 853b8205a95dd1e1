/* One whole `ptop stat`: its runs, their commands and their intervals. */
#pragma once

#include "engine/counters/counting.h"

/* Told of each interval as soon as it is read. It may drop or merge the log's intervals. */
typedef struct error *interval_reader(void *context, struct counter_log *log);

/* Times are in ns, and 0 stands for none. */
struct session_options {
    struct counting_options counting; /* but for launched, is_delayed and in_intervals */
    uint64_t runs;                    /* 0 repeats until a signal comes */
    uint64_t delay, timeout;
    uint64_t interval, interval_count;
    const char *before, *after; /* shell commands around each run, or NULL */
    bool sync;
    bool freeze_on_smi;
    interval_reader *on_interval;
    void *context;
};

struct session_result {
    int exit_status;   /* the command's last that was not 0 */
    string_list notes; /* why counts are missing */
    /* The kernel takes some 40 ms to let go of each tracepoint, so print the counts first. */
    struct counting *last_counting;
};

void session_result_deinit(struct session_result *result);

/* Fills an empty log. After an error it holds the runs that were finished, which may be none. */
struct error *session_run(const struct session_options *options, struct counter_log *log,
                          struct session_result *result);
