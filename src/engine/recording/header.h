/* What a perf.data says about itself: its events, and the machine that it comes from.
 * A file has this in its header; a pipe sends it as records. All text is raw. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/vec.h"
#include "engine/recording/layout.h"

#include <linux/perf_event.h>
#include <time.h>

enum {
    HEADER_MAX_EVENTS = 4096,
    HEADER_MAX_IDS = 1 << 24,
    HEADER_MAX_FEATURE_BYTES = 1 << 28,
    HEADER_MAX_CPUS = 1 << 15,
    PIPE_HEADER_SIZE = 16,
};

struct recorded_event {
    struct perf_event_attr attr;
    const char *name;       /* or NULL; see header_event_name */
    const char *group_name; /* of the group that it leads, or NULL */
    uint32_t group_size;    /* of that group, itself included */
    const char *unit;       /* of a counter, or NULL */
    double scale;           /* of a counter, or 0 */
    struct cursor cpu_map;  /* of a counter with CPUs of its own; else empty */
};

/* A zeroed header is empty. */
struct header {
    VEC(struct recorded_event) events;
    struct map event_by_id;
    struct map tracepoint_names;           /* by config; only old files have them */
    struct cursor features[FEATURE_COUNT]; /* `at` is NULL for one that is absent */
    struct buffer build_ids;               /* BUILD_ID records, end to end */
    bool is_pipe;
    bool is_unfinished, is_cut; /* of a file: it has a data size of 0; it ends early */
    uint64_t data_offset, data_size;
    time_t written; /* or 0 */
    struct arena arena;
};

void header_deinit(struct header *header);

/* Whether these first bytes of a file are those of a perf.data, in either byte order. */
bool header_has_magic(const void *bytes, size_t size);
/* Reads the first PIPE_HEADER_SIZE bytes, and sets `is_pipe`. `name` is for messages. */
struct error *header_identify(struct header *header, struct cursor start, const char *name);
/* Reads the header of a regular file that is not in the pipe layout. */
struct error *header_read(struct header *header, int fd, const char *name);
/* Whether one of perf's own records belongs to the header. */
bool header_wants_record(uint32_t type);
/* Takes in such a record. False if it is malformed. */
bool header_take_record(struct header *header, const void *bytes, size_t size);

/* The index of the event with this id, or -1. */
int header_find_event(const struct header *header, uint64_t id);
/* Its recorded name, or else one made from its attr. It lasts as long as the header. */
const char *header_event_name(struct header *header, size_t index);

/* Steps over one of a feature's strings and returns it; "" on failure. */
const char *feature_string(struct cursor *in);
/* A feature that is one string, or NULL. */
const char *header_text(const struct header *header, enum feature feature);
/* Appends the words of the command that made the file, from the one at `first` on. */
void header_command_line(const struct header *header, size_t first, struct buffer *out);
/* The CPUs that were online, or 0. */
uint32_t header_cpu_count(const struct header *header);

/* What is unknown is -1. */
struct cpu_place {
    int32_t core, die, socket, node;
};
typedef VEC(struct cpu_place) cpu_places;
/* By CPU number. The caller frees it. */
cpu_places header_cpu_places(const struct header *header);

/* Appends the lines of `perf report --header`, as clean text. `in_full` adds the topology. */
void header_describe(struct header *header, bool in_full, struct buffer *out);
