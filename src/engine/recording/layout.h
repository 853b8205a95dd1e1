/* The numbers that perf.data adds to the kernel's. */
#pragma once

#include <stdint.h>

/* Records that perf itself writes. The kernel's types lie below the first. */
enum {
    TOOL_RECORD_ATTR = 64,
    TOOL_RECORD_EVENT_TYPE = 65,
    TOOL_RECORD_TRACING_DATA = 66,
    TOOL_RECORD_BUILD_ID = 67,
    TOOL_RECORD_FINISHED_ROUND = 68,
    TOOL_RECORD_AUXTRACE = 71,
    TOOL_RECORD_THREAD_MAP = 73,
    TOOL_RECORD_CPU_MAP = 74,
    TOOL_RECORD_STAT = 76,
    TOOL_RECORD_STAT_ROUND = 77,
    TOOL_RECORD_EVENT_UPDATE = 78,
    TOOL_RECORD_FEATURE = 80,
    TOOL_RECORD_COMPRESSED = 81,
    TOOL_RECORD_COMPRESSED2 = 83,
    RECORD_TYPE_COUNT = 128, /* more than there are */
};

/* As perf spells it, or NULL for a type that is unknown. */
const char *record_type_name(uint32_t type);

/* Newer than some of the kernel headers that ptop builds with. */
enum { KERNEL_RECORD_DEFERRED_CHAIN = 22 };
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

/* The optional sections of the header, by their bits. */
enum feature {
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOSTNAME = 3,
    FEATURE_OS_RELEASE = 4,
    FEATURE_PERF_VERSION = 5,
    FEATURE_ARCHITECTURE = 6,
    FEATURE_CPU_COUNTS = 7,
    FEATURE_CPU_NAME = 8,
    FEATURE_CPU_ID = 9,
    FEATURE_TOTAL_MEMORY = 10,
    FEATURE_COMMAND_LINE = 11,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_CPU_TOPOLOGY = 13,
    FEATURE_NUMA_TOPOLOGY = 14,
    FEATURE_PMU_NAMES = 16,
    FEATURE_GROUPS = 17,
    FEATURE_STAT = 19,
    FEATURE_CACHES = 20,
    FEATURE_SAMPLE_TIMES = 21,
    FEATURE_COMPRESSION = 27,
    FEATURE_CLOCK = 29,
    FEATURE_HYBRID_TOPOLOGY = 30,
    FEATURE_COUNT = 32,
};
