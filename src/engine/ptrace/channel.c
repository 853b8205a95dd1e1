#include "engine/ptrace/channel.h"

#include "base/clock.h"
#include "base/cursor.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

/* Both ends are the same program, so a record travels as it is, followed by what it points to. */

static void drop_front(struct buffer *buffer, size_t size)
{
    memmove(buffer->bytes, buffer->bytes + size, buffer->size - size);
    buffer_truncate(buffer, buffer->size - size);
}

void outbox_add(struct outbox *outbox, struct record record)
{
    if (!record.time)
        record.time = clock_now();
    buffer_add(&outbox->unsent, &record, sizeof record);
    if (record.text)
        buffer_add(&outbox->unsent, record.text, strlen(record.text) + 1);
    if (record.type == PERF_RECORD_SAMPLE) {
        buffer_add(&outbox->unsent, record.sample.registers.bytes, record.sample.registers.size);
        buffer_add(&outbox->unsent, record.sample.stack.bytes, record.sample.stack.size);
    }
}

void outbox_send(struct outbox *outbox)
{
    struct buffer *unsent = &outbox->unsent;
    if (!unsent->size)
        return;
    ssize_t sent = send(outbox->fd, unsent->bytes, unsent->size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0 || errno != EAGAIN)
        drop_front(unsent, sent >= 0 ? (size_t)sent : unsent->size);
}

static bool take_record(struct cursor *in, struct record *record)
{
    cursor_read(in, record, sizeof *record);
    if (record->text)
        record->text = cursor_string(in);
    if (record->type == PERF_RECORD_SAMPLE) {
        record->sample.registers.bytes = cursor_take(in, record->sample.registers.size);
        record->sample.stack.bytes = cursor_take(in, record->sample.stack.size);
    }
    return !in->failed;
}

void channel_receive(int fd, struct record_queue *queue)
{
    enum { READ_SIZE = 256 * 1024 };
    SCOPED_VALUE(buffer_deinit) struct buffer received = {0};
    for (ssize_t got = 1; got > 0;) {
        size_t before = received.size;
        char *room = buffer_extend(&received, READ_SIZE);
        got = TEMP_FAILURE_RETRY(read(fd, room, READ_SIZE));
        buffer_truncate(&received, before + (size_t)MAX(got, 0));

        struct cursor in = cursor_over(received.bytes, received.size);
        size_t left = in.left;
        for (struct record record; take_record(&in, &record); left = in.left)
            record_queue_add(queue, &record);
        drop_front(&received, received.size - left);
        record_queue_flush(queue);
    }
}
