/* `ptop stat`, `ptop stat record` and `ptop list` on any host; the commands use the real one. */
#pragma once

#include "engine/events/host.h"

/* Each takes its own name as argv[0], and returns the exit status. */
int stat_main(const struct event_host *host, int argc, char **argv);
int list_main(const struct event_host *host, int argc, char **argv);
