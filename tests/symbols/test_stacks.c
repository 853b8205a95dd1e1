/* Whole and right stacks through each kind of frame, from programs with no frame pointers. */
#include "support/stacks.h"

#include <unistd.h>

static char *record_case(const char *name)
{
    if (access("frames", X_OK))
        run_ok(COMPILE "-fno-stack-clash-protection -o frames " SYMBOL_PROGRAMS "/frames.c");
    return record_stacks("-- ./frames %s", name);
}

static char *record_built_with(const char *flags, const char *name)
{
    run_ok(COMPILE "%s -o variant " SYMBOL_PROGRAMS "/frames.c", flags);
    return record_stacks("-- ./variant %s", name);
}

TEST(through_libc)
{
    STACKS stacks = record_case("through_libc");
    assert_mostly(stacks, "^frames;_start;.*;main;through_libc;.*qsort.*;compare;spin$");
}

TEST(through_a_signal_handler)
{
    STACKS stacks = record_case("in_signal");
    assert_mostly(stacks, ";main;in_signal;trap_at_once(\\.cold)?;[^;]+;handler;spin$");
}

TEST(a_handler_on_its_own_stack_invents_no_caller)
{
    STACKS stacks = record_case("on_other_stack");
    assert_share(stacks, "^frames;\\[truncated];trap_at_once(\\.cold)?;[^;]+;handler;spin$", 75);
}

TEST(in_leaves_prologues_and_epilogues)
{
    const char *const flags[] = {"", "-fno-omit-frame-pointer"};
    for (size_t i = 0; i < ARRAY_LENGTH(flags); i++) {
        STACKS stacks = record_built_with(flags[i], "short_calls");
        assert_mostly(stacks, ";main;short_calls(;saves_registers(;leaf)?)?$");
        assert_never(stacks, "(main|truncated]);(saves_registers|leaf)|short_calls;leaf");
    }
}

TEST(in_a_plt_stub)
{
    STACKS stacks = record_case("in_stub");
    assert_mostly(stacks, ";main;in_stub;endless@plt$");
}

TEST(in_an_ifunc)
{
    STACKS stacks = record_case("calls_libc");
    assert_mostly(stacks, ";main;calls_libc;[^;@]*strlen[^;@]*$");
}

TEST(in_the_vdso)
{
    STACKS stacks = record_case("in_vdso");
    assert_mostly(stacks, ";main;in_vdso;clock_gettime;(__(vdso|kernel)_)?clock_gettime");
}

TEST(under_alloca)
{
    STACKS stacks = record_case("with_alloca");
    assert_mostly(stacks, ";main;with_alloca;spin$");
}

TEST(under_a_realigned_frame)
{
    STACKS stacks = record_case("realigned");
    assert_mostly(stacks, ";main;realigned;spin$");
}

TEST(under_a_buffer_that_was_never_touched)
{
    STACKS stacks = record_case("with_untouched_buffer");
    assert_share(stacks, "^frames;_start;.*;main;with_untouched_buffer;spin$", 60);
}

TEST(under_a_call_that_ends_its_function)
{
    STACKS stacks = record_case("ends_in_call");
    assert_mostly(stacks, ";main;ends_in_call;never_returns;spin$");
}

TEST(in_a_thread)
{
    STACKS stacks = record_case("in_thread");
    assert_mostly(stacks, ";thread_main;spin$");
}

TEST(under_a_rule_that_needs_an_interpreter)
{
#ifndef __x86_64__
    test_skip("the frame is written in x86-64 assembly");
#endif
    STACKS stacks = record_case("with_expression");
    assert_mostly(stacks, ";main;with_expression;odd_frame;spin$");
    STACKS endless = record_case("with_loop");
    assert_share(endless, "^frames;\\[truncated];looping_frame;spin$", 75);
    STACKS dividing = record_case("with_division");
    assert_share(dividing, "^frames;\\[truncated];dividing_frame;spin$", 75);
    STACKS far = record_case("with_far_column");
    assert_share(far, "^frames;\\[truncated];far_column_frame;spin$", 75);
}

