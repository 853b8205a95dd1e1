/* The kernel's records, decoded. Rings and perf.data files hold the same ones. */
#pragma once

#include "symbols/unwind.h"

#include <linux/perf_event.h>

/* Bytes inside the record that was decoded. They need not be aligned. */
struct record_bytes {
    const void *bytes;
    size_t size;
};

struct sample_record {
    uint64_t ip, address;
    uint64_t period; /* the event's fixed one, where the record has none */
    uint64_t weight, data_source;
    uint64_t cgroup;              /* its id, or 0 */
    struct record_bytes counts;   /* PERF_SAMPLE_READ, laid out as read_format says */
    struct record_bytes chain;    /* uint64_t addresses and context markers */
    struct record_bytes branches; /* struct perf_branch_entry, newest first */
    struct record_bytes registers;
    uint64_t register_abi, register_mask;
    struct record_bytes stack; /* only its valid part */
    size_t stack_size_asked;
    bool branches_are_calls;       /* those that have not returned: an LBR call stack */
    bool has_chain, has_registers; /* they were asked for, even if they are empty */
};

struct mapping_record {
    uint64_t start, length, file_offset;
    uint64_t device, inode, inode_generation;
    bool is_code;
    uint8_t build_id_size, build_id[20];
};

/* Types from here up are ptop's own, and have a `sample`. */
enum { RECORD_FIRST_OWN = 1 << 16 };

struct record {
    uint32_t type; /* PERF_RECORD_*; MMAP2 becomes PERF_RECORD_MMAP */
    uint16_t misc;
    uint16_t event; /* the store's; for the source to set */
    /* What the record does not say is 0, or -1 for these three. */
    int32_t pid, tid, cpu;
    uint64_t time, id;
    const char *text; /* the path of a mapping, a thread's name, a kernel symbol; else NULL */
    union {
        struct {
            int32_t pid, tid;
        } parent;      /* FORK, EXIT */
        uint64_t lost; /* LOST, LOST_SAMPLES */
        struct {
            uint64_t address;
            uint32_t size;
            bool removed;
        } kernel_code;            /* KSYMBOL */
        uint64_t cgroup;          /* CGROUP: the id of the one whose path is `text` */
        struct record_bytes rest; /* of a type that is not decoded here; not copied */
        struct mapping_record mapping;
        struct sample_record sample;
    };
};

/* Decodes the record at `bytes`, header included, as written by an event with this `attr`.
 * Of an unknown type only the common fields are set. False if it is malformed. */
bool record_decode(const struct perf_event_attr *attr, const void *bytes, size_t size,
                   struct record *record);

/* The room that record_copy needs, a multiple of 8. */
size_t record_copy_size(const struct record *record);
/* Copies a record and all that it points to into `room`, which is aligned to 8 bytes. */
NEVER_NULL struct record *record_copy(const struct record *record, void *room);
