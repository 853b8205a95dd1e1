/* The real binary on a fixed snapshot: the tree, the functions, filters and the window. */
#include "base/clock.h"
#include "support/profile.h"
#include "support/shop.h"
#include "support/tty.h"

#include <string.h>

TEST(the_tree_opens_on_the_hot_functions_at_every_size)
{
    TTY tty = shop_open(80, 24, SHOP_PLAIN, "");
    tty_await_screen(tty, "tree-80x24");
    tty_resize(tty, 250, 70);
    tty_await_screen(tty, "tree-250x70");
    tty_resize(tty, 40, 10);
    tty_await_screen(tty, "tree-40x10");
    tty_resize(tty, 80, 24);
    tty_await_screen(tty, "tree-80x24");
}

TEST(a_function_expands_into_its_callers)
{
    TTY tty = shop_open(80, 24, SHOP_PLAIN, "");
    tty_type(tty, "jj" RIGHT);
    tty_await_screen(tty, "callers");
    tty_type(tty, RIGHT);
    tty_await_selected(tty, "← get_item");
    tty_type(tty, "C");
    tty_await_screen(tty, "collapsed");
    tty_await_selected(tty, "▸ shop");
    tty_type(tty, "r");
    tty_await_screen(tty, "tree-80x24");
}

TEST(the_functions_have_self_and_total)
{
    TTY tty = shop_open(80, 24, SHOP_PLAIN, "");
    tty_type(tty, "jjj2");
    tty_await_screen(tty, "functions");
    tty_await_selected(tty, "dict_grow");
    tty_type(tty, "S" HOME);
    tty_await_screen(tty, "functions-by-total");
}

TEST(a_filter_acts_as_it_is_typed)
{
    TTY tty = shop_open(80, 24, SHOP_PLAIN, "");
    tty_type(tty, "/dict_");
    tty_await_screen(tty, "filter-typing");
    tty_type(tty, "g");
    tty_await_absence(tty, "dict_find");
    tty_type(tty, BACKSPACE);
    tty_await_screen(tty, "filter-typing");
    tty_type(tty, ESC);
    tty_await_screen(tty, "tree-80x24");
}

TEST(a_bad_filter_is_explained_and_can_be_mended)
{
    TTY tty = shop_open(80, 24, SHOP_PLAIN, "");
    tty_type(tty, "/pid:41x" ENTER);
    tty_await_screen(tty, "filter-bad");
    tty_type(tty, BACKSPACE "0" ENTER);
    tty_await(tty, "all › pid:410 ");
    tty_await_absence(tty, "dict_find");
}

TEST(the_breadcrumb_undoes_one_step_at_a_time)
{
    TTY tty = shop_open(80, 24, SHOP_PLAIN, "--filter '!dso:kernel'");
    tty_type(tty, ENTER "jjx");
    tty_await_screen(tty, "drilled");
    tty_type(tty, "F");
    tty_await_screen(tty, "drilled-absolute");
    tty_type(tty, "F" BACKSPACE);
    tty_await_selected(tty, "dict_find");
    tty_type(tty, BACKSPACE);
    tty_await(tty, "postgres");
    tty_type(tty, BACKSPACE HOME);
    tty_await_screen(tty, "tree-80x24");
}

TEST(filters_keep_folds_open_and_the_cursor_on_its_row)
{
    TTY tty = shop_open(80, 24, SHOP_PLAIN, "");
    tty_type(tty, "jj" RIGHT "/under:put_item" ENTER);
    tty_await_screen(tty, "filter-keeps-folds");
    tty_await_selected(tty, "▾ dict_find");
}

TEST(keys_typed_ahead_act_on_the_rows_that_they_will_meet)
{
    TTY tty = shop_open(120, 24, SHOP_PLAIN, "");
    tty_type(tty, "2xxx");
    tty_await(tty, "all › !sym:=dict_find › !sym:=heap_getnext › !sym:=dict_grow ");
}

TEST(levels_and_columns_can_be_chosen)
{
    TTY tty = shop_open(100, 36, SHOP_PLAIN, "");
    tty_type(tty, "ojj" ENTER);
    tty_await(tty, "comm,tid,dso,symbol");
    tty_type(tty, LEFT);
    tty_await(tty, "tid,comm,dso,symbol");
    tty_type(tty, HOME ENTER);
    tty_click_on(tty, "Samples");
    tty_await(tty, "[x]  Samples");
    tty_click_on(tty, "Nest the levels");
    tty_await(tty, "[ ]  Nest the levels");
    tty_type(tty, "o");
    tty_await_screen(tty, "flat");
}

