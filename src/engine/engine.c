#include "engine/engine.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/thread.h"
#include "engine/annotate/annotate.h"
#include "engine/child.h"
#include "engine/kept_output.h"
#include "engine/memory_share.h"
#include "engine/source.h"
#include "model/history.h"
#include "model/stack_order.h"

#include <poll.h>

/* The first refreshes come quickly, so that the screen is never empty for long. */
static const uint64_t FIRST_REFRESH = 30 * NS_PER_MS;
static const uint64_t SHARING_INTERVAL = 5 * NS_PER_SECOND;

struct requests {
    bool has_query, wants_store, stop, forget, add_off_cpu, quit;
    int signal_number;
    struct query query, store_query;
    uint64_t query_serial;
};

struct engine {
    /* The engine thread's own. */
    struct store *store;
    struct source *source;
    struct engine_options options;
    struct engine_status status;
    struct query query;
    uint64_t query_serial; /* 0 until there is a query */
    uint64_t started, next_refresh, view_cost;
    uint64_t measured_at, measured_cpu;
    struct history_budget budget;
    uint64_t shared_at; /* when its limit was last set */
    size_t store_size;  /* of a live one, at the last refresh */

    /* Shared, under the mutex. */
    pthread_mutex_t mutex;
    struct requests requests;
    struct engine_update update;

    int request_fd, update_fd;
    struct worker thread;
};

void source_destroy(struct source *source)
{
    if (!source)
        return;
    struct source parts = *source;
    source->ops->destroy(source);
    converter_destroy(parts.converter);
    child_destroy(parts.child);
}

static bool is_collecting(const struct engine *engine)
{
    return engine->source && engine->status.collecting;
}

static void replace_store(struct engine *engine, struct store *store)
{
    engine->store = store;
    converter_use_store(engine->source->converter, store);
}

static void prepare_store(struct engine *engine, const struct query *query)
{
    if (engine->source && query_needs_lines(query))
        namer_add_lines(engine->source->converter->namer);
    annotate_prepare(engine->store, engine->source ? engine->source->converter : NULL, query);
    if (engine->source && symbols_lacked_memory(engine->source->converter->symbols))
        store_notice(engine->store, "memory was short, so some names, lines or callers are "
                                    "missing; raise 'ulimit -v'");
}

static void publish(struct engine *engine, bool with_view, struct store *copy)
{
    SCOPED(view_destroy) struct view *view = NULL;
    if (with_view && engine->query_serial) {
        uint64_t before = clock_read(CLOCK_PROCESS_CPUTIME_ID);
        prepare_store(engine, &engine->query);
        view = view_create(engine->store, &engine->query);
        engine->view_cost = clock_read(CLOCK_PROCESS_CPUTIME_ID) - before;
    }
    LOCK_SCOPE(&engine->mutex);
    struct engine_update *update = &engine->update;
    update->status = engine->status;
    if (view) {
        struct view *unseen = update->view;
        update->view = view;
        update->query_serial = engine->query_serial;
        view = unseen;
    }
    if (copy) {
        store_destroy(update->store);
        update->store = copy;
    }
    wakeup_signal(engine->update_fd);
}

static void measure_own_use(struct engine *engine, uint64_t now)
{
    if (now - engine->measured_at < NS_PER_SECOND / 2)
        return;
    uint64_t used = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    engine->status.own_cpus =
        (double)(used - engine->measured_cpu) / (double)(now - engine->measured_at);
    engine->measured_at = now;
    engine->measured_cpu = used;
}

static uint64_t deadline_of(const struct engine *engine)
{
    return engine->options.duration ? engine->started + engine->options.duration : UINT64_MAX;
}

static void bound_memory(struct engine *engine, uint64_t now)
{
    size_t shrunk = engine->budget.shrinks;
    struct store *store = history_bound(engine->store, &engine->budget, &engine->query);
    bool has_shrunk = engine->budget.shrinks != shrunk;
    if (has_shrunk)
        replace_store(engine, store);
    engine->store_size = store_bytes(store);
    if (has_shrunk || now - engine->shared_at >= SHARING_INTERVAL) {
        engine->budget.limit =
            memory_share_of_history(engine->options.max_memory, engine->store_size);
        engine->shared_at = now;
    }
}

static void refresh(struct engine *engine)
{
    engine->source->ops->seal(engine->source);
    namer_poll(engine->source->converter->namer);
    uint64_t now = clock_now(), elapsed = now - engine->started, usual = engine->options.refresh;
    if (engine->status.live) {
        bound_memory(engine, now);
        measure_own_use(engine, now);
    }
    uint64_t next = (elapsed / usual + 1) * usual;
    /* A large profile must not spend its time on views. */
    engine->next_refresh =
        MAX(engine->started + MIN(next, elapsed * 5 / 2), now + 4 * engine->view_cost);
}

