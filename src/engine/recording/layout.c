#include "engine/recording/layout.h"

#include "base/memory.h"

const char *record_type_name(uint32_t type)
{
    static const char kernel[][20] = {
        "",
        "MMAP",
        "LOST",
        "COMM",
        "EXIT",
        "THROTTLE",
        "UNTHROTTLE",
        "FORK",
        "READ",
        "SAMPLE",
        "MMAP2",
        "AUX",
        "ITRACE_START",
        "LOST_SAMPLES",
        "SWITCH",
        "SWITCH_CPU_WIDE",
        "NAMESPACES",
        "KSYMBOL",
        "BPF_EVENT",
        "CGROUP",
        "TEXT_POKE",
        "AUX_OUTPUT_HW_ID",
        "CALLCHAIN_DEFERRED",
    };
    static const char tool[][20] = {
        "ATTR",         "EVENT_TYPE",    "TRACING_DATA", "BUILD_ID",       "FINISHED_ROUND",
        "ID_INDEX",     "AUXTRACE_INFO", "AUXTRACE",     "AUXTRACE_ERROR", "THREAD_MAP",
        "CPU_MAP",      "STAT_CONFIG",   "STAT",         "STAT_ROUND",     "EVENT_UPDATE",
        "TIME_CONV",    "FEATURE",       "COMPRESSED",   "FINISHED_INIT",  "COMPRESSED2",
        "BPF_METADATA",
    };
    if (type && type < ARRAY_LENGTH(kernel))
        return kernel[type];
    return type - TOOL_RECORD_ATTR < ARRAY_LENGTH(tool) ? tool[type - TOOL_RECORD_ATTR] : NULL;
}
