/* What a fuzz target gives, and what it gets. It runs in a scratch folder, which is its HOME too,
 * so paths on its command line must be absolute.
 *
 * The environment steers the program. FUZZ_SCRATCH names that folder, and FUZZ_SEEDS one into which
 * it first writes its seeds, each with FUZZ_VARIANTS damaged copies that are the same every time.
 * FUZZ_SECONDS is the CPU time after which it stops. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "support/by_hand.h"

/* Each target defines these. The first calls fuzz_seed for each of its seeds. */
void fuzz_make_seeds(void);
void fuzz_try(struct cursor input);

void fuzz_seed(const void *bytes, size_t size);
void fuzz_seed_text(const char *text);
/* Also empties the buffer. */
void fuzz_seed_buffer(struct buffer *bytes);

/* An input of several parts has this between them, so that a part can grow and shrink. */
#define FUZZ_BREAK "\xfe\xfd"
/* Steps over the next part and its break, and returns the part. */
struct cursor fuzz_part(struct cursor *input);
/* The caller frees it. */
NEVER_NULL char *fuzz_text(struct cursor bytes);
/* Writes a file of the scratch folder. */
void fuzz_file(const char *path, struct cursor bytes);

/* A number below `bound`. The same input always makes the same choices. */
uint32_t fuzz_choose(uint32_t bound);
/* Whether there was no error. Destroys it. */
bool fuzz_succeeds(struct error *error);

#define fuzz_require(condition, ...)                                                               \
    ((condition) ? (void)0 : (fprintf(stderr, __VA_ARGS__), fputc('\n', stderr), abort()))
