/* gzip, through zlib. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdbool.h>

bool gzip_has_magic(const void *start, size_t size);
/* Appends the content, which may be at most PROFILE_MAX_BYTES. */
struct error *gzip_unpack(const void *bytes, size_t size, const char *name, struct buffer *out);

/* A stream that compresses into `out`. Closing it ends the gzip data, and leaves `out` open. */
NEVER_NULL FILE *gzip_open(FILE *out);
