#include "engine/recording/read_ahead.h"

#include "base/clock.h"
#include "base/thread.h"

#include <stdatomic.h>

enum { BATCHES = 8, BATCH_BYTES = 512 << 10, CACHE_LINE = 64 };
static const uint64_t LONGEST_WAIT = 20 * NS_PER_MS;

struct batch {
    VEC(struct due_record) records;
    struct block *released; /* no later batch has records in these */
    bool ends_at_header;    /* the thread waits until the header has taken its record */
};

struct read_ahead {
    struct reader *reader;
    struct worker thread;
    struct batch batches[BATCHES];
    _Atomic double progress;
    size_t recycled; /* the thread's own */

    pthread_mutex_t mutex;
    pthread_cond_t changed;
    size_t filled, used; /* batches, since the start */
    bool must_stop, has_ended;

    /* The caller's own, and kept off the other thread's cache lines. */
    char gap[CACHE_LINE];
    const struct batch *current;
    const struct due_record *next, *end;
    uint64_t malformed;
};

/* Waits until at most `most` batches are in use. False if the thread must stop. */
static bool await_room(struct read_ahead *ahead, size_t most)
{
    LOCK_SCOPE(&ahead->mutex);
    while (ahead->filled - ahead->used > most && !ahead->must_stop)
        pthread_cond_wait(&ahead->changed, &ahead->mutex);
    for (; ahead->recycled < ahead->used; ahead->recycled++)
        block_pool_recycle(&ahead->reader->pool,
                           TAKE(ahead->batches[ahead->recycled % BATCHES].released));
    return !ahead->must_stop;
}

static void fill(struct batch *batch, struct reader *reader)
{
    batch->records.count = 0;
    for (size_t bytes = 0; bytes < BATCH_BYTES && reader_has_due(reader);) {
        struct due_record record = reader_take_due(reader);
        VEC_PUSH(&batch->records, record);
        bytes += record.size;
    }
    batch->released = TAKE(reader->pool.released);
    batch->ends_at_header = reader->header_record && !reader_has_due(reader);
}

static void run(void *argument)
{
    struct read_ahead *ahead = argument;
    struct reader *reader = ahead->reader;
    for (size_t most = BATCHES - 1; await_room(ahead, most);) {
        if (!reader_has_due(reader) && reader_read_on(reader) == READER_ENDED)
            break;
        ahead->progress = reader_progress(reader);
        struct batch *batch = &ahead->batches[ahead->filled % BATCHES];
        fill(batch, reader);
        most = batch->ends_at_header ? 0 : BATCHES - 1;
        if (batch->records.count || batch->released || batch->ends_at_header) {
            LOCK_SCOPE(&ahead->mutex);
            ahead->filled++;
            pthread_cond_broadcast(&ahead->changed);
        }
    }
    LOCK_SCOPE(&ahead->mutex);
    ahead->has_ended = true;
    pthread_cond_broadcast(&ahead->changed);
}

struct read_ahead *read_ahead_create(struct reader *reader)
{
    SCOPED(free) struct read_ahead *ahead = xmalloc(sizeof *ahead);
    *ahead = (struct read_ahead){reader, .progress = reader_progress(reader),
                                 .mutex = PTHREAD_MUTEX_INITIALIZER,
                                 .changed = PTHREAD_COND_INITIALIZER};
    reader->pool.keeps_released = true;
    SCOPED(error_destroy)
    struct error *error = worker_start(&ahead->thread, "ptop-read", run, ahead);
    if (!error)
        return TAKE(ahead);
    reader->pool.keeps_released = false;
    return NULL;
}

void read_ahead_destroy(struct read_ahead *ahead)
{
    read_ahead_stop(ahead);
    worker_join(&ahead->thread);
    struct block_pool *pool = &ahead->reader->pool;
    for (struct batch *batch = ahead->batches; batch < ahead->batches + BATCHES; batch++) {
        VEC_FREE(&batch->records);
        block_pool_recycle(pool, batch->released);
    }
    block_pool_recycle(pool, TAKE(pool->released));
    pool->keeps_released = false;
    ahead->reader->counts.malformed += ahead->malformed;
    free(ahead);
}

void read_ahead_stop(struct read_ahead *ahead)
{
    LOCK_SCOPE(&ahead->mutex);
    ahead->must_stop = true;
    pthread_cond_broadcast(&ahead->changed);
}

double read_ahead_progress(const struct read_ahead *ahead)
{
    return ahead->progress;
}

static enum reader_step change_batch(struct read_ahead *ahead)
{
    LOCK_SCOPE(&ahead->mutex);
    if (ahead->current) {
        if (TAKE(ahead->current)->ends_at_header)
            reader_update_header(ahead->reader);
        ahead->used++;
        pthread_cond_broadcast(&ahead->changed);
    }
    if (ahead->used == ahead->filled) {
        if (ahead->has_ended)
            return READER_ENDED;
        uint64_t deadline = clock_read(CLOCK_REALTIME) + LONGEST_WAIT;
        pthread_cond_timedwait(&ahead->changed, &ahead->mutex,
                               &(struct timespec){(time_t)(deadline / NS_PER_SECOND),
                                                  (long)(deadline % NS_PER_SECOND)});
        return READER_BUSY;
    }
    ahead->current = &ahead->batches[ahead->used % BATCHES];
    ahead->next = ahead->end = ahead->current->records.items;
    if (ahead->next)
        ahead->end += ahead->current->records.count;
    return READER_BUSY;
}

enum reader_step read_ahead_next(struct read_ahead *ahead, struct record *record)
{
    enum { AHEAD = 12 };
    if (ahead->next == ahead->end)
        return change_batch(ahead);
    if (ahead->end - ahead->next > AHEAD) {
        __builtin_prefetch(ahead->next[AHEAD].bytes);
        __builtin_prefetch(ahead->next[AHEAD].bytes + CACHE_LINE);
    }
    if (due_record_decode(*ahead->next++, &ahead->reader->header, record))
        return READER_RECORD;
    ahead->malformed++;
    return READER_BUSY;
}
