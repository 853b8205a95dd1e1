/* A recording takes names only from what provably ran. */
#include "support/objects.h"
#include "symbols/recording.h"

#include <sys/utsname.h>

#define ID "0123456789abcdef0123456789abcdef01234567"
#define OTHER_ID "ff23456789abcdef0123456789abcdef01234567"
#define RECORDING(...) ((struct symbols_options){.is_recording = true, __VA_ARGS__})
#define TEXT UINT64_C(0xffffffff81000000)

static uint64_t build(void)
{
    run_ok(COMPILE "-Wl,--build-id=0x" ID " -o app " SYMBOL_PROGRAMS "/simple.c");
    return symbol_value("app", "inner");
}

static size_t count_missing(const struct probe *probe)
{
    SCOPED(vec) object_list missing = {0};
    symbols_missing(probe->symbols, &missing);
    return missing.count;
}

static void assert_name_by_id(struct symbols_options options, const char *id, uint64_t offset,
                              const char *name)
{
    PROBE probe = probe_file(NULL, options);
    probe_map(&probe, "app", PROBE_BASE, id);
    assert_string_equal(probe_name(&probe, offset), name);
    assert_int_equal(count_missing(&probe), name[0] == '[');
}

TEST(by_build_id_on_disk_in_the_cache_or_under_symfs)
{
    uint64_t inner = build();
    assert_name_by_id(RECORDING(), ID, inner, "inner");
    assert_name_by_id(RECORDING(), OTHER_ID, inner, "[app]");
    run_ok("install -D app \"root$PWD/app\" && install -D app home/.debug/.build-id/01/%s/elf && "
           "cp /bin/true app",
           &ID[2]);
    assert_name_by_id(RECORDING(), ID, inner, "[app]");
    assert_name_by_id(RECORDING(.symfs = "root"), ID, inner, "inner");
    setenv("HOME", "home", true);
    assert_name_by_id(RECORDING(), ID, inner, "inner");
}

TEST(the_table_of_build_ids_outranks_the_inode)
{
    uint64_t inner = build();
    PROBE probe = probe_file("app", RECORDING());
    SCOPED(free) char *path = realpath("app", NULL);
    symbols_expect_build_id(probe.symbols, path, (const uint8_t *)"another", 7);
    assert_string_equal(probe_name(&probe, inner), "[app]");
    assert_contains(probe_object(&probe, inner).origin, "not the one that ran");
}

TEST(by_inode_only_on_the_same_machine_and_unchanged)
{
    uint64_t inner = build();
    struct utsname system;
    uname(&system);
    const struct recording_origin origins[] = {
        {.hostname = system.nodename}, {.hostname = "another-machine"}, {.written = 1000}};
    for (size_t i = 0; i < ARRAY_LENGTH(origins); i++) {
        PROBE probe = probe_file("app", RECORDING());
        symbols_set_origin(probe.symbols, &origins[i]);
        assert_string_equal(probe_name(&probe, inner), i ? "[app]" : "inner");
    }
}

TEST(variables_are_found_from_the_mapping_of_code)
{
    run_ok(COMPILE "-o app " SYMBOL_PROGRAMS "/simple.c");
    PROBE probe = probe_file("app", RECORDING());
    struct data_symbol symbol;
    assert_true(symbols_find_data(probe.symbols, probe.space,
                                  PROBE_BASE + symbol_value("app", "counters") + 9, &symbol));
    assert_string_equal(symbol.name, "counters");
    assert_int_equal(symbol.offset, 9);
    assert_false(symbols_find_data(probe.symbols, probe.space, PROBE_BASE + (1 << 29), &symbol));
}

static const char *kernel_name(const struct probe *probe, uint64_t address)
{
    return symbols_function(probe->symbols, symbols_locate_kernel(probe->symbols, address)).name;
}

static struct object_info kernel_object(const struct probe *probe, uint64_t address)
{
    return symbols_describe(probe->symbols,
                            code_object(symbols_locate_kernel(probe->symbols, address)));
}

static void map_kernel(const struct probe *probe, uint64_t text)
{
    symbols_map_kernel(probe->symbols, &(struct mapping_info){.start = text,
                                                              .length = 0x300,
                                                              .file_offset = text,
                                                              .path = "[kernel.kallsyms]_text"});
}

static void write_kallsyms(void)
{
    write_file("kallsyms",
               "ffffffff81000200 t second\r\n"
               "ffffffff81000000 T _text\nffffffff81000000 T _stext\nffffffff81000000 T first\n"
               "ffffffff81000300 T _etext\nffffffff82000000 D jiffies\n"
               "ffffffffc0000000 t snd_open\t[snd_pcm]\nffffffffc0000100 t snd_close\t[snd_pcm]\n"
               "ffffffffc0100000 t bpf_prog_1234_old\t[bpf]");
}

