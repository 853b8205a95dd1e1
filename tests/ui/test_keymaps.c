#include "base/file.h"
#include "support/test.h"
#include "ui/input/keymap.h"

#include <string.h>

#define KEYMAP SCOPED_VALUE(keymap_deinit) struct keymap

static struct error *load_text(struct keymap *keymap, const char *text)
{
    write_file("my.keys", text);
    assert_ok(keymap_load(keymap, "default"));
    return keymap_load(keymap, "my.keys");
}

TEST(a_file_overrides_single_keys)
{
    KEYMAP keymap = {0};
    assert_ok(load_text(&keymap, "bind x quit\nunbind q\nbind # help  # a key, then a comment\n"
                                 "bind é pause\nbind Ctrl-G cancel\ninclude vi\n"));
    assert_int_equal(keymap_action(&keymap, 'G', false), ACTION_LAST);
    assert_int_equal(keymap_action(&keymap, 'x', false), ACTION_QUIT);
    assert_int_equal(keymap_action(&keymap, 'q', false), ACTION_NONE);
    assert_int_equal(keymap_action(&keymap, '#', false), ACTION_HELP);
    assert_int_equal(keymap_action(&keymap, 0xe9, false), ACTION_PAUSE);
    assert_int_equal(keymap_action(&keymap, 'j', false), ACTION_DOWN);
    assert_int_equal(keymap_action(&keymap, 'G' - '@', true), ACTION_CANCEL);
    assert_int_equal(keymap_action(&keymap, 'G' - '@', false), ACTION_NONE);
    assert_int_equal(keymap_key(&keymap, ACTION_QUIT), 'x');
}

TEST(a_file_reads_the_same_however_it_was_saved)
{
    static const char *const texts[] = {
        "bind PgDn quit\nbind Ctrl-T help\nbind Alt-x save\nbind G last\n",
        "\ufeffbind PgDn quit\r\n\r\nbind Ctrl-T help\r\nbind Alt-x save\r\nbind G last",
        "bind\u00a0PgDn quit\rbind Ctrl-T help\rbind Alt-x save\rbind G last\r",
        "  BIND\tpagedown   QUIT \nBind ctrl+t Help\nbind ALT-X save\nbind shift-g last\n",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++) {
        KEYMAP keymap = {0};
        assert_ok(load_text(&keymap, texts[i]));
        assert_int_equal(keymap_action(&keymap, INPUT_PAGE_DOWN, false), ACTION_QUIT);
        assert_int_equal(keymap_action(&keymap, 'T' - '@', false), ACTION_HELP);
        assert_int_equal(keymap_action(&keymap, INPUT_ALT | 'x', false), ACTION_SAVE);
        assert_int_equal(keymap_action(&keymap, 'G', false), ACTION_LAST);
    }
}

