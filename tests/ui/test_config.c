/* $XDG_CONFIG_HOME/ptop/config, through the real binary. */
#include "support/shop.h"
#include "support/tty.h"

#include <string.h>
#include <unistd.h>

#define CONFIG ".config/ptop/config"
#define REPORT PTOP " report shop.ptop --format csv"

static void write_config(const char *text)
{
    run_ok("rm -rf .config; mkdir -p .config/ptop");
    write_file(CONFIG, text);
    shop_write("shop.ptop", SHOP_PLAIN);
}

static char *report_with(const char *flags)
{
    return run_output("XDG_CONFIG_HOME=/nowhere " REPORT " %s", flags);
}

#define assert_reports_as(command, flags)                                                          \
    ({                                                                                             \
        SCOPED(free) char *shown = run_output(command);                                            \
        SCOPED(free) char *due = report_with(flags);                                               \
        assert_string_equal(shown, due);                                                           \
    })

TEST(it_reads_the_same_however_it_was_saved)
{
    static const char *const texts[] = {
        "sort = comm,symbol\nhierarchy = yes\n[report]\nfilter = dict\nfilter = !grow\n",
        "\xef\xbb\xbf# "
        "mine\r\n\r\nsort=comm,symbol\r\nhierarchy=true\r\n[report]\r\nfilter=dict\r\n"
        "filter=!grow",
        "SORT = Comm, Symbol ; why\n   --Hierarchy : ON\n [ Report ] \n\tfilter = \"dict\"  # why\n"
        "\tFilter = '!grow'\n[record]\nfilter = other\n",
        "sort =\u00a0comm,symbol\rno_hierarchy = no\rfilter = dict\rfilter = !grow\r[stat]\rrepeat "
        "= "
        "3\r",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++) {
        write_config(texts[i]);
        assert_reports_as(REPORT, "--sort comm,symbol --hierarchy --filter dict --filter '!grow'");
    }
}

TEST(the_command_line_wins)
{
    write_config("sort = pid\nhierarchy = yes\nfilter = dict\n");
    assert_reports_as(REPORT " --no-hierarchy --filter malloc", "--sort pid --filter malloc");
}

TEST(a_period_on_the_command_line_replaces_a_default_rate)
{
    need_perf_events();
    write_config("freq = 123\n");
    SCOPED(free) char *by_rate = run_output(PTOP " --stdio -- true");
    assert_contains(by_rate, "123 Hz");
    SCOPED(free) char *by_period = run_output(PTOP " --stdio -c 7654321 -- true");
    assert_contains(by_period, "every 7654321");
}

TEST(a_flag_that_means_something_else_to_another_command_leaves_it_alone)
{
    write_config("filter = dict\nevent = no-such-event\n");
    RUN_RESULT result = run(PTOP " stat -n true");
    assert_int_equal(result.status, 0);
}

TEST(a_mistake_gets_its_line_and_the_nearest_word)
{
    static const char *const cases[][2] = {
        {"\r\nsrot = pid\r\n", "config:2: unknown setting 'srot'; did you mean 'sort'?"},
        {"[reprot]\nsort = pid\n", "config:2: unknown section [reprot]; did you mean [report]?"},
        {"sort = pdi\n", "config:1: sort: unknown sort key 'pdi'; did you mean pid?"},
        {"[record]\nfrek = 9\n", "config:2: unknown setting 'frek'; did you mean 'freq'?"},
        {"hierarchy = maybe\n", "config:1: hierarchy is yes or no, not 'maybe'"},
        {"# a\nhierarchy\nsrot = pid\n", "config:2: write 'NAME = VALUE'"},
        {"sort =\n", "config:1: sort needs a value"},
        {"keymap = emcas\n", "did you mean the keymap 'emacs'?"},
        {"[colors]\nselcted = red\n",
         "config:2: style: unknown style 'selcted'; did you mean 'selected'?"},
        {"[colors]\nselected = bold gren\n", "unknown colour 'gren'; did you mean 'green'?"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        write_config(cases[i][0]);
        RUN_RESULT result = run(REPORT);
        assert_int_not_equal(result.status, 0);
        assert_contains(result.err, cases[i][1]);
    }
    run_ok("printf 'filter = %%0300d\\n' 1 > " CONFIG);
    RUN_RESULT result = run(REPORT);
    assert_contains(result.err, "config:1: the line is longer than");
}

TEST(another_users_file_is_ignored)
{
    need_root();
    write_config("filter = dict\n");
    assert_int_equal(chown(CONFIG, 65534, 65534), 0);
    assert_reports_as(REPORT, "");
    RUN_RESULT result = run(REPORT);
    assert_contains(result.err, "another user owns it");
}

TEST(it_sets_the_keymap_and_the_colours)
{
    write_config("keymap = mine.keys\n[colors]\nselected = 16 on 200\n");
    write_file(".config/ptop/mine.keys", "unbind q\nbind Q quit\n");
    TTY tty = tty_start(80, 24, PTOP " shop.ptop");
    tty_await(tty, "Q quit");
    assert_int_equal(tty_background_at(tty, 40, 6), 200);
    tty_type(tty, "Q");
    assert_int_equal(tty_finish(tty), 0);
}

int main(void)
{
    return RUN_TESTS(
        cmocka_unit_test(it_reads_the_same_however_it_was_saved),
        cmocka_unit_test(the_command_line_wins),
        cmocka_unit_test(a_period_on_the_command_line_replaces_a_default_rate),
        cmocka_unit_test(a_flag_that_means_something_else_to_another_command_leaves_it_alone),
        cmocka_unit_test(a_mistake_gets_its_line_and_the_nearest_word),
        cmocka_unit_test(another_users_file_is_ignored),
        cmocka_unit_test(it_sets_the_keymap_and_the_colours));
}
