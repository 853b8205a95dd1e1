/* Names and stacks stay right as processes and threads come and go. */
#include "base/text.h"
#include "support/stacks.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

static void build_tasks(void)
{
    if (access("tasks", X_OK))
        run_ok(COMPILE "-o tasks " SYMBOL_PROGRAMS "/tasks.c");
}

TEST(a_forked_child_keeps_its_parents_names)
{
    build_tasks();
    STACKS stacks = record_stacks("-- ./tasks fork");
    assert_mostly(stacks, "^tasks;_start;.*;main;in_child$");
}

TEST(a_thread_outlives_its_leader)
{
    build_tasks();
    STACKS stacks = record_stacks("-- ./tasks leader-exits");
    assert_mostly(stacks, ";outlives_leader$");
}

TEST(attaching_after_the_leader_has_exited)
{
    build_tasks();
    need_perf_events();
    pid_t pid = spawn("./tasks leader-exits alone");
    await_file("alone");
    STACKS stacks = record_stacks("-p %d --duration 0.4", pid);
    finish(pid, SIGKILL);
    assert_mostly(stacks, ";outlives_leader$");
}

TEST(a_reused_pid_starts_afresh)
{
    build_tasks();
    RUN_RESULT trial = run("./tasks same-pid /bin/true /bin/true");
    if (trial.status)
        test_skip("this user may not choose a pid");
    run_ok("for name in apple berry; do " COMPILE
           "-no-pie -DINNER=in_$name -o $name " SYMBOL_PROGRAMS "/simple.c; done");
    STACKS stacks = record_stacks("-- ./tasks same-pid ./apple ./berry");
    assert_share(stacks, "^apple;.*;in_apple$", 35);
    assert_share(stacks, "^berry;.*;in_berry$", 35);
    assert_never(stacks, "^apple;.*in_berry|^berry;.*in_apple");
}

TEST(odd_thread_names_stay_one_harmless_field)
{
    build_tasks();
    STACKS stacks = record_stacks("-- ./tasks names 'a b) (c' 'x;y [z]' \"$(printf "
                                  "'e\\033[2J\\nf')\" \"$(printf 'bad\\377\\303')\"");
    const char *const starts[] = {"^a.b\\).\\(c;", "^x[^;]+y.\\[z];", "^e[^;]*\\[2J[^;]*f;",
                                  "^bad[^;]+;"};
    for (size_t i = 0; i < ARRAY_LENGTH(starts); i++) {
        SCOPED(free) char *pattern = xasprintf("%s[^;]+;[^;]+;named$", starts[i]);
        assert_share(stacks, pattern, 15);
    }
    for (char *rest = stacks, *line; (line = strsep(&rest, "\n"));)
        assert_true(text_is_clean(line, strlen(line)));
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(a_forked_child_keeps_its_parents_names),
                     cmocka_unit_test(a_thread_outlives_its_leader),
                     cmocka_unit_test(attaching_after_the_leader_has_exited),
                     cmocka_unit_test(a_reused_pid_starts_afresh),
                     cmocka_unit_test(odd_thread_names_stay_one_harmless_field));
}
