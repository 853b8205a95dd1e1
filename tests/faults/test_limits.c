/* Input past each limit of doc/limits.md is turned away with little memory and little CPU time.
 * Under a sanitizer only the time is capped. */
#include "base/file.h"
#include "formats/format.h"
#include "formats/pprof/fields.h"
#include "formats/varint.h"
#include "support/by_hand.h"
#include "support/exports.h"
#include "support/test.h"

#include <elf.h>
#include <string.h>
#include <zstd.h>

/* The time is many times what any of these needs. */
static struct run run_capped(const char *arguments)
{
    return run("ulimit -t 100; %s exec " PTOP " %s", can_limit_memory() ? "ulimit -v 200000;" : "",
               arguments);
}

static void assert_refused(const char *arguments, const char *reason)
{
    RUN_RESULT result = run_capped(arguments);
    assert_contains(result.err, reason);
    assert_in_range(result.status, 1, EXIT_USAGE);
}

static void assert_shown(const char *arguments, const char *part)
{
    RUN_RESULT result = run_capped(arguments);
    assert_that(!result.status, "status %d: %s", result.status, result.err);
    assert_contains(result.out, part);
}

TEST(gzip_that_unpacks_to_too_much)
{
    run_ok("head -c 16M /dev/zero | gzip >part; for i in $(seq 65); do cat part; done >bomb.gz");
    assert_refused("bomb.gz", "bomb.gz is over the limit of 1 GiB unpacked");
}

TEST(gzip_that_only_shrank_a_lot_is_read_whole)
{
    run_ok("(echo 'app;first 1'; yes \"$(printf '%%999s')\" | head -n 20000; echo 'app;last 2') | "
           "gzip >airy.gz");
    assert_shown("airy.gz --format folded", "app;first 1\napp;last 2\n");
}

TEST(snapshots_that_claim_too_much)
{
    struct buffer file = {0};
    ADD_LITERAL(&file, "\x89PTOP\r\n\n\1\0\0\0");
    ADD_U64(&file, 20 + 12 + 13 + 8);
    ADD_LITERAL(&file, "STRS");
    ADD_U64(&file, 13);
    ADD_U32(&file, ZSTD_MAGICNUMBER);
    ADD_U8(&file, 0xe0);
    ADD_U64(&file, (1 << 30) + 1);
    ADD_U64(&file, hash_bytes(file.bytes, file.size));
    write_bytes("big.ptop", &file);
    assert_refused("big.ptop", "limit of 1 GiB unpacked");
}

TEST(files_that_are_too_large)
{
    run_ok("echo 'app;main 1' | tee small.folded >huge; truncate -s 4097M huge; "
           "mkdir -p .config/ptop");
    assert_refused("huge", "huge is over the limit of 4294967296 bytes");
    run_ok("ln huge .config/ptop/config");
    assert_refused("small.folded", "config is over the limit of 1048576 bytes");
    run_ok("rm .config/ptop/config; echo \"keymap = $PWD/huge\" >.config/ptop/config");
    assert_refused("small.folded", "huge is over the limit of 1048576 bytes");
    run_ok("printf 'filter = %%0190d\\n' 0 >.config/ptop/config");
    assert_refused("small.folded", "the line is longer than 198 bytes");
    run_ok("rm -r .config huge");
}

TEST(folded_stacks_at_and_past_the_depth)
{
    run_ok("seq -s';' 1000000 | sed 's/$/ 1/' >deeper; "
           "seq -s';' 65536 | sed 's/$/ 1/' >deep");
    assert_refused("deeper", "over the limit of 65536 frames");
    for (const struct format *format = formats; format->name; format++) {
        SCOPED(free) char *arguments = xasprintf("deep --format %s -o deep.out", format->name);
        assert_shown(arguments, "");
    }
    assert_shown("deep --view calls", "100.00%");
}

TEST(a_long_name_is_cut)
{
    run_ok("printf 'app;%%04000000d 1\\napp;%%04000000d 2\\n' 1 2 >long");
    RUN_RESULT result = run_capped("long --format folded");
    assert_contains(result.out, "0...#");
    assert_contains(result.out, " 1\n");
    assert_contains(result.out, " 2\n");
    assert_in_range(strlen(result.out), 32000, 2 * (16384 + 7));
}

static void add_message(struct buffer *out, unsigned field, const char *part, size_t times)
{
    varint_add(out, field << WIRE_TYPE_BITS | WIRE_BYTES);
    varint_add(out, strlen(part) * times);
    for (size_t i = 0; i < times; i++)
        buffer_add_text(out, part);
}

