#include "engine/records/queue.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/thread.h"
#include "engine/records/thinner.h"

#include <math.h>
#include <stdatomic.h>

enum { BATCH_SIZE = 512 * 1024, SPARE_BATCHES = 28, WORTH_WAKING = 12 << 20 };
enum { MOST_HALVINGS = 10, FEWEST_SAMPLES_A_SECOND = 2000 };
/* The engine may be this far behind before samples are thinned. A new large library takes less. */
static const uint64_t PATIENCE = NS_PER_SECOND;
/* The share of one CPU that the consumer may use, once it has used up its patience. */
static const double CPU_BUDGET = 0.5;
static const uint64_t LONGEST_HOLD = 400 * NS_PER_MS;

struct batch {
    struct batch *next;
    size_t used, consumed;
    _Alignas(struct record) char bytes[BATCH_SIZE];
};

struct budget {
    uint64_t checked_at, samples; /* those offered since then */
    double overspent;             /* in units of PATIENCE, of which the first is free */
    double thinning;
};

struct record_queue {
    size_t limit;
    int wakeup;

    /* The producer's. */
    struct batch *filling;
    struct thinner thinner;
    double thinning; /* one sample in this many passes */
    struct budget budget;
    size_t held; /* bytes added since the last flush */
    uint64_t flushed_at, task_news_at;

    pthread_mutex_t mutex;
    struct batch *oldest, *newest, *spares;
    size_t waiting, spare_count; /* batches */
    atomic_bool has_thinned;
    _Atomic uint64_t spent; /* by the consumer, in ns of CPU time, since the last check */

    struct batch *reading; /* the consumer's */
};

struct error *record_queue_create(size_t limit, struct record_queue **out)
{
    *out = xmalloc(sizeof **out);
    **out = (struct record_queue){limit, .thinning = 1, .mutex = PTHREAD_MUTEX_INITIALIZER};
    return wakeup_open(&(*out)->wakeup);
}

static void free_batches(struct batch *batch)
{
    while (batch) {
        struct batch *next = batch->next;
        free(batch);
        batch = next;
    }
}

void record_queue_destroy(struct record_queue *queue)
{
    if (!queue)
        return;
    free(queue->filling);
    free(queue->reading);
    free_batches(queue->oldest);
    free_batches(queue->spares);
    thinner_deinit(&queue->thinner);
    scoped_close(&queue->wakeup);
    free(queue);
}

static const struct record *first_record(const struct batch *batch)
{
    return (const struct record *)(batch->bytes + batch->consumed);
}

/* `load` is 1 at a bound. Each further tenth halves the samples that pass. */
static double thinning_at(double load)
{
    return load <= 1 ? 1 : exp2(MIN(load - 1, 1) * MOST_HALVINGS);
}

static double thinning_to_keep_up(const struct record_queue *queue)
{
    if (!queue->oldest || !queue->newest)
        return 1;
    double lag =
        (double)first_record(queue->newest)->time - (double)first_record(queue->oldest)->time;
    return thinning_at(MAX(lag / (double)PATIENCE,
                           2 * (double)(queue->waiting * BATCH_SIZE) / (double)queue->limit));
}

static void check_budget(struct record_queue *queue, uint64_t now)
{
    struct budget *budget = &queue->budget;
    if (now < budget->checked_at + PATIENCE / 10)
        return;
    double elapsed = (double)(now - budget->checked_at);
    double excess = (double)atomic_exchange(&queue->spent, 0) - CPU_BUDGET * elapsed;
    double overspent = MAX(MIN(budget->overspent + excess / (double)PATIENCE, 2), 0);
    /* Below this rate the time goes elsewhere, as into a storm of forks. */
    double most = (double)budget->samples / elapsed * NS_PER_SECOND / FEWEST_SAMPLES_A_SECOND;
    *budget = (struct budget){now, 0, overspent, MIN(thinning_at(overspent), most)};
}

static void hand_over(struct record_queue *queue)
{
    LOCK_SCOPE(&queue->mutex);
    struct batch *batch = queue->filling, *last = queue->newest;
    if (batch && last && last->used + batch->used <= BATCH_SIZE) {
        /* While the engine is behind, batches must not wait half empty. */
        for (size_t at = 0, size; at < batch->used; at += size, last->used += size) {
            const struct record *record = (const struct record *)(batch->bytes + at);
            size = record_copy_size(record);
            record_copy(record, last->bytes + last->used);
        }
        batch->used = 0;
    } else if (batch && batch->used) {
        *(last ? &last->next : &queue->oldest) = batch;
        queue->newest = TAKE(queue->filling);
        queue->waiting++;
    }
    queue->thinning = MAX(thinning_to_keep_up(queue), queue->budget.thinning);
}

