/* The terminal is put back on every way out, and ptop works on every kind. */
#include "support/shop.h"
#include "support/tty.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>

static struct tty *open_shop(const char *environment)
{
    shop_write("shop.ptop", SHOP_PLAIN);
    struct tty *tty = tty_start(80, 24, "env %s " PTOP " shop.ptop", environment);
    tty_await(tty, "q quit");
    return tty;
}

TEST(keys_that_quit_restore_it)
{
    static const char *const keys[] = {"q", CTRL_C, "/abc" CTRL_C, "?" CTRL_C};
    for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
        TTY tty = open_shop("");
        assert_false(tty_is_restored(tty));
        tty_type(tty, keys[i]);
        assert_int_equal(tty_finish(tty), 0);
        assert_true(tty_is_restored(tty));
        assert_lacks(tty_text(tty), "dict_find");
    }
}

TEST(signals_restore_it)
{
    static const int signals[] = {SIGTERM, SIGINT, SIGHUP};
    for (size_t i = 0; i < ARRAY_LENGTH(signals); i++) {
        TTY tty = open_shop("");
        kill(tty_pid(tty), signals[i]);
        assert_int_equal(tty_finish(tty), 0);
        assert_true(tty_is_restored(tty));
    }
}

TEST(a_crash_restores_it)
{
    static const int signals[] = {SIGSEGV, SIGABRT, SIGBUS, SIGQUIT};
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    for (size_t i = 0; i < ARRAY_LENGTH(signals); i++) {
        TTY tty = open_shop("ASAN_OPTIONS=handle_segv=0:handle_sigbus=0 "
                            "TSAN_OPTIONS=handle_segv=0:handle_sigbus=0");
        kill(tty_pid(tty), signals[i]);
        assert_int_equal(tty_finish(tty), 128 + signals[i]);
        assert_true(tty_is_restored(tty));
    }
}

TEST(ctrl_z_hands_it_to_the_shell_until_fg)
{
    shop_write("shop.ptop", SHOP_PLAIN);
    write_file("job.sh", "set -m\n" PTOP " shop.ptop\necho stopped with $?\nread -r line\n"
                         "fg\necho ended with $?\n");
    TTY tty = tty_start(80, 24, "bash job.sh");
    tty_await(tty, "q quit");
    tty_type(tty, CTRL_Z);
    tty_await(tty, "stopped with 148");
    assert_true(tty_is_restored(tty));
    tty_resize(tty, 160, 50);
    tty_type(tty, ENTER);
    tty_await_screen(tty, "tree-160x50");
    tty_type(tty, DOWN DOWN);
    tty_await_selected(tty, "dict_find");
    tty_type(tty, "q");
    tty_await(tty, "ended with 0");
    assert_true(tty_is_restored(tty));
    assert_int_equal(tty_finish(tty), 0);
}

TEST(a_stopped_job_can_be_killed)
{
    shop_write("shop.ptop", SHOP_PLAIN);
    write_file("job.sh", "set -m\n" PTOP " shop.ptop\npid=$(jobs -p)\nkill %1\n"
                         "while kill -0 $pid; do sleep 0.01; done\n");
    TTY tty = tty_start(80, 24, "bash job.sh");
    tty_await(tty, "q quit");
    tty_type(tty, CTRL_Z);
    assert_int_equal(tty_finish(tty), 0);
    assert_true(tty_is_restored(tty));
}

TEST(it_ends_when_the_terminal_hangs_up)
{
    shop_write("shop.ptop", SHOP_PLAIN);
    /* The signal goes to the shell alone, so ptop must notice the dead line by itself. */
    write_file("job.sh", "trap '' HUP\n" PTOP " shop.ptop\nexit $?\n");
    TTY tty = tty_start(80, 24, "sh job.sh");
    tty_await(tty, "q quit");
    tty_hang_up(tty);
    assert_int_equal(tty_finish(tty), 0);
}

TEST(each_kind_of_terminal_shows_the_same_screen)
{
    static const char *const environments[] = {
        "TERM=xterm",         "TERM=tmux-256color", "TERM=screen", "TERM=not-yet-invented",
        "LC_ALL=xx_YY.UTF-8",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(environments); i++) {
        TTY tty = open_shop(environments[i]);
        tty_await_screen(tty, "tree-80x24");
        assert_true(tty_has_color(tty));
        tty_type(tty, "\033[B\033[4~\033[1~" DOWN DOWN);
        tty_settle(tty);
        tty_type(tty, "i");
        tty_await(tty, "Symbol         dict_find");
    }
}

