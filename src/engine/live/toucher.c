#include "engine/live/toucher.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/thread.h"

#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

enum { REACH = 64 * 1024, MOST_REMEMBERED = 65536 };

struct request {
    uint64_t address;
    int64_t tid;
};

struct toucher {
    struct map tried;
    int sending_end; /* -1 until the thread is needed */
};

/* Where the stack that holds `address` ends, or 0. A page of a file, a device or a region that
 * its owner fills on demand might do something when read, so only plain memory qualifies. */
static uint64_t end_of_stack(pid_t tid, uint64_t address)
{
    SCOPED(free) char *path = xasprintf("/proc/%d/maps", tid);
    SCOPED(fclose) FILE *maps = fopen(path, "re");
    SCOPED(free) char *line = NULL;
    for (size_t size = 0; maps && getline(&line, &size, maps) > 0;) {
        char *rest;
        uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        if (address >= end)
            continue;
        /* The page below is the one that the copy reached, so it must be the same stack. */
        const char *name = text_after(rest, " rw-p 00000000 00:00 0");
        name = name ? text_trim(line + (name - line)) : NULL;
        bool is_plain =
            name && (!*name || text_after(name, "[stack") || text_after(name, "[anon:"));
        return address > start && is_plain ? end : 0;
    }
    return 0;
}

static void touch(struct request request)
{
    pid_t tid = (pid_t)request.tid;
    uint64_t page = (uint64_t)getpagesize(),
             end = MIN(end_of_stack(tid, request.address), request.address + REACH);
    char byte;
    for (uint64_t at = request.address; at < end; at += page)
        if (process_vm_readv(tid, &(struct iovec){&byte, 1}, 1, &(struct iovec){(void *)at, 1}, 1,
                             0) != 1)
            return;
}

static void serve(void *argument)
{
    SCOPED(close) int requests = (int)(intptr_t)argument;
    for (struct request request; read(requests, &request, sizeof request) == sizeof request;)
        touch(request);
}

/* The thread is never joined: a read may hang for as long as the process wills. */
static bool start(struct toucher *toucher)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    struct worker worker;
    SCOPED(error_destroy)
    struct error *error = worker_start(&worker, "ptop-touch", serve, (void *)(intptr_t)ends[0]);
    if (error)
        close(ends[0]);
    else
        pthread_detach(worker.thread);
    toucher->sending_end = ends[1];
    return !error;
}

struct toucher *toucher_create(void)
{
    struct toucher *toucher = xcalloc(1, sizeof *toucher);
    toucher->sending_end = -1;
    return toucher;
}

void toucher_destroy(struct toucher *toucher)
{
    if (!toucher)
        return;
    scoped_close(&toucher->sending_end);
    map_deinit(&toucher->tried);
    free(toucher);
}

void toucher_request(struct toucher *toucher, pid_t tid, uint64_t address)
{
    uint64_t key = hash_pair((uint64_t)tid, address);
    if (map_find(&toucher->tried, key) || (toucher->sending_end < 0 && !start(toucher)))
        return;
    if (toucher->tried.count >= MOST_REMEMBERED)
        map_deinit(&toucher->tried);
    struct request request = {address, tid};
    if (send(toucher->sending_end, &request, sizeof request, MSG_DONTWAIT | MSG_NOSIGNAL) > 0)
        map_at(&toucher->tried, key);
}
