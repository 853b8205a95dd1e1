/* Finding and reading source files, whose paths come from binaries and profiles of others. */
#pragma once

#include "model/listing.h"

enum {
    SOURCE_MAX_BYTES = 16 << 20,
    SOURCE_MAX_STORE_BYTES =
        128 << 20, /* a store with more in listings and sources reads no more */
    SOURCE_MAX_FILES = 4096,
};

/* The first time, gives the store the file's text or the reason why there is none. It is sought
 * under each of `folders`, by ever shorter ends of its path, and then at the path itself.
 * `built` is as in struct stored_listing. */
void source_file_seek(struct store *store, string_id path, uint64_t built,
                      const string_list *folders);
