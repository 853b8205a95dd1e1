#include "engine/live/ring.h"

#include "base/file.h"
#include "engine/events/open.h"

#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

bool ring_open(struct ring *ring, int cpu, size_t size, size_t wake_bytes)
{
    /* The ring belongs to an idle event on ourselves. One on a target would hang up when that ends.
     */
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .disabled = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .watermark = 1,
        .wakeup_watermark = (uint32_t)wake_bytes,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    *ring = (struct ring){.cpu = cpu, .size = size};
    ring->fd = event_open(&real_host, &attr, (struct event_place){0, cpu, -1}, true);
    if (ring->fd < 0)
        return false;
    size_t page = (size_t)getpagesize();
    char *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
    if (memory == MAP_FAILED) {
        scoped_close(&ring->fd);
        return false;
    }
    ring->control = (struct perf_event_mmap_page *)memory;
    ring->data = memory + page;
    return true;
}

void ring_close(struct ring *ring)
{
    munmap(ring->control, (size_t)getpagesize() + ring->size);
    close(ring->fd);
}

void ring_look(struct ring *ring)
{
    ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    ring->was_full |= ring->size - (ring->head - ring->tail) < MIN(ring->size / 4, PATH_MAX);
}

const struct perf_event_header *ring_peek(const struct ring *ring, void *spare)
{
    if (ring->tail >= ring->head)
        return NULL;
    size_t at = ring->tail & (ring->size - 1), until_end = ring->size - at;
    const struct perf_event_header *header = (const void *)(ring->data + at);
    if (header->size <= until_end || !spare)
        return header;
    memcpy(spare, header, until_end);
    memcpy((char *)spare + until_end, ring->data, header->size - until_end);
    return spare;
}

uint64_t ring_word(const struct ring *ring, size_t offset)
{
    uint64_t word;
    memcpy(&word, ring->data + ((ring->tail + offset) & (ring->size - 1)), sizeof word);
    return word;
}

void ring_consume(struct ring *ring, size_t size)
{
    ring->tail += size;
    __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}
