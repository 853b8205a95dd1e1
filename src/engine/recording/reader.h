/* The records of a perf.data file, pipe or directory, in time order and with bounded memory. */
#pragma once

#include "base/sort.h"
#include "engine/recording/header.h"
#include "engine/recording/stream.h"
#include "engine/records/record.h"

enum { READER_MAX_FILES = 4096 };

struct record_counts {
    uint64_t by_type[RECORD_TYPE_COUNT]; /* the last stands for all that lie beyond */
    uint64_t malformed;                  /* also those of no known event */
    uint64_t aux_bytes;
};

struct reader {
    struct header header;
    char *name;
    VEC(struct stream) streams; /* more than one for a directory */
    uint64_t total_bytes;       /* 0 when unknown */
    uint64_t queue_bytes;       /* the most that may wait to be put in order; 0 chooses */
    struct record_counts counts;
    struct buffer stat_records; /* those of `perf stat record`, end to end */

    struct block_pool pool;
    VEC(struct sort_item) queue; /* by time; the items from `next` up to `ready` are due */
    size_t next, ready;
    uint64_t released;     /* the time up to which they are */
    uint64_t round_latest; /* the latest time before the last FINISHED_ROUND */
    bool has_rounds, at_round_end;
    const uint8_t *header_record; /* reading waits until reader_update_header has taken it */
};

/* Opens a file, a pipe, or a directory of `perf record --threads`, and reads its header, for which
 * it waits. Takes `fd`, from which `taken` was already read. Call reader_deinit in any case. */
struct error *reader_init(struct reader *reader, int fd, const char *name, struct cursor taken);
void reader_deinit(struct reader *reader);

enum reader_step {
    READER_RECORD,
    READER_BUSY,  /* it did some work; call it again */
    READER_WAITS, /* for streams.items[0].fd to be readable */
    READER_ENDED,
};
/* Gives the kernel's records. `record->event` is an index of the header's events. What the record
 * points to lasts until the next call. */
enum reader_step reader_next(struct reader *reader, struct record *record);
/* Makes all that was read due, without waiting for records that may belong before it. */
void reader_flush(struct reader *reader);
/* Frees what only reading needs. No record may be asked for afterwards. */
void reader_finish(struct reader *reader);

/* The parts of reader_next, for a caller that runs them on two threads. */
struct due_record {
    const uint8_t *bytes;
    uint16_t size;
    int event; /* or -1 */
};
static inline bool reader_has_due(const struct reader *reader)
{
    return reader->next < reader->ready;
}
struct due_record reader_take_due(struct reader *reader);
/* False if it is malformed. */
bool due_record_decode(struct due_record due, const struct header *header, struct record *record);
/* When none is due. It gives no READER_RECORD. */
enum reader_step reader_read_on(struct reader *reader);
void reader_update_header(struct reader *reader);

/* From 0 to 1, or -1 for a pipe. */
double reader_progress(const struct reader *reader);
/* Why the data is not all there, or NULL. The caller frees it. */
char *reader_damage(const struct reader *reader);
/* The times of the first and the last sample. Where the header lacks them, a file is read through,
 * and a pipe gives false. Call it before reader_next. */
bool reader_sample_times(struct reader *reader, uint64_t *first, uint64_t *last);
