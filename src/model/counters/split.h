/* The ways to break counts down. */
#pragma once

enum counter_split {
    SPLIT_NONE,
    SPLIT_CPU,
    SPLIT_CORE,
    SPLIT_DIE,
    SPLIT_SOCKET,
    SPLIT_NODE,
    SPLIT_THREAD,
    COUNTER_SPLIT_COUNT
};

/* "total", "cpu", "core", "die", "socket", "node" or "thread". */
const char *counter_split_name(enum counter_split split);
