/* Other linkers, compilers and processors. */
#include "support/objects.h"
#include "symbols/disassembly.h"
#include "symbols/recording.h"
#include "symbols/unwind.h"

#include <linux/perf_event.h>
#include <string.h>

#define FRAMES SYMBOL_PROGRAMS "/frames.c"

static void check_stubs(void)
{
    STACKS stacks = record_stacks("-- ./frames in_stub");
    assert_mostly(stacks, ";main;in_stub;endless@plt$");

    SCOPED(free)
    char *offset = run_output("objdump -dF --disassemble=calls_libc frames | grep -m1 -Po '^\\w+ "
                              "<calls_libc> .*Offset: \\K\\w+'");
    PROBE probe = probe_file("frames", (struct symbols_options){0});
    SCOPED_VALUE(listing_deinit) struct listing listing;
    assert_ok(symbols_disassemble(probe.symbols, probe_code(&probe, strtoull(offset, NULL, 16)),
                                  &listing));
    bool calls_memset = false;
    VEC_FOR_EACH (instruction, &listing.instructions)
        calls_memset |= !strcmp(instruction->target_name, "memset@plt");
    assert_true(calls_memset);
}

static void check_frames(const char *compile)
{
    const char *const cases[][2] = {
        {"through_libc", ";main;through_libc;.*qsort.*;compare;spin$"},
        {"in_signal", ";main;in_signal;trap_at_once(\\.cold)?;[^;]+;handler;spin$"},
        {"short_calls", ";main;short_calls(;saves_registers(;leaf)?)?"},
        {"realigned", ";main;realigned;spin$"},
        {"in_thread", ";thread_main;spin$"},
        {"in_vdso", ";main;in_vdso;.*clock_gettime"},
    };
    run_ok("%s -o frames " FRAMES, compile);
    check_stubs();
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        STACKS stacks = record_stacks("-- ./frames %s", cases[i][0]);
        assert_mostly(stacks, cases[i][1]);
    }
}

TEST(names_and_stubs_from_each_linker)
{
    const char *const linkers[] = {"bfd", "gold", "lld", "mold"};
    const char *const layouts[] = {"-pie -fPIE", "-no-pie -fno-PIE", "-Wl,-z,now -fcf-protection",
                                   "-static"};
    for (size_t i = 0; i < ARRAY_LENGTH(linkers) * ARRAY_LENGTH(layouts); i++) {
        run_ok(COMPILE "-fuse-ld=%s %s -o frames " FRAMES, linkers[i / ARRAY_LENGTH(layouts)],
               layouts[i % ARRAY_LENGTH(layouts)]);
        check_stubs();
    }
}

TEST(clang)
{
    check_frames("clang -O2 -pthread -D_GNU_SOURCE -w -fuse-ld=lld");
}

TEST(x86_32_bit)
{
#ifndef __x86_64__
    test_skip("this processor runs no x86 code");
#endif
    check_frames(COMPILE "-m32 -idirafter /usr/include/x86_64-linux-gnu");
    check_frames(COMPILE "-m32 -static -idirafter /usr/include/x86_64-linux-gnu");
}

TEST(inlines_from_clang_and_after_dwz)
{
    const char *const builds[] = {
        "clang -O2 -gdwarf-4 -o inlined $source",
        "clang -O2 -gdwarf-5 -o inlined $source",
        "cc -O2 -g -flto -o inlined $source",
        "cc -O2 -g -o inlined $source && cp inlined twin && dwz -m common.debug inlined twin",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(builds); i++) {
        run_ok("source=" SYMBOL_PROGRAMS "/inlined.c; %s", builds[i]);
        STACKS stacks = record_stacks("--inline -- ./inlined");
        assert_mostly(stacks, ";main;holder;middle[^;]*;innermost[^;]*$");
    }
}

TEST(libcs_debug_package)
{
    run_ok(COMPILE "-o frames " FRAMES);
    STACKS stacks = record_stacks("-- ./frames through_libc");
    assert_mostly(stacks, ";__libc_start_call_main;main;through_libc;");
    assert_rare(stacks, "\\[libc", 1);
}

