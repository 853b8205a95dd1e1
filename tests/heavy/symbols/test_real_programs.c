/* Distribution packages and language runtimes under load. */
#include "support/stacks.h"

#include <string.h>

#define WORKLOAD SYMBOL_PROGRAMS "/workload"

/* Only the program's own threads, not the script's or the load generator's. */
static char *record_workload(const char *name)
{
    run_ok(WORKLOAD " build %s", name);
    char *stacks = record_stacks(
        "--filter "
        "'!comm:/^(workload|bash|ab|redis-benchmark|sleep|timeout|seq|rm|cat|dirname|realpath)$/' "
        "%s -- " WORKLOAD " run %s 2",
        strcmp(name, "python3") ? "--filter '!comm:python3'" : "", name);
    run_ok("test ! -e jit-maps || { xargs rm -f <jit-maps; rm jit-maps; }");
    assert_rare(stacks, "\\[truncated]", 1);
    return stacks;
}

TEST(redis_server)
{
    STACKS stacks = record_workload("redis-server");
    assert_share(stacks, ";main;aeMain;.*processCommand;call;", 10);
}

TEST(python3)
{
    STACKS stacks = record_workload("python3");
    assert_share(stacks, ";Py_BytesMain;.*_PyEval_EvalFrameDefault", 90);
}

TEST(nginx)
{
    STACKS stacks = record_workload("nginx");
    assert_share(stacks, ";main;ngx_master_process_cycle;.*;ngx_http_core_run_phases;", 30);
}

TEST(rust)
{
    STACKS stacks = record_workload("rust");
    assert_share(stacks, ";main;.*workload::main[^;]*;workload::count_all", 25);
}

TEST(go)
{
    STACKS stacks = record_workload("go");
    assert_share(
        stacks, "^go;runtime.goexit[^;]*;(main.main.func1;)?main.worker;main.(fibonacci|sortWords)",
        70);
    assert_share(stacks, ";main.sortWords;.*runtime.mallocgc", 1);
    assert_share(stacks,
                 "^go;runtime.goexit[^;]*;[^;]+;runtime.systemstack[^;]*;runtime.gcBgMarkWorker",
                 0.1);
    assert_never(stacks, "systemstack[^;]*;\\[unknown]");
}

TEST(node)
{
    /* On a slow machine the outer functions are never compiled, and only this names them then. */
    setenv("NODE_OPTIONS", "--interpreted-frames-native-stack", 1);
    STACKS stacks = record_workload("node");
    assert_share(stacks, ";node::Start[^;]*;.*;serve[^;]*;(fibonacci[^;]*;){3}", 10);
    assert_share(stacks, ";shuffleRows[^;]*;.*Json(Parser|Stringifier)", 3);
    assert_never(stacks, "JS:[~*^]");
}

TEST(java)
{
    STACKS stacks = record_workload("java");
    assert_share(stacks, ";JavaMain;.*;([^;]*Workload.fibonacci[^;]*;){3}", 10);
}

static double number(const json_t *object, const char *key)
{
    assert_non_null(json_object_get(object, key));
    return json_number_value(json_object_get(object, key));
}

TEST(the_same_frames_as_libunwind)
{
    need_perf_events();
    const char *const names[] = {"gcc", "clang", "python3", "redis-server"};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        SCOPED(json_decref)
        json_t *result = run_json(BUILD_DIR "/bench/unwinder 5000 " WORKLOAD " run %s 4", names[i]);
        assert_true(number(result, "samples") >= 500);
        assert_int_equal(number(result, "unexplained"), 0);
        assert_that(number(result, "same") >= 0.999 * number(result, "samples"), "%s: %s", names[i],
                    json_dumps(result, 0));
    }
}

/* clang maps libLLVM and libclang-cpp, over 150 MB in all. */
TEST(the_first_sight_of_a_large_library_loses_no_sample)
{
    need_perf_events();
    SCOPED(json_decref)
    json_t *result =
        run_json(PTOP " record -o - --format json --sort dso -- " WORKLOAD " run clang");
    const json_t *event = json_array_get(json_object_get(result, "events"), 0);
    SCOPED(free) char *rows = json_dumps(json_object_get(event, "rows"), 0);
    assert_contains(rows, "libLLVM");
    assert_int_equal(number(event, "lost"), 0);
    assert_true(number(event, "whole_stacks") >= 0.9 * number(event, "samples"));
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(redis_server), cmocka_unit_test(python3),
                     cmocka_unit_test(nginx), cmocka_unit_test(rust), cmocka_unit_test(go),
                     cmocka_unit_test(node), cmocka_unit_test(java),
                     cmocka_unit_test(the_same_frames_as_libunwind),
                     cmocka_unit_test(the_first_sight_of_a_large_library_loses_no_sample));
}
