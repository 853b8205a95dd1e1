/* The things by which samples are told apart: the levels of the tree, the columns of a report. */
#pragma once

#include "base/error.h"
#include "model/walk.h"

/* id, name, other name, heading, filter prefix or NULL, traits, help */
#define SORT_KEYS(X)                                                                               \
    X(COMM, comm, "command", "Command", "comm", 0, "thread name")                                  \
    X(PID, pid, "tgid", "Pid", "pid", KEY_IS_NUMBER, "process")                                    \
    X(TID, tid, "thread", "Tid", "tid", KEY_IS_NUMBER, "thread")                                   \
    X(CPU, cpu, NULL, "CPU", "cpu", KEY_IS_NUMBER, "processor")                                    \
    X(CGROUP, cgroup, NULL, "Cgroup", "cgroup", 0, "container, systemd unit or control group")     \
    X(FILE, file, NULL, "File", "file", 0, "input file, where several are opened together")        \
    X(DSO, dso, NULL, "Shared Object", "dso", KEY_OF_CODE, "program or library")                   \
    X(SYMBOL, symbol, "sym", "Symbol", "sym", KEY_OF_CODE, "function")                             \
    X(SRCFILE, srcfile, NULL, "Source File", "srcfile", KEY_OF_CODE | KEY_NEEDS_LINES,             \
      "source file")                                                                               \
    X(SRCLINE, srcline, NULL, "Source:Line", "srcline", KEY_OF_CODE | KEY_NEEDS_LINES,             \
      "source line")                                                                               \
    X(SOCKET, socket, NULL, "Socket", "socket", KEY_IS_NUMBER | KEY_OF_EXTRA, "processor socket")  \
    X(PARENT, parent, NULL, "Parent symbol", "parent", KEY_OF_EXTRA,                               \
      "nearest caller that --parent matches")                                                      \
    X(TIME, time, NULL, "Time", NULL, KEY_OF_EXTRA, "time, in steps of --time-quantum")            \
    X(DSO_FROM, dso_from, NULL, "Source Shared Object", "dso_from", KEY_OF_CODE | KEY_OF_BRANCH,   \
      "library that a branch leaves")                                                              \
    X(SYMBOL_FROM, symbol_from, NULL, "Source Symbol", "symbol_from", KEY_OF_CODE | KEY_OF_BRANCH, \
      "function that a branch leaves")                                                             \
    X(SRCLINE_FROM, srcline_from, NULL, "From Source:Line", "srcline_from",                        \
      KEY_OF_CODE | KEY_OF_BRANCH | KEY_NEEDS_LINES, "line that a branch leaves")                  \
    X(DSO_TO, dso_to, NULL, "Target Shared Object", "dso_to", KEY_OF_BRANCH,                       \
      "library that a branch leads to")                                                            \
    X(SYMBOL_TO, symbol_to, NULL, "Target Symbol", "symbol_to", KEY_OF_BRANCH,                     \
      "function that a branch leads to")                                                           \
    X(SRCLINE_TO, srcline_to, NULL, "To Source:Line", "srcline_to",                                \
      KEY_OF_BRANCH | KEY_NEEDS_LINES, "line that a branch leads to")                              \
    X(MISPREDICT, mispredict, NULL, "Branch Mispredicted", "mispredict", KEY_OF_BRANCH,            \
      "whether a branch was mispredicted")                                                         \
    X(CYCLES, cycles, NULL, "Basic Block Cycles", "cycles", KEY_IS_NUMBER | KEY_OF_BRANCH,         \
      "cycles since the branch before")                                                            \
    X(BRANCH_TYPE, branch_type, NULL, "Branch Type", "branch_type", KEY_OF_BRANCH,                 \
      "call, return, conditional and so on")                                                       \
    X(WEIGHT, local_weight, "weight", "Local Weight", "weight", KEY_IS_NUMBER | KEY_OF_MEMORY,     \
      "cost of one memory access")                                                                 \
    X(LEVEL, mem, NULL, "Memory access", "mem", KEY_OF_MEMORY,                                     \
      "cache or memory that served an access")                                                     \
    X(DATA_SYMBOL, symbol_daddr, NULL, "Data Symbol", "symbol_daddr", KEY_OF_MEMORY,               \
      "variable that was accessed")                                                                \
    X(DATA_OBJECT, dso_daddr, NULL, "Data Object", "dso_daddr", KEY_OF_MEMORY,                     \
      "mapping that was accessed")                                                                 \
    X(SNOOP, snoop, NULL, "Snoop", "snoop", KEY_OF_MEMORY, "what other caches answered")           \
    X(TLB, tlb, NULL, "TLB access", "tlb", KEY_OF_MEMORY, "how an address was translated")         \
    X(LOCKED, locked, NULL, "Locked", "locked", KEY_OF_MEMORY, "whether an access was locked")

