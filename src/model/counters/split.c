#include "model/counters/split.h"

const char *counter_split_name(enum counter_split split)
{
    static const char *const names[COUNTER_SPLIT_COUNT] = {
        "total", "cpu", "core", "die", "socket", "node", "thread",
    };
    return names[split];
}
