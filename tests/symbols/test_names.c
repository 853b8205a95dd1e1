/* The right names for real programs, however they were linked, loaded or stripped. */
#include "support/objects.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#define SIMPLE SYMBOL_PROGRAMS "/simple.c"
#define NAMED ";main;outer;inner$"

static void build_loader(void)
{
    if (access("loader", X_OK))
        run_ok(COMPILE "-o loader " SYMBOL_PROGRAMS
                       "/loader.c -ldl && for name in apple berry; do " COMPILE
                       "-shared -fPIC -DINNER=$name -o lib$name.so " SIMPLE "; done");
}

static void need_namespaces(void)
{
    need_root();
    RUN_RESULT result = run("unshare -mpf true");
    if (result.status)
        test_skip("namespaces may not be created here");
}

TEST(every_layout)
{
    const char *const layouts[] = {"-pie -fPIE",
                                   "-no-pie",
                                   "-static",
                                   "-static-pie",
                                   "-Wl,-z,noseparate-code",
                                   "-Wl,-z,max-page-size=0x200000,-z,common-page-size=0x200000"};
    for (size_t i = 0; i < ARRAY_LENGTH(layouts); i++) {
        run_ok(COMPILE "%s -o layout " SIMPLE, layouts[i]);
        STACKS stacks = record_stacks("-- ./layout");
        assert_mostly(stacks, NAMED);
    }
}

TEST(libraries_at_one_address_in_turn)
{
    build_loader();
    STACKS stacks = record_stacks("-- ./loader one-after-another ./libapple.so ./libberry.so");
    assert_share(stacks, ";run_library;outer;apple$", 35);
    assert_share(stacks, ";run_library;outer;berry$", 35);
}

TEST(code_in_a_memfd)
{
    build_loader();
    run_ok(COMPILE "-DSPIN_MS=400 -o simple " SIMPLE " && " COMPILE
                   "-DSPIN_MS=400 -shared -fPIC -o libslow.so " SIMPLE);
    STACKS library = record_stacks("-- ./loader library-in-memory ./libslow.so");
    assert_mostly(library, ";run_library;outer;inner$");
    STACKS program = record_stacks("-- ./loader program-in-memory ./simple");
    assert_mostly(program, NAMED);
}

TEST(code_moved_onto_anonymous_pages)
{
    build_loader();
    run_ok(COMPILE "-DSPIN_MS=400 -shared -fPIC -o libslow.so " SIMPLE);
    STACKS launched = record_stacks("-- ./loader anonymous-code ./libslow.so");
    assert_mostly(launched, NAMED);
    pid_t pid = spawn("./loader anonymous-code ./libslow.so moved");
    await_file("moved");
    STACKS attached = record_stacks("-p %d --duration 0.4", pid);
    finish(pid, SIGKILL);
    assert_mostly(attached, NAMED);
}

TEST(stripped_code_is_one_row_a_function)
{
    run_ok(COMPILE "-rdynamic -fno-toplevel-reorder -o whole " SIMPLE
                   " && strip -o stripped whole");
    STACKS stacks = record_stacks("-- ./stripped");
    SCOPED(free)
    char *pattern =
        xasprintf(";main;outer;\\[stripped\\+0x%" PRIx64 "]$", symbol_value("whole", "inner"));
    assert_mostly(stacks, pattern);
    assert_never(stacks, "exported_before");
}

TEST(a_program_deleted_or_replaced_while_it_runs)
{
    const char *const changes[] = {"rm victim", "cp other new && mv new victim"};
    run_ok(COMPILE "-DINNER=impostor -o other " SIMPLE);
    for (size_t i = 0; i < ARRAY_LENGTH(changes); i++) {
        run_ok(COMPILE "-DSPIN_MS=100000 -o victim " SIMPLE);
        pid_t pid = spawn("./victim waiting");
        await_file("waiting");
        run_ok("%s && rm waiting", changes[i]);
        STACKS stacks = record_stacks("-p %d --duration 0.4", pid);
        finish(pid, SIGKILL);
        assert_mostly(stacks, NAMED);
    }
}

