/* A machine that is not at hand: a fake perf_event_open, and a /sys in the scratch folder.
 * Each reading of a started event finds that one more second has passed. */
#pragma once

#include "engine/events/host.h"
#include "support/test.h"

enum { FAKE_CORE_TYPE = 4, FAKE_ATOM_TYPE = 10 };

/* How often an event happens, a second and a CPU. Others are unsupported. */
struct fake_rate {
    uint32_t type;
    uint64_t config;
    double per_second;
};

struct fake_event {
    int fd, leader_fd;
    struct perf_event_attr attr;
    struct event_place place;
    double rate;
    bool started, stopped;
    unsigned seconds;
};

struct fake_host {
    struct event_host host;
    VEC(struct fake_rate) rates;
    unsigned counters;    /* of each core; more events are multiplexed, or refused in a group */
    unsigned taken;       /* of those, by the NMI watchdog */
    double share_on_atom; /* of a task's time, on a hybrid CPU */
    bool grows_with_cpu;  /* CPU N counts N + 1 times the rate */
    /* An errno to fail with, or 0. */
    int (*refuse)(const struct perf_event_attr *attr, struct event_place place);

    VEC(struct fake_event) events; /* all that were ever opened */
    unsigned reads, reads_while_counting;
};

/* Two sockets of two cores of two threads: CPUs N and N + 4 share core N % 2 of socket N / 2.
 * It knows the software events, and has no other PMU yet. */
NEVER_NULL struct fake_host *fake_host_create(void);
void fake_host_destroy(struct fake_host *fake);
DEFINE_SCOPED(fake_host_destroy, struct fake_host *)
#define FAKE_HOST(name) SCOPED(fake_host_destroy) struct fake_host *name = fake_host_create()

PRINTF_LIKE(3, 4)
void fake_file(const struct fake_host *fake, const char *text, const char *path_format, ...);
/* With Intel's terms. `cpus_file` is "cpus" or "cpumask", or NULL like `cpus`. */
void fake_pmu(struct fake_host *fake, const char *name, uint32_t type, const char *cpus_file,
              const char *cpus);
/* cpu_core has CPUs 0-3, and cpu_atom 4-7. */
void fake_hybrid(struct fake_host *fake);
void fake_rate(struct fake_host *fake, uint32_t type, uint64_t config, double per_second);
/* Names `event=CONFIG` in sysfs, and gives it a rate. */
void fake_named_event(struct fake_host *fake, const char *pmu, const char *name, uint64_t config,
                      double per_second);

/* Runs a command's main function here, on the words of `arguments`. */
struct run fake_run(struct fake_host *fake, int (*command)(const struct event_host *, int, char **),
                    const char *arguments);
