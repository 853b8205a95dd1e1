/* The real binary on a fixed snapshot: calls, the flame graph, the timeline and comparisons. */
#include "base/clock.h"
#include "model/listing.h"
#include "support/profile.h"
#include "support/shop.h"
#include "support/tty.h"

#include <unistd.h>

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

/* sum() spends 60% and 30% in a loop, and 10% in a call. */
static struct store *store_with_code(void)
{
    static const struct {
        const char *text;
        enum code_flow flow;
        uint32_t target, line, percent;
    } code[] = {
        {"xor %eax, %eax", CODE_FLOW_ON, 0, 3, 0}, {"add (%rdi), %rax", CODE_FLOW_ON, 0, 5, 60},
        {"dec %rsi", CODE_FLOW_ON, 0, 4, 30},      {"jnz 0x1004", CODE_FLOW_BRANCH, 5, 4, 0},
        {"call 0x2000", CODE_FLOW_CALL, 0, 6, 10}, {"ret", CODE_FLOW_RETURN, 0, 7, 0},
    };
    write_file("sum.c", "long sum(long *at, long n)\n{\n\tlong s = 0;\n\twhile (n--)\n"
                        "\t\ts += *at;\n\treturn report(s);\n}\n");
    struct store *store = profile_create();
    string_id name = store_string(store, "sum"), callee = store_string(store, "report");
    object_id object =
        store_object(store, (struct code_object){store_string(store, "app"), .kind = CODE_PROGRAM});
    task_id task = store_task(store, (struct task){1, 1, store_string(store, "app")});
    frame_id called = store_frame(store, object, 0x2000);
    store->frames.items[called].function = store_function(store, object, callee, callee);
    struct stored_listing listing = {object, store_function(store, object, name, name), 0x1000,
                                     4 * ARRAY_LENGTH(code), 0x1000};
    SCOPED(free) char *path = realpath("sum.c", NULL);
    for (uint32_t i = 0; i < ARRAY_LENGTH(code); i++) {
        bool calls = code[i].flow == CODE_FLOW_CALL;
        struct source_place place = {store_string(store, path), code[i].line};
        VEC_PUSH(&listing.instructions, {4 * i, store_string(store, code[i].text), code[i].flow,
                                         code[i].target, calls ? callee : 0, 0, place, place});
        frame_id frame = store_frame(store, object, 0x1000 + 4 * i);
        store->frames.items[frame].function = listing.function;
        stack_id stack = store_stack(store, STACK_ROOT, frame);
        if (code[i].percent)
            store_add(store, 0,
                      (struct cell){task, calls ? store_stack(store, stack, called) : stack,
                                    .samples = code[i].percent,
                                    .period = code[i].percent * NS_PER_MS});
    }
    listing_add(store, listing);
    return store;
}

TEST(code_shows_as_source_or_assembly_and_leads_on)
{
    TTY tty = open_store(store_with_code());
    tty_type(tty, "a");
    tty_await(tty, "Move to a function");
    tty_type(tty, "jja");
    tty_await_selected(tty, "66.7%  60.0%     5 ");
    tty_await_selected(tty, "s += *at;");
    tty_type(tty, "n");
    tty_await_selected(tty, "while (n--)");
    tty_type(tty, "v");
    tty_await_selected(tty, "add (%rdi), %rax");
    tty_await(tty, "while (n--)");
    tty_type(tty, "vjj");
    tty_await(tty, "  66.7%  60.0%  1004 ╭→ add (%rdi), %rax\n"
                   "  33.3%  30.0%  1008 │  dec %rsi\n"
                   "                100c ╰↑ jnz 0x1004\n"
                   "         10.0%  1010    call 0x2000  report\n"
                   "                1014  ← ret\n");
    tty_type(tty, ENTER);
    tty_await_selected(tty, "add (%rdi)");
    tty_type(tty, "jjj" ENTER);
    tty_await(tty, "all › code of sum › code of report");
    tty_type(tty, BACKSPACE);
    tty_await_selected(tty, "call 0x2000");
    tty_type(tty, "a");
    tty_await_selected(tty, "sum");
    tty_await(tty, "▾ app");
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

TEST(a_view_that_the_data_cannot_give_says_why)
{
    write_file("small.folded", "app;main;parse 3\n");
    TTY tty = tty_start(80, 24, PTOP " small.folded");
    tty_await(tty, "parse");
    tty_type(tty, "5");
    tty_await(tty, "have no times");
    tty_type(tty, "6");
    tty_await(tty, "Nothing was counted");
}

TEST(a_key_starts_to_measure_waits_and_goes_round_the_clocks)
{
    need_perf_events();
    TTY tty = tty_start(120, 30, PTOP " -d 0.1 -- sleep 600");
    tty_await(tty, "t waits");
    sleep(2);
    tty_type(tty, "t");
    tty_await(tty, "[off-cpu]");
    tty_await(tty, "Threads");
    tty_type(tty, "2");
    tty_await(tty, "nanosleep");
    tty_type(tty, "t");
    tty_await_absence(tty, "[off-cpu]");
    sleep(1);
    tty_type(tty, "swaits.ptop" ENTER "q");
    assert_int_equal(tty_finish(tty), 0);

    /* One thread waited all the time that was measured, which is not all of the run. */
    SCOPED(json_decref) json_t *profile = run_json(PTOP " waits.ptop --format json");
    const json_t *wall = json_array_get(json_object_get(profile, "events"), 2);
    assert_near(json_number_value(json_object_get(wall, "period")) / 1e9 /
                    json_number_value(json_object_get(wall, "duration_s")),
                1, 0.3);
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
                     cmocka_unit_test(code_shows_as_source_or_assembly_and_leads_on),
                     cmocka_unit_test(a_live_programs_code_shows_and_is_saved),
                     cmocka_unit_test(a_view_that_the_data_cannot_give_says_why),
                     cmocka_unit_test(a_key_starts_to_measure_waits_and_goes_round_the_clocks));
}
