/* many_cpus CPUS HZ SECONDS: stands in for the kernel of a large machine, and prints as JSON what
 * the drain and the engine then cost, and how true the weights are. The samples are real ones, of
 * this program's own deep stacks, written again and again into one ring for each CPU. */
#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/thread.h"
#include "engine/events/open.h"
#include "engine/live/drain.h"
#include "engine/records/converter.h"

#include <math.h>
#include <poll.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { RING_SIZE = 512 << 10, DUMP_SIZE = 4096, DEPTH = 100, MODELS = 2000, KINDS = 2 };

/* How a sample starts, given the fields in `attr`. */
struct sample_start {
    struct perf_event_header header;
    uint64_t id, ip, pid_tid, time, period;
};

struct machine {
    struct perf_event_attr attr;
    struct sample_start *models[KINDS][MODELS];
    struct ring *rings;
    size_t cpus;
    uint64_t hz, end;
    uint64_t written[KINDS], samples, lost, cpu_time;
    atomic_bool is_done;
};

static const char *const KIND_NAMES[KINDS] = {"rare_work", "usual_work"};

#define WORK(name, turns)                                                                          \
    static __attribute__((noinline)) void name(void)                                               \
    {                                                                                              \
        for (int i = 0; i < (turns); i++)                                                          \
            __asm__ volatile("");                                                                  \
    }
WORK(rare_work, 200000)
WORK(usual_work, 200001)

static __attribute__((noinline)) void descend(void (*work)(void), uint64_t path, int depth)
{
    if (!depth) {
        work();
    } else if (path & 1) {
        descend(work, hash_number(path), depth - 1);
        __asm__ volatile("");
    } else {
        descend(work, hash_number(path + 1), depth - 1);
        __asm__ volatile("nop");
    }
    __asm__ volatile("");
}

static bool take_models(struct machine *machine)
{
    int cpu = sched_getcpu();
    cpu_set_t all, one = {0};
    CPU_SET((size_t)cpu, &one);
    sched_getaffinity(0, sizeof all, &all);
    sched_setaffinity(0, sizeof one, &one);
    struct ring ring;
    SCOPED(close)
    int fd = event_open(&real_host, &machine->attr, (struct event_place){0, cpu, -1}, true);
    if (fd < 0 || !ring_open(&ring, cpu, RING_SIZE / 4, RING_SIZE / 4) ||
        ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring.fd) != 0)
        return false;
    SCOPED(free) void *spare = xmalloc(RECORD_MAX_SIZE);
    for (uint64_t kind = 0, path = 0; kind < KINDS; kind++) {
        for (size_t count = 0; count < MODELS;) {
            descend(kind ? usual_work : rare_work, hash_number(++path), DEPTH);
            ring_look(&ring);
            for (const struct perf_event_header *header; (header = ring_peek(&ring, spare));) {
                uint64_t start = (uintptr_t)(kind ? usual_work : rare_work);
                if (header->type == PERF_RECORD_SAMPLE && count < MODELS &&
                    ((const struct sample_start *)header)->ip - start < 32)
                    machine->models[kind][count++] = xmemdup(header, header->size);
                ring_consume(&ring, header->size);
            }
        }
    }
    ring_close(&ring);
    return sched_setaffinity(0, sizeof all, &all) == 0;
}

static bool write_record(struct ring *ring, const struct perf_event_header *record)
{
    uint64_t head = ring->control->data_head;
    uint64_t used = head - __atomic_load_n(&ring->control->data_tail, __ATOMIC_ACQUIRE);
    if (used + record->size > ring->size)
        return false;
    size_t at = head % ring->size, first = MIN(record->size, ring->size - at);
    memcpy((char *)ring->data + at, record, first);
    memcpy((char *)ring->data, (const char *)record + first, record->size - first);
    __atomic_store_n(&ring->control->data_head, head + record->size, __ATOMIC_RELEASE);
    if (head / (ring->size / 4) != (head + record->size) / (ring->size / 4))
        wakeup_signal(ring->fd);
    return true;
}

/* One CPU in eight does the rare work, and its samples have three times the period. */
static void play_kernel(void *argument)
{
    struct machine *machine = argument;
    for (uint64_t due = clock_now(); clock_now() < machine->end;) {
        for (size_t cpu = 0; cpu < machine->cpus; cpu++) {
            size_t kind = cpu % 8 != 0;
            struct sample_start *sample =
                machine->models[kind][hash_number(machine->samples++) % MODELS];
            sample->time = clock_now();
            sample->period = NS_PER_SECOND / machine->hz * (kind ? 1 : 3);
            wakeup_clear(machine->rings[cpu].fd);
            if (write_record(&machine->rings[cpu], &sample->header))
                machine->written[kind] += sample->period;
            else
                machine->lost++;
        }
        due += NS_PER_SECOND / machine->hz;
        poll(NULL, 0, clock_ms_until(due));
    }
    machine->cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID);
    machine->is_done = true;
}

