/* What a launched command writes while the screen is ours. It writes to a terminal of its own,
 * so it flushes each line as it would without ptop. */
#pragma once

#include "base/error.h"

/* Past this, the middle is dropped. */
enum { KEPT_OUTPUT_LIMIT = 32 << 20 };

struct kept_output;

/* `*command_fd` is for the command to write to. It stays ours. */
struct error *kept_output_create(struct kept_output **out, int *command_fd);
/* Starts reading. Call it after the fork. */
struct error *kept_output_start(struct kept_output *output);
/* Writes all that was kept to `out`. Takes NULL too. */
void kept_output_destroy(struct kept_output *output, FILE *out);

/* The last `limit` bytes, less any NUL. Any thread may ask. The caller frees it. */
NEVER_NULL char *kept_output_tail(struct kept_output *output, size_t limit);
