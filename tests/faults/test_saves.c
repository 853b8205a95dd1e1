/* Whatever happens to a save, the file is the old one or the new one, and no other file is hurt. */
#include "base/file.h"
#include "formats/format.h"
#include "support/exports.h"
#include "support/shop.h"
#include "support/test.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Files change only in system calls, so these are all the moments there are.
 * Returns whether the save ended first. */
static bool save_until_call(const struct store *store, const char *path, int stops)
{
    enum { UNTRACED = 9 };
    pid_t pid = fork();
    if (!pid) {
        const struct format *format;
        QUERY(query);
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0 || format_choose(NULL, path, &format))
            _exit(UNTRACED);
        raise(SIGSTOP);
        _exit(format_save(format, path, true, store, &query) != NULL);
    }
    int status;
    while (waitpid(pid, &status, 0) == pid && WIFSTOPPED(status) && stops--)
        ptrace(PTRACE_SYSCALL, pid, NULL, NULL);
    if (WIFSTOPPED(status))
        return finish(pid, SIGKILL) != 128 + SIGKILL;
    if (WEXITSTATUS(status) == UNTRACED)
        test_skip("the kernel does not let this user trace a child");
    assert_int_equal(status, 0);
    return true;
}

static bool holds(const char *path, const struct buffer *expected)
{
    BYTES content = {0};
    SCOPED(error_destroy) struct error *error = file_read(path, 1 << 30, &content);
    return !error && content.size == expected->size &&
           memcmp(content.bytes, expected->bytes, content.size) == 0;
}

TEST(a_kill_at_any_moment_leaves_the_old_file_or_the_new)
{
    SCOPED(store_destroy) struct store *store = random_profile(1);
    QUERY(query);
    BYTES new = export_bytes("ptop", store, &query);
    const struct buffer old = {"old", 3};
    mkdir("killed", 0700);
    SCOPED(close) int nameless = open("killed", O_TMPFILE | O_WRONLY, 0600);
    int olds = 0, news = 0;
    for (bool has_ended = false; !has_ended;) {
        write_file("killed/a.ptop", "old");
        unlink("killed/a.ptop.old");
        has_ended = save_until_call(store, "killed/a.ptop", olds + news);
        bool is_new = holds("killed/a.ptop", &new);
        assert_true(holds(is_new ? "killed/a.ptop.old" : "killed/a.ptop", &old));
        *(is_new ? &news : &olds) += 1;
    }
    assert_true(olds > 8 && news > 1);
    /* One that is left, between getting its name and taking its place, is at least whole. */
    if (nameless >= 0)
        run_ok("cd killed; for f in .ptop-*; do cmp $f a.ptop || exit; done");
}

static void assert_nothing_is_lost(const char *shell, const char *setup, const char *reason)
{
    shop_write("shop.ptop", SHOP_PLAIN);
    for (const struct format *format = formats; format->name; format++) {
        RUN_RESULT result =
            run("mkdir -p full; %s -c '%s; " PTOP " shop.ptop --format %s -o full/kept 2>&1; "
                "echo status $?; ls -A full | grep -v filler; cat full/kept' | cat",
                shell, setup, format->name);
        assert_contains(result.out, reason);
        assert_contains(result.out, "\nstatus 1\nkept\nold\n");
    }
}

TEST(a_full_disk_leaves_the_old_file)
{
#define SMALL_DISK "mount -t tmpfs -o size=64k none full"
    RUN_RESULT trial = run("mkdir -p full; unshare -rm " SMALL_DISK);
    if (trial.status)
        test_skip("the kernel does not let this user mount a disk in a namespace of its own");
    assert_nothing_is_lost("unshare -rm sh",
                           SMALL_DISK " || exit; echo old >full/kept; "
                                      "head -c 1M /dev/zero >full/filler 2>/dev/null",
                           "cannot write full/kept: No space left on device");
}

/* ThreadSanitizer would write a temporary file before ptop has started. */
#define NO_ROOM "export TMPDIR=missing; ulimit -f 0"

TEST(a_limit_on_file_size_leaves_the_old_file)
{
    assert_nothing_is_lost("sh", "echo old >full/kept; " NO_ROOM,
                           "cannot write full/kept: File too large");
}

TEST(counts_that_cannot_be_saved_leave_the_old_file)
{
    RUN_RESULT result = run("echo old >counts.ptop; (" NO_ROOM "; " PTOP
                            " stat record -o counts.ptop true 2>&1; echo status $?) | cat; "
                            "cat counts.ptop");
    assert_contains(result.out, "File too large");
    assert_contains(result.out, "status 1\nold\n");
}

TEST(a_descriptors_name_is_written_through)
{
    write_file("in.folded", "app;main 1\n");
    SCOPED(free)
    char *out = run_output(PTOP " in.folded --format folded -o /dev/fd/3 3>three; cat three");
    assert_string_equal(out, "app;main 1\n");
    RUN_RESULT result = run(PTOP " in.folded --format folded 1<three");
    assert_contains(result.err, "cannot write to stdout");
}

TEST(a_link_is_replaced_and_its_target_kept)
{
    SCOPED(free)
    char *out =
        run_output("echo 'a 1' >in.folded; echo safe >victim; ln -s victim link.folded; " PTOP
                   " in.folded -o link.folded; cat victim link.folded");
    assert_string_equal(out, "safe\na 1\n");
}

TEST(root_does_not_write_through_what_another_user_laid)
{
    need_root();
    run_ok("echo 'a 1' >in.folded; echo safe >victim; mkfifo fifo own_fifo; ln -s victim to_file; "
           "ln -s own_fifo to_fifo");
    static const char *const traps[] = {"fifo", "to_file", "to_fifo"};
    for (size_t i = 0; i < ARRAY_LENGTH(traps); i++)
        if (lchown(traps[i], 54321, 54321) != 0)
            test_skip("the kernel does not let root give a file away here (%s)", strerror(errno));
    static const char *const commands[] = {"stat -o to_file true", "stat -o fifo true",
                                           "in.folded --format text -o fifo",
                                           "in.folded --format text -o to_fifo"};
    for (size_t i = 0; i < ARRAY_LENGTH(commands); i++) {
        RUN_RESULT result = run("timeout -s KILL 100 " PTOP " %s", commands[i]);
        assert_contains(result.err, "is another user's");
        assert_int_equal(result.status, 1);
    }
    run_ok("grep -qx safe victim && SUDO_UID=54321 " PTOP
           " stat -o to_file true && grep -q elapsed victim");
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(a_kill_at_any_moment_leaves_the_old_file_or_the_new),
                     cmocka_unit_test(a_full_disk_leaves_the_old_file),
                     cmocka_unit_test(a_limit_on_file_size_leaves_the_old_file),
                     cmocka_unit_test(counts_that_cannot_be_saved_leave_the_old_file),
                     cmocka_unit_test(a_descriptors_name_is_written_through),
                     cmocka_unit_test(a_link_is_replaced_and_its_target_kept),
                     cmocka_unit_test(root_does_not_write_through_what_another_user_laid));
}
