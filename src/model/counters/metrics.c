#include "model/counters/metrics.h"

#include "base/memory.h"

#include <math.h>
#include <strings.h>

enum counter_role counter_role_of(const char *kind)
{
#define AS_KIND(id, kind) [ROLE_##id] = (kind),
    static const char *const kinds[] = {COUNTER_ROLES(AS_KIND)};
    for (enum counter_role role = ROLE_NONE + 1; role < ARRAY_LENGTH(kinds); role++)
        if (strcasecmp(kind, kinds[role]) == 0)
            return role;
    return ROLE_NONE;
}

/* Differences of scaled counts can come out a little below zero. NAN stays NAN. */
static double not_negative(double value)
{
    return value < 0 && isfinite(value) ? 0 : value;
}

static double stalls_per_instruction(const double *counts)
{
    return fmax(counts[ROLE_FRONTEND_STALLS], counts[ROLE_BACKEND_STALLS]) /
           counts[ROLE_INSTRUCTIONS];
}

static double wasted_slots(const double *counts)
{
    return not_negative(
        (counts[ROLE_SLOTS_ISSUED] - counts[ROLE_SLOTS_RETIRED] + counts[ROLE_RECOVERY_BUBBLES]) /
        counts[ROLE_TOTAL_SLOTS]);
}

static double remaining_slots(const double *counts)
{
    double used =
        (counts[ROLE_SLOTS_RETIRED] + counts[ROLE_FETCH_BUBBLES]) / counts[ROLE_TOTAL_SLOTS];
    return not_negative(1 - used - wasted_slots(counts));
}

#define DEFINE_SLOT_SHARE(name, role)                                                              \
    static double name(const double *counts)                                                       \
    {                                                                                              \
        return counts[role] / (counts[ROLE_RETIRING] + counts[ROLE_BAD_SPECULATION] +              \
                               counts[ROLE_FRONTEND_BOUND] + counts[ROLE_BACKEND_BOUND]);          \
    }
DEFINE_SLOT_SHARE(retiring, ROLE_RETIRING)
DEFINE_SLOT_SHARE(bad_speculation, ROLE_BAD_SPECULATION)
DEFINE_SLOT_SHARE(frontend_bound, ROLE_FRONTEND_BOUND)
DEFINE_SLOT_SHARE(backend_bound, ROLE_BACKEND_BOUND)

static double aborted_cycles(const double *counts)
{
    return not_negative((counts[ROLE_TRANSACTION_CYCLES] - counts[ROLE_COMMITTED_CYCLES]) /
                        counts[ROLE_CYCLES]);
}

static double cycles_per_transaction(const double *counts)
{
    return counts[ROLE_TRANSACTION_CYCLES] / counts[ROLE_TRANSACTIONS];
}

static double cycles_per_elision(const double *counts)
{
    return counts[ROLE_TRANSACTION_CYCLES] / counts[ROLE_ELISIONS];
}

/* With freeze_on_smi, cycles stand still in an SMI while APERF goes on. */
static double smi_cycles(const double *counts)
{
    double share = not_negative((counts[ROLE_APERF] - counts[ROLE_CYCLES]) / counts[ROLE_APERF]);
    return counts[ROLE_SMIS] == 0 && isfinite(share) ? 0 : share;
}

static double smi_count(const double *counts)
{
    return counts[ROLE_SMIS];
}

#define PLAIN(digits) .decimals = (digits)
#define PERCENT(digits) .decimals = (digits), .is_percent = true
#define MISSES(accesses) PERCENT(2), .divisor = (accesses), .limits = {5, 10, 20}

