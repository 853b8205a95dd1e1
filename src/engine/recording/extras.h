/* What sets the samples of a recording apart beyond their code: sockets, branches and memory. */
#pragma once

#include "engine/recording/header.h"
#include "engine/records/converter.h"

enum { BRANCH_TYPE_COUNT = 24 };

struct branch_counts {
    uint64_t by_type[BRANCH_TYPE_COUNT];
    uint64_t forward, backward; /* of the conditional ones */
    uint64_t cross_4k, cross_2m;
};

/* Zero it and call extras_init. */
struct extras {
    struct converter *converter;
    cpu_places places;
    VEC(uint32_t) by_cpu; /* the extra that has only its socket, plus one */
    struct branch_counts branches;
    struct map regions; /* by pid: what it has mapped, newest first */
    struct arena arena;
};

void extras_init(struct extras *extras, struct converter *converter, const struct header *header);
void extras_deinit(struct extras *extras);

/* The extra of a sample that has nothing but its CPU. */
uint32_t extras_of_cpu(struct extras *extras, int32_t cpu);

/* Where a branch of this sample starts or ends. */
code_address extras_locate(const struct extras *extras, const struct thread *thread,
                           const struct record *record, uint64_t address);
/* Also counts the branch. */
uint32_t extras_of_branch(struct extras *extras, const struct thread *thread,
                          const struct record *record, const struct perf_branch_entry *branch);
/* Appends the share of each type of branch, if the recording gives types. */
void extras_summarize_branches(const struct extras *extras, struct buffer *out);

/* Follows the mappings that data addresses lie in. Takes any record. */
void extras_track_memory(struct extras *extras, const struct record *record);
uint32_t extras_of_access(struct extras *extras, const struct thread *thread,
                          const struct record *record);
