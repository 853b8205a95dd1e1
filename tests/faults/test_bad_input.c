/* Damage that fuzzing found. Some of it shows only under a sanitizer. */
#include "support/by_hand.h"
#include "support/exports.h"
#include "support/test.h"
#include "symbols/demangle.h"
#include "symbols/unwind/frame_program.h"

TEST(a_sample_from_centuries_later_still_makes_a_snapshot_that_opens)
{
    struct buffer file = recording_start(PERF_SAMPLE_TIME);
    for (uint64_t time = 1; time; time <<= 21) {
        recording_add_head(&file, PERF_RECORD_SAMPLE, 8);
        ADD_U64(&file, time);
    }
    write_bytes("it.data", &file);
    SCOPED(free)
    char *folded = run_output(PTOP " it.data -o it.ptop && " PTOP " it.ptop --format folded");
    assert_contains(folded, " 4\n");
}

TEST(a_count_goes_to_its_cpu_by_number_or_by_index)
{
    static const uint32_t ways[][2] = {{1, 3}, {0, 1}};
    for (size_t way = 0; way < ARRAY_LENGTH(ways); way++) {
        struct buffer file = recording_start(0);
        recording_add_head(&file, TOOL_RECORD_CPU_MAP, 8);
        ADD_U16(&file, 0, 2, 1, 3);
        for (uint64_t i = 0; i < 2; i++) {
            recording_add_head(&file, TOOL_RECORD_STAT, 40);
            ADD_U64(&file, 7, ways[way][i], 10 + i, 1000, 1000);
        }
        recording_add_head(&file, TOOL_RECORD_STAT_ROUND, 16);
        ADD_U64(&file, 1, 1000);
        write_bytes("it.data", &file);
        SCOPED(free) char *out = run_output(PTOP " stat report -A -x, it.data 2>&1");
        assert_contains(out, "CPU1,10,");
        assert_contains(out, "CPU3,11,");
    }
}

TEST(a_pprof_string_may_be_cut_short)
{
    static const char bytes[] = "\12\4\10\1\20\1\62\0\60\0\62\11cpu";
    assert_error(import_error(bytes, sizeof bytes - 1), "it is");
}

TEST(an_unwind_table_cannot_have_libdw_allocate_what_it_likes)
{
    static const uint8_t usual[] = {0x41, 0x0e, 0x90, 0x03, 0x86, 2, 0x0a, 0x02, 0xff, 0x0b, 0};
    static const uint8_t far_register[] = {0x05, 0xff, 0xff, 0xff, 0xff, 0x03, 1};
    uint8_t remembering[257];
    memset(remembering, 0x0a, sizeof remembering);
    assert_int_equal(frame_program_check(cursor_over(usual, sizeof usual)), PROGRAM_SAFE);
    assert_int_equal(frame_program_check(cursor_over(far_register, sizeof far_register)),
                     PROGRAM_UNSAFE);
    assert_int_equal(frame_program_check(cursor_over(remembering, sizeof remembering)),
                     PROGRAM_UNSAFE);
}

TEST(a_comparison_has_no_events_side_by_side)
{
    SCOPED(store_destroy) struct store *store = random_profile(1);
    QUERY(query);
    query.baseline = (struct baseline){{store->end / 2}, .to_rest = true};
    SCOPED(free) char *plain = export_text("text", store, &query);
    query.side_by_side = true;
    assert_export("text", store, &query, plain);
}

TEST(a_rust_symbol_may_have_an_empty_part)
{
    SCOPED_VALUE(arena_deinit) struct arena arena = {0};
    assert_string_equal(demangle(&arena, "_RINvC00003_3a").name, "_RINvC00003_3a");
}

int main(void)
{
    return RUN_TESTS(
        cmocka_unit_test(a_sample_from_centuries_later_still_makes_a_snapshot_that_opens),
        cmocka_unit_test(a_count_goes_to_its_cpu_by_number_or_by_index),
        cmocka_unit_test(a_pprof_string_may_be_cut_short),
        cmocka_unit_test(a_rust_symbol_may_have_an_empty_part),
        cmocka_unit_test(an_unwind_table_cannot_have_libdw_allocate_what_it_likes),
        cmocka_unit_test(a_comparison_has_no_events_side_by_side));
}
