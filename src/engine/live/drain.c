#include "engine/live/drain.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/thread.h"

#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    LONGEST_SLEEP_MS = 100,
    /* A new process's files must be opened while it lives, but a storm of them must not wake us
     * for each record. */
    TRACKING_PAUSE_MS = 5,
};

struct next_record {
    uint64_t time;
    struct ring *ring;
};

struct drain {
    struct ring *rings;
    size_t count, tracking_count;
    struct record_queue *queue;
    int stop;
    struct worker thread;

    pthread_mutex_t mutex;
    struct map stream_ids; /* to an index into `streams` */
    VEC(struct stream) streams;
    struct next_record *heap; /* the earliest on top */
    _Alignas(uint64_t) char spare[RECORD_MAX_SIZE];
};

static bool peek_time(struct ring *ring, uint64_t *time)
{
    enum { IN_SAMPLE = 4 * sizeof(uint64_t), FROM_END = 2 * sizeof(uint64_t) };
    const struct perf_event_header *header = ring_peek(ring, NULL);
    if (header)
        *time = ring_word(
            ring, header->type == PERF_RECORD_SAMPLE ? IN_SAMPLE : (size_t)header->size - FROM_END);
    return header;
}

static void move_record(struct drain *drain, struct ring *ring)
{
    const struct perf_event_header *header = ring_peek(ring, drain->spare);
    size_t id_at =
        header->type == PERF_RECORD_SAMPLE ? sizeof *header : header->size - sizeof(uint64_t);
    const union map_value *known = map_find(&drain->stream_ids, ring_word(ring, id_at));
    const struct stream *stream = known ? &drain->streams.items[known->number] : NULL;
    struct record record;
    if (stream && record_decode(stream->attr, header, header->size, &record)) {
        record.event = stream->event;
        record.id = stream->origin;
        record.cpu = ring->cpu;
        record_queue_add(drain->queue, &record);
    }
    ring_consume(ring, header->size);
}

/* The kernel tells of a loss only with the ring's next record, which comes after the samples that
 * the lost news would have explained, or never. */
static void report_gap(struct drain *drain, struct next_record last)
{
    if (last.ring->was_full && last.ring < drain->rings + drain->tracking_count)
        record_queue_add(drain->queue, &(struct record){PERF_RECORD_LOST, .event = EVENT_TRACKING,
                                                        .time = last.time});
    last.ring->was_full = false;
}

static void sift_down(struct next_record *heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].time < heap[child].time;
        if (heap[at].time <= heap[child].time)
            return;
        struct next_record parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

/* A fork or a mapping is written before the code that it allows can run. So if the clock is read
 * first, each sample up to that time finds all that it depends on in the rings already. */
static uint64_t empty_rings(struct drain *drain)
{
    uint64_t now = clock_now();
    struct next_record *heap = drain->heap;
    size_t count = 0;
    for (struct ring *ring = drain->rings; ring < drain->rings + drain->count; ring++) {
        ring_look(ring);
        heap[count].ring = ring;
        count += peek_time(ring, &heap[count].time);
    }
    for (size_t at = count / 2; at-- > 0;)
        sift_down(heap, count, at);
    while (count && heap[0].time <= now) {
        move_record(drain, heap[0].ring);
        if (!peek_time(heap[0].ring, &heap[0].time)) {
            report_gap(drain, heap[0]);
            heap[0] = heap[--count];
        }
        sift_down(heap, count, 0);
    }
    return now;
}

uint64_t drain_now(struct drain *drain)
{
    LOCK_SCOPE(&drain->mutex);
    uint64_t now = empty_rings(drain);
    record_queue_flush(drain->queue);
    return now;
}

static void run(void *argument)
{
    struct drain *drain = argument;
    /* It needs little time but needs it promptly. Only root is granted this. */
    id_t self = (id_t)gettid();
    int niceness = getpriority(PRIO_PROCESS, self);
    setpriority(PRIO_PROCESS, self, MIN(niceness, -10));

    size_t count = drain->count;
    SCOPED(free) struct pollfd *waits = xcalloc(count + 1, sizeof *waits);
    for (size_t i = 0; i <= count; i++)
        waits[i] = (struct pollfd){i < count ? drain->rings[i].fd : drain->stop, POLLIN};
    for (size_t skipped = 0; !waits[count].revents;) {
        poll(waits + skipped, count + 1 - skipped, skipped ? TRACKING_PAUSE_MS : LONGEST_SLEEP_MS);
        bool tracked = false;
        for (size_t i = 0; !skipped && i < drain->tracking_count; i++)
            tracked |= waits[i].revents != 0;
        skipped = tracked ? drain->tracking_count : 0;
        LOCK_SCOPE(&drain->mutex);
        record_queue_offer(drain->queue, empty_rings(drain));
    }
}

struct error *drain_create(struct ring *rings, size_t count, size_t tracking_count,
                           struct record_queue *queue, struct drain **out)
{
    struct drain *drain = *out = xcalloc(1, sizeof *drain);
    drain->rings = rings;
    drain->count = count;
    drain->tracking_count = tracking_count;
    drain->queue = queue;
    drain->heap = xcalloc(count, sizeof *drain->heap);
    pthread_mutex_init(&drain->mutex, NULL);
    TRY(wakeup_open(&drain->stop));
    return worker_start(&drain->thread, "ptop-drain", run, drain);
}

void drain_destroy(struct drain *drain)
{
    if (!drain)
        return;
    worker_stop(&drain->thread, drain->stop);
    scoped_close(&drain->stop);
    map_deinit(&drain->stream_ids);
    VEC_FREE(&drain->streams);
    free(drain->heap);
    free(drain);
}

void drain_add_record(struct drain *drain, struct record *record)
{
    LOCK_SCOPE(&drain->mutex);
    if (record->sample.stack.size)
        empty_rings(drain);
    record->time = clock_now();
    record_queue_add(drain->queue, record);
}

void drain_add_stream(struct drain *drain, uint64_t id, struct stream stream)
{
    LOCK_SCOPE(&drain->mutex);
    map_at(&drain->stream_ids, id)->number = VEC_PUSH(&drain->streams, stream);
}
