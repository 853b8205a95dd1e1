/* pprof files, unpacked and in gzip. */
#include "formats/gzip.h"
#include "fuzz/exercise.h"
#include "support/exports.h"
#include "support/profile.h"

static void seed_with(struct store *store)
{
    QUERY(query);
    BYTES packed = export_bytes("pprof", store, &query);
    store_destroy(store);
    struct buffer plain = {0};
    fuzz_require(!gzip_unpack(packed.bytes, packed.size, "seed", &plain), "a seed is not gzip");
    fuzz_seed(packed.bytes, packed.size);
    fuzz_seed_buffer(&plain);
}

void fuzz_make_seeds(void)
{
    struct store *small = profile_create();
    profile_add(small, 1, "app;main;libc`read(int)", 1000);
    profile_add(small, 2, "app;main", 2000);
    store_seal(small, 3);
    seed_with(small);
    seed_with(small_random_profile());
}

void fuzz_try(struct cursor input)
{
    exercise_profile(input);
}
