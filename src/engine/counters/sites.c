#include "engine/counters/sites.h"

#include "base/file.h"
#include "base/text.h"

#define CPU_FOLDER "/sys/devices/system/cpu/cpu%d"

static int32_t node_of(const struct event_host *host, int cpu)
{
    SCOPED_VALUE(string_list_deinit) string_list names = {0};
    host_list(host, &names, CPU_FOLDER, cpu);
    uint64_t node;
    VEC_FOR_EACH (name, &names)
        if (text_after(*name, "node") && number_parse(text_after(*name, "node"), &node))
            return (int32_t)node;
    return 0; /* a kernel without NUMA */
}

uint32_t sites_add_cpu(struct counter_log *log, const struct event_host *host, int cpu,
                       bool with_topology)
{
    struct counter_site site = COUNTER_SITE_NOWHERE;
    site.cpu = cpu;
    if (with_topology) {
        /* Firmware that tells no package or die gives -1: then there is only one. */
        long socket = host_number(host, 0, CPU_FOLDER "/topology/physical_package_id", cpu);
        long die = host_number(host, 0, CPU_FOLDER "/topology/die_id", cpu);
        site.socket = (int32_t)MAX(socket, 0);
        site.die = (int32_t)MAX(die, 0);
        site.core = (int32_t)host_number(host, cpu, CPU_FOLDER "/topology/core_id", cpu);
        site.node = node_of(host, cpu);
    }
    return counter_log_add_site(log, site);
}

uint32_t sites_add_thread(struct counter_log *log, pid_t tid)
{
    SCOPED(free) char *comm = file_read_value("/proc/%d/comm", tid);
    struct counter_site site = COUNTER_SITE_NOWHERE;
    site.tid = tid;
    site.comm = comm;
    return counter_log_add_site(log, site);
}

uint32_t sites_whole(struct counter_log *log)
{
    VEC_FOR_EACH (site, &log->sites)
        if (site->cpu < 0 && site->tid < 0)
            return (uint32_t)(site - log->sites.items);
    return counter_log_add_site(log, COUNTER_SITE_NOWHERE);
}

struct error *sites_cpus(const struct event_host *host, const struct target *target,
                         struct number_set *cpus)
{
    SCOPED(free) char *list = host_value(host, "/sys/devices/system/cpu/online");
    if (!list)
        return target_cpus(target, cpus);
    SCOPED_VALUE(number_set_deinit) struct number_set online = {0};
    TRY(number_set_parse(&online, list));
    NUMBER_SET_FOR_EACH (cpu, &online)
        if (!target->cpus.ranges.count || number_set_has(&target->cpus, (uint32_t)cpu))
            number_set_add(cpus, (uint32_t)cpu, (uint32_t)cpu);
    return NULL;
}
