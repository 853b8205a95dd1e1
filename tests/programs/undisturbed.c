/* Programs that notice when a stop disturbs them.
 *   undisturbed busy SECONDS   waits in epoll, handles signals and makes large blocking transfers
 *   undisturbed signalled      has a handled signal and an ignored one come during long writes
 * The first creates the file "ready" when it is at work. Both write what they saw to "verdict". */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum { SIZE = 1 << 20 };
enum method { WRITE, WRITEV, SEND, SENDMSG };

static char pattern[SIZE];
static atomic_bool is_over;
static atomic_long interrupted, cut_short, garbled, waits, transfers, raised, handled;

static void spin(unsigned steps)
{
    for (volatile unsigned left = steps; left; left--)
        continue;
}

static void count_signal(int number)
{
    (void)number;
    handled++;
}

static void *wait_in_epoll(void *unused)
{
    int poller = epoll_create1(0);
    for (struct epoll_event event; !is_over; waits++) {
        spin((unsigned)waits % 16 * 20000);
        interrupted += epoll_wait(poller, &event, 1, 1) < 0;
    }
    return unused;
}

static void *take_signals(void *unused)
{
    for (; !is_over; raised++) {
        raise(SIGUSR1);
        spin(2000);
        if (raised % 64 == 0)
            usleep(500);
    }
    return unused;
}

struct link {
    enum method method;
    int ends[2];
};

static ssize_t send_pattern(const struct link *link)
{
    struct iovec parts[] = {{pattern, 1000},
                            {pattern, 0},
                            {pattern + 1000, SIZE / 2 - 1000},
                            {pattern + SIZE / 2, SIZE / 2}};
    int fd = link->ends[1];
    switch (link->method) {
    case WRITE:
        return write(fd, pattern, SIZE);
    case WRITEV:
        return writev(fd, parts, 4);
    case SEND:
        return send(fd, pattern, SIZE, MSG_NOSIGNAL);
    default:
        return sendmsg(fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 4}, 0);
    }
}

static void *check_arrivals(void *argument)
{
    const struct link *link = argument;
    char *bytes = malloc(SIZE);
    for (size_t at = 0;;) {
        ssize_t got = link->method == SEND ? recv(link->ends[0], bytes, SIZE, MSG_WAITALL)
                                           : read(link->ends[0], bytes, SIZE - at);
        if (got <= 0) {
            interrupted += got < 0;
            garbled += at != 0;
            break;
        }
        cut_short += link->method == SEND && got != SIZE;
        garbled += (size_t)got > SIZE - at || memcmp(bytes, pattern + at, (size_t)got) != 0;
        at = (at + (size_t)got) % SIZE;
    }
    free(bytes);
    return NULL;
}

static void *keep_sending(void *argument)
{
    struct link *link = argument;
    if (link->method < SEND ? pipe(link->ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, link->ends))
        abort();
    pthread_t reader;
    pthread_create(&reader, NULL, check_arrivals, link);
    for (; !is_over; transfers++)
        cut_short += send_pattern(link) != SIZE;
    close(link->ends[1]);
    pthread_join(reader, NULL);
    return NULL;
}

static void stay_busy(double seconds)
{
    struct link links[] = {{WRITE}, {WRITEV}, {SEND}, {SENDMSG}};
    pthread_t threads[6];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, keep_sending, &links[i]);
    pthread_create(&threads[4], NULL, wait_in_epoll, NULL);
    pthread_create(&threads[5], NULL, take_signals, NULL);
    while ((double)clock() / CLOCKS_PER_SEC < seconds) {
        interrupted += usleep(10000) != 0;
        if (transfers > 50)
            close(creat("ready", 0600));
    }
    is_over = true;
    for (int i = 0; i < 6; i++)
        pthread_join(threads[i], NULL);
}

struct race {
    int ends[2];
    pthread_t writer;
    int signal_number;
    atomic_size_t arrived;
    atomic_bool has_returned;
};

enum { LONG_SIZE = 64 << 20 };

/* The signal comes half way, by when a sampler has almost surely met the write. */
static void *read_and_signal(void *argument)
{
    struct race *race = argument;
    static char bytes[1 << 16];
    for (ssize_t got; (got = read(race->ends[0], bytes, sizeof bytes)) > 0;) {
        size_t before = atomic_fetch_add(&race->arrived, (size_t)got);
        if (before >= LONG_SIZE / 2 || race->arrived < LONG_SIZE / 2)
            continue;
        pthread_kill(race->writer, race->signal_number);
        while (race->signal_number == SIGUSR1 && !race->has_returned)
            usleep(100);
    }
    return NULL;
}

static void write_under_signals(void)
{
    char *zeros = calloc(1, LONG_SIZE);
    for (; transfers < 8; transfers++) {
        struct race race = {.writer = pthread_self(),
                            .signal_number = transfers % 2 ? SIGUSR1 : SIGWINCH};
        pthread_t reader;
        if (pipe(race.ends) != 0 || pthread_create(&reader, NULL, read_and_signal, &race) != 0)
            abort();
        ssize_t written = write(race.ends[1], zeros, LONG_SIZE);
        race.has_returned = true;
        close(race.ends[1]);
        pthread_join(reader, NULL);
        close(race.ends[0]);
        raised += race.signal_number == SIGUSR1;
        garbled += (size_t)written != race.arrived;
        cut_short += race.signal_number == SIGWINCH && written != LONG_SIZE;
    }
    free(zeros);
}

int main(int argc, char **argv)
{
    for (uint32_t i = 0; i < SIZE; i++)
        pattern[i] = (char)(i * 2654435761U >> 24);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count_signal}, NULL);
    if (argc > 2)
        stay_busy(strtod(argv[2], NULL));
    else
        write_under_signals();
    FILE *verdict = fopen("verdict.new", "w");
    fprintf(verdict, "%ld interrupted, %ld cut short, %ld garbled, %ld signals lost\n",
            (long)interrupted, (long)cut_short, (long)garbled, raised - handled);
    fclose(verdict);
    return rename("verdict.new", "verdict");
}
