/* The parts of PERF_SAMPLE_DATA_SRC, in perf's words. What the CPU does not say is "N/A". */
#pragma once

#include <stdint.h>

struct source_text {
    char text[256];
};

struct source_text data_source_level(uint64_t source); /* "L2 hit" */
struct source_text data_source_tlb(uint64_t source);   /* "L1 or L2 hit" */
struct source_text data_source_snoop(uint64_t source); /* "HitM" */
const char *data_source_lock(uint64_t source);         /* "Yes" */
