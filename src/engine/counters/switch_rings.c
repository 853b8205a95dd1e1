#include "engine/counters/switch_rings.h"

#include "engine/events/open.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum { DATA_PAGES = 2 };

/* Read-only, so the kernel overwrites old records and never waits for us. All are bare headers. */
struct ring {
    const struct perf_event_mmap_page *page;
    uint64_t seen; /* records */
};

struct switch_rings {
    const struct event_host *host;
    VEC(int) fds;
    VEC(struct ring) rings;
    size_t page_size;
};

static bool open_on_cpu(struct switch_rings *rings, struct perf_event_attr *attr,
                        const struct number_set *tids, int cpu)
{
    int owner = -1;
    NUMBER_SET_FOR_EACH (tid, tids) {
        int fd = event_open(rings->host, attr, (struct event_place){tid, cpu, -1}, true);
        if (fd < 0 && errno == ESRCH)
            continue;
        if (fd < 0)
            return false;
        VEC_PUSH(&rings->fds, fd);
        if (owner >= 0) {
            if (rings->host->ioctl(rings->host, fd, PERF_EVENT_IOC_SET_OUTPUT, (uintptr_t)owner))
                return false;
            continue;
        }
        void *page = mmap(NULL, (1 + DATA_PAGES) * rings->page_size, PROT_READ, MAP_SHARED, fd, 0);
        if (page == MAP_FAILED)
            return false;
        VEC_PUSH(&rings->rings, (struct ring){page});
        owner = fd;
    }
    return true;
}

struct switch_rings *switch_rings_create(const struct event_host *host,
                                         const struct perf_event_attr *model,
                                         const struct number_set *tids,
                                         const struct number_set *cpus)
{
    struct switch_rings *rings = xcalloc(1, sizeof *rings);
    rings->host = host;
    rings->page_size = (size_t)sysconf(_SC_PAGESIZE);
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .disabled = 1,
        .inherit = model->inherit,
        .enable_on_exec = model->enable_on_exec,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .context_switch = 1,
    };
    NUMBER_SET_FOR_EACH (cpu, cpus) {
        if (!open_on_cpu(rings, &attr, tids, cpu)) {
            switch_rings_destroy(rings);
            return NULL;
        }
    }
    return rings;
}

void switch_rings_destroy(struct switch_rings *rings)
{
    if (!rings)
        return;
    VEC_FOR_EACH (ring, &rings->rings)
        munmap((void *)ring->page, (1 + DATA_PAGES) * rings->page_size);
    VEC_FOR_EACH (fd, &rings->fds)
        close(*fd);
    VEC_FREE(&rings->rings);
    VEC_FREE(&rings->fds);
    free(rings);
}

void switch_rings_control(struct switch_rings *rings, unsigned long request)
{
    VEC_FOR_EACH (fd, &rings->fds)
        rings->host->ioctl(rings->host, *fd, request, 0);
}

uint64_t switch_rings_read(struct switch_rings *rings)
{
    size_t capacity = DATA_PAGES * rings->page_size / sizeof(struct perf_event_header);
    uint64_t switches = 0;
    VEC_FOR_EACH (ring, &rings->rings) {
        const struct perf_event_header *records =
            (const void *)((const char *)ring->page + rings->page_size);
        uint64_t written =
            __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE) / sizeof *records;
        uint64_t fresh = written - ring->seen, kept = MIN(fresh, capacity), outs = 0;
        for (uint64_t i = written - kept; i < written; i++)
            outs += (records[i % capacity].misc & PERF_RECORD_MISC_SWITCH_OUT) != 0;
        /* Ins and outs alternate, but for a task's last turn; so the share of outs among the
         * overwritten records is close to that among the others. */
        switches += kept ? (fresh * outs + kept / 2) / kept : 0;
        ring->seen = written;
    }
    return switches;
}
