/* What follows -e, on a hybrid machine that is not at hand. Further parts of an input are files of
 * one of its PMUs. */
#include "engine/events/event.h"
#include "fuzz/fuzz.h"
#include "support/fake_host.h"

#define PMU "/sys/bus/event_source/devices/uncore_imc_0"

void fuzz_make_seeds(void)
{
    fuzz_seed_text("cycles:uppp,{instructions,branch-misses}:kS,L1-dcache-load-misses,r1a8");
    fuzz_seed_text("cpu_core/event=0x3c,umask=1,inv,name='a b',period=1000/u,cpu_atom/cycles/");
    fuzz_seed_text("mem:0x1000/8:rw,sched:sched_*,task-clock/freq=99/,duration_time,cs");
    fuzz_seed_text("uncore_imc/reads,odd=3/" FUZZ_BREAK "config1:0-3,8,60-63" FUZZ_BREAK
                   "event=4,odd=?" FUZZ_BREAK "6.1e-5" FUZZ_BREAK "0,4");
}

static struct fake_host *make_machine(void)
{
    struct fake_host *fake = fake_host_create();
    fake_hybrid(fake);
    fake_pmu(fake, "uncore_imc_0", 20, "cpumask", "0");
    fake_named_event(fake, "uncore_imc_0", "reads", 4, 1);
    fake_file(fake, "300", "/sys/kernel/tracing/events/sched/sched_switch/id");
    return fake;
}

void fuzz_try(struct cursor input)
{
    static const char *const files[] = {PMU "/format/odd", PMU "/events/reads",
                                        PMU "/events/reads.scale", PMU "/cpumask"};
    /* Making it takes far longer than a try. */
    static struct fake_host *fake;
    fake = fake ? fake : make_machine();
    SCOPED(free) char *text = fuzz_text(fuzz_part(&input));
    for (size_t i = 0; i < ARRAY_LENGTH(files); i++) {
        SCOPED(free) char *path = xasprintf("%s%s", fake->host.root, files[i]);
        fuzz_file(path, fuzz_part(&input));
    }
    SCOPED_VALUE(event_list_deinit) struct event_list list = {0};
    if (!fuzz_succeeds(event_list_parse(&list, &fake->host, text)))
        fuzz_require(!list.events.count, "a refused string left events");
    fuzz_succeeds(event_list_filter(&list, 0, "pid > 1"));
    VEC_FOR_EACH (event, &list.events)
        fuzz_require(event->leader <= (size_t)(event - list.events.items),
                     "an event comes before its leader");
}