TEST(the_window_goes_back_to_a_spike)
{
    TTY tty = shop_open(80, 24, SHOP_PLAIN, "");
    tty_type(tty, "www");
    tty_await(tty, "30 s to 40 s of 40 s");
    assert_lacks(tty_text(tty), "backup");
    tty_type(tty, "[[[" END);
    tty_await(tty, "0 to 10 s of 40 s");
    tty_await(tty, "backup");
    tty_type(tty, "[");
    tty_await(tty, "This is the start of the history.");
    tty_type(tty, "]");
    tty_await(tty, "10 s to 20 s of 40 s");
}

TEST(trouble_shows_in_the_title_and_one_line_until_it_is_read)
{
    TTY tty = shop_open(80, 24, SHOP_TROUBLE, "");
    tty_await_screen(tty, "trouble");
    tty_type(tty, "/ssl" ENTER END "i");
    tty_await_screen(tty, "details");
    tty_type(tty, "i");
    tty_await_absence(tty, "libssl3-dbgsym");
    tty_settle(tty);
    assert_lacks(tty_text(tty), "addresses were hidden");
}

TEST(full_names_stay_distinguishable)
{
    TTY tty = shop_open(80, 24, SHOP_PLAIN, "");
    tty_type(tty, "/introsort" ENTER "N");
    tty_await_screen(tty, "long-names");
    assert_contains(tty_text(tty), "Price");
    assert_contains(tty_text(tty), "Rating");
}

TEST(keys_show_full_names_and_inlined_functions)
{
    struct store *store = profile_create();
    profile_add(store, 0, "app;main;outer(int, char)", 1000);
    struct frame *frame = &VEC_LAST(&store->frames);
    string_id name = store_string(store, "inner"), file = store_string(store, "app.c");
    function_id inner = store_function(store, frame->object, name, name);
    location_id call = store_location(store, (struct location){frame->function, file, 20});
    frame->location = store_location(store, (struct location){inner, file, 5, call});
    store_seal(store, NS_PER_SECOND);
    shop_write_store("inlined.ptop", store);
    TTY tty = tty_start(80, 14, PTOP " inlined.ptop");
    tty_await(tty, "▸ outer\n");
    tty_type(tty, "N");
    tty_await(tty, "▸ outer(int, char)\n");
    tty_type(tty, "I" END RIGHT);
    tty_await(tty, "▾ inner\n");
    tty_await(tty, "← outer(int, char)  (inlined here)\n");
}

TEST(tab_switches_events)
{
    TTY tty = shop_open(100, 24, SHOP_TWO_EVENTS, "");
    tty_type(tty, END "\t");
    tty_await_screen(tty, "second-event");
    tty_await_selected(tty, "100.0%");
}

TEST(the_counters_split_by_cpu_and_core)
{
    TTY tty = shop_open(100, 24, SHOP_PLAIN, "");
    tty_type(tty, "6");
    tty_await_screen(tty, "counters");
    tty_type(tty, "v");
    tty_await_screen(tty, "counters-by-cpu");
    tty_type(tty, "v");
    tty_await(tty, "S0-D0-C1");
}

TEST(the_help_scrolls_and_follows_the_keymap)
{
    write_file("my.keys", "include vi\nbind X exclude\nunbind x\n");
    TTY tty = shop_open(80, 24, SHOP_PLAIN, "--keymap my.keys");
    tty_type(tty, "?");
    tty_await_screen(tty, "help");
    tty_type(tty, "G");
    tty_await(tty, "The term does not hold");
    tty_type(tty, "qxjjX");
    tty_await(tty, "all › !sym:=dict_find ");
}

TEST(emacs_keys_move)
{
    TTY tty = shop_open(80, 24, SHOP_PLAIN, "--keymap emacs");
    tty_type(tty, ESC ">");
    tty_await_selected(tty, "sshd");
    tty_type(tty, ESC "<\016\016");
    tty_await_selected(tty, "dict_find");
    tty_type(tty, "\023post");
    tty_await(tty, "Filter post");
}

