#include "support/fake_host.h"

#include "base/clock.h"
#include "base/file.h"
#include "engine/events/pmu.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct fake_host *fake_of(const struct event_host *host)
{
    return (struct fake_host *)host;
}

static struct fake_event *event_of(struct fake_host *fake, int fd)
{
    for (size_t i = fake->events.count; i-- > 0;)
        if (fake->events.items[i].fd == fd)
            return &fake->events.items[i];
    test_fail("descriptor %d is no event", fd);
}

/* The type of the core PMU on which it needs a counter, or 0. */
static uint32_t core_type(const struct perf_event_attr *attr)
{
    if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE)
        return attr->config >> 32 ? (uint32_t)(attr->config >> 32) : FAKE_CORE_TYPE;
    return attr->type == FAKE_CORE_TYPE || attr->type == FAKE_ATOM_TYPE ? attr->type : 0;
}

static unsigned group_needs(const struct fake_host *fake, const struct fake_event *leader)
{
    unsigned needs = 0;
    for (const struct fake_event *event = leader; event <= &VEC_LAST(&fake->events); event++)
        needs += event->leader_fd == leader->fd && core_type(&event->attr);
    return needs;
}

static int refusal(struct fake_host *fake, const struct perf_event_attr *attr,
                   struct event_place place, double *rate)
{
    int errnum = fake->refuse ? fake->refuse(attr, place) : 0;
    if (errnum)
        return errnum;
    *rate = attr->type == PERF_TYPE_SOFTWARE ? 0 : -1;
    VEC_FOR_EACH (known, &fake->rates)
        if (known->type == attr->type && known->config == attr->config)
            *rate = known->per_second;
    uint32_t core = core_type(attr);
    bool is_on_wrong_core = fake->share_on_atom > 0 && core && place.cpu >= 0 &&
                            (core == FAKE_ATOM_TYPE) != (place.cpu >= 4);
    if (*rate < 0 || is_on_wrong_core)
        return ENOENT;
    if (place.group_fd < 0)
        return 0;
    const struct fake_event *leader = event_of(fake, place.group_fd);
    bool spans_cores = core && core_type(&leader->attr) && core != core_type(&leader->attr);
    bool is_elsewhere = leader->place.cpu != place.cpu || leader->place.pid != place.pid;
    return spans_cores || is_elsewhere || (core && group_needs(fake, leader) >= fake->counters)
               ? EINVAL
               : 0;
}

static int fake_open(const struct event_host *host, struct perf_event_attr *attr,
                     struct event_place place)
{
    struct fake_host *fake = fake_of(host);
    double rate = 0;
    int errnum = refusal(fake, attr, place, &rate);
    if (errnum) {
        errno = errnum;
        return -1;
    }
    int fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (fake->grows_with_cpu && attr->type != PERF_TYPE_SOFTWARE)
        rate *= place.cpu + 1;
    if (fd >= 0)
        VEC_PUSH(&fake->events, (struct fake_event){fd, place.group_fd < 0 ? fd : place.group_fd,
                                                    *attr, place, rate, attr->enable_on_exec});
    return fd;
}

static double running_share(const struct fake_host *fake, const struct fake_event *leader)
{
    uint32_t core = 0;
    for (const struct fake_event *event = leader; !core && event <= &VEC_LAST(&fake->events);
         event++)
        core = event->leader_fd == leader->fd ? core_type(&event->attr) : 0;
    if (!core)
        return 1;
    unsigned room = fake->counters - fake->taken, rivals = 0;
    if (group_needs(fake, leader) > room)
        return 0;
    VEC_FOR_EACH (event, &fake->events)
        rivals += core_type(&event->attr) == core && event->place.cpu == leader->place.cpu &&
                  event->place.pid == leader->place.pid;
    double share = rivals > room ? (double)room / rivals : 1;
    if (leader->place.cpu >= 0)
        return share;
    return share * (core == FAKE_ATOM_TYPE ? fake->share_on_atom : 1 - fake->share_on_atom);
}

static ssize_t fake_read(const struct event_host *host, int fd, void *bytes, size_t size)
{
    struct fake_host *fake = fake_of(host);
    struct fake_event *leader = event_of(fake, fd);
    assert_that(leader->leader_fd == fd, "a group must be read through its leader");
    fake->reads++;
    fake->reads_while_counting += !leader->stopped;
    leader->seconds += leader->started;
    double running = leader->seconds * running_share(fake, leader);

    SCOPED(vec) VEC(uint64_t) words = {0};
    VEC_PUSH(&words, (uint64_t)(leader->rate * running + 0.5));
    VEC_PUSH(&words, leader->seconds * NS_PER_SECOND);
    VEC_PUSH(&words, (uint64_t)(running * 1e9 + 0.5));
    if (leader->attr.read_format & PERF_FORMAT_GROUP) {
        for (const struct fake_event *event = leader; event <= &VEC_LAST(&fake->events); event++)
            if (event->leader_fd == fd)
                VEC_PUSH(&words, (uint64_t)(event->rate * running + 0.5));
        words.items[0] = words.count - 3;
    }
    if (size < words.count * sizeof(uint64_t)) {
        errno = ENOSPC;
        return -1;
    }
    memcpy(bytes, words.items, words.count * sizeof(uint64_t));
    return (ssize_t)(words.count * sizeof(uint64_t));
}

