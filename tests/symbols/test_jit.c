/* Code that a process makes for itself. */
#include "base/clock.h"
#include "support/objects.h"
#include "symbols/disassembly.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *record_jit(const char *command)
{
    if (access("jit", X_OK))
        run_ok(COMPILE "-o jit " SYMBOL_PROGRAMS "/jit.c");
    char *stacks = record_stacks("-- %s", command);
    run_ok("test ! -e list-path || rm -f \"$(cat list-path)\" list-path");
    return stacks;
}

static void assert_both_generations(const char *stacks)
{
    assert_share(stacks, ";main;enter;first;native_callback$", 8);
    assert_share(stacks, ";main;enter;first;jit leaf$", 8);
    assert_share(stacks, ";main;enter;second;native_callback$", 8);
    assert_share(stacks, ";main;enter;second;jit leaf$", 8);
    assert_near(stacks_share(stacks, ";first"), stacks_share(stacks, ";second"), 15);
    assert_whole(stacks);
}

TEST(mixed_frames_with_a_growing_map)
{
    STACKS stacks = record_jit("./jit map");
    assert_both_generations(stacks);
}

TEST(mixed_frames_with_a_jitdump)
{
    STACKS stacks = record_jit("./jit dump");
    assert_both_generations(stacks);
}

TEST(a_map_written_at_exit_names_past_samples)
{
    STACKS stacks = record_jit("./jit late-map");
    assert_share(stacks, ";main;enter;(first;native_callback|(first;)?jit leaf)$", 90);
    assert_share(stacks, ";main;enter;first;jit leaf$", 20);
    assert_whole(stacks);
}

TEST(stacks_are_whole_with_no_map)
{
    STACKS stacks = record_jit("./jit silent");
    assert_mostly(stacks, ";main;enter;\\[jit];(native_callback|\\[jit])$");
}

TEST(the_map_is_found_in_the_processes_own_namespaces)
{
    need_root();
    RUN_RESULT trial = run("unshare -mpf mount -t tmpfs none /tmp");
    if (trial.status)
        test_skip("namespaces may not be created here");
    STACKS stacks =
        record_jit("unshare -mpf sh -c 'mount -t tmpfs none /tmp && ./jit map && rm list-path'");
    assert_both_generations(stacks);
}

/* The rest play the runtime themselves. */

static struct probe probe_anonymous(void)
{
    struct probe probe = probe_file(NULL, (struct symbols_options){0});
    address_space_map(probe.space, &(struct mapping_info){
                                       .start = PROBE_BASE, .length = 1 << 20, .path = "//anon"});
    return probe;
}

#define OWN_MAP "/tmp/perf-$PPID.map"

static const char *name_now(const struct probe *probe, uint64_t offset)
{
    probe_code(probe, offset);
    probe_poll(probe);
    return symbols_function(probe->symbols,
                            address_space_locate(probe->space, PROBE_BASE + offset, clock_now()))
        .name;
}

TEST(the_latest_entry_wins_and_old_samples_keep_theirs)
{
    PROBE probe = probe_anonymous();
    run_ok("printf '7f0000000000 100 stale\\n7f0000000000 100 old\\n7f0000000200 10 half a li' "
           ">" OWN_MAP);
    code_address old = probe_code(&probe, 8);
    assert_string_equal(name_now(&probe, 0x200), "[jit]");
    run_ok("printf 'ne\\n7f0000000000 80 new\\n' >>" OWN_MAP);
    assert_string_equal(name_now(&probe, 8), "new");
    assert_string_equal(name_now(&probe, 0x200), "half a line");
    assert_string_equal(name_now(&probe, 0x210), "[jit]");
    assert_string_equal(symbols_function(probe.symbols, old).name, "old");
    run_ok("printf '7f0000000400 10 written anew, and longer than all that was there before "
           "it\\n%%99s\\n' >" OWN_MAP);
    assert_contains(name_now(&probe, 0x400), "written anew");
    run_ok("rm " OWN_MAP);
}

TEST(tiers_of_one_function_share_a_name)
{
    PROBE probe = probe_anonymous();
    run_ok("printf '%%s\\n' '7f0000000000 10 JS:~fib /a/b.js:1:2' '7f0000000010 10 JS:*fib "
           "/a/b.js:1:2' '7f0000000020 10 LazyCompile:^fib /a/b.js:1:2' "
           "'7f0000000030 10 JS:*fib /a/c.js:1:2' '0x7f0000000040 0x10 long Shop.total(int, long)' "
           ">" OWN_MAP);
    for (uint64_t offset = 0; offset < 0x30; offset += 0x10)
        assert_string_equal(probe_name(&probe, offset), "fib /a/b.js:1:2");
    assert_string_equal(probe_name(&probe, 0x30), "fib /a/c.js:1:2");
    assert_string_equal(symbols_function(probe.symbols, probe_code(&probe, 0)).short_name, "fib");
    assert_string_equal(symbols_function(probe.symbols, probe_code(&probe, 0x40)).short_name,
                        "Shop.total");
    run_ok("rm " OWN_MAP);
}

