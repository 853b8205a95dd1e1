/* Folded stacks. */
#include "fuzz/exercise.h"

void fuzz_make_seeds(void)
{
    fuzz_seed_text("app;main;parse 10\napp;main;sys_read_[k] 5\napp;main;a\\x3bb_[j];c_[i] 1\n");
    fuzz_seed_text("\xef\xbb\xbf# note\r\nmain;work(int) const 1.25\r\n\r\nmain;<a>&\"b\" 2e3\r\n");
    fuzz_seed_text("app;main;old 100 0\napp;main;both 3000000 4000000\n");
    fuzz_seed_text("java-12/34;[truncated];libc.so.6`start;[unknown];f;f;f 4611686018427387904");
}

void fuzz_try(struct cursor input)
{
    exercise_profile(input);
}
