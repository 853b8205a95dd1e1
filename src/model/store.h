/* Everything that was measured, as flat tables with dense ids.
 *
 * Read the tables directly; add to them only through these functions, which give
 * equal things equal ids. All text in a store is clean (see base/text.h). Times
 * count from the start of the run. A store belongs to one thread at a time. */
#pragma once

#include "base/arena.h"
#include "base/hash.h"
#include "base/vec.h"

typedef uint32_t string_id, object_id, function_id, location_id, frame_id, stack_id, task_id;

/* Every store starts with these. Object, function and frame 0 are "[unknown]", 1 "[truncated]". */
enum {
    STRING_EMPTY = 0,
    OBJECT_ID_UNKNOWN = 0,
    FUNCTION_UNKNOWN = 0,
    FUNCTION_TRUNCATED = 1,
    LOCATION_NONE = 0,
    FRAME_UNKNOWN = 0,
    FRAME_TRUNCATED = 1, /* the outermost frame of a stack that was not followed to its start */
    STACK_ROOT = 0,      /* the parent of outermost frames; no cell has it */
};

enum {
    STORE_MAX_TEXT = 16384, /* bytes; longer text is cut and ends in a hash of the whole */
    STORE_MAX_EVENTS = 4096,
    CPU_UNKNOWN = UINT16_MAX,
};

enum code_kind { CODE_UNKNOWN, CODE_PROGRAM, CODE_LIBRARY, CODE_KERNEL, CODE_JIT, CODE_KIND_COUNT };

struct stored_string {
    const char *text; /* never moves */
    uint64_t hash;
};

struct code_object {
    string_id name, path, build_id;
    enum code_kind kind;
    /* Not part of its identity, and free to change: */
    string_id origin; /* where its names come from, or why there are none */
    string_id advice; /* how to get better ones */
    bool
        advice_is_urgent; /* even where its code has names, they are not the ones that users want */
};

struct function {
    object_id object;
    string_id name, short_name;
    bool ambiguous; /* another function of a like-named object has this short name */
    uint64_t key;   /* of the object's name and its own: the same in every store */
};

/* A line of source. Where it was inlined, `outer` is the line that called it, and has a lower id.
 */
struct location {
    function_id function;
    string_id file;
    uint32_t line;
    location_id outer;
};

struct frame {
    uint64_t offset;
    object_id object;
    /* Not part of its identity: setting these renames past samples. */
    function_id function;
    location_id location; /* the innermost one, or LOCATION_NONE */
};

/* A parent's id is below its children's. */
struct stack {
    stack_id parent;
    frame_id frame;
};

/* A thread, for as long as it has one name. */
struct task {
    int32_t pid, tid;
    string_id comm;
    string_id cgroup;
    string_id file; /* that it came from, where several were merged */
};

enum extra_text {
    EXTRA_PARENT,
    EXTRA_MISPREDICT,
    EXTRA_BRANCH_TYPE,
    EXTRA_LEVEL,
    EXTRA_TLB,
    EXTRA_SNOOP,
    EXTRA_LOCK,
    EXTRA_DATA_SYMBOL,
    EXTRA_DATA_OBJECT,
    EXTRA_TEXT_COUNT
};
enum extra_number { EXTRA_SOCKET, EXTRA_TIME, EXTRA_CYCLES, EXTRA_WEIGHT, EXTRA_NUMBER_COUNT };

/* What else sets the samples of a recording apart. Zero means unknown, and extra 0 is all zeros. */
struct extra {
    uint64_t numbers[EXTRA_NUMBER_COUNT]; /* each plus one */
    string_id texts[EXTRA_TEXT_COUNT];
    frame_id target; /* of a branch, which starts at the cell's frame */
};

/* Samples that are alike. A slice may hold equal cells more than once. */
struct cell {
    task_id task;
    stack_id stack;
    uint32_t extra;
    uint16_t cpu, event;
    uint64_t samples, period;
};

/* What befell one event's samples. */
struct tally {
    uint64_t whole_stacks, lost, throttled;
};

struct slice {
    uint64_t start, end;
    VEC(struct cell) cells;
    VEC(struct tally) tallies; /* by event; those past the end are zero */
};

struct sampled_event {
    string_id name;
    string_id unit;     /* of the period: "ns" for time, else "events" or the file's own word */
    uint64_t frequency; /* samples a second, or 0 */
    uint64_t period;    /* events a sample, or 0 */
    bool has_stacks;
    bool is_wall_clock; /* it has no cells, and stands for the first event and EVENT_OFF_CPU */
    bool has_gaps;      /* it was not measured in all of some merged file, so it has no rate */
    uint64_t since;     /* when measuring began, if that was after the start of the run */
};

