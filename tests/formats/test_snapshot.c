#include "base/clock.h"
#include "base/file.h"
#include "formats/snapshot.h"
#include "formats/varint.h"
#include "model/counters/log.h"
#include "support/exports.h"
#include "support/profile.h"
#include "support/test.h"

#include <string.h>
#include <zstd.h>

enum { SIZE_AT = 12, HEADER_SIZE = 20, SECTION_HEADER_SIZE = 12, CHECKSUM_SIZE = 8 };

static void add_section(struct buffer *file, const char *tag, const struct buffer *content)
{
    size_t room = ZSTD_compressBound(content->size);
    SCOPED(free) char *packed = xmalloc(room);
    uint64_t size = ZSTD_compress(packed, room, content->bytes, content->size, 1);
    buffer_add(file, tag, 4);
    buffer_add(file, &size, sizeof size);
    buffer_add(file, packed, size);
}

static void add_checksum(struct buffer *file)
{
    memcpy(file->bytes + SIZE_AT, &(uint64_t){file->size + CHECKSUM_SIZE}, sizeof(uint64_t));
    buffer_add(file, &(uint64_t){hash_bytes(file->bytes, file->size)}, CHECKSUM_SIZE);
}

/* A copy with a right checksum, and one byte changed inside the section of that number. */
static struct buffer with_changed_byte(const struct buffer *file, uint32_t section, uint64_t *seed)
{
    struct buffer copy = {0};
    buffer_add(&copy, file->bytes, HEADER_SIZE);
    for (size_t at = HEADER_SIZE; at < file->size - CHECKSUM_SIZE; section--) {
        uint64_t size;
        memcpy(&size, file->bytes + at + 4, sizeof size);
        const char *packed = file->bytes + at + SECTION_HEADER_SIZE;
        if (section) {
            buffer_add(&copy, file->bytes + at, SECTION_HEADER_SIZE + size);
        } else {
            BYTES content = {0};
            size_t length = ZSTD_getFrameContentSize(packed, size);
            ZSTD_decompress(buffer_extend(&content, length), length, packed, size);
            content.bytes[test_random(seed, (uint32_t)length)] = (char)test_random(seed, 256);
            add_section(&copy, file->bytes + at, &content);
        }
        at += SECTION_HEADER_SIZE + size;
    }
    add_checksum(&copy);
    return copy;
}

static struct buffer small_file(void)
{
    SCOPED(store_destroy) struct store *store = random_profile(1);
    return export_bytes("ptop", store, NULL);
}

TEST(everything_survives_a_round_trip)
{
    for (uint64_t seed = 0; seed < 40; seed++) {
        SCOPED(store_destroy) struct store *store = random_profile(seed);
        BYTES file = export_bytes("ptop", store, NULL);
        SCOPED(store_destroy) struct store *copy = NULL;
        QUERY(query);
        assert_ok(snapshot_read(file.bytes, file.size, "it", &copy, &query));
        for (uint16_t event = 0; event < 2; event++) {
            SCOPED(free) char *before = profile_listing(store, event, true);
            SCOPED(free) char *after = profile_listing(copy, event, true);
            assert_string_equal(after, before);
        }
        /* JSON holds the facts, notices, tallies and counters. */
        SCOPED(free) char *before = export_text("json", store, NULL);
        SCOPED(free) char *after = export_text("json", copy, NULL);
        assert_string_equal(after, before);
        assert_int_equal(copy->clock_origin, store->clock_origin);
        assert_int_equal(copy->cpu_count, store->cpu_count);
        assert_int_equal(copy->events.items[1].period, 100);
    }
}

