/* Cuts the data of one file or pipe into records, in the order in which they were written.
 * It unpacks compressed records, and steps over the payloads that follow some others. */
#pragma once

#include "base/vec.h"

#include <linux/perf_event.h>
#include <stdbool.h>
#include <zstd.h>

enum { BLOCK_SIZE = 256 << 10 };

/* Records are read into blocks and stay there until they have been put in order and used. */
struct block {
    struct block *next;
    uint64_t latest; /* no record in it is later */
    uint8_t bytes[BLOCK_SIZE];
};

/* A zeroed pool is empty. */
struct block_pool {
    struct block *oldest, *newest; /* those that are full and still in use */
    struct block *spare;
    bool keeps_released; /* they go into this list, since another thread may still read them */
    struct block *released;
    size_t held;     /* the length of the first list */
    uint64_t latest; /* the reader keeps this at the latest time that it has seen */
};

void block_pool_deinit(struct block_pool *pool);
/* Every record up to `time` has been used. */
void block_pool_release(struct block_pool *pool, uint64_t time);
/* Makes a list of released blocks spare. */
void block_pool_recycle(struct block_pool *pool, struct block *blocks);

/* Bytes on their way to becoming records. */
struct lane {
    struct block *block;
    size_t start, end; /* of what is still to be cut */
    uint64_t skip;     /* bytes of a payload that are still to come */
};

enum stream_state {
    STREAM_OPEN,
    STREAM_ENDED,
    STREAM_CUT,     /* it ended inside a record */
    STREAM_DAMAGED, /* what follows is no record */
    STREAM_FAILED,  /* see `errnum` */
};

struct stream {
    int fd; /* owned */
    bool is_file;
    uint64_t offset, end; /* of the next read; in a file, of the data's end */
    enum stream_state state;
    int errnum;
    uint64_t latest; /* for the reader */

    struct block_pool *pool;
    struct lane plain, unpacked;
    ZSTD_DStream *decoder;
    ZSTD_inBuffer packed;
    bool decoder_has_more;
};

void stream_deinit(struct stream *stream);

/* The next record, with a copy of its header. NULL if the state is no longer STREAM_OPEN, or if a
 * pipe has nothing to read yet. A compressed record is followed by those that it holds. */
const uint8_t *stream_next(struct stream *stream, struct perf_event_header *header);
/* Where in the input the next record starts. */
uint64_t stream_position(const struct stream *stream);
