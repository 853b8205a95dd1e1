/* The socket between ptop and its tracer process. Records go one way, and orders the other. */
#pragma once

#include "base/buffer.h"
#include "engine/records/queue.h"

enum order { ORDER_START = 'g', ORDER_STOP = 's' };

/* A record of ours: its text is something that the user should know. */
enum { RECORD_NOTICE = 0x10000 };

/* A zeroed outbox with an `fd` is empty. */
struct outbox {
    int fd;
    struct buffer unsent;
};

/* Stamps the record with the time, unless it has one. */
void outbox_add(struct outbox *outbox, struct record record);
/* Sends what fits. It never blocks, because a stopped thread may be waiting for the tracer. */
void outbox_send(struct outbox *outbox);

/* Moves records from the socket to the queue until no more can come. */
void channel_receive(int fd, struct record_queue *queue);
