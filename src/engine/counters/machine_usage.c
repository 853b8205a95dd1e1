#include "base/clock.h"
#include "base/text.h"
#include "engine/counters/usage.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

struct cpu_usage {
    struct usage last, gain;
    uint64_t idle_ns;
    uint64_t excess_idle_ns; /* by which rounding to ticks has put idle time ahead of the clock */
    uint64_t seen_in;        /* the number of the last reading that had this CPU */
    bool has_gain;
};

struct machine_usage {
    const struct event_host *host;
    bool with_faults;
    uint64_t readings;
    struct usage last, gain;
    VEC(struct cpu_usage) cpus; /* by number */
};

uint64_t usage_field(const char *text, const char *label)
{
    const char *found = text ? strstr(text, label) : NULL;
    if (!found)
        return 0;
    found += strlen(label);
    return strtoull(found + strspn(found, " \t:"), NULL, 10);
}

struct machine_usage *machine_usage_create(const struct event_host *host, bool with_faults)
{
    return xmemdup(&(struct machine_usage){host, with_faults, 1}, sizeof(struct machine_usage));
}

void machine_usage_destroy(struct machine_usage *machine)
{
    if (machine)
        VEC_FREE(&machine->cpus);
    free(machine);
}

/* Busy time is the clock less idle time, which a tickless kernel measures. The other columns are
 * sampled at ticks, and miss work that is done between them. */
static void read_cpu(struct machine_usage *machine, const char *line, uint64_t elapsed)
{
    enum { NUMBER, USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, COLUMNS };
    uint64_t columns[COLUMNS], tick = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    char *at = (char *)line;
    for (size_t i = 0; i < COLUMNS; i++)
        columns[i] = strtoull(at, &at, 10);
    if (columns[NUMBER] > UINT16_MAX)
        return;
    VEC_EXTEND(&machine->cpus, columns[NUMBER] + 1);
    struct cpu_usage *cpu = &machine->cpus.items[columns[NUMBER]];
    struct usage now = {{
        [USAGE_USER_TIME] = (columns[USER] + columns[NICE]) * tick,
        [USAGE_SYSTEM_TIME] = (columns[SYSTEM] + columns[IRQ] + columns[SOFTIRQ]) * tick,
    }};
    cpu->gain = (struct usage){0};
    usage_advance(&cpu->last, &now, &cpu->gain);

    uint64_t idle_ns = MAX((columns[IDLE] + columns[IOWAIT] + columns[STEAL]) * tick, cpu->idle_ns);
    cpu->has_gain = cpu->seen_in + 1 == machine->readings;
    uint64_t idle = cpu->has_gain ? idle_ns - cpu->idle_ns + cpu->excess_idle_ns : 0;
    cpu->gain.of[USAGE_CPU_TIME] = elapsed - MIN(idle, elapsed);
    cpu->excess_idle_ns = MIN(idle - MIN(idle, elapsed), 3 * tick);
    cpu->idle_ns = idle_ns;
    cpu->seen_in = machine->readings;
}

bool machine_usage_read(struct machine_usage *machine, uint64_t elapsed)
{
    SCOPED(free) char *stat = host_value(machine->host, "/proc/stat");
    SCOPED(free)
    char *vmstat = machine->with_faults ? host_value(machine->host, "/proc/vmstat") : NULL;
    machine->readings++;
    if (!stat)
        return false;
    struct usage now = {{
        [USAGE_SWITCHES] = usage_field(stat, "\nctxt "),
        [USAGE_FAULTS] = usage_field(vmstat, "\npgfault "),
        [USAGE_MAJOR_FAULTS] = usage_field(vmstat, "\npgmajfault "),
    }};
    now.of[USAGE_MINOR_FAULTS] = now.of[USAGE_FAULTS] - now.of[USAGE_MAJOR_FAULTS];
    machine->gain = (struct usage){0};
    usage_advance(&machine->last, &now, &machine->gain);
    for (char *rest = stat; rest;) {
        const char *line = text_after(strsep(&rest, "\n"), "cpu");
        if (line && isdigit((unsigned char)*line))
            read_cpu(machine, line, elapsed);
    }
    return true;
}

const struct usage *machine_usage_gain(const struct machine_usage *machine, int cpu)
{
    if (cpu < 0)
        return &machine->gain;
    const struct cpu_usage *usage =
        (size_t)cpu < machine->cpus.count ? &machine->cpus.items[cpu] : NULL;
    return usage && usage->has_gain && usage->seen_in == machine->readings ? &usage->gain : NULL;
}