static void stop_collecting(struct engine *engine, const char *reason)
{
    struct engine_status *status = &engine->status;
    if (!*status->ending)
        snprintf(status->ending, sizeof status->ending, "%s", reason);
    engine->source->ops->stop(engine->source, status);
    status->collecting = false;
    status->progress = -1;
    namer_poll(engine->source->converter->namer);
}

/* What was sampled cannot be sampled again, so there must be room to copy it and write it. */
static void stop_for_memory(struct engine *engine)
{
    engine->status.lacks_memory = true;
    stop_collecting(engine, ENDING_FOR_MEMORY);
    store_notice(engine->store, ENDING_FOR_MEMORY "; raise 'ulimit -v', or lower --max-memory");
}

/* Returns whether there is something new to show. */
static bool collect(struct engine *engine, bool has_records)
{
    struct source *source = engine->source;
    if (has_records)
        source->ops->pump(source, &engine->status);
    uint64_t now = clock_now();
    if (!engine->status.collecting)
        stop_collecting(engine, "");
    else if (now >= deadline_of(engine))
        stop_collecting(engine, "the time given by --duration is over");
    else if (engine->status.live && !memory_has_room(2 * engine->store_size))
        stop_for_memory(engine);
    else if (now >= engine->next_refresh)
        refresh(engine);
    else
        return false;
    return true;
}

/* Names that are still being downloaded arrive after the last sample too. */
static bool awaits_names(struct engine *engine)
{
    struct engine_status *status = &engine->status;
    bool awaited = status->awaits_names;
    status->awaits_names = engine->source && symbols_downloads(engine->source->converter->symbols);
    if (engine->source && awaited && !status->collecting)
        namer_poll(engine->source->converter->namer);
    return awaited && !status->collecting;
}

static struct requests take_requests(struct engine *engine)
{
    wakeup_clear(engine->request_fd);
    LOCK_SCOPE(&engine->mutex);
    struct requests requests = engine->requests;
    engine->requests = (struct requests){.query_serial = requests.query_serial};
    return requests;
}

static void obey(struct engine *engine, struct requests *requests)
{
    struct source *source = engine->source;
    if (requests->has_query) {
        query_deinit(&engine->query);
        engine->query = requests->query;
        engine->query_serial = requests->query_serial;
    }
    if (requests->signal_number && source && source->child)
        launch_signal(source->child->launch, requests->signal_number);
    if (source && engine->status.collecting) {
        if (requests->add_off_cpu && source->ops->add_off_cpu)
            source->ops->add_off_cpu(source);
        if (requests->stop || requests->quit)
            stop_collecting(engine, "stopped");
        else if (requests->forget || requests->wants_store)
            source->ops->seal(source);
    }
    if (requests->forget && source && engine->status.live && engine->status.collecting)
        replace_store(engine, history_forget(engine->store));

    struct store *copy = NULL;
    if (requests->wants_store) {
        prepare_store(engine, &requests->store_query);
        copy = history_copy(engine->store);
        query_deinit(&requests->store_query);
    }
    publish(engine, !requests->quit, copy);
}

static int time_to_wait(const struct engine *engine)
{
    if (!is_collecting(engine))
        return engine->status.awaits_names ? 200 : -1;
    return engine->source->fd < 0 ? 0
                                  : clock_ms_until(MIN(engine->next_refresh, deadline_of(engine)));
}

static void run(void *argument)
{
    struct engine *engine = argument;
    for (;;) {
        bool collecting = is_collecting(engine);
        const struct child *child = collecting ? engine->source->child : NULL;
        struct pollfd waits[] = {{engine->request_fd, POLLIN},
                                 {collecting ? engine->source->fd : -1, POLLIN},
                                 {child ? launch_fd(child->launch) : -1, POLLIN}};
        poll(waits, ARRAY_LENGTH(waits), time_to_wait(engine));
        bool has_work = waits[1].fd < 0 || waits[1].revents || waits[2].revents;
        bool has_news = collecting && collect(engine, has_work);
        if (has_news || !collecting)
            has_news |= awaits_names(engine);
        if (waits[0].revents) {
            struct requests requests = take_requests(engine);
            obey(engine, &requests);
            if (requests.quit)
                return;
        } else if (has_news) {
            publish(engine, true, NULL);
        }
        /* While the user reads the first view, so that the next comes sooner. */
        if (engine->query_serial && !engine->status.collecting)
            stack_order_of(engine->store);
    }
}

