/* The last commit, cloned, installed and packaged, must work once the clone is gone. */
#include "support/sampled.h"
#include "support/tty.h"

#include <string.h>
#include <unistd.h>

static void install_from_a_clone(void)
{
    if (access("unpacked", F_OK) == 0)
        return;
    build_program("shares");
    run_ok("git -c safe.directory='*' clone -q file://" SOURCE_DIR " clone");
    run_ok(
        "unset MAKEFLAGS BUILD EXTRA_FLAGS; make -C clone -j$(nproc) install PREFIX=$PWD/prefix && "
        "make -C clone deb && mv clone/build/*.deb ptop.deb");
    run_ok("rm -rf clone && dpkg-deb -x ptop.deb unpacked");
}

static void assert_works_under(const char *prefix)
{
    TTY tty =
        tty_start(100, 30, "%s/bin/ptop --keymap %s/share/ptop/keymaps/emacs.keys -- ./shares 100",
                  prefix, prefix);
    tty_await(tty, "sixty");
    tty_type(tty, "?");
    tty_await(tty, "Ctrl-K");
    tty_type(tty, ESC);
    tty_await_absence(tty, "Ctrl-K");
    tty_type(tty, "q");
    assert_int_equal(tty_finish(tty), 0);

    SCOPED(free) char *keys = run_output("man -M %s/share/man 5 ptop-keymap", prefix);
    assert_contains(keys, "bind KEY ACTION");
    assert_contains(keys, "filter (/)");
    RUN_RESULT pages = run("for page in $(%s/bin/ptop generate | grep -F .); do "
                           "man --warnings -M %s/share/man ${page%%.?} || exit; done",
                           prefix, prefix);
    assert_int_equal(pages.status, 0);
    assert_string_equal(pages.err, "");
    assert_contains(pages.out, "-F, --freq HZ");
}

TEST(it_works_from_a_prefix)
{
    install_from_a_clone();
    assert_works_under("prefix");
}

TEST(it_works_from_the_package)
{
    install_from_a_clone();
    assert_works_under("unpacked/usr");
}

TEST(lintian_has_nothing_to_say)
{
    install_from_a_clone();
    /* That hint fires whenever a byte of data that reads as a letter comes before a string. */
    SCOPED(free)
    char *said =
        run_output("lintian --display-info --suppress-tags spelling-error-in-binary ptop.deb");
    assert_string_equal(said, "");
}

static const struct {
    const char *typed, *completed;
} completions[] = {
    {"ptop doc", "doctor"},
    {"ptop stat --per-co", "--per-core"},
    {"ptop record --sampler pt", "ptrace"},
    {"ptop report --format sv", "svg"},
    {"ptop record -e cpu-cl", "cpu-clock"},
    {"ptop diff sha", "shares"},
};

TEST(fish_completes)
{
    for (size_t i = 0; i < ARRAY_LENGTH(completions); i++) {
        RUN_RESULT offered =
            run("PATH=" BUILD_DIR
                ":$PATH fish -c 'touch shares; ptop generate fish | source; complete -C \"%s\"'",
                completions[i].typed);
        assert_contains(offered.out, completions[i].completed);
        assert_string_equal(offered.err, "");
    }
}

TEST(zsh_completes)
{
    run_ok("mkdir functions && touch shares && " PTOP " generate zsh >functions/_ptop");
    write_file(".zshrc", "fpath+=~/functions; autoload compinit; compinit -u; PS1='ready> '\n");
    for (size_t i = 0; i < ARRAY_LENGTH(completions); i++) {
        TTY tty = tty_start(100, 30, "env PATH=" BUILD_DIR ":$PATH zsh");
        tty_await(tty, "ready>");
        tty_type(tty, completions[i].typed);
        tty_type(tty, "\t");
        tty_await(tty, completions[i].completed);
        assert_lacks(tty_text(tty), "_arguments");
        /* An interactive shell ignores SIGTERM. Ctrl-U clears the line. */
        tty_type(tty, "\025exit 0" ENTER);
        assert_int_equal(tty_finish(tty), 0);
    }
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(fish_completes), cmocka_unit_test(zsh_completes),
                     cmocka_unit_test(it_works_from_a_prefix),
                     cmocka_unit_test(it_works_from_the_package),
                     cmocka_unit_test(lintian_has_nothing_to_say));
}
