/* Where names come from, and what a damaged or false file may cost. */
#include "base/clock.h"
#include "base/file.h"
#include "support/objects.h"
#include "symbols/disassembly.h"
#include "symbols/object.h"
#include "symbols/unwind.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <sys/resource.h>
#include <unistd.h>

#define SIMPLE SYMBOL_PROGRAMS "/simple.c"
#define ID "0123456789abcdef0123456789abcdef01234567"
#define BY_ID "root/usr/lib/debug/.build-id/01/23456789abcdef0123456789abcdef01234567.debug"
#define DEFAULTS ((struct symbols_options){0})

/* Leaves `full`, and `app` and `app.debug` made from it. Returns where `inner` is. */
static uint64_t split_program(const char *flags)
{
    run_ok("rm -rf root .debug app* && " COMPILE "-g %s -o full " SIMPLE
           " && objcopy --only-keep-debug full app.debug && strip -o app full",
           flags);
    return symbol_value("full", "inner");
}

static void assert_named(const char *path, struct symbols_options options, uint64_t offset,
                         const char *origin)
{
    PROBE probe = probe_file(path, options);
    assert_string_equal(probe_name(&probe, offset + 4), "inner");
    assert_contains(probe_object(&probe, offset).origin, origin);
}

static void assert_unnamed(const char *path, struct symbols_options options, uint64_t offset)
{
    PROBE probe = probe_file(path, options);
    SCOPED(free) char *expected = xasprintf("[%s+0x%" PRIx64 "]", path, offset);
    assert_string_equal(probe_name(&probe, offset + 4), expected);
    assert_contains(probe_object(&probe, offset).origin, "stripped");
    assert_contains(probe_object(&probe, offset).advice, "--symfs");
}

TEST(a_debug_file_by_build_id)
{
    const struct symbols_options options = {.symfs = "root"};
    uint64_t inner = split_program("-Wl,--build-id=0x" ID);
    assert_unnamed("app", options, inner);
    run_ok("install -D app.debug " BY_ID);
    assert_named("app", options, inner, BY_ID);
    run_ok(COMPILE "-DINNER=impostor -Wl,--build-id -o " BY_ID " " SIMPLE);
    assert_unnamed("app", options, inner);
}

TEST(a_debug_file_by_link)
{
    const char *const ids[] = {"-Wl,--build-id", "-Wl,--build-id=none"};
    for (size_t i = 0; i < ARRAY_LENGTH(ids); i++) {
        uint64_t inner = split_program(ids[i]);
        run_ok("objcopy --add-gnu-debuglink=app.debug app");
        assert_named("app", DEFAULTS, inner, "/app.debug");
        run_ok("mkdir .debug && mv app.debug .debug");
        assert_named("app", DEFAULTS, inner, "/.debug/app.debug");
        run_ok(COMPILE "-DINNER=impostor -DSPIN_MS=7 %s -o .debug/app.debug " SIMPLE, ids[i]);
        assert_unnamed("app", DEFAULTS, inner);
        run_ok("rm .debug/app.debug && mkfifo app.debug && ln -s /dev/zero .debug/app.debug");
        assert_unnamed("app", DEFAULTS, inner);
    }
}

TEST(a_library_prelinked_after_its_debug_file_was_split_off)
{
    uint64_t inner = split_program("-shared -fPIC -Wl,--build-id=0x" ID);
    run_ok("install -D app.debug " BY_ID " && " COMPILE "-s -shared -fPIC -Wl,--build-id=0x" ID
           ",-Ttext-segment=0x3000000000 -o app " SIMPLE);
    assert_named("app", (struct symbols_options){.symfs = "root"}, inner, BY_ID);
}

TEST(mini_debug_info_joins_the_exported_names)
{
    uint64_t inner = split_program("-rdynamic");
    run_ok("objcopy -S --keep-symbol=inner app.debug mini && xz -f mini && objcopy --add-section "
           ".gnu_debugdata=mini.xz app");
    assert_named("app", DEFAULTS, inner, "MiniDebugInfo");
    PROBE probe = probe_file("app", DEFAULTS);
    assert_string_equal(probe_name(&probe, symbol_value("full", "outer")), "outer");
}

