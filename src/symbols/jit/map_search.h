/* Finds a process's /tmp/perf-PID.map, and decides whether to believe it. */
#pragma once

#include "symbols/object.h"

/* What is known of the process. Start it with only the pid set. */
struct map_search {
    pid_t pid, inner_pid; /* the latter as the process knows itself; 0 until learnt */
    uid_t users[2];       /* real and effective */
    bool has_own_tmp;
    time_t started;
    const char *refusal; /* why the file that is there is ignored, or NULL */
};

/* Learns what it can while the process lives. */
void map_search_learn(struct map_search *search);
/* NULL if there is no map to believe, or if it is still the file `known`, which may be NULL. */
struct image *map_search_open(struct map_search *search, struct symbols *symbols,
                              const struct image *known, bool is_alive);
