#include "engine/kept_output.h"

#include "base/file.h"
#include "base/number.h"
#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <string.h>
#include <unistd.h>

enum { HEAD_SIZE = KEPT_OUTPUT_LIMIT / 8, DROP_SIZE = KEPT_OUTPUT_LIMIT / 4 };

struct kept_output {
    int reading_end, writing_end, stop;
    struct worker thread;
    pthread_mutex_t mutex;
    struct buffer bytes;
    uint64_t dropped; /* after the first HEAD_SIZE bytes */
};

struct error *kept_output_create(struct kept_output **out, int *command_fd)
{
    struct kept_output *output = *out = xmalloc(sizeof *output);
    *output = (struct kept_output){-1, -1, -1, .mutex = PTHREAD_MUTEX_INITIALIZER};
    struct winsize size = {.ws_row = 24, .ws_col = 80};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    struct termios raw = {0};
    cfmakeraw(&raw);
    if (openpty(&output->reading_end, &output->writing_end, NULL, &raw, &size) != 0)
        return error_hint(error_errno(errno, "cannot open a terminal for the command's output"),
                          "use --stdio or 'ptop record', which need none");
    fcntl(output->reading_end, F_SETFD, FD_CLOEXEC);
    fcntl(output->writing_end, F_SETFD, FD_CLOEXEC);
    fcntl(output->reading_end, F_SETFL, O_NONBLOCK);
    *command_fd = output->writing_end;
    return wakeup_open(&output->stop);
}

static bool read_some(struct kept_output *output)
{
    char chunk[16384];
    ssize_t size = read(output->reading_end, chunk, sizeof chunk);
    if (size <= 0)
        return false;
    LOCK_SCOPE(&output->mutex);
    struct buffer *bytes = &output->bytes;
    buffer_add(bytes, chunk, (size_t)size);
    if (bytes->size > KEPT_OUTPUT_LIMIT) {
        memmove(bytes->bytes + HEAD_SIZE, bytes->bytes + HEAD_SIZE + DROP_SIZE,
                bytes->size - HEAD_SIZE - DROP_SIZE);
        buffer_truncate(bytes, bytes->size - DROP_SIZE);
        output->dropped += DROP_SIZE;
    }
    return true;
}

static void keep_reading(void *argument)
{
    struct kept_output *output = argument;
    struct pollfd waits[] = {{output->reading_end, POLLIN}, {output->stop, POLLIN}};
    while (poll(waits, 2, -1) <= 0 || !waits[1].revents)
        read_some(output);
    /* Bounded, since a child that outlives the command may write for ever. */
    for (int reads = 0; reads < 256 && read_some(output); reads++)
        continue;
}

struct error *kept_output_start(struct kept_output *output)
{
    return worker_start(&output->thread, "ptop-output", keep_reading, output);
}

void kept_output_destroy(struct kept_output *output, FILE *out)
{
    if (!output)
        return;
    worker_stop(&output->thread, output->stop);
    const char *bytes = buffer_text(&output->bytes);
    size_t head = MIN(output->bytes.size, HEAD_SIZE);
    fwrite(bytes, 1, head, out);
    if (output->dropped)
        fprintf(out, "\n[ptop left out %s bytes here]\n", number_grouped(output->dropped).text);
    fwrite(bytes + head, 1, output->bytes.size - head, out);
    fflush(out);
    scoped_close(&output->reading_end);
    scoped_close(&output->writing_end);
    scoped_close(&output->stop);
    buffer_deinit(&output->bytes);
    free(output);
}

char *kept_output_tail(struct kept_output *output, size_t limit)
{
    LOCK_SCOPE(&output->mutex);
    size_t size = MIN(output->bytes.size, limit), length = 0;
    char *tail = xmalloc(size + 1);
    for (size_t at = output->bytes.size - size; at < output->bytes.size; at++)
        if (output->bytes.bytes[at])
            tail[length++] = output->bytes.bytes[at];
    tail[length] = '\0';
    return tail;
}