static struct batch *take_spare(struct record_queue *queue)
{
    LOCK_SCOPE(&queue->mutex);
    struct batch *batch = queue->spares;
    if (batch) {
        queue->spares = batch->next;
        queue->spare_count--;
    }
    return batch;
}

static struct record *append(struct record_queue *queue, const struct record *record)
{
    size_t size = record_copy_size(record);
    if (queue->filling && queue->filling->used + size > BATCH_SIZE)
        hand_over(queue);
    if (!queue->filling) {
        struct batch *batch = take_spare(queue);
        if (!batch && !memory_has_room(0))
            queue->thinning = exp2(MOST_HALVINGS);
        batch = queue->filling = batch ? batch : xmalloc(sizeof *batch);
        batch->next = NULL;
        batch->used = batch->consumed = 0;
    }
    queue->filling->used += size;
    queue->held += size;
    return record_copy(record, queue->filling->bytes + queue->filling->used - size);
}

void record_queue_add(struct record_queue *queue, const struct record *record)
{
    if (record->type != PERF_RECORD_SAMPLE) {
        if (record->type < RECORD_FIRST_OWN)
            queue->task_news_at = record->time;
        append(queue, record);
        return;
    }
    queue->budget.samples++;
    uint64_t weight = record->sample.period;
    if (thinner_passes(&queue->thinner, record->event, queue->thinning, &weight))
        append(queue, record)->sample.period = weight;
    else if (!queue->has_thinned)
        queue->has_thinned = true;
}

void record_queue_flush(struct record_queue *queue)
{
    hand_over(queue);
    queue->held = 0;
    wakeup_signal(queue->wakeup);
}

void record_queue_offer(struct record_queue *queue, uint64_t now)
{
    if (!queue->flushed_at)
        queue->task_news_at = queue->budget.checked_at = now;
    check_budget(queue, now);
    uint64_t hold = MIN((now - MIN(queue->task_news_at, now)) / 2, LONGEST_HOLD);
    if (queue->task_news_at >= queue->flushed_at || now - queue->flushed_at >= hold ||
        queue->held >= WORTH_WAKING) {
        record_queue_flush(queue);
        queue->flushed_at = now;
    }
}

int record_queue_fd(const struct record_queue *queue)
{
    return queue->wakeup;
}

static bool next_batch(struct record_queue *queue)
{
    SCOPED(free) struct batch *done = TAKE(queue->reading);
    LOCK_SCOPE(&queue->mutex);
    if (done && queue->spare_count < SPARE_BATCHES) {
        done->next = queue->spares;
        queue->spares = TAKE(done);
        queue->spare_count++;
    }
    queue->reading = queue->oldest;
    if (!queue->reading)
        return false;
    queue->oldest = queue->reading->next;
    queue->newest = queue->oldest ? queue->newest : NULL;
    queue->waiting--;
    return true;
}

static void visit_records(struct record_queue *queue, uint64_t until, uint64_t deadline,
                          void (*visit)(void *context, const struct record *record), void *context)
{
    for (unsigned count = 1;; count++) {
        struct batch *batch = queue->reading;
        if ((!batch || batch->consumed == batch->used) && !next_batch(queue))
            return;
        const struct record *record = first_record(queue->reading);
        if (record->time > until || (count % 64 == 0 && clock_now() > deadline)) {
            wakeup_signal(queue->wakeup);
            return;
        }
        queue->reading->consumed += record_copy_size(record);
        visit(context, record);
    }
}

void record_queue_consume(struct record_queue *queue, uint64_t until, uint64_t deadline,
                          void (*visit)(void *context, const struct record *record), void *context)
{
    wakeup_clear(queue->wakeup);
    uint64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    visit_records(queue, until, deadline, visit, context);
    queue->spent += clock_read(CLOCK_THREAD_CPUTIME_ID) - before;
}

bool record_queue_has_thinned(const struct record_queue *queue)
{
    return queue->has_thinned;
}