TEST(programs_written_over_one_another)
{
    run_ok(COMPILE "-DSPIN_MS=400 -DINNER=apple -o apple " SIMPLE " && " COMPILE
                   "-DSPIN_MS=401 -DINNER=berry -o berry " SIMPLE);
    STACKS stacks = record_stacks("-- sh -c 'cp apple same && ./same && cp berry same && ./same'");
    assert_share(stacks, ";apple$", 20);
    assert_share(stacks, ";berry$", 40);
    assert_rare(stacks, ";berry$", 52);
}

TEST(a_program_written_over_before_ptop_hears_of_it_gets_no_name)
{
    run_ok(COMPILE "-DSPIN_MS=60 -o early " SIMPLE " && " COMPILE
                   "-DINNER=impostor -o other " SIMPLE);
    STACKS stacks = record_stacks(
        "--call-graph none -- sh -c 'kill -STOP $PPID; ./early; cp other early; kill -CONT $PPID'");
    assert_share(stacks, "^early;.*\\[early]$", 50);
    assert_never(stacks, "impostor");
}

TEST(a_path_that_holds_another_file_on_the_host)
{
    need_namespaces();
    run_ok("mkdir -p host guest \"jail$PWD/host\" && " COMPILE
           "-DINNER=impostor -o host/app " SIMPLE " && " COMPILE
           "-static -DSPIN_MS=400 -o guest/app " SIMPLE " && cp guest/app \"jail$PWD/host\"");
    const char *const commands[] = {
        "unshare -mpf sh -c 'mount --bind guest host && exec host/app'",
        "unshare -m sh -c 'mount -t tmpfs none host && cp guest/app host && exec host/app'",
        "chroot jail \"$PWD/host/app\"",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(commands); i++) {
        STACKS stacks = record_stacks("-- %s", commands[i]);
        assert_mostly(stacks, NAMED);
        assert_never(stacks, "impostor");
    }
}

/* The container stops ptop, so that it is surely gone before ptop hears of it. */
TEST(a_container_that_has_already_exited)
{
    need_namespaces();
    RUN_RESULT result = run("stat -f -c %%T . | grep -Ex 'ext2/ext3|xfs|tmpfs'");
    if (result.status)
        test_skip("this file system cannot open a file by its inode");
    run_ok("mkdir -p gone && " COMPILE "-static -DSPIN_MS=40 -o gone/app " SIMPLE);
    STACKS stacks = record_stacks(
        "-F 300 -- sh -c 'kill -STOP $PPID; unshare -mpf chroot gone /app; kill -CONT $PPID'");
    assert_share(stacks, NAMED, 30);
}

TEST(functions_with_one_short_name_stay_apart)
{
    run_ok(COMPILE_CXX "-o overloads " SYMBOL_PROGRAMS "/overloads.cpp");
    STACKS stacks = record_stacks("--full-names -- ./overloads");
    assert_share(stacks, ";main;shop::Basket<int>::weigh\\(int const&\\)$", 35);
    assert_share(stacks, ";main;shop::Basket<double>::weigh\\(double const&\\)$", 35);
    SCOPED(free)
    char *rows = run_output(
        PTOP
        " record -o - --format text --sort symbol -- ./overloads | grep -c 'shop::Basket.*weigh'");
    assert_string_equal(rows, "2\n");
}

TEST(inlined_functions_are_frames_when_asked_for)
{
    run_ok(COMPILE "-g -o inlined " SYMBOL_PROGRAMS "/inlined.c");
    STACKS plain = record_stacks("-- ./inlined");
    assert_mostly(plain, ";main;holder$");
    STACKS expanded = record_stacks("--inline -- ./inlined");
    assert_mostly(expanded, ";main;holder;middle[^;]*;innermost[^;]*$");
    run_ok(PTOP " record -o - --format text --sort srcline -- ./inlined | grep -v '^#' | grep -m1 "
                ". | grep \"inlined.c:$(grep -n 'hot line' " SYMBOL_PROGRAMS
                "/inlined.c | cut -d: -f1)\"");
    run_ok(PTOP " record -o - --format text --sort srcfile -- ./inlined | grep -v '^#' | grep -m1 "
                ". | grep inlined.c");
}

