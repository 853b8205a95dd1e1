/* Fetches debug files from the servers in DEBUGINFOD_URLS, on a thread of its own. */
#pragma once

#include "symbols/elf/elf_file.h"

/* NULL unless the user has named a server. The thread starts with the first request. */
struct downloads *downloads_create(void);
/* Abandons what is under way. */
void downloads_destroy(struct downloads *downloads);

enum download_state { DOWNLOAD_PENDING, DOWNLOAD_DONE, DOWNLOAD_FAILED, DOWNLOAD_NO_LIBRARY };

/* Starts the download if it is new, and never waits. Once it is done, `*path` names the file
 * for as long as `downloads` lasts. */
enum download_state downloads_ask(struct downloads *downloads, const struct build_id *id,
                                  const char **path);
size_t downloads_pending(struct downloads *downloads);
