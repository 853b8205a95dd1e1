/* The s key, on a snapshot and on a live program. */
#include "support/shop.h"
#include "support/tty.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The lines from the breadcrumb down to the last row. The caller frees them. */
static char *table_of(struct tty *tty)
{
    tty_settle(tty);
    const char *start = strstr(tty_text(tty), " all › ");
    assert_that(start && strstr(start, "\n\n"), "no table in:\n%s", tty_text(tty));
    return xstrndup(start, (size_t)(strstr(start, "\n\n") - start));
}

static double percent_of(struct tty *tty, const char *name)
{
    const char *text = tty_text(tty), *line = strstr(text, name);
    assert_that(line, "no %s in:\n%s", name, text);
    while (line > text && line[-1] != '\n')
        line--;
    return strtod(line, NULL);
}

static void await_samples(struct tty *tty, long least)
{
    for (int tries = 0;; tries++, tty_read(tty, 50)) {
        const char *text = tty_text(tty), *at = strstr(text, " samples");
        long count = 0;
        for (long unit = 1; at && *--at != ' '; unit *= *at == ',' ? 1 : 10)
            count += *at == ',' ? 0 : (*at - '0') * unit;
        if (count >= least)
            return;
        assert_that(tries < 5000, "never %ld samples in:\n%s", least, text);
    }
}