TEST(a_mistake_gets_its_line_and_the_nearest_word)
{
    static const char *const cases[][2] = {
        {"\r\n# keys\r\nbind x qiut\r\n", "my.keys:3: unknown action 'qiut'; did you mean 'quit'?"},
        {"bind Entr drill", "my.keys:1: unknown key 'Entr'; did you mean 'Enter'?"},
        {"bnid x quit", "my.keys:1: unknown word 'bnid'; did you mean 'bind'?"},
        {"include vim", "did you mean the keymap 'vi'?"},
        {"bind x", "my.keys:1: write 'bind KEY ACTION'"},
        {"bind x quit now", "'now' is one word too many"},
        {"bind x accept", "its key cannot be a character"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        KEYMAP keymap = {0};
        assert_error(load_text(&keymap, cases[i][0]), cases[i][1]);
    }
    KEYMAP keymap = {0};
    assert_error(keymap_load(&keymap, "emcas"), "did you mean the keymap 'emacs'?");
    assert_error(keymap_load(&keymap, "/no/such/file"), "are default, vi, emacs, perf");
    run_ok("printf '\\377\\376b\\0i\\0' > wide.keys");
    assert_error(keymap_load(&keymap, "wide.keys"), "save it as UTF-8");
}

TEST(every_shipped_keymap_is_built_in_and_can_quit)
{
    size_t count = 0;
    for (const char *name; (name = keymap_builtin_name(count)); count++) {
        KEYMAP keymap = {0};
        assert_ok(keymap_load(&keymap, "default"));
        assert_ok(keymap_load(&keymap, name));
        assert_int_equal(keymap_action(&keymap, 'q', false), ACTION_QUIT);
        assert_int_not_equal(keymap_key(&keymap, ACTION_SAVE), INPUT_NONE);
    }
    SCOPED(free) char *files = run_output("ls " SOURCE_DIR "/keymaps | wc -l");
    assert_int_equal(atoi(files), count);
}

static void print_keys(struct buffer *out, const struct keymap *keymap, enum action action)
{
    SCOPED(free) char *names = keymap_key_names(keymap, action, "` `");
    buffer_add_text(out, *names ? " `" : "");
    for (const char *at = names; *at; at++)
        buffer_printf(out, *at == '|' ? "\\%c" : "%c", *at);
    buffer_add_text(out, *names ? "` |" : " |");
}

static void print_defaults(struct buffer *out)
{
    KEYMAP keymap = {0};
    assert_ok(keymap_load(&keymap, "default"));
    for (enum action_group group = 0; group < ACTION_GROUP_COUNT; group++) {
        buffer_printf(out, "\n## %s\n\n| Keys | Action | What it does |\n|---|---|---|\n",
                      action_group_titles[group]);
        for (enum action action = ACTION_NONE + 1; action < ACTION_COUNT; action++) {
            if (actions[action].group != group)
                continue;
            buffer_add_char(out, '|');
            print_keys(out, &keymap, action);
            buffer_printf(out, " `%s` | %s |\n", actions[action].name, actions[action].help);
        }
    }
}

static void print_overlay(struct buffer *out, const char *name)
{
    KEYMAP keymap = {0};
    assert_ok(keymap_load(&keymap, name));
    buffer_printf(out, "\n## `--keymap %s`\n\n| Keys | Action |\n|---|---|\n", name);
    for (enum action action = ACTION_NONE + 1; action < ACTION_COUNT; action++) {
        if (!keymap_key(&keymap, action))
            continue;
        buffer_add_char(out, '|');
        print_keys(out, &keymap, action);
        buffer_printf(out, " `%s` |\n", actions[action].name);
    }
}

TEST(the_manual_lists_the_keys_as_they_are)
{
    SCOPED_VALUE(buffer_deinit) struct buffer due = {0}, present = {0};
    buffer_add_text(&due, "# Keys\n\n<!-- Generated from src/ui/input/actions.h and keymaps/ by "
                          "`make update-expected`. -->\n\n"
                          "`?` shows the keys of the active keymap. The other keymaps are laid "
                          "over the default one;\n[configuration.md](configuration.md) tells how "
                          "to write your own.\n");
    print_defaults(&due);
    for (size_t i = 1; keymap_builtin_name(i); i++)
        print_overlay(&due, keymap_builtin_name(i));
    if (getenv("UPDATE_EXPECTED"))
        write_file(SOURCE_DIR "/doc/keys.md", due.bytes);
    assert_ok(file_read(SOURCE_DIR "/doc/keys.md", 1 << 20, &present));
    assert_that(strcmp(buffer_text(&present), due.bytes) == 0,
                "doc/keys.md is stale; run 'make update-expected'");
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(a_file_overrides_single_keys),
                     cmocka_unit_test(a_file_reads_the_same_however_it_was_saved),
                     cmocka_unit_test(a_mistake_gets_its_line_and_the_nearest_word),
                     cmocka_unit_test(every_shipped_keymap_is_built_in_and_can_quit),
                     cmocka_unit_test(the_manual_lists_the_keys_as_they_are));
}
