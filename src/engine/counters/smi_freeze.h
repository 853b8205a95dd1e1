/* The setting that stops the PMU during system management interrupts. It is machine-wide, so a
 * process of its own puts it back when ptop ends, however that happens. */
#pragma once

#include "engine/events/host.h"

/* A zeroed one has changed nothing. */
struct smi_freeze {
    pid_t keeper;
    int line; /* the keeper acts when this closes */
};

struct error *smi_freeze_init(struct smi_freeze *freeze, const struct event_host *host);
/* Returns once the setting is as it was. */
void smi_freeze_deinit(struct smi_freeze *freeze);