TEST(the_linux_console_gets_the_shapes_of_its_font)
{
    TTY tty = open_shop("TERM=linux");
    tty_await_screen(tty, "console");
}

TEST(the_c_locale_gets_ascii)
{
    TTY tty = open_shop("LC_ALL=C");
    tty_await_screen(tty, "ascii");
    for (const char *at = tty_text(tty); *at; at++)
        assert_false(*at & 0x80);
}

TEST(no_color_keeps_the_cursor_visible)
{
    TTY tty = open_shop("NO_COLOR=1");
    tty_await_screen(tty, "tree-80x24");
    assert_false(tty_has_color(tty));
    tty_type(tty, "jj");
    tty_await_selected(tty, "dict_find");
}

TEST(a_dumb_terminal_gets_text)
{
    shop_write("shop.ptop", SHOP_PLAIN);
    TTY tty = tty_start(200, 100, "env TERM=dumb " PTOP " shop.ptop");
    assert_int_equal(tty_finish(tty), 0);
    assert_contains(tty_text(tty), "dict_find");
    assert_true(tty_is_restored(tty));
}

TEST(keys_come_from_the_terminal_when_stdin_is_not_it)
{
    shop_write("shop.ptop", SHOP_PLAIN);
    TTY tty = tty_start(80, 24, PTOP " shop.ptop </dev/null");
    tty_await_screen(tty, "tree-80x24");
    tty_type(tty, "q");
    assert_int_equal(tty_finish(tty), 0);
    assert_true(tty_is_restored(tty));
}

TEST(unknown_escape_sequences_are_not_keys)
{
    TTY tty = open_shop("");
    tty_type(tty, "\033[2;2q\033[1;5D\033[?62;2c");
    tty_settle(tty);
    tty_await_screen(tty, "tree-80x24");
}

TEST(the_keypad_types_what_is_printed_on_it)
{
    static const char *const environments[] = {"TERM=xterm", "TERM=screen"};
    for (size_t i = 0; i < ARRAY_LENGTH(environments); i++) {
        TTY tty = open_shop(environments[i]);
        /* Slash, 1, 7, minus, a key that has no name, 0 and Enter. */
        tty_type(tty, "\033Oo\033Oq\033Ow\033Om\033O5z\033Op");
        tty_await(tty, "Filter 17-0");
        tty_type(tty, "\033OM");
        tty_await(tty, "q quit");
    }
}

TEST(only_what_changed_is_sent)
{
    shop_write("shop.ptop", SHOP_PLAIN);
    TTY tty = tty_start(250, 70, PTOP " shop.ptop");
    tty_await_screen(tty, "tree-250x70");
    size_t before = tty_bytes_received(tty);
    tty_type(tty, "j");
    tty_await_selected(tty, "   ▾ shop");
    assert_in_range(tty_bytes_received(tty) - before, 1, 1000);
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(keys_that_quit_restore_it),
                     cmocka_unit_test(signals_restore_it), cmocka_unit_test(a_crash_restores_it),
                     cmocka_unit_test(ctrl_z_hands_it_to_the_shell_until_fg),
                     cmocka_unit_test(a_stopped_job_can_be_killed),
                     cmocka_unit_test(it_ends_when_the_terminal_hangs_up),
                     cmocka_unit_test(each_kind_of_terminal_shows_the_same_screen),
                     cmocka_unit_test(the_linux_console_gets_the_shapes_of_its_font),
                     cmocka_unit_test(the_c_locale_gets_ascii),
                     cmocka_unit_test(no_color_keeps_the_cursor_visible),
                     cmocka_unit_test(a_dumb_terminal_gets_text),
                     cmocka_unit_test(keys_come_from_the_terminal_when_stdin_is_not_it),
                     cmocka_unit_test(unknown_escape_sequences_are_not_keys),
                     cmocka_unit_test(the_keypad_types_what_is_printed_on_it),
                     cmocka_unit_test(only_what_changed_is_sent));
}