TEST(a_file_with_no_section_headers_keeps_its_exported_names)
{
    uint64_t inner = split_program("-rdynamic");
    run_ok("head -c 8 /dev/zero | dd of=app bs=1 seek=40 conv=notrunc && head -c 4 /dev/zero | dd "
           "of=app bs=1 seek=60 conv=notrunc");
    assert_unnamed("app", DEFAULTS, inner);
    PROBE probe = probe_file("app", DEFAULTS);
    assert_string_equal(probe_name(&probe, symbol_value("full", "outer")), "outer");
}

static uint32_t line_with(const char *mark)
{
    SCOPED(free) char *text = run_output("grep -n \"%s\" " SYMBOL_PROGRAMS "/inlined.c", mark);
    return (uint32_t)strtoul(text, NULL, 10);
}

TEST(inlines_and_lines_from_each_form_of_dwarf)
{
    const char *const forms[][2] = {{"-gdwarf-4", "none"},
                                    {"-gdwarf-5", "none"},
                                    {"-g", "zlib"},
                                    {"-g", "zlib-gnu"},
                                    {"-g", "zstd"}};
    for (size_t i = 0; i < ARRAY_LENGTH(forms); i++) {
        run_ok(COMPILE "%s -o inlined " SYMBOL_PROGRAMS
                       "/inlined.c && objcopy --compress-debug-sections=%s inlined",
               forms[i][0], forms[i][1]);
        PROBE probe = probe_file("inlined", DEFAULTS);
        const struct source_position *at;
        code_address code = probe_code(&probe, symbol_value("inlined", "holder"));
        for (code_address end = code + 256; symbols_source(probe.symbols, code, &at) != 3; code++)
            assert_that(code < end, "no inlined code with %s, %s", forms[i][0], forms[i][1]);
        assert_string_equal(at[0].function.name, "innermost");
        assert_string_equal(at[1].function.name, "middle");
        assert_string_equal(at[2].function.name, "holder");
        assert_int_equal(at[0].line, line_with("hot line"));
        assert_int_equal(at[1].line, line_with("middle's call"));
        assert_int_equal(at[2].line, line_with("holder's call"));
        assert_string_equal(at[2].file, SYMBOL_PROGRAMS "/inlined.c");
    }
}

static const char *own_name(const struct probe *probe, void *function)
{
    return symbols_function(probe->symbols,
                            address_space_locate(probe->space, (uintptr_t)function, 0))
        .name;
}

TEST(of_several_aliases_the_known_one)
{
    PROBE probe = probe_file(NULL, DEFAULTS);
    assert_true(address_space_read_proc(probe.space));
    void *libc = dlopen("libc.so.6", RTLD_NOW);
    const char *const names[] = {"malloc", "free",  "calloc", "read",
                                 "open",   "raise", "puts",   "pthread_mutex_lock"};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        assert_string_equal(own_name(&probe, dlsym(libc, names[i])), names[i]);
}

TEST(a_stripped_ifuncs_code_takes_its_name)
{
    write_file("choice.c",
               "static int slow(int x) { return x * 3; } static int fast(int x) { return x * 5; }\n"
               "int wide; static void *choose(void) { return wide ? fast : slow; }\n"
               "int scale(int) __attribute__((ifunc(\"choose\")));\n");
    run_ok(COMPILE "-O0 -shared -fPIC -o full choice.c && strip -o app full");
    PROBE probe = probe_file("app", DEFAULTS);
    assert_string_equal(probe_name(&probe, symbol_value("full", "slow")), "scale");
    assert_string_equal(probe_name(&probe, symbol_value("full", "fast")), "scale");
}

TEST(a_symbol_with_no_size_names_only_its_own_code)
{
    write_file("label.s", ".text\n.globl bare\nbare: nop\nnop\nnop\nnop\nhidden: "
                          ".cfi_startproc\nnop\nret\n.cfi_endproc\n");
    run_ok("cc -shared -nostdlib -o full label.s && strip -N hidden -o app full");
    PROBE probe = probe_file("app", DEFAULTS);
    uint64_t hidden = symbol_value("full", "hidden");
    assert_string_equal(probe_name(&probe, hidden - 1), "bare");
    assert_contains(probe_name(&probe, hidden), "[app+0x");
}