static struct error *start(struct engine *engine)
{
    TRY(wakeup_open(&engine->request_fd));
    TRY(wakeup_open(&engine->update_fd));
    struct source *source = engine->source;
    if (source) {
        converter_use_store(source->converter, engine->store);
        engine->status.collecting = true;
        engine->status.has_command = source->child;
        engine->status.keeps_output = source->child && source->child->output;
        TRY(source->ops->start(source, &engine->status));
        TRY(file_require_descriptors(2 * FILE_SPARE_DESCRIPTORS));
    }
    engine->started = engine->measured_at = engine->shared_at = clock_now();
    engine->measured_cpu = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    engine->next_refresh =
        engine->started + (engine->status.live ? FIRST_REFRESH : 5 * FIRST_REFRESH);
    engine->update.status = engine->status;
    wakeup_signal(engine->update_fd);
    return worker_start(&engine->thread, "ptop-engine", run, engine);
}

struct error *engine_create(struct store *store, struct source *source,
                            const struct engine_options *options, struct engine **out)
{
    SCOPED(engine_destroy) struct engine *engine = xmalloc(sizeof *engine);
    *engine = (struct engine){
        .store = store,
        .source = source,
        .options = *options,
        .status = {.progress = -1, .own_cpus = -1, .exit_status = -1},
        .budget = {options->max_memory},
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .request_fd = -1,
        .update_fd = -1,
    };
    if (!engine->options.refresh)
        engine->options.refresh = NS_PER_SECOND;
    TRY(start(engine));
    *out = TAKE(engine);
    return NULL;
}

/* Runs `change` on the requests, and wakes the engine. */
#define REQUEST(engine, change)                                                                    \
    do {                                                                                           \
        LOCK_SCOPE(&(engine)->mutex);                                                              \
        (engine)->requests.change;                                                                 \
        wakeup_signal((engine)->request_fd);                                                       \
    } while (0)

static void end_thread(struct engine *engine)
{
    if (!engine->thread.has_started)
        return;
    REQUEST(engine, quit = true);
    worker_join(&engine->thread);
}

void engine_destroy(struct engine *engine)
{
    if (!engine)
        return;
    end_thread(engine);
    source_destroy(engine->source);
    store_destroy(engine->store);
    query_deinit(&engine->query);
    view_destroy(engine->update.view);
    store_destroy(engine->update.store);
    scoped_close(&engine->request_fd);
    scoped_close(&engine->update_fd);
    free(engine);
}

int engine_fd(const struct engine *engine)
{
    return engine->update_fd;
}

struct engine_update engine_take(struct engine *engine)
{
    LOCK_SCOPE(&engine->mutex);
    wakeup_clear(engine->update_fd);
    struct engine_update update = engine->update;
    engine->update.view = NULL;
    engine->update.store = NULL;
    return update;
}

static void request_query(struct engine *engine, bool *is_set, struct query *slot,
                          const struct query *query)
{
    query_deinit(slot);
    query_copy(slot, query);
    *is_set = true;
    wakeup_signal(engine->request_fd);
}

uint64_t engine_set_query(struct engine *engine, const struct query *query)
{
    LOCK_SCOPE(&engine->mutex);
    request_query(engine, &engine->requests.has_query, &engine->requests.query, query);
    return ++engine->requests.query_serial;
}

void engine_request_store(struct engine *engine, const struct query *query)
{
    LOCK_SCOPE(&engine->mutex);
    request_query(engine, &engine->requests.wants_store, &engine->requests.store_query, query);
}

void engine_stop(struct engine *engine)
{
    REQUEST(engine, stop = true);
}

void engine_forget(struct engine *engine)
{
    REQUEST(engine, forget = true);
}

void engine_add_off_cpu(struct engine *engine)
{
    REQUEST(engine, add_off_cpu = true);
}

void engine_signal_command(struct engine *engine, int signal_number)
{
    REQUEST(engine, signal_number = signal_number);
}

char *engine_command_output(struct engine *engine, size_t limit)
{
    const struct child *child = engine->source ? engine->source->child : NULL;
    return child && child->output ? kept_output_tail(child->output, limit) : xstrdup("");
}

const struct store *engine_finish(struct engine *engine, const struct query *query)
{
    end_thread(engine);
    struct child *child = engine->source ? engine->source->child : NULL;
    if (child && engine->status.exit_status < 0) {
        launch_stop(child->launch);
        child_report_end(child, &engine->update.status);
        /* A runtime may write its names as it exits. */
        namer_poll(engine->source->converter->namer);
    }
    prepare_store(engine, query);
    return engine->store;
}