TEST(garbage_in_a_map_costs_only_its_own_lines)
{
    PROBE probe = probe_anonymous();
    run_ok("{ printf '\\357\\273\\2777F0000000000 10 first\\r\\n\\n'; head -c 300000 " PTOP
           "; head -c 300000 /dev/zero | tr '\\0' x; "
           "printf '\\nffffffffffffffff ff wraps\\n1 ffffffffffff huge\\n7f0000000020 0 empty\\n  "
           "7f0000000010\\t10  last \\n'; } >" OWN_MAP);
    assert_string_equal(probe_name(&probe, 0), "first");
    assert_string_equal(probe_name(&probe, 0x10), "last");
    assert_string_equal(probe_name(&probe, 0x20), "[jit]");
    run_ok("rm " OWN_MAP);
}

static void assert_map_is_ignored(const char *command, const char *reason)
{
    PROBE probe = probe_anonymous();
    write_file("real.map", "7f0000000000 10 planted\n");
    run_ok("%s " OWN_MAP, command);
    const char *name = name_now(&probe, 0), *origin = probe_object(&probe, 0).origin;
    run_ok("rm " OWN_MAP);
    assert_string_equal(name, "[jit]");
    assert_contains(origin, reason);
}

TEST(a_link_a_fifo_or_a_stale_map_is_ignored)
{
    assert_map_is_ignored("ln -s \"$PWD/real.map\"", "not a regular file");
    assert_map_is_ignored("mkfifo", "not a regular file");
    assert_map_is_ignored("touch -d yesterday real.map && cp -p real.map", "an earlier process");
}

TEST(another_users_map_is_ignored)
{
    need_root();
    assert_map_is_ignored("install -o 65534 real.map", "does not own it");
}

TEST(a_runtime_with_no_map_gets_its_flag_named)
{
    const char *const cases[][2] = {{"node", "--perf-basic-prof"},
                                    {"libjvm.so", "Compiler.perfmap"},
                                    {"python3.12", "-X perf"}};
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        PROBE probe = probe_anonymous();
        run_ok("cp /bin/true %s", cases[i][0]);
        probe_map(&probe, cases[i][0], PROBE_BASE + (1 << 20), NULL);
        uint64_t offset = i == 2 ? 1 << 20 : 0;
        assert_true(probe_object(&probe, offset).is_urgent);
        assert_contains(probe_object(&probe, offset).advice, cases[i][1]);
        run_ok("echo 7f0000000000 10 named >" OWN_MAP);
        assert_string_equal(name_now(&probe, 0), "named");
        run_ok("rm " OWN_MAP);
        assert_false(probe_object(&probe, offset).is_urgent);
    }
}

TEST(a_jitdump_gives_lines_code_and_moves_however_it_is_cut)
{
    const struct __attribute__((packed)) {
        uint32_t header[10];
        uint32_t lines_head[4];
        uint64_t lines[3];
        uint32_t line[2];
        char file[8];
        uint32_t load_head[6];
        uint64_t load[4];
        char name[4];
        uint8_t code[4];
        uint32_t move_head[6];
        uint64_t move[5];
    } dump = {{0x4a695444, 1, 40},
              {2, 56, 1},
              {PROBE_BASE, 1, PROBE_BASE},
              {42},
              "/a/b.js",
              {0, 64, 1},
              {0, PROBE_BASE, 4},
              "fib",
              {1, 2, 3, 4},
              {1, 64, 2},
              {0, PROBE_BASE, PROBE_BASE + 0x100, 4}};
    for (size_t size = 0; size <= sizeof dump; size++) {
        FILE *file = fopen("jit-1.dump", "w");
        fwrite(&dump, 1, size, file);
        fclose(file);
        PROBE probe = probe_anonymous();
        probe_map(&probe, "jit-1.dump", 0x10000, NULL);
        assert_string_equal(probe_name(&probe, 1), size >= 160 ? "fib" : "[jit]");
        assert_string_equal(probe_name(&probe, 0x101), size == sizeof dump ? "fib" : "[jit]");
        if (size < sizeof dump)
            continue;
        SCOPED_VALUE(listing_deinit) struct listing listing;
        assert_ok(symbols_disassemble(probe.symbols, probe_code(&probe, 0x101), &listing));
        assert_memory_equal(listing.bytes, dump.code, sizeof dump.code);
        assert_string_equal(listing.instructions.items[0].file, "/a/b.js");
        assert_int_equal(listing.instructions.items[0].line, 42);
    }
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(mixed_frames_with_a_growing_map),
                     cmocka_unit_test(mixed_frames_with_a_jitdump),
                     cmocka_unit_test(a_map_written_at_exit_names_past_samples),
                     cmocka_unit_test(stacks_are_whole_with_no_map),
                     cmocka_unit_test(the_map_is_found_in_the_processes_own_namespaces),
                     cmocka_unit_test(the_latest_entry_wins_and_old_samples_keep_theirs),
                     cmocka_unit_test(tiers_of_one_function_share_a_name),
                     cmocka_unit_test(garbage_in_a_map_costs_only_its_own_lines),
                     cmocka_unit_test(a_link_a_fifo_or_a_stale_map_is_ignored),
                     cmocka_unit_test(another_users_map_is_ignored),
                     cmocka_unit_test(a_runtime_with_no_map_gets_its_flag_named),
                     cmocka_unit_test(a_jitdump_gives_lines_code_and_moves_however_it_is_cut));
}
