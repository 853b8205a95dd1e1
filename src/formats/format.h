/* The formats in which a store can be written. */
#pragma once

#include "model/query.h"

struct format {
    const char *name, *extension, *help;
    bool binary; /* not for a terminal */
    /* Writes what `query` shows of the sealed data. The caller checks the stream for errors. */
    struct error *(*write)(FILE *out, const struct store *store, const struct query *query);
    bool carries_lines; /* whatever the query, so the frames' locations should be read first */
    bool carries_code;  /* and the listings of the hottest functions */
    bool keeps_query;   /* it holds all the data, and the query for the screen to start from */
};

/* The table ends with a NULL name. */
extern const struct format formats[];

/* The format called `name` or, if that is NULL, the one that `path`'s extension
 * stands for; "-" stands for text. Letter case is ignored. Fails with a usage error. */
struct error *format_choose(const char *name, const char *path, const struct format **out);

/* A shallow copy of `query` that also asks the engine for what the format carries. */
struct query format_needs(const struct format *format, const struct query *query);

/* Writes `path` whole or not at all; see struct output_file. Any thread may call it. */
struct error *format_save(const struct format *format, const char *path, bool keep_old,
                          const struct store *store, const struct query *query);