TEST(both_rust_schemes)
{
    const char *const flags[] = {"", "-C symbol-mangling-version=v0"};
    for (size_t i = 0; i < ARRAY_LENGTH(flags); i++) {
        run_ok("/usr/bin/rustc -O %s -o rust " SYMBOL_PROGRAMS "/workload.rs", flags[i]);
        STACKS stacks = record_stacks("-- ./rust 0.3");
        assert_share(stacks, ";workload::count_all[^;]*;<?workload::Counter[^;]*::add", 30);
        assert_never(stacks, "_ZN|;_R|\\$LT");
    }
}

TEST(stripped_go_keeps_its_names_and_stacks)
{
    run_ok(
        "GOCACHE=$PWD/cache GOFLAGS= GOPROXY=off go build -ldflags='-s -w' -o go " SYMBOL_PROGRAMS
        "/workload.go");
    STACKS stacks = record_stacks("-- ./go 0.5");
    assert_share(
        stacks, "^go;runtime.goexit;(main.main.func1;)?main.worker;main.(fibonacci|sortWords)", 60);
    assert_whole(stacks);
}

/* A recording from Arm, read here: a leaf, under a function that signs its return address. */
TEST(aarch64_code_on_any_machine)
{
    write_file("arm.s",
               ".macro function name\n.type \\name, %function\n\\name: .cfi_startproc\n.endm\n"
               ".macro end name\n.cfi_endproc\n.size \\name, . - \\name\n.endm\n"
               "function first\n.cfi_undefined x30\nbl signer\nend first\n"
               "function signer\nhint #25\n.cfi_negate_ra_state\nstp x29, x30, [sp, #-32]!\n"
               ".cfi_def_cfa_offset 32\n.cfi_offset x29, -32\n.cfi_offset x30, -24\nmov x29, sp\n"
               "bl leaf\ncbz x0, signer\nbl imported\nend signer\n"
               "function leaf\nnop\nret\nend leaf\n");
    run_ok("clang --target=aarch64-linux-gnu -fuse-ld=lld -nostdlib -shared "
           "-Wl,--build-id=0x1234,-z,separate-loadable-segments -o arm.so arm.s");
    PROBE probe = probe_file(NULL, (struct symbols_options){.is_recording = true});
    symbols_set_origin(probe.symbols, &(struct recording_origin){.architecture = "aarch64"});
    probe_map(&probe, "arm.so", PROBE_BASE, "1234");
    uint64_t signer = symbol_value("arm.so", "signer");
    const uint64_t stack[4] = {0, (PROBE_BASE + symbol_value("arm.so", "first") + 4) |
                                      UINT64_C(0x2b) << 48};
    const uint64_t registers[33] = {[29] = 0x8000,
                                    [30] = PROBE_BASE + signer + 16,
                                    [31] = 0x8000,
                                    [32] = PROBE_BASE + symbol_value("arm.so", "leaf") + 4};
    SCOPED(free) struct unwind_result *result = xmalloc(sizeof *result);
    unwind_user_stack(probe.space,
                      &(struct unwind_input){.register_abi = PERF_SAMPLE_REGS_ABI_64,
                                             .register_mask = (UINT64_C(1) << 33) - 1,
                                             .registers = registers,
                                             .stack = stack,
                                             .stack_size = sizeof stack},
                      result);
    const char *const names[] = {"leaf", "signer", "first"};
    assert_true(result->whole);
    assert_int_equal(result->count, ARRAY_LENGTH(names));
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        assert_string_equal(symbols_function(probe.symbols, result->frames[i]).name, names[i]);

    SCOPED_VALUE(listing_deinit) struct listing listing;
    assert_ok(symbols_disassemble(probe.symbols, result->frames[1], &listing));
    const struct instruction *at = listing.instructions.items;
    assert_int_equal(listing.instructions.count, 6);
    assert_string_equal(at[2].text, "mov x29, sp");
    assert_string_equal(at[3].target_name, "leaf");
    assert_true(at[4].flow == FLOW_CONDITIONAL_JUMP && at[4].has_local_target &&
                !at[4].target_offset);
    assert_string_equal(at[5].target_name, "imported@plt");
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(names_and_stubs_from_each_linker), cmocka_unit_test(clang),
                     cmocka_unit_test(x86_32_bit),
                     cmocka_unit_test(inlines_from_clang_and_after_dwz),
                     cmocka_unit_test(libcs_debug_package), cmocka_unit_test(both_rust_schemes),
                     cmocka_unit_test(stripped_go_keeps_its_names_and_stacks),
                     cmocka_unit_test(aarch64_code_on_any_machine));
}