static void ask_everything(const struct probe *probe, uint64_t offset)
{
    static const uint64_t stack[64] = {1};
    uint64_t registers[64];
    for (size_t i = 0; i < ARRAY_LENGTH(registers); i++)
        registers[i] = PROBE_BASE + offset;
    SCOPED(free) struct unwind_result *result = xmalloc(sizeof *result);
    unwind_user_stack(probe->space,
                      &(struct unwind_input){.register_abi = PERF_SAMPLE_REGS_ABI_64,
                                             .register_mask = unwind_register_mask(),
                                             .registers = registers,
                                             .stack = stack,
                                             .stack_size = sizeof stack},
                      result);
    assert_true(result->count > 0);
    const struct source_position *positions;
    symbols_source(probe->symbols, result->frames[0], &positions);
    assert_true(*probe_name(probe, offset) && *probe_object(probe, offset).origin);
    SCOPED_VALUE(listing_deinit) struct listing listing;
    error_destroy(symbols_disassemble(probe->symbols, result->frames[0], &listing));
}

TEST(a_garbled_or_cut_file_costs_only_its_names)
{
    run_ok(COMPILE "-g -Wl,-z,noseparate-code,-z,norelro -o sound " SYMBOL_PROGRAMS "/inlined.c");
    uint64_t holder = symbol_value("sound", "holder"), seed = 1;
    SCOPED_VALUE(buffer_deinit) struct buffer sound = {0};
    assert_ok(file_read("sound", SIZE_MAX, &sound));
    const char *rounds = getenv("GARBLE_ROUNDS");
    for (long round = rounds ? strtol(rounds, NULL, 10) : 600; round--;) {
        SCOPED(free) uint8_t *bytes = xmemdup(sound.bytes, sound.size);
        for (uint32_t changes = 1 + test_random(&seed, 40); changes--;)
            bytes[test_random(&seed, (uint32_t)sound.size)] =
                (uint8_t)(round % 2 ? 0xff : test_random(&seed, 256));
        unlink("garbled");
        SCOPED(close) int fd = creat("garbled", 0600);
        file_write_all(fd, bytes,
                       round % 10 ? sound.size : test_random(&seed, (uint32_t)sound.size));
        PROBE probe = probe_file("garbled", DEFAULTS);
        probe_map(&probe, "sound", PROBE_BASE + (1U << 30), NULL);
        for (uint64_t offset = holder - 320; offset < holder + 128; offset += 24)
            ask_everything(&probe, offset);
        assert_string_equal(probe_name(&probe, (1U << 30) + holder), "holder");
    }
}

TEST(a_file_cut_or_rewritten_after_it_was_opened_gives_no_wrong_name)
{
    const char *const changes[] = {"truncate -s 100 full", COMPILE
                                   "-g -DINNER=wrong -o other " SIMPLE " && cat other >full"};
    for (size_t i = 0; i < ARRAY_LENGTH(changes); i++) {
        uint64_t inner = split_program(""), outer = symbol_value("full", "outer");
        PROBE probe = probe_file("full", DEFAULTS);
        assert_string_equal(probe_name(&probe, outer), "outer");
        run_ok("%s", changes[i]);
        ask_everything(&probe, inner);
        assert_contains(probe_name(&probe, inner), "[full");
        assert_string_equal(probe_name(&probe, outer), "outer");
    }
}

TEST(a_fifo_or_device_in_a_files_place_is_not_opened)
{
    run_ok("mkfifo fifo");
    const char *const paths[] = {"fifo", "/dev/null"};
    for (size_t i = 0; i < ARRAY_LENGTH(paths); i++) {
        PROBE probe = probe_file(paths[i], DEFAULTS);
        ask_everything(&probe, 0x1000);
        assert_contains(probe_object(&probe, 0).origin, "no names");
    }
}