TEST(perfs_keys_zoom_into_a_library_and_a_thread)
{
    TTY tty = shop_open(80, 24, SHOP_PLAIN, "--keymap perf");
    tty_type(tty, DOWN DOWN "dt");
    tty_await(tty, "all › dso:=shop › comm:=shop ");
    tty_type(tty, LEFT "+");
    tty_await(tty, "all › dso:=shop  ");
    tty_await(tty, "← get_item");
}

TEST(the_mouse_selects_folds_switches_and_sorts)
{
    TTY tty = shop_open(80, 24, SHOP_PLAIN, "");
    tty_click_on(tty, "dict_grow");
    tty_await_selected(tty, "dict_grow");
    tty_click_on(tty, "▸ dict_find");
    tty_await_screen(tty, "callers");
    tty_click_on(tty, "Functions");
    tty_click_on(tty, "Total");
    tty_await(tty, "↓Total");
    tty_type(tty, HOME);
    tty_await_selected(tty, "serve");
    tty_click(tty, 5, 40, 12);
    tty_await_absence(tty, "start_thread");
    tty_click_on(tty, "q quit");
    assert_int_equal(tty_finish(tty), 0);
}

TEST(hostile_and_wide_names_stay_text_and_in_line)
{
    struct store *store = profile_create();
    profile_add(store, 0, "\033]0:x\a\033[2J;main;\033[31mred\r\n", 3000);
    profile_add(store, 0,
                "漢字スレッド;main;関数の名前がとても長くて画面に収まらない場合の表示を確かめる",
                2000);
    profile_add(store, 0,
                "%s%n\xff;main;abc\xe2\x80\xae"
                "def",
                1000); // NOLINT
    store_seal(store, NS_PER_SECOND);
    shop_write_store("odd.ptop", store);
    TTY tty = tty_start(80, 14, PTOP " odd.ptop");
    tty_await_screen(tty, "odd-names");
}

TEST(another_file_can_be_opened)
{
    struct store *store = profile_create();
    profile_add(store, 0, "other;main;elsewhere", 1000);
    store_seal(store, NS_PER_SECOND);
    shop_write_store("other.ptop", store);
    TTY tty = shop_open(80, 24, SHOP_PLAIN, "");
    tty_type(tty, "/dict" ENTER "Omissing.ptop" ENTER);
    tty_await(tty, "No such file");
    tty_type(tty, "other.ptop" ENTER);
    tty_await(tty, "elsewhere");
    tty_type(tty, "Oshop.ptop" ENTER);
    tty_await_screen(tty, "tree-80x24");
    tty_type(tty, "q");
    assert_int_equal(tty_finish(tty), 0);
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(the_tree_opens_on_the_hot_functions_at_every_size),
                     cmocka_unit_test(a_function_expands_into_its_callers),
                     cmocka_unit_test(the_functions_have_self_and_total),
                     cmocka_unit_test(a_filter_acts_as_it_is_typed),
                     cmocka_unit_test(a_bad_filter_is_explained_and_can_be_mended),
                     cmocka_unit_test(the_breadcrumb_undoes_one_step_at_a_time),
                     cmocka_unit_test(filters_keep_folds_open_and_the_cursor_on_its_row),
                     cmocka_unit_test(keys_typed_ahead_act_on_the_rows_that_they_will_meet),
                     cmocka_unit_test(levels_and_columns_can_be_chosen),
                     cmocka_unit_test(the_window_goes_back_to_a_spike),
                     cmocka_unit_test(trouble_shows_in_the_title_and_one_line_until_it_is_read),
                     cmocka_unit_test(full_names_stay_distinguishable),
                     cmocka_unit_test(keys_show_full_names_and_inlined_functions),
                     cmocka_unit_test(tab_switches_events),
                     cmocka_unit_test(the_counters_split_by_cpu_and_core),
                     cmocka_unit_test(the_help_scrolls_and_follows_the_keymap),
                     cmocka_unit_test(emacs_keys_move),
                     cmocka_unit_test(perfs_keys_zoom_into_a_library_and_a_thread),
                     cmocka_unit_test(the_mouse_selects_folds_switches_and_sorts),
                     cmocka_unit_test(hostile_and_wide_names_stay_text_and_in_line),
                     cmocka_unit_test(another_file_can_be_opened));
}