/* With one more message, in which `part` stands so many times. */
static void write_pprof(size_t types, unsigned field, const char *part, size_t times)
{
    struct buffer file = {0};
    for (size_t i = 0; i < types; i++)
        add_message(&file, PROFILE_SAMPLE_TYPE, "\10\1\20\1", 1);
    add_message(&file, PROFILE_STRING, "", 1);
    add_message(&file, PROFILE_STRING, "cpu", 1);
    add_message(&file, PROFILE_FUNCTION, "\10\1\20\1", 1);
    add_message(&file, field, part, times);
    write_bytes("it.pb", &file);
}

TEST(pprof_past_its_limits)
{
    write_pprof(4097, PROFILE_SAMPLE, "", 0);
    assert_refused("it.pb", "over 4,096 sample types");
    write_pprof(1, PROFILE_SAMPLE, "\10\1", 65537);
    assert_refused("it.pb", "over the limit of 65,536");
    write_pprof(1, PROFILE_LOCATION, "\10\1\42\2\10\1", 1025);
    assert_refused("it.pb", "1,024");
    write_pprof(1, PROFILE_SAMPLE, "\20\377\377\377\377\377\377\377\377\177", 1);
    assert_refused("it.pb", "limit of 2^62");
}

static void assert_regex(const char *start, const char *part, int times, const char *reason)
{
    BYTES arguments = {0};
    buffer_printf(&arguments, "names --format folded --filter '/%s", start);
    for (int i = 0; i < times; i++)
        buffer_add_text(&arguments, part);
    buffer_add_text(&arguments, "/'");
    if (reason)
        assert_refused(arguments.bytes, reason);
    else
        assert_shown(arguments.bytes, "app;abc");
}

TEST(regexes_that_would_cost_too_much)
{
    write_file("names", "app;abc 1\n");
    assert_regex("", "a", 4097, "at most 4096 characters");
    assert_regex("((a{99}){99}){99}", "", 0, "at most 8192 characters");
    assert_regex("(", "(abcdefghij){800}", 99, "at most 8192 characters");
    assert_regex("", "a?", 300, "at most 256 optional parts");
    assert_regex("a", "*", 4000, "cannot repeat what may be empty");
    assert_regex("", "(^)*", 30, "cannot repeat what may be empty");
    assert_regex("", "(^|a)", 100, "at most 32 anchors");
    assert_regex("", "\\b", 30, "at most 6 of");
    assert_regex("^", "(a?|b?)", 40, "at most 6 of");
    assert_regex("(a*)b\\1", "", 0, "no back-references");
    assert_regex("\\d+", "", 0, "a digit is [0-9]");
    static const char *const slow_to_match[] = {
        "^.*a.{17}c",       "^.{0,200}a\\w{100}c", "^(a|b)*a(a|b){30}", "^(a.{50}|.)*c",
        "^(|.{20})a.{40}c", "^(.?){30}a[^b]{40}c", ".*(a.{9}b|c.{9}d)"};
    for (size_t i = 0; i < ARRAY_LENGTH(slow_to_match); i++)
        assert_regex(slow_to_match[i], "", 0, "at most 16 of");

    assert_regex("\\b\\b\\b\\b\\b\\b^^^^^^^^", "a?", 250, NULL);
    assert_regex("^a.*?c$|[0-9]{4}-[0-9]{20}-[[:alpha:]{*(]{32}|[]*]+|(x+)*", "", 0, NULL);
    assert_regex("abc|^.*::h[0-9a-f]{16}$", "", 0, NULL);
    assert_regex("^.*x|abc", "|name", 500, NULL);
}

enum { CODE = 0x400000, PID = 4000001 };
#define FIELDS (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CALLCHAIN)

/* The process has mapped the file, whose path has at most 7 bytes. */
static struct buffer start_mapped(const char *path)
{
    struct buffer file = recording_start(FIELDS);
    recording_add_head(&file, PERF_RECORD_MMAP, 40);
    ADD_U32(&file, PID, PID);
    ADD_U64(&file, CODE, CODE, 0);
    strncpy(buffer_extend(&file, 8), path, 8);
    return file;
}

static void add_sample(struct buffer *out, uint64_t address, size_t depth, uint64_t claimed)
{
    recording_add_head(out, PERF_RECORD_SAMPLE, 8 * (4 + depth));
    ADD_U64(out, address, (uint64_t)PID << 32 | PID, 1 + claimed, PERF_CONTEXT_USER);
    for (size_t i = 0; i < depth; i++)
        ADD_U64(out, address);
}