TEST(more_files_than_descriptors)
{
    uint64_t inner = split_program("");
    run_ok("for i in $(seq 0 99); do cp full copy$i; done");
    struct rlimit old, low;
    getrlimit(RLIMIT_NOFILE, &old);
    low = (struct rlimit){40, old.rlim_max};
    setrlimit(RLIMIT_NOFILE, &low);
    PROBE probe = probe_file(NULL, DEFAULTS);
    for (uint64_t i = 0; i < 100; i++) {
        SCOPED(free) char *path = xasprintf("copy%" PRIu64, i);
        probe_map(&probe, path, PROBE_BASE + (i << 30), NULL);
    }
    for (uint64_t i = 0; i < 100; i++)
        assert_string_equal(probe_name(&probe, (i << 30) + inner), "inner");
    setrlimit(RLIMIT_NOFILE, &old);
}

TEST(what_no_process_maps_is_released_but_keeps_its_names)
{
    uint64_t inner = split_program("");
    run_ok("cp full deleted && cp full idle");
    PROBE probe = probe_file("full", DEFAULTS);
    probe_map(&probe, "deleted", PROBE_BASE + (1U << 30), NULL);
    probe_map(&probe, "idle", PROBE_BASE + (2U << 30), NULL);
    const code_address codes[] = {probe_code(&probe, inner),
                                  probe_code(&probe, (1U << 30) + inner)};
    assert_string_equal(symbols_function(probe.symbols, codes[1]).name, "inner");
    run_ok("rm deleted");
    address_space_destroy(TAKE(probe.space));
    SCOPED(vec) object_list renamed = {0};
    for (uint64_t minute = 0; minute < 2; minute++)
        objects_poll(probe.symbols, clock_now() + minute * 60 * NS_PER_SECOND, &renamed);
    assert_int_equal(probe.symbols->objects.count, 2);
    assert_int_equal(probe.symbols->images.open.count, 0);
    for (size_t i = 0; i < ARRAY_LENGTH(codes); i++)
        assert_string_equal(symbols_function(probe.symbols, codes[i]).name, "inner");
}

TEST(mappings_replace_what_they_overlap_and_forks_part_ways)
{
    run_ok("echo >a");
    PROBE probe = probe_file("a", DEFAULTS);
    SCOPED(address_space_destroy) struct address_space *child = address_space_fork(probe.space, 1);
    code_address before = probe_code(&probe, 0x5000);
    address_space_map(probe.space, &(struct mapping_info){.start = PROBE_BASE + 0x2000,
                                                          .length = 0x1000,
                                                          .file_offset = 0x7000,
                                                          .path = "/no/such/b"});
    assert_int_equal(probe_code(&probe, 0x5000), before);
    assert_int_equal(probe_code(&probe, 0x1fff), before - 0x3001);
    assert_int_equal(code_offset(probe_code(&probe, 0x2001)), 0x7001);
    assert_string_equal(probe_name(&probe, 0x2001), "[b]");
    assert_int_equal(address_space_locate(child, PROBE_BASE + 0x2000, 0), before - 0x3000);
    assert_int_equal(address_space_locate(child, PROBE_BASE - 1, 0), CODE_NOWHERE);
}

int main(void)
{
    return RUN_TESTS(
        cmocka_unit_test(a_debug_file_by_build_id), cmocka_unit_test(a_debug_file_by_link),
        cmocka_unit_test(a_library_prelinked_after_its_debug_file_was_split_off),
        cmocka_unit_test(mini_debug_info_joins_the_exported_names),
        cmocka_unit_test(a_file_with_no_section_headers_keeps_its_exported_names),
        cmocka_unit_test(inlines_and_lines_from_each_form_of_dwarf),
        cmocka_unit_test(of_several_aliases_the_known_one),
        cmocka_unit_test(a_stripped_ifuncs_code_takes_its_name),
        cmocka_unit_test(a_symbol_with_no_size_names_only_its_own_code),
        cmocka_unit_test(a_garbled_or_cut_file_costs_only_its_names),
        cmocka_unit_test(a_file_cut_or_rewritten_after_it_was_opened_gives_no_wrong_name),
        cmocka_unit_test(a_fifo_or_device_in_a_files_place_is_not_opened),
        cmocka_unit_test(more_files_than_descriptors),
        cmocka_unit_test(what_no_process_maps_is_released_but_keeps_its_names),
        cmocka_unit_test(mappings_replace_what_they_overlap_and_forks_part_ways));
}