TEST(with_only_debug_frame)
{
    STACKS stacks =
        record_built_with("-g -fno-asynchronous-unwind-tables -fno-unwind-tables", "through_libc");
    assert_mostly(stacks, ";main;through_libc;.*;compare;spin$");
    run_ok("objcopy --only-keep-debug --compress-debug-sections variant variant.debug && strip "
           "variant && objcopy --add-gnu-debuglink=variant.debug variant");
    STACKS split = record_stacks("-- ./variant through_libc");
    assert_mostly(split, ";main;through_libc;.*;compare;spin$");
}

TEST(in_a_static_program_with_no_index)
{
    STACKS stacks = record_built_with("-static -Wl,--no-eh-frame-hdr", "through_libc");
    run_ok("! readelf -lW variant | grep GNU_EH_FRAME");
    assert_mostly(stacks, "^variant;_start;.*;main;through_libc;.*;compare;spin$");
}

TEST(with_frame_pointers_and_no_tables)
{
    STACKS stacks = record_built_with(
        "-fno-omit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables",
        "short_calls");
    assert_mostly(stacks, ";main;short_calls(;saves_registers(;leaf)?)?$");
    assert_rare(stacks, "main;(saves_registers|leaf)|short_calls;leaf", 2);
}

TEST(with_neither_no_caller_is_invented)
{
    STACKS stacks =
        record_built_with("-fno-asynchronous-unwind-tables -fno-unwind-tables", "realigned");
    assert_share(stacks, "^variant;\\[truncated];spin$|;main;realigned;spin$", 75);
    assert_never(stacks, ";main;spin");
}

TEST(deep_recursion_continues_on_frame_pointers)
{
    STACKS stacks = record_built_with("-fno-omit-frame-pointer", "deep");
    assert_share(stacks, ";main;deep;(recurse;){60}spin$", 75);
}

TEST(deep_recursion_without_them_is_marked)
{
    STACKS stacks = record_case("deep");
    assert_share(stacks, "^frames;\\[truncated];(recurse;)+spin$|;main;deep;(recurse;){60}spin$",
                 75);
}

TEST(frame_pointer_mode_takes_the_kernels_chain)
{
    run_ok(COMPILE "-fno-omit-frame-pointer -static -o linked " SYMBOL_PROGRAMS "/simple.c");
    STACKS stacks = record_stacks("--call-graph fp -- ./linked");
    assert_share(stacks, "^linked;[^[]*;main;outer;inner$", 75);
}

int main(void)
{
    return RUN_TESTS(
        cmocka_unit_test(through_libc), cmocka_unit_test(through_a_signal_handler),
        cmocka_unit_test(a_handler_on_its_own_stack_invents_no_caller),
        cmocka_unit_test(in_leaves_prologues_and_epilogues), cmocka_unit_test(in_a_plt_stub),
        cmocka_unit_test(in_an_ifunc), cmocka_unit_test(in_the_vdso),
        cmocka_unit_test(under_alloca), cmocka_unit_test(under_a_realigned_frame),
        cmocka_unit_test(under_a_buffer_that_was_never_touched),
        cmocka_unit_test(under_a_call_that_ends_its_function), cmocka_unit_test(in_a_thread),
        cmocka_unit_test(under_a_rule_that_needs_an_interpreter),
        cmocka_unit_test(with_only_debug_frame),
        cmocka_unit_test(in_a_static_program_with_no_index),
        cmocka_unit_test(with_frame_pointers_and_no_tables),
        cmocka_unit_test(with_neither_no_caller_is_invented),
        cmocka_unit_test(deep_recursion_continues_on_frame_pointers),
        cmocka_unit_test(deep_recursion_without_them_is_marked),
        cmocka_unit_test(frame_pointer_mode_takes_the_kernels_chain));
}