TEST(records_that_claim_too_much)
{
    struct buffer file = start_mapped("//anon");
    add_sample(&file, CODE, 8000, 8000);
    add_sample(&file, CODE, 1, UINT64_C(1) << 61);
    recording_add_head(&file, PERF_RECORD_SAMPLE, UINT16_MAX - 7);
    write_bytes("it.data", &file);
    assert_shown("it.data --format folded", ";[truncated];");
    assert_shown("it.data -g none", "malformed records, skipped: 1");
    assert_shown("it.data -g none", "damaged near byte");
}

static void write_header(uint64_t events, uint64_t ids_size, uint64_t feature_size)
{
    const struct perf_event_attr attr = {.sample_period = 1, .sample_type = FIELDS};
    const uint64_t entry = sizeof attr + 16, data_at = 104 + entry;
    struct buffer file = {0}, sample = {0};
    add_sample(&sample, CODE, 1, 1);
    ADD_LITERAL(&file, "PERFILE2");
    ADD_U64(&file, 104, entry, 104, events * entry, data_at, sample.size, 0, 0,
            1 << FEATURE_COMMAND_LINE, 0, 0, 0);
    buffer_add(&file, &attr, sizeof attr);
    ADD_U64(&file, 0, ids_size);
    buffer_add(&file, sample.bytes, sample.size);
    buffer_deinit(&sample);
    ADD_U64(&file, 0, feature_size);
    write_bytes("it.data", &file);
    run_ok("truncate -s 2G it.data");
}

TEST(a_header_that_claims_too_much)
{
    write_header(4097, 0, 0);
    assert_refused("it.data", "more than 4096 events");
    write_header(1, (8 << 24) + 8, 0);
    assert_refused("it.data", "more than 16777216 ids");
    write_header(1, 0, 1 << 30);
    assert_shown("it.data --format folded", "[unknown] 1\n");
}

TEST(a_jit_map_with_endless_lines)
{
    run_ok(
        "mkdir -p tmp; (head -c 20M /dev/zero; printf '\\n%x ffffffff vast\\n%x 10 %%09000d\\n') "
        ">tmp/perf-%d.map",
        CODE, CODE, PID);
    struct buffer file = start_mapped("//anon");
    add_sample(&file, CODE, 1, 1);
    write_bytes("it.data", &file);
    RUN_RESULT result = run_capped("it.data --symfs . --format folded");
    assert_contains(result.out, ";0000");
    assert_in_range(strlen(result.out), 4095, 4200);
}

TEST(sections_that_claim_too_much)
{
    run_ok("cc -O2 -g -gz -o app " PROGRAMS "/shares.c");
    SCOPED(free) char *main_at = run_output("nm app | grep ' main$'");
    struct buffer program = {0};
    assert_ok(file_read("app", 1 << 24, &program));
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)program.bytes;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(program.bytes + header->e_shoff);
    int changed = 0;
    for (size_t i = 0; i < header->e_shnum; i++) {
        if (sections[i].sh_flags & SHF_COMPRESSED) {
            memcpy(program.bytes + sections[i].sh_offset + offsetof(Elf64_Chdr, ch_size),
                   &(uint64_t){600 << 20}, sizeof(uint64_t));
            changed++;
        }
    }
    assert_true(changed > 1);
    write_bytes("app", &program);
    struct buffer file = start_mapped("/app");
    add_sample(&file, CODE + strtoull(main_at, NULL, 16) % CODE, 1, 1);
    write_bytes("it.data", &file);
    assert_shown("it.data --symfs . -g none --sort sym,srcline", "main");
}

int main(void)
{
    return RUN_TESTS(
        cmocka_unit_test(gzip_that_unpacks_to_too_much),
        cmocka_unit_test(gzip_that_only_shrank_a_lot_is_read_whole),
        cmocka_unit_test(snapshots_that_claim_too_much), cmocka_unit_test(files_that_are_too_large),
        cmocka_unit_test(folded_stacks_at_and_past_the_depth), cmocka_unit_test(a_long_name_is_cut),
        cmocka_unit_test(pprof_past_its_limits), cmocka_unit_test(regexes_that_would_cost_too_much),
        cmocka_unit_test(records_that_claim_too_much),
        cmocka_unit_test(a_header_that_claims_too_much),
        cmocka_unit_test(a_jit_map_with_endless_lines),
        cmocka_unit_test(sections_that_claim_too_much));
}
