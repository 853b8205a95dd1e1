/* What people call a cgroup. */
#pragma once

#include "base/arena.h"

/* "docker:3f4e8a1b2c9d" for a container, "nginx.service" for a systemd unit, else `path` itself. */
NEVER_NULL const char *cgroup_short_name(const char *path, struct arena *arena);
