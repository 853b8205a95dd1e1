#include "formats/gzip.h"
#include "model/view.h"
#include "support/exports.h"
#include "support/profile.h"
#include "support/test.h"

TEST(every_stack_keeps_its_weight_lines_and_labels_there_and_back)
{
    for (uint64_t seed = 0; seed < 40; seed++) {
        SCOPED(store_destroy) struct store *store = random_profile(seed);
        QUERY(query);
        query.inlines = true;
        query.event = seed % 2;
        BYTES file = export_bytes("pprof", store, &query);
        QUERY(opened);
        SCOPED(store_destroy) struct store *copy = import_bytes(file.bytes, file.size, &opened);
        for (uint16_t event = 0; event < 2; event++) {
            SCOPED(free) char *before = profile_listing(store, event, false);
            SCOPED(free) char *after = profile_listing(copy, event, false);
            assert_string_equal(after, before);
        }
        assert_int_equal(opened.event, query.event);
        assert_int_equal(copy->end, store->end);
        assert_string_equal(store_fact(copy, FACT_HOST), "db7");
        assert_string_equal(store_text(copy, copy->events.items[0].unit), "ns");
        assert_string_equal(store_text(copy, copy->events.items[1].name), "page-faults");
    }
}

TEST(the_query_is_honoured)
{
    SCOPED(store_destroy) struct store *store = random_profile(5);
    QUERY(query);
    string_list_add(&query.filters, "dso:libc");
    query.window = (struct window){store->end / 2, 0};
    BYTES file = export_bytes("pprof", store, &query);
    QUERY(opened);
    SCOPED(store_destroy) struct store *copy = import_bytes(file.bytes, file.size, &opened);
    SCOPED(free) char *expected = export_text("folded", store, &query);
    assert_contains(expected, ";");
    assert_export("folded", copy, &opened, expected);
}

TEST(modules_and_jit_code_keep_their_kind)
{
    SCOPED(store_destroy) struct store *store = profile_create();
    profile_add(store, 0, "app;[jit]`run", 1);
    VEC_LAST(&store->objects).kind = CODE_JIT;
    profile_add(store, 0, "app;[ext4]`write", 2);
    VEC_LAST(&store->objects).kind = CODE_KERNEL;
    store_seal(store, 0);
    BYTES file = export_bytes("pprof", store, NULL);
    SCOPED(store_destroy) struct store *copy = import_bytes(file.bytes, file.size, NULL);
    QUERY(query);
    SCOPED(view_destroy) struct view *view = view_create(copy, &query);
    assert_int_equal(view->rows.items[0].code, CODE_KERNEL);
    assert_int_equal(view->rows.items[1].code, CODE_JIT);
}

TEST(folded_stacks_pass_through_it_unchanged)
{
    static const char text[] = "app;main;read_[k] 0.25\napp;main;write 3\n";
    SCOPED(store_destroy) struct store *store = import_bytes(text, sizeof text - 1, NULL);
    BYTES file = export_bytes("pprof", store, NULL);
    SCOPED(store_destroy) struct store *copy = import_bytes(file.bytes, file.size, NULL);
    assert_export("folded", copy, NULL, text);
}

/* Strings 1 to 4, the sample type space/bytes, the functions f and g, and a location for each
 * that has neither an address nor a mapping, as interpreters write them. */
#define TABLES                                                                                     \
    "\x32\0\x32\5space\x32\5bytes\x32\1f\x32\1g"                                                   \
    "\x0a\4\x08\1\x10\2"                                                                           \
    "\x2a\4\x08\1\x10\3\x2a\4\x08\2\x10\4"                                                         \
    "\x22\6\x08\1\x22\2\x08\1\x22\6\x08\2\x22\2\x08\2"
#define assert_refused(bytes, part) assert_error(import_error(bytes, sizeof(bytes) - 1), part)

TEST(an_uncompressed_file_with_unpacked_lists_is_read)
{
    static const char file[] = TABLES "\x12\6\x08\2\x08\1\x10\x40"
                                      "\x12\6\x0a\1\1\x12\1\x08";
    SCOPED(store_destroy) struct store *store = import_bytes(file, sizeof file - 1, NULL);
    assert_export("folded", store, NULL, "f 8\nf;g 64\n");
    assert_string_equal(store_text(store, store->events.items[0].unit), "bytes");
}

TEST(faults_are_named)
{
    assert_refused(TABLES "\x12\4\x08\x09\x10\1", "a sample refers to a missing location");
    assert_refused(TABLES "\x12\2\x08\1", "the wrong number of values");
    assert_refused(TABLES "\x12\x7f\x08\1", "pprof file it: it is cut short");
    assert_refused(TABLES "\x22\6\x08\3\x22\2\x08\7", "a missing function");
    assert_refused(TABLES "\x0a\2\x08\x70", "a missing string");
    assert_refused(TABLES "\x12\x0d\x08\1\x10\xff\xff\xff\xff\xff\xff\xff\xff\xff\1",
                   "it has negative values");
}

TEST(changed_bytes_do_no_harm)
{
    SCOPED(store_destroy) struct store *store = random_profile(1);
    QUERY(query);
    query.inlines = true;
    BYTES file = export_bytes("pprof", store, &query);
    BYTES plain = {0};
    assert_ok(gzip_unpack(file.bytes, file.size, "it", &plain));
    uint64_t seed = 1;
    unsigned refused = 0;
    for (int round = 0; round < 1000; round++) {
        char *byte = &plain.bytes[test_random(&seed, (uint32_t)plain.size)], kept = *byte;
        *byte = (char)test_random(&seed, 256);
        SCOPED(error_destroy) struct error *error = import_error(plain.bytes, plain.size);
        refused += error != NULL;
        *byte = kept;
    }
    assert_true(refused > 200);
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(every_stack_keeps_its_weight_lines_and_labels_there_and_back),
                     cmocka_unit_test(the_query_is_honoured),
                     cmocka_unit_test(modules_and_jit_code_keep_their_kind),
                     cmocka_unit_test(folded_stacks_pass_through_it_unchanged),
                     cmocka_unit_test(an_uncompressed_file_with_unpacked_lists_is_read),
                     cmocka_unit_test(faults_are_named),
                     cmocka_unit_test(changed_bytes_do_no_harm));
}
