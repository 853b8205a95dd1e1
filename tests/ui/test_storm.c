/* Random keys, clicks and resizes: ptop must neither crash nor hang, and must end up sane. */
#include "support/shop.h"
#include "support/tty.h"

static void press_any_key(struct tty *tty, uint64_t *seed)
{
    static const char *const special[] = {
        UP,    DOWN,  DOWN, DOWN, LEFT,      RIGHT, RIGHT,  HOME,   END,  PAGE_UP, PAGE_DOWN, ENTER,
        ENTER, ENTER, ESC,  ESC,  BACKSPACE, "\t",  "\025", "\027", "漢", "\xff",  "\033[3~",
    };
    char key[2] = {(char)(' ' + test_random(seed, 95))};
    tty_type(tty, test_random(seed, 2) ? special[test_random(seed, ARRAY_LENGTH(special))] : key);
}

static void storm(struct tty *tty, uint64_t seed, int events)
{
    uint32_t columns = 80, lines = 24;
    tty_resize(tty, (int)columns, (int)lines);
    for (int event = 0; event < events; event++) {
        uint32_t kind = test_random(&seed, 100);
        if (kind < 3) {
            /* libvterm 0.1 fails on a screen of one cell, or with output under way. */
            while (tty_read(tty, 5))
                continue;
            columns = 2 + test_random(&seed, kind ? 250 : 12);
            lines = 2 + test_random(&seed, kind ? 70 : 6);
            tty_resize(tty, (int)columns, (int)lines);
        } else if (kind < 20) {
            tty_click(tty, kind < 16 ? 1 : 4 + (int)kind % 2, (int)test_random(&seed, columns),
                      (int)test_random(&seed, lines));
        } else {
            press_any_key(tty, &seed);
        }
        tty_read(tty, kind % 4 == 0);
    }
    tty_resize(tty, 80, 24);
    /* F2 is bound to cancel and F3 to reset. */
    tty_type(tty, "\033OQ\033OQ\033OR/the-end");
    tty_await(tty, "Filter the-end");
    tty_type(tty, "\033OQ1");
}

/* Nothing that quits, or that takes a random path, may have a key. */
static void write_keymap(void)
{
    write_file("storm.keys", "unbind q\nunbind s\nunbind O\nbind F2 cancel\nbind F3 reset\n");
}

TEST(on_a_snapshot_from_each_view)
{
    static const struct {
        const char *keys, *sign;
    } views[] = {
        {"1", "o options"},
        {"2", "Right callers"},
        {"3", "hot path"},
        {"4", "zoom"},
        {"5", "H peak"},
        {"6", "Counted"},
        {"2" ENTER, "Callers, the"},
        {"2a", "› code of"},
        {"www[[[b]]]", "Baseline"},
        {"e", "page-faults"},
    };
    write_keymap();
    shop_write("shop.ptop", SHOP_TROUBLE | SHOP_TWO_EVENTS);
    const char *chosen = getenv("STORM_SEED");
    for (uint64_t round = 0; round < ARRAY_LENGTH(views); round++) {
        TTY tty = tty_start(160, 24, PTOP " report --keymap storm.keys shop.ptop");
        tty_await(tty, "? help");
        tty_type(tty, views[round].keys);
        tty_await(tty, views[round].sign);
        storm(tty, ((chosen ? strtoull(chosen, NULL, 10) : 0) * 16 + round) << 32, 300);
        tty_await(tty, "? help");
        tty_type(tty, CTRL_C);
        assert_int_equal(tty_finish(tty), 0);
        assert_true(tty_is_restored(tty));
    }
}

TEST(on_a_live_program)
{
    need_perf_events();
    write_keymap();
    run_ok("cc -O2 -g -o shares " PROGRAMS "/shares.c");
    TTY tty = tty_start(80, 24, PTOP " -d 0.05 --keymap storm.keys -- ./shares 600");
    tty_await(tty, "sixty");
    storm(tty, 7, 1200);
    tty_await(tty, "? help");
    tty_type(tty, CTRL_C);
    assert_int_equal(tty_finish(tty), 0);
    assert_true(tty_is_restored(tty));
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(on_a_snapshot_from_each_view),
                     cmocka_unit_test(on_a_live_program));
}
