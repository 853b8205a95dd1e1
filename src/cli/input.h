/* Opening a profile from a file or from stdin, whatever its kind. */
#pragma once

#include "engine/engine.h"

/* Starts an engine on `path`; "-" is stdin. `*query` is initialised, and becomes the one that the
 * file was saved under, if it has one. `*store` may be read until the engine is first asked for
 * anything; it is NULL while the file still loads. */
struct error *input_open(const char *path, struct engine **engine, struct query *query,
                         const struct store **store);

/* The newer of profile.ptop and perf.data. */
struct error *input_usual_path(const char **path);
