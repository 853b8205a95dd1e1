#include "base/cursor.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/jobs.h"
#include "base/number.h"
#include "base/sort.h"
#include "base/text.h"
#include "base/thread.h"
#include "support/test.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

TEST(a_map_agrees_with_an_array)
{
    enum { KEYS = 300 };
    uint64_t seed = 1, values[KEYS] = {0};
    SCOPED_VALUE(map_deinit) struct map map = {0};
    for (uint64_t step = 1; step < 20000; step++) {
        uint32_t key = test_random(&seed, KEYS);
        values[key] = test_random(&seed, 2) ? step : 0;
        if (values[key])
            map_at(&map, key)->number = step;
        else
            map_remove(&map, key);
        key = test_random(&seed, KEYS);
        const union map_value *found = map_find(&map, key);
        assert_int_equal(found ? found->number : 0, values[key]);
    }
    size_t walked = 0;
    MAP_FOR_EACH (entry, &map)
        walked += entry->value.number == values[entry->key];
    assert_int_equal(walked, map.count);
}

TEST(sorting_is_stable)
{
    struct sort_item items[1000];
    uint64_t seed = 2;
    for (size_t i = 0; i < ARRAY_LENGTH(items); i++)
        items[i] = (struct sort_item){(uint64_t)test_random(&seed, 9) << 59 | test_random(&seed, 9),
                                      &items[i]};
    sort_by_key(items, ARRAY_LENGTH(items));
    for (size_t i = 1; i < ARRAY_LENGTH(items); i++)
        assert_true(items[i - 1].key < items[i].key ||
                    (items[i - 1].key == items[i].key && items[i - 1].value < items[i].value));
}

TEST(a_cursor_never_passes_its_end)
{
    struct cursor cursor = cursor_over("\x7f\xe5\x8e\x26xy", 6);
    assert_int_equal(cursor_sleb(&cursor), -1);
    assert_int_equal(cursor_uleb(&cursor), 624485);
    assert_true(cursor_slice(cursor, 1, UINT64_MAX).failed);
    struct cursor other = cursor_over("12345678", 8);
    assert_null(cursor_take_array(&other, UINT64_C(1) << 61, 8));
    assert_string_equal(cursor_string(&cursor), "");
    assert_true(cursor.failed);
    assert_null(cursor_take(&cursor, 0));
}

TEST(typed_numbers_are_read_whole_or_not_at_all)
{
    uint64_t value;
    assert_true(number_parse_size(" 1.5 MiB ", &value) && value == 3 << 19);
    assert_true(number_parse_duration("250ms", &value) && value == 250000000);
    assert_false(number_parse("-1", &value) || number_parse("1x", &value) ||
                 number_parse("", &value));
    assert_false(number_parse_duration("nan", &value) || number_parse_size("1e30", &value));
    SCOPED_VALUE(number_set_deinit) struct number_set set = {0};
    assert_ok(number_set_parse(&set, "9, 2-3 ,0,4,7-8"));
    SCOPED(free) char *text = number_set_text(&set);
    assert_string_equal(text, "0,2-4,7-9");
}

TEST(numbers_are_written_briefly)
{
    assert_string_equal(number_grouped(1234567).text, "1,234,567");
    assert_string_equal(number_short(999.7).text, "1.0K");
    assert_string_equal(number_short(45.6e6).text, "45.6M");
    assert_string_equal(number_duration(150000000000).text, "2 m 30 s");
}

TEST(overlong_and_direction_changing_text_is_escaped)
{
    SCOPED(free) char *clean = text_clean("\xc0\xaf \xe2\x80\xae \xe2\x80\x8f \xc2\x9b \xe2\x82");
    assert_string_equal(clean, "\\xc0\\xaf \\xe2\\x80\\xae \\xe2\\x80\\x8f \\xc2\\x9b \\xe2\\x82");
}

TEST(only_regular_files_are_opened)
{
    assert_int_equal(mkfifo("fifo", 0600), 0);
    assert_true(file_open_regular(AT_FDCWD, "fifo", 0) < 0 && errno == EINVAL);
    assert_true(file_open_regular(AT_FDCWD, "/dev/null", 0) < 0 && errno == EINVAL);
}

TEST(a_file_is_replaced_whole_or_not_at_all)
{
    write_file("kept", "old");
    struct output_file file;
    assert_ok(output_file_open(&file, "kept"));
    fputs("half", file.stream);
    output_file_discard(&file);
    assert_ok(output_file_open(&file, "kept"));
    fputs("new", file.stream);
    assert_ok(output_file_commit(&file, true));
    SCOPED(free) char *all = run_output("cat kept kept.old; ls -A | grep -c ptop-; true");
    assert_string_equal(all, "newold0\n");
}

static void count_job(void *context, size_t job)
{
    ((uint8_t *)context)[job]++;
}

TEST(shared_jobs_are_each_done_once)
{
    static const size_t counts[] = {0, 1, 2, 100000};
    for (size_t i = 0; i < 2 * ARRAY_LENGTH(counts); i++) {
        size_t count = counts[i / 2];
        SCOPED(free) uint8_t *done = xcalloc(count + 1, 1);
        jobs_run(count, i % 2, count_job, done);
        for (size_t job = 0; job <= count; job++)
            assert_int_equal(done[job], job < count);
    }
}

static void overflow_stack(void *above)
{
    char frame[1024];
    __asm__ volatile("" : : "r"(frame), "r"(above) : "memory");
    if (above)
        overflow_stack(frame);
    __asm__ volatile("" : : "r"(frame) : "memory");
}

static void exit_with_signal(int number)
{
    _exit(number);
}

TEST(a_crash_handler_runs_after_a_workers_stack_has_overflowed)
{
    pid_t child = fork();
    if (!child) {
        sigaction(SIGSEGV,
                  &(struct sigaction){.sa_handler = exit_with_signal, .sa_flags = SA_ONSTACK},
                  NULL);
        struct worker worker;
        if (!worker_start(&worker, "deep", overflow_stack, &worker))
            worker_join(&worker);
        _exit(EXIT_FAILURE);
    }
    assert_int_equal(finish(child, 0), SIGSEGV);
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(shared_jobs_are_each_done_once),
                     cmocka_unit_test(a_crash_handler_runs_after_a_workers_stack_has_overflowed),
                     cmocka_unit_test(a_map_agrees_with_an_array),
                     cmocka_unit_test(sorting_is_stable),
                     cmocka_unit_test(a_cursor_never_passes_its_end),
                     cmocka_unit_test(typed_numbers_are_read_whole_or_not_at_all),
                     cmocka_unit_test(numbers_are_written_briefly),
                     cmocka_unit_test(overlong_and_direction_changing_text_is_escaped),
                     cmocka_unit_test(only_regular_files_are_opened),
                     cmocka_unit_test(a_file_is_replaced_whole_or_not_at_all));
}
