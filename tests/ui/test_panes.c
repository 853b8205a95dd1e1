/* The real binary on a fixed snapshot: calls, the flame graph, the timeline and comparisons. */
#include "base/clock.h"
#include "model/listing.h"
#include "support/profile.h"
#include "support/shop.h"
#include "support/tty.h"

static struct tty *open_store(struct store *store)
{
    store_seal(store, NS_PER_SECOND);
    shop_write_store("made.ptop", store);
    struct tty *tty = tty_start(80, 20, PTOP " made.ptop");
    tty_await(tty, "q quit");
    return tty;
}

TEST(calls_run_from_the_top_down_or_inverted)
{
    TTY tty = shop_open(80, 24, SHOP_PLAIN, "");
    tty_type(tty, "3");
    tty_await_screen(tty, "calls");
    tty_type(tty, "CH");
    tty_await_selected(tty, "dict_find");
    tty_await_screen(tty, "calls-hot-path");
    tty_type(tty, "v" RIGHT);
    tty_await_screen(tty, "calls-inverted");
}

TEST(long_runs_and_recursion_are_folded)
{
    struct store *store = profile_create();
    profile_add(store, 0, "app;main;a;b;c;d;walk;walk;walk;leaf", 750 * NS_PER_MS);
    profile_add(store, 0, "app;main;a;b;c;d;walk;walk", 250 * NS_PER_MS);
    TTY tty = open_store(store);
    tty_type(tty, "3");
    tty_await_screen(tty, "calls-folded");
    tty_type(tty, "jj" RIGHT);
    tty_await(tty, "▾ c\n");
}

TEST(enter_walks_callers_and_callees_and_esc_walks_back)
{
    TTY tty = shop_open(80, 24, SHOP_PLAIN, "");
    tty_type(tty, "jj" ENTER);
    tty_await_screen(tty, "focus");
    tty_await_selected(tty, "dict_find");
    tty_type(tty, "kk" ENTER);
    tty_await_screen(tty, "focus-walked");
    tty_type(tty, BACKSPACE);
    tty_await_selected(tty, "← put_item");
    tty_type(tty, BACKSPACE);
    tty_await_selected(tty, "▸ dict_find");
    tty_type(tty, HOME);
    tty_await_screen(tty, "tree-80x24");
}

TEST(the_flame_graph_moves_zooms_and_searches)
{
    TTY tty = shop_open(100, 24, SHOP_PLAIN, "");
    tty_type(tty, "4");
    tty_await_screen(tty, "flame");
    tty_type(tty, DOWN DOWN DOWN RIGHT RIGHT "+fdict" ENTER);
    tty_await_screen(tty, "flame-zoomed");
    tty_type(tty, BACKSPACE BACKSPACE HOME);
    tty_await_screen(tty, "flame");
    tty_click_on(tty, "ExecScan");
    tty_await(tty, "  ExecScan  postgres");
    tty_type(tty, "2");
    tty_await_selected(tty, "ExecScan");
}

TEST(a_search_leads_from_match_to_match)
{
    TTY tty = shop_open(80, 24, SHOP_PLAIN, "");
    tty_type(tty, "2fitem" ENTER "n");
    tty_await_selected(tty, "get_item");
    tty_type(tty, "n");
    tty_await_selected(tty, "put_item");
    tty_type(tty, "p");
    tty_await_selected(tty, "get_item");
}

TEST(a_range_of_the_timeline_holds_for_every_view)
{
    TTY tty = shop_open(108, 24, SHOP_PLAIN, "");
    tty_type(tty, "5jjjH" ENTER);
    tty_await_screen(tty, "timeline");
    tty_type(tty, ENTER "2");
    tty_await_screen(tty, "timeline-range");
    tty_await_selected(tty, "crc32");
    tty_type(tty, BACKSPACE "5vvv");
    tty_await_screen(tty, "timeline-by-cpu");
}

TEST(events_stand_side_by_side_with_their_ratio)
{
    struct store *store = profile_create();
    store->events.items[0] =
        (struct sampled_event){store_string(store, "cycles"), store_string(store, "events")};
    VEC_PUSH(&store->events, (struct sampled_event){store_string(store, "instructions"),
                                                    store_string(store, "events")});
    static const struct {
        const char *sample;
        uint64_t cycles, instructions;
    } loads[] = {{"app;stalls", 600, 150}, {"app;computes", 390, 1170}, {"app;rare", 10, 10}};
    for (size_t i = 0; i < ARRAY_LENGTH(loads); i++) {
        profile_add(store, 0, loads[i].sample, loads[i].cycles);
        struct cell *cell = &VEC_LAST(&VEC_LAST(&store->slices).cells), other = *cell;
        cell->samples = loads[i].cycles;
        other.event = 1;
        other.samples = other.period = loads[i].instructions;
        store_add(store, 0, other);
    }
    TTY tty = open_store(store);
    tty_type(tty, "ej");
    tty_await_screen(tty, "side-by-side");
    assert_contains(tty_text(tty), "0.25");
    assert_contains(tty_text(tty), "3.00");
}

TEST(a_baseline_shows_what_changed)
{
    TTY tty = shop_open(80, 24, SHOP_PLAIN, "");
    tty_type(tty, "www[[[b]]]");
    tty_await_screen(tty, "baseline");
    tty_type(tty, "b");
    tty_await_absence(tty, "Change");
}

TEST(a_live_programs_code_shows_and_is_saved)
{
    need_perf_events();
    run_ok("cc -O2 -g -o shares " PROGRAMS "/shares.c");
    TTY tty = tty_start(100, 30, PTOP " -d 0.1 -- ./shares 600");
    tty_await(tty, "thirty");
    tty_type(tty, "/thirty" ENTER "2a");
    tty_await_selected(tty, "BURN(3 *");
    tty_type(tty, "ascode.ptop" ENTER "q");
    assert_int_equal(tty_finish(tty), 0);
    run_ok("rm shares");
    TTY again = tty_start(100, 30, PTOP " code.ptop");
    tty_await(again, "q quit");
    tty_type(again, "a");
    tty_await_selected(again, "BURN(3 *");
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(calls_run_from_the_top_down_or_inverted),
                     cmocka_unit_test(long_runs_and_recursion_are_folded),
                     cmocka_unit_test(enter_walks_callers_and_callees_and_esc_walks_back),
                     cmocka_unit_test(the_flame_graph_moves_zooms_and_searches),
                     cmocka_unit_test(a_search_leads_from_match_to_match),
                     cmocka_unit_test(a_range_of_the_timeline_holds_for_every_view),
                     cmocka_unit_test(events_stand_side_by_side_with_their_ratio),
                     cmocka_unit_test(a_baseline_shows_what_changed),
                     cmocka_unit_test(a_live_programs_code_shows_and_is_saved));
}
