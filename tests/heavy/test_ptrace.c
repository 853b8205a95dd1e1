/* The ptrace sampler on programs that need other toolchains. */
#include "support/sampled.h"

#define RECORD PTOP " record --sampler ptrace "

TEST(a_32_bit_program_is_left_alone_and_named)
{
    run_ok("gcc -m32 -O2 -o narrow " PROGRAMS "/shares.c");
    RUN_RESULT result = run(RECORD "-o narrow.folded -- ./narrow 0.3");
    assert_int_equal(result.status, 0);
    assert_contains(result.err, "ptrace cannot sample narrow, which is a 32-bit program");
    run_ok("grep '^.not sampled.;' narrow.folded");
}

TEST(a_parallel_build_has_whole_stacks)
{
    SCOPED(json_decref)
    json_t *profile = run_json(
        RECORD "-F 499 --format json -o - -- sh -c 'for name in shares exact undisturbed; do "
               "gcc -O2 -c " PROGRAMS "/$name.c & done; wait'");
    assert_that(event_number(profile, "samples") > 20, "too few samples");
    assert_near(event_number(profile, "whole_stacks") / event_number(profile, "samples"), 1, 0.15);
}

TEST(node_runs_as_ever)
{
    write_file(
        "busy.js",
        "function spin() { let x = 0; for (let i = 0; i < 1e6; i++) x += i % 7; return x; }\n"
        "let rounds = 300;\n"
        "(function next() { spin(); rounds-- ? setTimeout(next, 1) : console.log('done'); })();\n");
    SCOPED(free)
    char *said = run_output(RECORD "-F 999 -o node.folded -- node --perf-basic-prof busy.js");
    assert_string_equal(said, "done\n");
    run_ok("grep -q 'uv_run.*spin' node.folded");
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(a_32_bit_program_is_left_alone_and_named),
                     cmocka_unit_test(a_parallel_build_has_whole_stacks),
                     cmocka_unit_test(node_runs_as_ever));
}
