#include "cli/sampling_options.h"

#include "base/clock.h"
#include "base/text.h"

#include <string.h>

enum { USUAL_MEMORY = 256 << 20, LEAST_MEMORY = 1 << 20 };

static struct error *parse_frequency(void *field, const char *value)
{
    if (strcasecmp(value, "max") != 0)
        return option_positive(field, value);
    *(uint64_t *)field = UINT64_MAX;
    return NULL;
}

static struct error *parse_call_graph(void *field, const char *value)
{
    static const char *const names[] = {[STACKS_AUTO] = "auto",
                                        [STACKS_FRAME_POINTER] = "fp",
                                        [STACKS_DWARF] = "dwarf",
                                        [STACKS_LBR] = "lbr",
                                        [STACKS_NONE] = "none"};
    SCOPED(free) char *copy = xstrdup(value);
    char *size = copy;
    const char *name = text_trim(strsep(&size, ","));
    for (enum stack_method method = 0; method < ARRAY_LENGTH(names); method++) {
        if (strcasecmp(name, names[method]) != 0 || (size && method != STACKS_DWARF))
            continue;
        uint64_t bytes = 0;
        if (size && (!number_parse_size(size, &bytes) || bytes < 8 || bytes > 65536))
            return error_usage("'%s' is not a dump size from 8 to 65528 bytes", size);
        *(struct call_graph *)field =
            (struct call_graph){method, (uint32_t)MIN(bytes, 65528) & ~7U};
        return NULL;
    }
    return error_usage("'%s' is not auto, fp, dwarf[,BYTES], lbr or none", value);
}

static struct error *parse_sampler(void *field, const char *value)
{
    static const char *const names[] = {
        [SAMPLER_AUTO] = "auto", [SAMPLER_PERF] = "perf", [SAMPLER_PTRACE] = "ptrace"};
    size_t choice;
    TRY(option_choose(value, names, ARRAY_LENGTH(names), &choice));
    *(enum sampler_choice *)field = (enum sampler_choice)choice;
    return NULL;
}

static struct error *choose_level(const char **level, const char *letter)
{
    if (*level && strcmp(*level, letter) != 0)
        return error_usage("user mode and the kernel cannot both be all; drop one");
    *level = letter;
    return NULL;
}

struct error *sampling_option_user(void *field, const char *value)
{
    (void)value;
    return choose_level(field, "u");
}

struct error *sampling_option_kernel(void *field, const char *value)
{
    (void)value;
    return choose_level(field, "k");
}

static struct error *parse_memory(void *field, const char *value)
{
    TRY(option_size(field, value));
    return *(uint64_t *)field < LEAST_MEMORY
               ? error_usage("'%s' is too little; give at least 1M", value)
               : NULL;
}

struct error *sampling_option_refresh(void *field, const char *value)
{
    TRY(option_duration(field, value));
    return *(uint64_t *)field < 10 * NS_PER_MS
               ? error_usage("'%s' is too short; give at least 0.01", value)
               : NULL;
}

#define AT(field) offsetof(struct sampling_settings, field)

const struct option_spec scope_options[] = {
    {"uid", 'u', "USER", option_text, AT(live.user), "this user's processes"},
    {"cgroup", 'G', "CGROUP", option_text, AT(live.target.cgroup),
     "this control group and those below it"},
    {0},
};

const struct option_spec sampling_options[] = {
    {"event", 'e', "EVENT,...", option_text_list, AT(live.events),
     "sample these (default: cycles, or cpu-clock without a PMU); see 'ptop list'"},
    {"event-filter", 0, "EXPR", option_text, AT(live.event_filter),
     "a kernel filter for the tracepoints among them"},
    {"all-user", 0, NULL, sampling_option_user, AT(live.level), "sample in user mode only"},
    {"all-kernel", 0, NULL, sampling_option_kernel, AT(live.level), "sample in the kernel only"},
    {"freq", 'F', "HZ", parse_frequency, AT(live.frequency),
     "samples a second, or max (default: 999; fewer past 16 CPUs; 99 by ptrace)"},
    {"count", 'c', "PERIOD", option_positive, AT(live.period),
     "take a sample every PERIOD events instead"},
    {"call-graph", 0, "METHOD", parse_call_graph, AT(live.call_graph),
     "auto (whole stacks; the default), fp, dwarf[,BYTES], lbr or none"},
    {"stacks", 'g', NULL, option_ignore, 0, "take call stacks, which is the default"},
    {"off-cpu", 0, NULL, option_set_true, AT(live.off_cpu), "also measure where threads wait"},
    {"sampler", 0, "auto|perf|ptrace", parse_sampler, AT(sampler),
     "auto (the default) is perf events, or ptrace for a command where they are refused"},
    {"counters", 0, "EVENT,...", option_text, AT(live.counters), "count these for the panels"},
    {"duration", 0, "SECS", option_duration, AT(engine.duration), "stop after this long"},
    {"delay", 'd', "SECS", sampling_option_refresh, AT(engine.refresh),
     "time between refreshes (default: 1)"},
    {"max-memory", 0, "SIZE", parse_memory, AT(engine.max_memory),
     "drop detail from old samples to stay within this (default: 256M)"},
    {"mmap-pages", 'm', "PAGES", option_ignore},
    {"all-cgroups", 0, NULL, option_ignore},
    {"namespaces", 0, NULL, option_ignore},
    {"no-bpf-event", 0, NULL, option_ignore},
    {0},
};

const struct option_spec symbols_flags[] = {
    {"symfs", 0, "DIR", option_text, offsetof(struct symbols_options, symfs),
     "look for binaries and debug files under this folder"},
    {"kallsyms", 0, "FILE", option_text, offsetof(struct symbols_options, kallsyms),
     "take the kernel's names from this copy of /proc/kallsyms"},
    {"vmlinux", 'k', "FILE", option_text, offsetof(struct symbols_options, vmlinux),
     "take the kernel's names and code from this file"},
    {0},
};

void sampling_settings_deinit(struct sampling_settings *settings)
{
    target_deinit(&settings->live.target);
    string_list_deinit(&settings->live.events);
}

void sampling_settle_clock(struct sampling_settings *settings, struct query_settings *query)
{
    settings->live.off_cpu |= query->clock == CLOCK_OFF_CPU || query->clock == CLOCK_WALL;
    if (settings->live.off_cpu && query->clock == CLOCK_UNSAID)
        query->clock = CLOCK_OFF_CPU;
}

struct error *sampling_start(struct sampling_settings *settings, char **command,
                             struct engine **engine)
{
    if (settings->live.frequency && settings->live.period)
        return error_usage("-F and -c each set the rate; give only one");
    if (settings->live.level && settings->live.off_cpu)
        return error_usage("--off-cpu accounts for all of a thread's time, so it cannot leave out "
                           "the kernel or user mode");
    if (!settings->engine.max_memory)
        settings->engine.max_memory = USUAL_MEMORY;
    settings->live.target.command = *command ? command : NULL;
    struct source *source;
    TRY(samplers_create_source(settings->sampler, &settings->live, &source));
    return engine_create(store_create(), source, &settings->engine, engine);
}

enum child_output sampling_child_output(const struct output *output)
{
    bool is_for_a_program = output_is_stdout(output) && strcmp(output->format->name, "text") != 0;
    return is_for_a_program ? CHILD_OUTPUT_TO_STDERR : CHILD_OUTPUT_SHARED;
}