const struct metric metrics[] = {
    {ROLE_BUSY_TIME, "CPUs utilized", PLAIN(3), .divisor = ROLE_ELAPSED, .label = "CPU"},
    {ROLE_TASK_CLOCK, "CPUs utilized", PLAIN(3), .divisor = ROLE_ELAPSED, .label = "CPU"},
    {ROLE_CPU_CLOCK, "CPUs utilized", PLAIN(3), .divisor = ROLE_ELAPSED, .label = "CPU"},
    {ROLE_INSTRUCTIONS, "insn per cycle", PLAIN(2), .divisor = ROLE_CYCLES, .label = "IPC"},
    {ROLE_INSTRUCTIONS, "stalled cycles per insn", PLAIN(2), .formula = stalls_per_instruction},
    {ROLE_CYCLES, "GHz", PLAIN(3), .divisor = ROLE_CPU_TIME, .label = "GHz"},
    {ROLE_BRANCH_MISSES, "of all branches", MISSES(ROLE_BRANCHES), .label = "branch miss"},
    {ROLE_FRONTEND_STALLS, "frontend cycles idle", PERCENT(2), .divisor = ROLE_CYCLES,
     .limits = {10, 30, 50}, .label = "frontend idle"},
    {ROLE_BACKEND_STALLS, "backend cycles idle", PERCENT(2), .divisor = ROLE_CYCLES,
     .limits = {20, 50, 75}, .label = "backend idle"},

    {ROLE_CACHE_MISSES, "of all cache refs", PERCENT(3), .divisor = ROLE_CACHE_REFERENCES,
     .label = "cache miss"},
    {ROLE_L1D_MISSES, "of all L1-dcache accesses", MISSES(ROLE_L1D_LOADS), .label = "L1d miss"},
    {ROLE_L1I_MISSES, "of all L1-icache accesses", MISSES(ROLE_L1I_LOADS), .label = "L1i miss"},
    {ROLE_LLC_MISSES, "of all LL-cache accesses", MISSES(ROLE_LLC_LOADS), .label = "LLC miss"},
    {ROLE_DTLB_MISSES, "of all dTLB cache accesses", MISSES(ROLE_DTLB_LOADS), .label = "dTLB miss"},
    {ROLE_ITLB_MISSES, "of all iTLB cache accesses", MISSES(ROLE_ITLB_LOADS), .label = "iTLB miss"},

    /* Topdown before Ice Lake, and from it on. */
    {ROLE_SLOTS_RETIRED, "retiring", PERCENT(1), .divisor = ROLE_TOTAL_SLOTS},
    {ROLE_SLOTS_ISSUED, "bad speculation", PERCENT(1), .formula = wasted_slots,
     .limits = {0, 0, 10}},
    {ROLE_FETCH_BUBBLES, "frontend bound", PERCENT(1), .divisor = ROLE_TOTAL_SLOTS,
     .limits = {0, 0, 20}},
    {ROLE_RECOVERY_BUBBLES, "backend bound", PERCENT(1), .formula = remaining_slots,
     .limits = {0, 0, 20}},
    {ROLE_RETIRING, "retiring", PERCENT(1), .formula = retiring},
    {ROLE_BAD_SPECULATION, "bad speculation", PERCENT(1), .formula = bad_speculation,
     .limits = {0, 0, 10}},
    {ROLE_FRONTEND_BOUND, "frontend bound", PERCENT(1), .formula = frontend_bound,
     .limits = {0, 0, 20}},
    {ROLE_BACKEND_BOUND, "backend bound", PERCENT(1), .formula = backend_bound,
     .limits = {0, 0, 20}},

    {ROLE_TRANSACTION_CYCLES, "transactional cycles", PERCENT(2), .divisor = ROLE_CYCLES},
    {ROLE_COMMITTED_CYCLES, "aborted cycles", PERCENT(2), .formula = aborted_cycles},
    {ROLE_TRANSACTIONS, "cycles / transaction", PLAIN(0), .formula = cycles_per_transaction},
    {ROLE_ELISIONS, "cycles / elision", PLAIN(0), .formula = cycles_per_elision},

    {ROLE_SMIS, "SMI cycles%", PERCENT(1), .formula = smi_cycles, .limits = {0, 0, 10}},
    {ROLE_SMIS, "SMI#", PLAIN(0), .formula = smi_count},
    {ROLE_NONE},
};

double metric_compute(const struct metric *metric, const double counts[ROLE_COUNT])
{
    double value = metric->formula ? metric->formula(counts)
                                   : counts[metric->subject] / counts[metric->divisor];
    if (!isfinite(value) || isnan(counts[metric->subject]))
        return NAN;
    return metric->is_percent ? 100 * value : value;
}

enum metric_grade metric_grade(const struct metric *metric, double value)
{
    enum metric_grade grade = GRADE_BAD;
    while (grade > GRADE_FINE &&
           !(metric->limits[grade - 1] > 0 && value > metric->limits[grade - 1]))
        grade--;
    return grade;
}
