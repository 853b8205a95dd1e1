/* The screen on files that are not snapshots: as they load, as they stream, and compared. */
#include "base/clock.h"
#include "base/file.h"
#include "support/tty.h"
#include "ui/frame/header.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/stat.h>

enum { RECORD_ATTR = 64, RECORD_FINISHED_ROUND = 68 };

#define SEND(fd, value) assert_true(file_write_all(fd, &(value), sizeof(value)))

/* The start of what `perf record -o -` writes. */
static void send_stream_head(int fd)
{
    struct {
        char magic[8];
        uint64_t size;
        struct perf_event_header header;
        struct perf_event_attr attr;
    } head = {{'P', 'E', 'R', 'F', 'I', 'L', 'E', '2'},
              16,
              {RECORD_ATTR, 0, sizeof head.header + sizeof head.attr},
              {PERF_TYPE_SOFTWARE,
               sizeof head.attr,
               PERF_COUNT_SW_CPU_CLOCK,
               {NS_PER_MS},
               PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME}};
    SEND(fd, head);
}

static void send_samples(int fd, uint64_t first, uint64_t count)
{
    for (uint64_t i = first; i < first + count; i++) {
        struct {
            struct perf_event_header header;
            uint64_t ip;
            uint32_t pid, tid;
            uint64_t time;
        } sample = {{PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, sizeof sample},
                    0x1000,
                    7,
                    7,
                    (1000 + i) * NS_PER_MS};
        SEND(fd, sample);
    }
    struct perf_event_header rounds[] = {{RECORD_FINISHED_ROUND, 0, 8},
                                         {RECORD_FINISHED_ROUND, 0, 8}};
    SEND(fd, rounds);
}

TEST(a_stream_shows_as_it_arrives_and_ctrl_c_keeps_what_came)
{
    assert_int_equal(mkfifo("stream", 0600), 0);
    SCOPED(close) int stream = open("stream", O_RDWR | O_CLOEXEC);
    send_stream_head(stream);
    send_samples(stream, 0, 300);
    TTY tty = tty_start(100, 20, PTOP " report -i - <stream");
    tty_await(tty, "300 samples");
    send_samples(stream, 1000, 200);
    tty_await(tty, "500 samples");
    tty_type(tty, CTRL_C);
    tty_await(tty, "Reading was stopped");
    tty_settle(tty);
    assert_contains(tty_text(tty), "500 samples");
    tty_type(tty, CTRL_C);
    assert_int_equal(tty_finish(tty), 0);
    assert_true(tty_is_restored(tty));
}

/* No file loads slowly enough on every machine to be caught at it, so this draws the line alone. */
TEST(a_bar_shows_how_much_has_loaded)
{
    SCOPED_VALUE(keymap_deinit) struct keymap keymap = {0};
    assert_ok(keymap_load(&keymap, "default"));
    struct browser browser = {.keymap = &keymap, .status = {.collecting = true, .progress = 0.25}};
    canvas_reset(&browser.canvas, 54, 1);
    header_draw_banner(&browser, &(struct area){0, 0, 54, 1});
    SCOPED_VALUE(buffer_deinit) struct buffer line = {0};
    for (int x = 0; x < browser.canvas.width; x++)
        buffer_add_text(&line, key_text(browser.canvas.glyphs[x].code).text);
    canvas_deinit(&browser.canvas);
    assert_string_equal(line.bytes, " Loading  25% █████░░░░░░░░░░░░░░░  Ctrl-C stops here ");
}

TEST(folded_stacks_have_no_time_to_offer)
{
    write_file("a.folded", "main;parse 300\nmain;render 700\n");
    TTY tty = tty_start(80, 14, PTOP " a.folded");
    tty_await_screen(tty, "folded");
    tty_type(tty, "5w");
    tty_await(tty, "These samples have no times.");
}

TEST(two_files_are_compared)
{
    write_file("old.folded", "main;parse 3000\nmain;render 4000\nmain;gone 500\n");
    write_file("new.folded", "main;parse 3010\nmain;render 1000\nmain;fresh 800\n");
    TTY tty = tty_start(80, 14, PTOP " diff old.folded new.folded");
    tty_await_screen(tty, "diff");
    tty_type(tty, "4");
    tty_await_screen(tty, "diff-flame");
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(a_stream_shows_as_it_arrives_and_ctrl_c_keeps_what_came),
                     cmocka_unit_test(a_bar_shows_how_much_has_loaded),
                     cmocka_unit_test(folded_stacks_have_no_time_to_offer),
                     cmocka_unit_test(two_files_are_compared));
}