enum sort_key {
#define AS_ENUM(id, ...) SORT_##id,
    SORT_KEYS(AS_ENUM)
#undef AS_ENUM
        SORT_KEY_COUNT
};

enum sort_key_traits {
    KEY_IS_NUMBER = 1,
    KEY_OF_CODE = 2, /* depends on the step of the stack, and on nothing else of a cell */
    KEY_NEEDS_LINES = 4,
    /* Only `ptop report` fills these; see struct extra. */
    KEY_OF_EXTRA = 8,
    KEY_OF_BRANCH = 16,
    KEY_OF_MEMORY = 32,
    KEY_OF_REPORT = KEY_OF_EXTRA | KEY_OF_BRANCH | KEY_OF_MEMORY,
};

/* One sample, seen at one step of its stack. */
struct sample_point {
    const struct store *store;
    const struct cell *cell;
    struct walk code;
};

/* What a key is for one sample. The strings last as long as the store and the arena. */
struct key_value {
    enum sort_key key;
    const char *text;       /* as shown */
    const char *full_text;  /* a function's full name; for other keys the same as `text` */
    const char *short_text; /* a function's short name, even if that is ambiguous; else NULL */
    const char *detail;     /* a thread's name beside its number, a function's object; or "" */
    int64_t number;         /* for KEY_IS_NUMBER; -1 when unknown */
    bool in_kernel;         /* for the function that a branch leads to */
};

struct sort_key_info {
    const char *name, *other_name, *heading, *filter_prefix, *help;
    unsigned traits;
    /* Equal for equal values, in every store. */
    uint64_t (*identify)(const struct sample_point *point);
    /* Sets `text`, and what else applies. Call it through sort_key_value. */
    struct key_value (*describe)(const struct sample_point *point, struct arena *arena);
};
extern const struct sort_key_info sort_keys[SORT_KEY_COUNT];

static inline struct key_value sort_key_value(enum sort_key key, const struct sample_point *point,
                                              struct arena *arena)
{
    struct key_value value = sort_keys[key].describe(point, arena);
    value.key = key;
    value.full_text = value.full_text ? value.full_text : value.text;
    value.detail = value.detail ? value.detail : "";
    return value;
}

/* Whether the store's samples have a value for this key. */
bool sort_key_applies(enum sort_key key, const struct store *store);

struct key_list {
    enum sort_key keys[SORT_KEY_COUNT];
    size_t count;
};

/* Replaces `list` with "comm,dso,symbol", in any letter case. Fails with a usage error. */
struct error *key_list_parse(struct key_list *list, const char *text);
/* The inverse. The caller frees it. */
NEVER_NULL char *key_list_text(const struct key_list *list);
bool key_list_has(const struct key_list *list, enum sort_key key);
/* The traits of all its keys together. */
unsigned key_list_traits(const struct key_list *list);

/* The id of the row that holds `point`. `ids`, unless it is NULL, gets that of each level. */
uint64_t key_list_identify(const struct key_list *list, const struct sample_point *point,
                           bool nested, uint64_t ids[SORT_KEY_COUNT]);
/* Equal for cells that agree on every key but those of code. */
uint64_t key_list_context(const struct key_list *list, const struct store *store,
                          const struct cell *cell);