/* Neighbours among the events that were scheduled together. */
struct event_group {
    const char *name;
    uint16_t first, count;
};

#define EVENT_OFF_CPU "off-cpu"
#define EVENT_WALL_CLOCK "wall-clock"

/* A line of context, such as ("host", "db7"). */
struct fact {
    string_id name, value;
};
#define FACT_TARGET "target" /* "whole machine", "pid 12", or the command line */
#define FACT_HOST "host"
#define FACT_KERNEL "kernel"
#define FACT_CPU "cpu"
#define FACT_STARTED "started"
#define FACT_STARTED_FORMAT "%F %T %z" /* for strftime */
#define FACT_STACKS "stacks"           /* how they were taken */
#define FACT_SAMPLER "sampler"         /* where it was not perf events */

struct store {
    VEC(struct stored_string) strings;
    VEC(struct code_object) objects;
    VEC(struct function) functions;
    VEC(struct location) locations;
    VEC(struct frame) frames;
    VEC(struct stack) stacks;
    VEC(struct task) tasks;
    VEC(struct extra) extras;
    VEC(struct sampled_event) events;
    VEC(struct slice) slices;            /* in time order, not overlapping, maybe with gaps */
    VEC(struct stored_listing) listings; /* see listing.h */
    VEC(struct stored_source) sources;
    VEC(struct fact) facts;
    VEC(string_id) notices;       /* what a reader of these numbers should know, a line each */
    struct counter_log *counters; /* owned; NULL when nothing was counted */

    /* The time covered. Slices up to `end` are sealed, and views see no others. */
    uint64_t start, end;
    uint64_t clock_origin; /* the records' clock at time 0 */
    uint64_t slice_length; /* of new slices */
    uint32_t cpu_count;    /* that the target could use; 0 when unknown */

    struct stack_order *order; /* see stack_order.h */
    struct store_indexes *indexes;
};

NEVER_NULL struct store *store_create(void);
void store_destroy(struct store *store);
DEFINE_SCOPED(store_destroy, struct store *)
/* The memory that it holds. */
size_t store_bytes(const struct store *store);

/* Keeps the text of the store's strings alive, for any thread, even after the store is gone. */
NEVER_NULL struct shared_text *store_share_text(const struct store *store);
void shared_text_release(struct shared_text *text);

/* Takes any bytes, and cleans them. */
string_id store_string(struct store *store, const char *text);
string_id store_string_n(struct store *store, const char *text, size_t length);
object_id store_object(struct store *store, struct code_object object);
function_id store_function(struct store *store, object_id object, string_id name,
                           string_id short_name);
location_id store_location(struct store *store, struct location location);
/* A new frame has FUNCTION_UNKNOWN until the caller sets it; it is new if `frames.count` grew. */
frame_id store_frame(struct store *store, object_id object, uint64_t offset);
/* A frame with this function and location. Where another function has its address, as it may when
 * files are merged, it gets a made-up offset. */
frame_id store_named_frame(struct store *store, struct frame frame);
/* A frame, function and object all of this name, which stand for something that is no code. */
frame_id store_placeholder(struct store *store, const char *name);
stack_id store_stack(struct store *store, stack_id parent, frame_id frame);
/* For a caller that knows that they are new: they are indexed only if one is looked up later. */
frame_id store_new_frame(struct store *store, struct frame frame);
stack_id store_new_stack(struct store *store, stack_id parent, frame_id frame);
task_id store_task(struct store *store, struct task task);
uint32_t store_extra(struct store *store, struct extra extra);

/* The index of the event with this name, or -1. */
int store_find_event(const struct store *store, const char *name);

/* Replaces an earlier fact of that name. */
void store_set_fact(struct store *store, const char *name, const char *value);
/* "" when there is none. */
const char *store_fact(const struct store *store, const char *name);
/* Each notice is kept once. */
PRINTF_LIKE(2, 3) void store_notice(struct store *store, const char *format, ...);

/* Time never runs back: what comes late joins the newest slice that is not sealed. */
void store_add(struct store *store, uint64_t time, struct cell cell);
/* The tally to add to, valid until the store next changes. */
NEVER_NULL struct tally *store_tally(struct store *store, uint64_t time, uint16_t event);
/* Seals all that was added, and moves `end` to `time` or, if later, past the last addition. */
void store_seal(struct store *store, uint64_t time);

static inline const char *store_text(const struct store *store, string_id id)
{
    return store->strings.items[id].text;
}

/* The name to show: the short one, unless that is ambiguous or `full` is set. */
static inline const char *store_function_name(const struct store *store, function_id id, bool full)
{
    const struct function *function = &store->functions.items[id];
    return store_text(store, full || function->ambiguous ? function->name : function->short_name);
}
