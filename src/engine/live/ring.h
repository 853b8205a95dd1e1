/* One CPU's buffer, into which any number of events write. */
#pragma once

#include "base/memory.h"

#include <linux/perf_event.h>
#include <stdbool.h>

struct ring {
    int fd; /* to poll, and for PERF_EVENT_IOC_SET_OUTPUT */
    int cpu;
    struct perf_event_mmap_page *control;
    const char *data;
    size_t size;
    uint64_t head, tail;
    bool was_full; /* at some look; for the reader to clear */
};

/* `size` is a power of two. poll() wakes for each `wake_bytes`. False with errno set on failure,
 * EPERM meaning that no more memory may be locked. The calling thread must outlive the ring. */
bool ring_open(struct ring *ring, int cpu, size_t size, size_t wake_bytes);
void ring_close(struct ring *ring);

/* Notes how far the kernel has written. */
void ring_look(struct ring *ring);
/* The oldest unread record up to there, or NULL. One that wraps is put together in `spare`;
 * if that is NULL, only the header may be read. */
const struct perf_event_header *ring_peek(const struct ring *ring, void *spare);
/* The eight bytes at this offset of that record. */
uint64_t ring_word(const struct ring *ring, size_t offset);
/* Gives the record's room back to the kernel. */
void ring_consume(struct ring *ring, size_t size);

enum { RECORD_MAX_SIZE = UINT16_MAX + 1 };