static int fake_ioctl(const struct event_host *host, int fd, unsigned long request,
                      uintptr_t argument)
{
    (void)argument;
    struct fake_event *event = event_of(fake_of(host), fd);
    event->started |= request == PERF_EVENT_IOC_ENABLE;
    event->stopped |= request == PERF_EVENT_IOC_DISABLE;
    return 0;
}

void fake_file(const struct fake_host *fake, const char *text, const char *path_format, ...)
{
    char path[PATH_MAX];
    int root = snprintf(path, sizeof path, "%s", fake->host.root);
    va_list args;
    va_start(args, path_format);
    vsnprintf(path + root, sizeof path - (size_t)root, path_format, args);
    va_end(args);
    for (char *slash = path + root; slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0755);
        *slash = '/';
    }
    SCOPED(free) char *line = xasprintf("%s\n", text);
    write_file(path, line);
}

static void fake_number(const struct fake_host *fake, int cpu, const char *name, unsigned number)
{
    SCOPED(free) char *text = xasprintf("%u", number);
    fake_file(fake, text, "/sys/devices/system/cpu/cpu%d/%s", cpu, name);
}

struct fake_host *fake_host_create(void)
{
    char *root = xstrdup("host-XXXXXX");
    assert_non_null(mkdtemp(root));
    struct fake_host *fake = xcalloc(1, sizeof *fake);
    fake->host = (struct event_host){root, fake_open, fake_read, fake_ioctl};
    fake->counters = 8;
    fake_file(fake, "0-7", "/sys/devices/system/cpu/online");
    for (int cpu = 0; cpu < 8; cpu++) {
        unsigned core = (unsigned)cpu % 4;
        fake_number(fake, cpu, "topology/physical_package_id", core / 2);
        fake_number(fake, cpu, "topology/core_id", core % 2);
        fake_number(fake, cpu, core / 2 ? "node1/id" : "node0/id", 0);
    }
    fake_file(fake, "1", PMU_FOLDER "/software/type");
    fake_rate(fake, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, 1e9);
    fake_rate(fake, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 1e9);
    return fake;
}

void fake_host_destroy(struct fake_host *fake)
{
    free((char *)fake->host.root);
    VEC_FREE(&fake->rates);
    VEC_FREE(&fake->events);
    free(fake);
}

void fake_pmu(struct fake_host *fake, const char *name, uint32_t type, const char *cpus_file,
              const char *cpus)
{
    static const char *const terms[][2] = {
        {"event", "config:0-7,32-35"}, {"umask", "config:8-15"},  {"any", "config:21"},
        {"inv", "config:23"},          {"cmask", "config:24-31"}, {"ldlat", "config1:0-15"},
    };
    SCOPED(free) char *number = xasprintf("%u", type);
    fake_file(fake, number, PMU_FOLDER "/%s/type", name);
    if (cpus_file)
        fake_file(fake, cpus, PMU_FOLDER "/%s/%s", name, cpus_file);
    for (size_t i = 0; i < ARRAY_LENGTH(terms); i++)
        fake_file(fake, terms[i][1], PMU_FOLDER "/%s/format/%s", name, terms[i][0]);
}

void fake_hybrid(struct fake_host *fake)
{
    fake_pmu(fake, "cpu_core", FAKE_CORE_TYPE, "cpus", "0-3");
    fake_pmu(fake, "cpu_atom", FAKE_ATOM_TYPE, "cpus", "4-7");
    fake->share_on_atom = 0.25;
}

void fake_rate(struct fake_host *fake, uint32_t type, uint64_t config, double per_second)
{
    VEC_PUSH(&fake->rates, (struct fake_rate){type, config, per_second});
}

void fake_named_event(struct fake_host *fake, const char *pmu, const char *name, uint64_t config,
                      double per_second)
{
    SCOPED(free) char *terms = xasprintf("event=%#x", (unsigned)config);
    fake_file(fake, terms, PMU_FOLDER "/%s/events/%s", pmu, name);
    fake_rate(fake, (uint32_t)host_number(&fake->host, 0, PMU_FOLDER "/%s/type", pmu), config,
              per_second);
}

/* Sends a descriptor to a file, and returns a copy of what it was. */
static int divert(int fd, const char *path)
{
    SCOPED(close) int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    int saved = fcntl(fd, F_DUPFD_CLOEXEC, 3);
    dup2(file, fd);
    return saved;
}

static char *restore(int fd, int saved, const char *path)
{
    dup2(saved, fd);
    close(saved);
    struct buffer text = {0};
    assert_ok(file_read(path, SIZE_MAX, &text));
    return buffer_release(&text);
}

struct run fake_run(struct fake_host *fake, int (*command)(const struct event_host *, int, char **),
                    const char *arguments)
{
    SCOPED_VALUE(string_list_deinit) string_list words = {0};
    string_list_add(&words, "ptop");
    string_list_split(&words, arguments, ' ');
    VEC_PUSH(&words, NULL);
    fake->events.count = fake->reads = fake->reads_while_counting = 0;
    int out = divert(STDOUT_FILENO, "fake.out"), err = divert(STDERR_FILENO, "fake.err");
    struct run result = {command(&fake->host, (int)words.count - 1, words.items)};
    fflush(stdout);
    result.out = restore(STDOUT_FILENO, out, "fake.out");
    result.err = restore(STDERR_FILENO, err, "fake.err");
    return result;
}
