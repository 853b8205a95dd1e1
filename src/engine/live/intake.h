/* Takes live records from the queue to the converter, less those that must not count. */
#pragma once

#include "engine/live/scope.h"
#include "engine/live/system_time.h"
#include "engine/live/wait_poller.h"

struct intake {
    struct converter *converter;
    struct scope *scope;
    struct toucher *toucher;
    bool adds_system_time;
    struct system_time system_time;
    struct map idle_frames; /* a kernel code_address to whether an interrupt's work starts there */
    uint64_t lost;          /* samples, as the rings have reported them */
    struct wait_poller *poller; /* borrowed; NULL while waits are not collected */
    uint16_t off_cpu_event;     /* 0 until they first are */
};

void intake_init(struct intake *intake, struct converter *converter, struct scope *scope);
void intake_deinit(struct intake *intake);

/* `context` is the intake. */
void intake_record(void *context, const struct record *record);