TEST(the_query_is_kept_and_hides_no_data)
{
    SCOPED(store_destroy) struct store *store = random_profile(2);
    QUERY(query);
    assert_ok(key_list_parse(&query.levels, "pid,symbol"));
    string_list_add(&query.filters, "!dso:libc");
    query.event = 1;
    query.hierarchy = true;
    query.absolute = false;
    query.percent_limit = 0.5;
    query.window = (struct window){NS_PER_SECOND, NS_PER_SECOND / 2};
    map_at(&query.folds, 77)->number = FOLD_CHOICE_CLOSED;
    BYTES file = export_bytes("ptop", store, &query);

    SCOPED(store_destroy) struct store *copy = NULL;
    QUERY(saved);
    assert_ok(snapshot_read(file.bytes, file.size, "it", &copy, &saved));
    SCOPED(free) char *before = export_text("text", store, &query);
    SCOPED(free) char *after = export_text("text", copy, &saved);
    assert_string_equal(after, before);
    assert_int_equal(saved.event, 1);
    assert_int_equal(map_at(&saved.folds, 77)->number, FOLD_CHOICE_CLOSED);
    SCOPED(free)
    char *all = profile_listing(store, 0, true), *kept = profile_listing(copy, 0, true);
    assert_string_equal(kept, all);
}

TEST(unsealed_samples_stay_out)
{
    SCOPED(store_destroy) struct store *store = profile_create();
    BYTES empty = export_bytes("ptop", store, NULL);
    assert_ok(import_error(empty.bytes, empty.size));

    profile_add(store, 0, "app;main;early", 5);
    store_seal(store, NS_PER_SECOND);
    profile_add(store, NS_PER_SECOND, "app;main;late", 7);
    BYTES file = export_bytes("ptop", store, NULL);
    SCOPED(store_destroy) struct store *copy = NULL;
    QUERY(query);
    assert_ok(snapshot_read(file.bytes, file.size, "it", &copy, &query));
    SCOPED(free) char *folded = export_text("folded", copy, NULL);
    assert_string_equal(folded, "app;main;early 5\n");
}

TEST(every_cut_and_every_flipped_bit_is_refused_by_name)
{
    BYTES file = small_file();
    for (size_t size = 5; size < file.size; size++)
        assert_error(import_error(file.bytes, size), "it is damaged: it is cut short");
    for (size_t at = 5; at < file.size; at++) {
        file.bytes[at] ^= 4;
        assert_error(import_error(file.bytes, file.size),
                     at >= 8 && at < 12 ? "newer ptop" : "it is damaged");
        file.bytes[at] ^= 4;
    }
    buffer_add_char(&file, '\n');
    assert_error(import_error(file.bytes, file.size), "other data follows");
    assert_error(import_error("", 0), "it is empty");
}

TEST(a_newer_version_is_refused_by_name)
{
    BYTES file = small_file();
    file.bytes[8] = 2;
    assert_error(import_error(file.bytes, file.size), "it was written by a newer ptop");
}

TEST(unknown_sections_are_skipped_only_if_they_allow_it)
{
    BYTES file = small_file();
    BYTES content = {0};
    buffer_add_text(&content, "anything");
    buffer_truncate(&file, file.size - CHECKSUM_SIZE);
    add_section(&file, "xtra", &content);
    add_checksum(&file);
    assert_ok(import_error(file.bytes, file.size));

    buffer_truncate(&file, file.size - CHECKSUM_SIZE);
    add_section(&file, "ZZZZ", &content);
    add_checksum(&file);
    assert_error(import_error(file.bytes, file.size), "newer ptop (it has a section 'ZZZZ')");
}

TEST(a_count_without_data_is_refused)
{
    BYTES file = small_file();
    BYTES content = {0};
    varint_add(&content, UINT64_C(1) << 40);
    varint_add(&content, 1);
    varint_add(&content, 0);
    buffer_truncate(&file, HEADER_SIZE);
    add_section(&file, "STRS", &content);
    add_checksum(&file);
    assert_error(import_error(file.bytes, file.size), "its names are not valid");
}

TEST(a_size_past_the_limit_is_refused_before_unpacking)
{
    static const char frame_of_a_terabyte[] = "\x28\xb5\x2f\xfd\xe0\0\0\0\0\0\x01\0\0";
    BYTES file = small_file();
    buffer_truncate(&file, HEADER_SIZE);
    buffer_add_text(&file, "STRS");
    buffer_add(&file, &(uint64_t){sizeof frame_of_a_terabyte}, sizeof(uint64_t));
    buffer_add(&file, frame_of_a_terabyte, sizeof frame_of_a_terabyte);
    add_checksum(&file);
    assert_error(import_error(file.bytes, file.size), "limit of 1 GiB");
}

