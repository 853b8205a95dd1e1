/* Opening a profile from a file or from stdin, whatever its kind. */
#pragma once

#include "engine/recording/recording.h"
#include "formats/format.h"

/* The engine owns the rest, of which one is NULL. */
struct input {
    struct engine *engine;
    const struct store *store;   /* may be read until the engine is first asked for anything */
    struct recording *recording; /* may be read after engine_finish */
};
void input_deinit(struct input *input);

/* Starts an engine on `path`; "-" is stdin. `*query` is initialised, and becomes the one that the
 * file was saved under, if it has one. */
struct error *input_open(const char *path, const struct recording_options *options,
                         struct query *query, struct input *input);

/* Its two halves. The first sets `*recording` for a perf.data, of which it reads the header, and
 * else `*store`. The second takes the one that was set, also on failure. */
struct error *input_read(const char *path, struct recording **recording, struct store **store,
                         struct query *query);
struct error *input_start(struct recording *recording, struct store *store,
                          const struct recording_options *options, struct input *input);

/* After engine_finish, says on stderr if the file was not all there. */
void input_warn(const struct input *input);

/* The newer of profile.ptop and perf.data. */
struct error *input_usual_path(const char **path);

/* Leaves out the times and lines that `query` in this format does not show. */
void input_spare_detail(struct recording_options *options, const struct format *format,
                        const struct query *query);