TEST(a_snapshot_reopens_as_it_was_shown)
{
    TTY tty = shop_open(100, 45, SHOP_PLAIN, "");
    tty_type(tty, "www[/!malloc" ENTER "jj" RIGHT);
    SCOPED(free) char *shown = table_of(tty);
    tty_type(tty, "s");
    tty_await(tty, "Save as profile.ptop");
    tty_type(tty, ENTER "q");
    assert_int_equal(tty_finish(tty), 0);
    struct stat status;
    assert_int_equal(stat("profile.ptop", &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);

    TTY again = tty_start(100, 45, PTOP " profile.ptop");
    tty_await(again, "20 s to 30 s of 40 s");
    SCOPED(free) char *reopened = table_of(again);
    assert_string_equal(reopened, shown);
    tty_type(again, "s");
    tty_await(again, "Save as profile-2.ptop");
}

TEST(typing_replaces_the_name_and_its_ending_picks_the_format)
{
    TTY tty = shop_open(80, 24, SHOP_PLAIN, "");
    tty_type(tty, "/dict_find" ENTER "sa.folded" ENTER "s~/b.json" ENTER);
    tty_await(tty, "b.json\n");
    tty_type(tty, "q");
    assert_int_equal(tty_finish(tty), 0);
    SCOPED(free) char *folded = run_output("sort a.folded");
    assert_string_equal(folded, "shop;start_thread;serve;get_item;dict_find 15000000000\n"
                                "shop;start_thread;serve;put_item;dict_find 5000000000\n");
    json_decref(run_json("cat b.json"));
}

TEST(it_asks_before_it_overwrites)
{
    write_file("kept.txt", "precious");
    TTY tty = shop_open(80, 24, SHOP_PLAIN, "");
    tty_type(tty, "skept.txt" ENTER);
    tty_await(tty, "kept.txt exists.\n Overwrite it? (y/n)");
    tty_type(tty, ENTER);
    tty_await(tty, "Save as");
    run_ok("grep -q precious kept.txt");
    tty_type(tty, "kept.txt" ENTER "y");
    tty_await(tty, "Saved kept.txt");
    run_ok("grep -q dict_find kept.txt");
}

TEST(a_bad_path_or_a_full_disk_lets_the_user_try_again)
{
    assert_int_equal(symlink("/dev/full", "full.ptop"), 0);
    TTY tty = shop_open(80, 24, SHOP_PLAIN, "");
    tty_type(tty, "snowhere/a.ptop" ENTER);
    tty_await(tty, "No such file");
    tty_type(tty, "a.jpeg" ENTER);
    tty_await(tty, "a.jpeg");
    tty_await_absence(tty, "No such file");
    tty_type(tty, "full.ptop" ENTER "yq");
    tty_await(tty, "No space left");
    tty_type(tty, "ssafe.ptop" ENTER);
    tty_await(tty, "Saved safe.ptop");
}

TEST(a_live_program_is_filtered_drilled_paused_saved_and_reopened)
{
    need_perf_events();
    run_ok("cc -O2 -fomit-frame-pointer -o shares " PROGRAMS "/shares.c");
    TTY tty = tty_start(100, 40, PTOP " -d 0.1 -- ./shares 600");
    await_samples(tty, 1500);
    tty_type(tty, " ");
    tty_await(tty, "PAUSED");
    tty_type(tty, ENTER "/dso:shares" ENTER);
    tty_settle(tty);
    tty_await(tty, "all › comm:=shares › dso:shares");
    assert_near(percent_of(tty, " sixty"), 60, 5);
    assert_near(percent_of(tty, " thirty"), 30, 5);
    assert_near(percent_of(tty, " ten"), 10, 5);
    tty_click_on(tty, "▸ thirty");
    tty_await(tty, "← main");
    tty_await(tty, "← phase_b");
    SCOPED(free) char *paused = table_of(tty);

    /* The title counts the history on while the rows stand still. */
    tty_await(tty, " s of ");
    tty_type(tty, "slive.ptop" ENTER);
    tty_await(tty, "Saved live.ptop");
    SCOPED(free) char *later = table_of(tty);
    assert_string_equal(later, paused);
    tty_type(tty, " ");
    tty_await_absence(tty, "PAUSED");
    tty_type(tty, "q");
    assert_int_equal(tty_finish(tty), 0);

    run_ok("rm shares");
    TTY again = tty_start(100, 40, PTOP " live.ptop");
    tty_await(again, "q quit");
    SCOPED(free) char *reopened = table_of(again);
    assert_string_equal(reopened, paused);
}

TEST(a_commands_output_is_kept_and_its_end_is_announced)
{
    need_perf_events();
    write_file("job.sh", "printf '\\033[2J\\033[31mred\\033[0m\\n10%%\\rdone\\n'; echo oops >&2\n"
                         "while [ ! -e go ]; do :; done; exit 3\n");
    TTY tty = tty_start(80, 24, PTOP " -d 0.1 -- sh job.sh");
    await_samples(tty, 50);
    assert_lacks(tty_text(tty), "oops");
    write_file("go", "");
    tty_await(tty, "status 3");
    tty_await(tty, "▾ sh");
    tty_type(tty, "c");
    tty_await(tty, "│ red ");
    tty_await(tty, "│ done ");
    tty_await(tty, "│ oops ");
    tty_type(tty, "cq");
    tty_finish(tty);
    assert_true(tty_is_restored(tty));
    assert_contains(tty_text(tty), "oops");
}

TEST(quitting_leaves_an_attached_process_alone)
{
    need_perf_events();
    run_ok("cc -O2 -o attached " PROGRAMS "/shares.c");
    pid_t pid = spawn("./attached 600");
    TTY tty = tty_start(80, 24, PTOP " -d 0.1 -p %d", pid);
    tty_await(tty, "sixty");
    tty_await(tty, "last 10 s");
    tty_await(tty, "ptop itself");
    tty_type(tty, "z");
    tty_await(tty, "The history starts afresh.");
    tty_type(tty, "q");
    assert_int_equal(tty_finish(tty), 0);
    assert_int_equal(finish(pid, SIGUSR1), 128 + SIGUSR1);
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(a_snapshot_reopens_as_it_was_shown),
                     cmocka_unit_test(typing_replaces_the_name_and_its_ending_picks_the_format),
                     cmocka_unit_test(it_asks_before_it_overwrites),
                     cmocka_unit_test(a_bad_path_or_a_full_disk_lets_the_user_try_again),
                     cmocka_unit_test(a_live_program_is_filtered_drilled_paused_saved_and_reopened),
                     cmocka_unit_test(a_commands_output_is_kept_and_its_end_is_announced),
                     cmocka_unit_test(quitting_leaves_an_attached_process_alone));
}