TEST(sums_that_would_overflow_are_refused)
{
    SCOPED(store_destroy) struct store *store = profile_create();
    profile_add(store, 0, "app;one", UINT64_C(1) << 63);
    profile_add(store, 0, "app;two", UINT64_C(1) << 63);
    store_seal(store, NS_PER_SECOND);
    BYTES file = export_bytes("ptop", store, NULL);
    assert_error(import_error(file.bytes, file.size), "its samples are not valid");
}

TEST(wrong_content_under_a_right_checksum_does_no_harm)
{
    BYTES file = small_file();
    uint64_t seed = 1;
    unsigned refused = 0;
    for (uint32_t round = 0; round < 1500; round++) {
        BYTES changed = with_changed_byte(&file, round % 25, &seed);
        SCOPED(error_destroy) struct error *error = import_error(changed.bytes, changed.size);
        if (error)
            assert_contains(error->message, "it is damaged");
        refused += error != NULL;
    }
    assert_true(refused > 300);
}

/* What the fixtures hold. It must not change. */
static struct store *fixture_profile(void)
{
    struct store *store = profile_create();
    store_set_fact(store, FACT_TARGET, "app --demo");
    profile_add(store, 0, "app;main;parse(int)", 600);
    profile_add(store, NS_PER_SECOND, "app;main;libc.so.6`memcpy", 300);
    profile_add(store, NS_PER_SECOND, "helper;[truncated];work", 100);
    store_tally(store, NS_PER_SECOND, 0)->lost = 3;
    store_seal(store, 2 * NS_PER_SECOND);
    store->counters = counter_log_create();
    counter_log_add_counter(store->counters,
                            (struct counter){"page-faults", "page-faults", .scale = 1});
    counter_log_add_site(store->counters, COUNTER_SITE_NOWHERE);
    struct counter_interval *interval = counter_log_add_interval(store->counters, 0, store->end);
    VEC_PUSH(&interval->readings, {0, 0, 4242, 1000, 1000});
    return store;
}

TEST(the_fixture_of_version_1_opens)
{
    const char *new_fixture = getenv("WRITE_FIXTURE");
    if (new_fixture) {
        SCOPED(store_destroy) struct store *store = fixture_profile();
        QUERY(query);
        string_list_add(&query.filters, "comm:app");
        SCOPED(fclose) FILE *out = fopen(new_fixture, "we");
        assert_non_null(out);
        assert_ok(snapshot_write(out, store, &query));
    }
    BYTES file = {0};
    assert_ok(file_read(SOURCE_DIR "/tests/fixtures/version1.ptop", 1 << 20, &file));
    QUERY(saved);
    SCOPED(store_destroy) struct store *store = import_bytes(file.bytes, file.size, &saved);
    assert_export("folded", store, NULL,
                  "app;main;memcpy 300\napp;main;parse 600\nhelper;[truncated];work 100\n");
    assert_rows(store, &saved, "parse 600\nmemcpy 300\n");
    SCOPED(free) char *json = export_text("json", store, &saved);
    static const char *const parts[] = {"\"duration_s\": 2,", "app --demo", "\"value\": 4242,",
                                        "\"lost\": 3,",       "libc.so.6",  "parse(int)"};
    for (size_t i = 0; i < ARRAY_LENGTH(parts); i++)
        assert_contains(json, parts[i]);
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(everything_survives_a_round_trip),
                     cmocka_unit_test(the_query_is_kept_and_hides_no_data),
                     cmocka_unit_test(unsealed_samples_stay_out),
                     cmocka_unit_test(every_cut_and_every_flipped_bit_is_refused_by_name),
                     cmocka_unit_test(a_newer_version_is_refused_by_name),
                     cmocka_unit_test(unknown_sections_are_skipped_only_if_they_allow_it),
                     cmocka_unit_test(a_count_without_data_is_refused),
                     cmocka_unit_test(a_size_past_the_limit_is_refused_before_unpacking),
                     cmocka_unit_test(sums_that_would_overflow_are_refused),
                     cmocka_unit_test(wrong_content_under_a_right_checksum_does_no_harm),
                     cmocka_unit_test(the_fixture_of_version_1_opens));
}
