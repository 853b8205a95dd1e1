/* Small text files that people write by hand, such as settings. */
#pragma once

#include "base/error.h"

enum { TYPED_FILE_MAX_SIZE = 1 << 20 };

/* The file's text without what editors and web pages slip in: it has no byte-order mark, its lines
 * end in LF alone, and no-break spaces are spaces. The caller frees `*text`. */
struct error *typed_file_read(const char *path, char **text);
