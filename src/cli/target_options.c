#include "cli/target_options.h"

#define AT(field) offsetof(struct target, field)

const struct option_spec target_options[] = {
    {"all-cpus", 'a', NULL, option_set_true, AT(all_cpus), "the whole machine"},
    {"pid", 'p', "PID,...", option_number_set, AT(pids), "these processes and what they start"},
    {"tid", 't', "TID,...", option_number_set, AT(tids), "these threads"},
    {"cpu", 'C', "CPUS", option_number_set, AT(cpus), "these CPUs, such as 0,2-3"},
    {0},
};
