/* Writes perf.data files, record by record, for tests and benchmarks that need no perf. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"
#include "engine/recording/layout.h"

#include <linux/perf_event.h>
#include <stdbool.h>

#define USUAL_FIELDS (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD)
enum { FIRST_EVENT_ID = 100 };

/* A zeroed one is empty. */
struct perf_data {
    VEC(struct perf_event_attr) events;
    string_list names;
    struct buffer records;
    struct buffer features[FEATURE_COUNT];
    uint64_t time; /* of the next record; each sample moves it on by a millisecond */
};
#define PERF_DATA SCOPED_VALUE(perf_data_deinit) struct perf_data
void perf_data_deinit(struct perf_data *data);

struct words {
    const uint64_t *items;
    size_t count;
};
#define WORDS(...)                                                                                 \
    ((struct words){(const uint64_t[]){__VA_ARGS__}, ARRAY_LENGTH(((uint64_t[]){__VA_ARGS__}))})

struct written_sample {
    uint32_t pid;
    uint64_t ip; /* in the kernel if its top bit is set */
    uint64_t period;
    uint32_t tid; /* 0 is the pid */
    uint32_t cpu, event;
    uint64_t address, weight, data_source, cgroup;
    struct words counts, chain;
    struct words branches; /* from, to and flags, for each */
};

/* Adds an event whose id is FIRST_EVENT_ID plus its index. The result lasts until the next call. */
struct perf_event_attr *perf_data_event(struct perf_data *data, const char *name, uint64_t fields);
/* Fields that `sample` has no member for are filled with nonsense. */
void perf_data_sample(struct perf_data *data, struct written_sample sample);
/* A record of this type. Those of the kernel's types end in the first event's common fields. */
void perf_data_record(struct perf_data *data, uint32_t type, uint16_t misc, struct words body,
                      const char *text);
void perf_data_exec(struct perf_data *data, uint32_t pid, const char *comm);
void perf_data_fork(struct perf_data *data, uint32_t parent, uint32_t pid, uint32_t tid);
void perf_data_map(struct perf_data *data, uint32_t pid, uint64_t start, uint64_t length,
                   const char *path);
void perf_data_end_round(struct perf_data *data);
/* Packs all records so far into one zstd stream, cut into records of `type` every `piece` bytes. */
void perf_data_compress(struct perf_data *data, uint32_t type, size_t piece);

void perf_data_text_feature(struct perf_data *data, enum feature feature, const char *text);
/* Makes one group of all events. */
void perf_data_group(struct perf_data *data);

enum perf_layout { LAYOUT_FILE, LAYOUT_PIPE, LAYOUT_UNFINISHED };
/* False if it cannot be written. */
bool perf_data_write(struct perf_data *data, const char *path, enum perf_layout layout);