static void take(void *converter, const struct record *record)
{
    converter_apply(converter, record);
}

static void print_weights(const struct machine *machine, const struct store *store)
{
    double kept[KINDS] = {0}, all = 0, written = 0, worst = 0;
    VEC_FOR_EACH (slice, &store->slices) {
        VEC_FOR_EACH (cell, &slice->cells) {
            const struct frame *frame =
                &store->frames.items[store->stacks.items[cell->stack].frame];
            all += (double)cell->period;
            for (size_t kind = 0; kind < KINDS; kind++)
                if (!strcmp(store_function_name(store, frame->function, false), KIND_NAMES[kind]))
                    kept[kind] += (double)cell->period;
        }
    }
    for (size_t kind = 0; kind < KINDS; kind++)
        written += (double)machine->written[kind];
    for (size_t kind = 0; kind < KINDS; kind++)
        worst = fmax(worst, fabs(kept[kind] / all - (double)machine->written[kind] / written));
    printf("\"weight_kept\": %.3f, \"worst_share_error\": %.2f}\n", 100 * all / written,
           100 * worst);
}

static struct error *measure(struct machine *machine, uint64_t duration)
{
    for (size_t cpu = 0; cpu < machine->cpus; cpu++) {
        struct ring *ring = &machine->rings[cpu];
        *ring = (struct ring){-1, (int)cpu, xcalloc(1, sizeof *ring->control), xmalloc(RING_SIZE),
                              RING_SIZE};
        TRY(wakeup_open(&ring->fd));
    }
    struct record_queue *queue;
    struct drain *drain;
    TRY(record_queue_create(RECORD_QUEUE_USUAL_LIMIT, &queue));
    TRY(drain_create(machine->rings, machine->cpus, 0, queue, &drain));
    drain_add_stream(drain, machine->models[0][0]->id, (struct stream){&machine->attr});
    struct store *store = store_create();
    VEC_PUSH(&store->events, {.has_stacks = true});
    struct converter *converter = converter_create(&(struct symbols_options){0});
    converter_use_store(converter, store);

    /* The first half lets the thinning settle. */
    uint64_t start = store->clock_origin = clock_now(), sealed = start, half = 0, half_cpu = 0;
    machine->end = start + duration;
    struct worker kernel;
    TRY(worker_start(&kernel, "kernel", play_kernel, machine));
    for (uint64_t now = start; !machine->is_done; now = clock_now()) {
        poll(&(struct pollfd){record_queue_fd(queue), POLLIN}, 1, 100);
        record_queue_consume(queue, UINT64_MAX, now + 20 * NS_PER_MS, take, converter);
        if (!half && now > start + duration / 2) {
            half = now;
            half_cpu = clock_read(CLOCK_THREAD_CPUTIME_ID);
        }
        if (now - sealed > NS_PER_SECOND) {
            record_queue_consume(queue, sealed = drain_now(drain), UINT64_MAX, take, converter);
            converter_seal(converter, sealed);
        }
    }
    worker_join(&kernel);
    uint64_t now = drain_now(drain), used = clock_read(CLOCK_THREAD_CPUTIME_ID);
    uint64_t drain_cpu = clock_read(CLOCK_PROCESS_CPUTIME_ID) - used - machine->cpu_time;
    record_queue_consume(queue, now, UINT64_MAX, take, converter);
    converter_seal(converter, now);
    printf("{\"samples_a_second\": %.0f, \"lost\": %.2f, \"engine_cpus\": %.2f, "
           "\"drain_cpus\": %.2f, \"thinned\": %s, ",
           (double)machine->samples / (double)duration * NS_PER_SECOND,
           100 * (double)machine->lost / (double)machine->samples,
           (double)(used - half_cpu) / (double)(now - half), (double)drain_cpu / (double)duration,
           record_queue_has_thinned(queue) ? "true" : "false");
    print_weights(machine, store);
    drain_destroy(drain);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    struct machine machine = {
        .attr = {.type = PERF_TYPE_SOFTWARE,
                 .config = PERF_COUNT_SW_CPU_CLOCK,
                 .sample_period = 100 * NS_PER_US,
                 .sample_type = DRAIN_SAMPLE_FIELDS | PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER |
                                PERF_SAMPLE_STACK_USER,
                 .sample_regs_user = unwind_register_mask(),
                 .sample_stack_user = DUMP_SIZE,
                 .exclude_kernel = 1,
                 .use_clockid = 1,
                 .clockid = CLOCK_MONOTONIC},
        .cpus = strtoul(argv[1], NULL, 10),
        .hz = strtoul(argv[2], NULL, 10),
    };
    machine.rings = xcalloc(machine.cpus, sizeof *machine.rings);
    struct error *error = take_models(&machine)
                              ? measure(&machine, strtoul(argv[3], NULL, 10) * NS_PER_SECOND)
                              : error_new("cannot sample this program");
    if (error)
        fprintf(stderr, "%s\n", error->message);
    exit(error != NULL);
}