TEST(names_from_symfs)
{
    run_ok("mkdir -p \"root$PWD\" && " COMPILE "-Wl,--build-id -o \"root$PWD/bare\" " SIMPLE
           " && strip -o bare \"root$PWD/bare\"");
    STACKS stacks = record_stacks("--symfs root -- ./bare");
    assert_mostly(stacks, NAMED);
}

TEST(each_way_to_keep_symbols_apart_or_to_damage_them)
{
    const char *const unnamed = ";\\[app\\+0x[0-9a-f]+]$";
    const char *const cases[][2] = {
        {"objcopy --add-gnu-debuglink=app.debug app", NAMED},
        {"install -D app.debug \"$by_id\"", NAMED},
        {"objcopy -S -K main -K outer -K inner app.debug mini && xz -f mini && objcopy "
         "--add-section .gnu_debugdata=mini.xz app",
         NAMED},
        {"install -D other \"$by_id\"", unnamed},
        {"objcopy --add-gnu-debuglink=app.debug app && truncate -s 1000 app.debug", unnamed},
    };
    run_ok(COMPILE "-g -Wl,--build-id=0xabcdef -o full " SIMPLE " && " COMPILE
                   "-DINNER=impostor -o other " SIMPLE);
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        run_ok("by_id=debug/usr/lib/debug/.build-id/ab/cdef.debug; rm -rf debug && mkdir debug && "
               "strip -o app full && objcopy --only-keep-debug --compress-debug-sections full "
               "app.debug && %s",
               cases[i][0]);
        STACKS stacks = record_stacks("--symfs debug -- ./app");
        assert_mostly(stacks, cases[i][1]);
    }
}

TEST(kernel_functions_lie_on_top_of_their_callers)
{
    need_kernel_samples();
    RUN_RESULT hidden = run("grep -m1 ' _stext$' /proc/kallsyms | grep '^0* '");
    STACKS stacks = record_stacks("-- dd if=/dev/zero of=/dev/null bs=1M count=4000");
    assert_share(stacks, hidden.status ? "read;.*vfs_read_\\[k]" : "read;\\[kernel]_\\[k]$", 50);
}

TEST(a_bpf_program)
{
    need_kernel_samples();
    RUN_RESULT trial = run(COMPILE "-o bpf " SYMBOL_PROGRAMS "/bpf.c && ./bpf");
    RUN_RESULT compiled = run("grep -v 0 /proc/sys/net/core/bpf_jit_enable");
    if (trial.status == 3 || compiled.status)
        test_skip("this kernel compiles no BPF program for this user");
    STACKS stacks = record_stacks("-- ./bpf");
    assert_share(stacks, ";main;syscall;.*bpf_prog_[0-9a-f]+_busy_\\[k]", 50);
}

int main(void)
{
    return RUN_TESTS(
        cmocka_unit_test(every_layout), cmocka_unit_test(libraries_at_one_address_in_turn),
        cmocka_unit_test(code_in_a_memfd), cmocka_unit_test(code_moved_onto_anonymous_pages),
        cmocka_unit_test(stripped_code_is_one_row_a_function),
        cmocka_unit_test(a_program_deleted_or_replaced_while_it_runs),
        cmocka_unit_test(programs_written_over_one_another),
        cmocka_unit_test(a_program_written_over_before_ptop_hears_of_it_gets_no_name),
        cmocka_unit_test(a_path_that_holds_another_file_on_the_host),
        cmocka_unit_test(a_container_that_has_already_exited),
        cmocka_unit_test(functions_with_one_short_name_stay_apart),
        cmocka_unit_test(inlined_functions_are_frames_when_asked_for),
        cmocka_unit_test(names_from_symfs),
        cmocka_unit_test(each_way_to_keep_symbols_apart_or_to_damage_them),
        cmocka_unit_test(kernel_functions_lie_on_top_of_their_callers),
        cmocka_unit_test(a_bpf_program));
}