TEST(kallsyms_is_rebased_and_modules_hold_only_in_their_own_boot)
{
    write_kallsyms();
    for (uint64_t shift = 0; shift <= 0x200000; shift += 0x200000) {
        PROBE probe = probe_file(NULL, RECORDING(.kallsyms = "kallsyms"));
        map_kernel(&probe, TEXT + shift);
        symbols_map_kernel(probe.symbols,
                           &(struct mapping_info){.start = 0xffffffffc0000000,
                                                  .length = 0x1000,
                                                  .path = "/lib/modules/6.1/snd-pcm.ko.xz"});
        assert_string_equal(kernel_name(&probe, TEXT + shift + 0x1ff), "first");
        assert_string_equal(kernel_name(&probe, TEXT + shift + 0x200), "second");
        assert_string_equal(kernel_name(&probe, TEXT + shift + 0x300), "[kernel]");
        assert_string_equal(kernel_name(&probe, 0xffffffffc0000104),
                            shift ? "[snd_pcm]" : "snd_close");
        assert_string_equal(kernel_object(&probe, 0xffffffffc0000104).name, "[snd_pcm]");
        struct data_symbol symbol;
        assert_true(symbols_find_data(probe.symbols, NULL, 0xffffffff82000004 + shift, &symbol));
        assert_string_equal(symbol.name, "jiffies");
    }
}

TEST(live_modules_and_bpf_programs_are_objects_of_their_own)
{
    write_kallsyms();
    PROBE probe = probe_file(NULL, (struct symbols_options){.kallsyms = "kallsyms"});
    assert_string_equal(kernel_name(&probe, 0xffffffffc0000004), "snd_open");
    assert_string_equal(kernel_object(&probe, 0xffffffffc0000004).name, "[snd_pcm]");
    assert_string_equal(kernel_name(&probe, 0xffffffffc0100004), "bpf_prog_1234_old");
    const uint64_t address = 0xffffffffc0200000;
    symbols_kernel_code_changed(probe.symbols, address, 64, "bpf_prog_a", false);
    code_address first = symbols_locate_kernel(probe.symbols, address + 8);
    symbols_kernel_code_changed(probe.symbols, address, 64, "bpf_prog_a", true);
    assert_string_equal(kernel_name(&probe, address + 8), "[kernel]");
    symbols_kernel_code_changed(probe.symbols, address, 32, "bpf_prog_b", false);
    assert_string_equal(kernel_name(&probe, address + 8), "bpf_prog_b");
    assert_string_equal(kernel_object(&probe, address).name, "[bpf]");
    assert_string_equal(symbols_function(probe.symbols, first).name, "bpf_prog_a");
}

TEST(another_kernel_never_gets_this_ones_names)
{
    for (int has_id = 0; has_id < 2; has_id++) {
        PROBE probe = probe_file(NULL, RECORDING());
        map_kernel(&probe, TEXT);
        if (has_id)
            symbols_expect_build_id(probe.symbols, "[kernel.kallsyms]", (const uint8_t *)"another",
                                    7);
        assert_string_equal(kernel_name(&probe, TEXT + 0x100), "[kernel]");
        assert_contains(kernel_object(&probe, TEXT).advice, "--kallsyms");
        assert_int_equal(count_missing(&probe), 1);
    }
}

TEST(hidden_addresses_are_one_row_with_the_reason)
{
    PROBE probe = probe_file(NULL, RECORDING());
    map_kernel(&probe, 0);
    assert_true(symbols_kernel_was_hidden(probe.symbols));
    assert_string_equal(kernel_name(&probe, TEXT + 0x100), "[kernel]");
    assert_contains(kernel_object(&probe, TEXT).origin, "hidden");
    code_address unseen = symbols_hidden_kernel(probe.symbols);
    assert_string_equal(symbols_function(probe.symbols, unseen).name, "[kernel]");
    assert_contains(symbols_describe(probe.symbols, code_object(unseen)).origin,
                    "perf_event_paranoid");
}

TEST(vmlinux_is_rebased_and_refused_for_another_build)
{
    write_file("kernel.s", ".text\n.globl _text\n_text: .fill 64\n.type schedule, "
                           "%function\nschedule: .fill 32\n.size schedule, 32\n");
    run_ok("cc -nostdlib -static -no-pie -Wl,-e,_text,--build-id=0x" ID " -o vmlinux kernel.s");
    for (int is_other = 0; is_other < 2; is_other++) {
        PROBE probe = probe_file(NULL, RECORDING(.vmlinux = "vmlinux"));
        map_kernel(&probe, TEXT);
        if (is_other)
            symbols_expect_build_id(probe.symbols, "[kernel.kallsyms]", (const uint8_t *)"another",
                                    7);
        assert_string_equal(kernel_name(&probe, TEXT + 70), is_other ? "[kernel]" : "schedule");
        assert_contains(kernel_object(&probe, TEXT).origin,
                        is_other ? "its build id is not" : "vmlinux");
    }
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(by_build_id_on_disk_in_the_cache_or_under_symfs),
                     cmocka_unit_test(the_table_of_build_ids_outranks_the_inode),
                     cmocka_unit_test(by_inode_only_on_the_same_machine_and_unchanged),
                     cmocka_unit_test(variables_are_found_from_the_mapping_of_code),
                     cmocka_unit_test(kallsyms_is_rebased_and_modules_hold_only_in_their_own_boot),
                     cmocka_unit_test(live_modules_and_bpf_programs_are_objects_of_their_own),
                     cmocka_unit_test(another_kernel_never_gets_this_ones_names),
                     cmocka_unit_test(hidden_addresses_are_one_row_with_the_reason),
                     cmocka_unit_test(vmlinux_is_rebased_and_refused_for_another_build));
}
