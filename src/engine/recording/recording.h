/* A perf.data as a source for the engine. */
#pragma once

#include "engine/recording/header.h"
#include "engine/source.h"
#include "model/reshape.h"
#include "model/time_span.h"

struct recording;
struct counter_log;

/* What stands for one sample in the store. */
enum recording_mode {
    RECORDING_SAMPLES,
    RECORDING_BRANCHES,       /* each branch of each sample, with a period of 1 */
    RECORDING_BRANCH_HISTORY, /* each sample, with its branches as its innermost callers */
    RECORDING_MEMORY,         /* each sample, with its weight as its period */
};

/* All zeros reads everything as it is. The strings must outlast the engine. */
struct recording_options {
    struct symbols_options symbols;
    enum recording_mode mode;
    bool has_accesses;       /* fills the keys of memory */
    struct time_spans times; /* none keeps all */
    struct reshape_rules reshape;
    bool counts_threads;  /* for recording_describe_threads */
    uint64_t queue_bytes; /* see struct reader */
    /* What no query will ask for, and so need not be kept. */
    bool is_timeless;   /* a part of the time */
    bool is_lineless;   /* a place within a function; only if it is timeless */
    bool is_numberless; /* a process, thread or CPU; likewise */
    bool is_stackless;  /* a caller */
    bool is_codeless;   /* any code */
};

/* Reads the header, for which it may wait. Takes `fd`, from which `taken` was already read. */
struct error *recording_open(int fd, const char *name, struct cursor taken, struct recording **out);
void recording_destroy(struct recording *recording);
DEFINE_SCOPED(recording_destroy, struct recording *)

struct header *recording_header(struct recording *recording);
#define RECORDING_STACK_FIELDS (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)
/* The PERF_SAMPLE_ bits that any of its events has. */
uint64_t recording_fields(const struct recording *recording);

/* The source takes the recording, which is destroyed on failure. It fails for options that need
 * what was not recorded. */
struct error *recording_to_source(struct recording *recording,
                                  const struct recording_options *options, struct source **out);

/* After its engine has finished: why its data was not all there, or NULL. The caller frees it. */
char *recording_damage(const struct recording *recording);

/* After its engine has finished, these append what perf prints for --stats, for -T and after -b. */
void recording_describe_records(struct recording *recording, struct buffer *out);
void recording_describe_threads(struct recording *recording, struct buffer *out);
void recording_describe_branches(const struct recording *recording, struct buffer *out);

typedef VEC(struct event_group) event_group_list;
/* After that too: its groups, by the store's events. The caller frees the list. */
event_group_list recording_groups(struct recording *recording);

/* Reads a file of `perf stat record` to its end, in place of recording_to_source. */
struct error *recording_read_counts(struct recording *recording, struct counter_log **log);
