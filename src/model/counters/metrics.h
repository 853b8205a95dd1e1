/* The one table of metrics, for `ptop stat` and the screen alike. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The counts that metrics are made of, each with the kind of counter that gives it. */
#define COUNTER_ROLES(X)                                                                           \
    X(BUSY_TIME, "busy-time")                                                                      \
    X(TASK_CLOCK, "task-clock")                                                                    \
    X(CPU_CLOCK, "cpu-clock")                                                                      \
    X(CYCLES, "cycles")                                                                            \
    X(INSTRUCTIONS, "instructions")                                                                \
    X(FRONTEND_STALLS, "stalled-cycles-frontend")                                                  \
    X(BACKEND_STALLS, "stalled-cycles-backend")                                                    \
    X(BRANCHES, "branches")                                                                        \
    X(BRANCH_MISSES, "branch-misses")                                                              \
    X(CACHE_REFERENCES, "cache-references")                                                        \
    X(CACHE_MISSES, "cache-misses")                                                                \
    X(L1D_LOADS, "L1-dcache-loads")                                                                \
    X(L1D_MISSES, "L1-dcache-load-misses")                                                         \
    X(L1I_LOADS, "L1-icache-loads")                                                                \
    X(L1I_MISSES, "L1-icache-load-misses")                                                         \
    X(LLC_LOADS, "LLC-loads")                                                                      \
    X(LLC_MISSES, "LLC-load-misses")                                                               \
    X(DTLB_LOADS, "dTLB-loads")                                                                    \
    X(DTLB_MISSES, "dTLB-load-misses")                                                             \
    X(ITLB_LOADS, "iTLB-loads")                                                                    \
    X(ITLB_MISSES, "iTLB-load-misses")                                                             \
    X(TOTAL_SLOTS, "topdown-total-slots")                                                          \
    X(SLOTS_ISSUED, "topdown-slots-issued")                                                        \
    X(SLOTS_RETIRED, "topdown-slots-retired")                                                      \
    X(FETCH_BUBBLES, "topdown-fetch-bubbles")                                                      \
    X(RECOVERY_BUBBLES, "topdown-recovery-bubbles")                                                \
    X(RETIRING, "topdown-retiring")                                                                \
    X(BAD_SPECULATION, "topdown-bad-spec")                                                         \
    X(FRONTEND_BOUND, "topdown-fe-bound")                                                          \
    X(BACKEND_BOUND, "topdown-be-bound")                                                           \
    X(TRANSACTION_CYCLES, "cycles-t")                                                              \
    X(COMMITTED_CYCLES, "cycles-ct")                                                               \
    X(TRANSACTIONS, "tx-start")                                                                    \
    X(ELISIONS, "el-start")                                                                        \
    X(APERF, "aperf")                                                                              \
    X(SMIS, "smi")                                                                                 \
    X(SWITCHES, "context-switches")                                                                \
    X(MIGRATIONS, "cpu-migrations")                                                                \
    X(FAULTS, "page-faults")

#define AS_ROLE(id, kind) ROLE_##id,
enum counter_role {
    ROLE_NONE,
    COUNTER_ROLES(AS_ROLE)
    /* No counter has these: */
    ROLE_ELAPSED,  /* ns */
    ROLE_CPU_TIME, /* ns, by the first of the three clocks that was counted */
    ROLE_COUNT
};

enum counter_role counter_role_of(const char *kind);

static inline bool role_is_clock(enum counter_role role)
{
    return role >= ROLE_BUSY_TIME && role <= ROLE_CPU_CLOCK;
}

/* How bad a ratio is. */
enum metric_grade { GRADE_FINE, GRADE_NOTABLE, GRADE_POOR, GRADE_BAD };

/* Counts by role: NAN where there is none. A result that is not finite is no metric. */
typedef double metric_formula(const double *counts);

struct metric {
    enum counter_role subject; /* the count beside which it stands */
    const char *unit;          /* as perf words it */
    int decimals;
    bool is_percent;
    /* Either the subject over `divisor`, or, where there is one, the formula. */
    enum counter_role divisor;
    metric_formula *formula;
    double limits[GRADE_BAD]; /* above which it is notable, poor and bad; 0 for never */
    const char *label;        /* of its panel, where the subject's name would not do */
};

/* The table ends with ROLE_NONE. No subject has more than this many. */
extern const struct metric metrics[];
enum { MOST_METRICS = 2 };

/* NAN when a count is missing or a divisor is 0. A percentage runs to 100. */
double metric_compute(const struct metric *metric, const double counts[ROLE_COUNT]);
enum metric_grade metric_grade(const struct metric *metric, double value);
