#include "formats/gzip.h"
#include "model/view.h"
#include "support/exports.h"
#include "support/profile.h"
#include "support/test.h"

#include <string.h>

static struct store *read_text(const char *text)
{
    return import_bytes(text, strlen(text), NULL);
}

#define assert_reads_as(text, expected)                                                            \
    ({                                                                                             \
        SCOPED(store_destroy) struct store *store_ = read_text(text);                              \
        assert_export("folded", store_, NULL, expected);                                           \
    })
#define assert_refused(text, part) assert_error(import_error(text, strlen(text)), part)

TEST(equal_lines_are_merged_and_sorted)
{
    SCOPED(store_destroy) struct store *store = profile_create();
    profile_add(store, 0, "web;main;libb`copy", 1);
    profile_add(store, 0, "app;main;liba`copy", 2);
    profile_add(store, 300000000, "app;main;libb`copy", 4);
    profile_add(store, 300000000, "app;main", 8);
    profile_add(store, 300000000, "app;[truncated];kernel`copy", 16);
    VEC_LAST(&store->objects).kind = CODE_KERNEL;
    store_seal(store, 0);
    assert_export("folded", store, NULL,
                  "app;[truncated];copy_[k] 16\napp;main 8\napp;main;copy 6\nweb;main;copy 1\n");
    QUERY(query);
    string_list_add(&query.filters, "dso:libb");
    assert_export("folded", store, &query, "app;main;copy 4\nweb;main;copy 1\n");
}

/* The sum of the weights of the lines that start with `stack` and a space. */
static uint64_t weight_in(const char *folded, const char *stack)
{
    uint64_t sum = 0;
    size_t length = strlen(stack);
    for (const char *line = folded; *line; line = strchr(line, '\n') + 1) {
        const char *space = memrchr(line, ' ', strcspn(line, "\n"));
        if ((size_t)(space - line) == length && memcmp(line, stack, length) == 0)
            sum += strtoull(space, NULL, 10);
    }
    return sum;
}

static char *with_name_before(const char *name, const char *mark, char *rest)
{
    struct buffer text = {0};
    for (; *name; name++)
        buffer_printf(&text, *name == ';' ? "\\x3b" : "%c", *name);
    buffer_printf(&text, "%s%s%s", mark, rest ? ";" : "", rest ? rest : "");
    free(rest);
    return buffer_release(&text);
}

static char *line_of(const struct store *store, const struct cell *cell, bool inlines)
{
    char *line = NULL;
    for (struct walk w = walk_start(store, cell->stack, inlines); w.stack; walk_next(store, &w)) {
        object_id object = store->functions.items[w.function].object;
        line =
            with_name_before(store_function_name(store, w.function, false),
                             store->objects.items[object].kind == CODE_KERNEL ? "_[k]" : "", line);
    }
    return with_name_before(store_text(store, store->tasks.items[cell->task].comm), "", line);
}

TEST(every_stack_keeps_its_weight_there_and_back)
{
    for (uint64_t seed = 0; seed < 30; seed++) {
        SCOPED(store_destroy) struct store *store = random_profile(seed);
        QUERY(query);
        query.inlines = seed % 2;
        SCOPED(free) char *written = export_text("folded", store, &query);
        SCOPED(store_destroy) struct store *copy = read_text(written);
        SCOPED(free) char *rewritten = export_text("folded", copy, NULL);
        assert_int_equal(strlen(rewritten), strlen(written));

        SCOPED_VALUE(selection_deinit) struct selection selection;
        selection_init(&selection, store, &query);
        BYTES unmerged = {0};
        SCOPED_VALUE(string_list_deinit) string_list stacks = {0};
        VEC_FOR_EACH (cell, &selection.cells) {
            VEC_PUSH(&stacks, line_of(store, *cell, query.inlines));
            buffer_printf(&unmerged, "%s %ju\n", VEC_LAST(&stacks), (uintmax_t)(*cell)->period);
        }
        VEC_FOR_EACH (stack, &stacks) {
            uint64_t weight = weight_in(unmerged.bytes, *stack);
            assert_int_equal(weight_in(written, *stack), weight);
            assert_int_equal(weight_in(rewritten, *stack), weight);
        }
    }
}

TEST(files_as_people_save_them_read_the_same)
{
    static const char *const texts[] = {
        "app;main;a b 3\napp;main;c 4",
        "app;main;a b 3\r\napp;main;c 4\r\n",
        "app;main;a b 3\rapp;main;c 4\r",
        "\357\273\277app;main;a b 3\napp;main;c 4\n",
        "\n\n  app;main;a b   3  \n \t\n# a comment\napp; main; c\t4\n\n",
        "app;main;c; 4.0\napp;main;a b 1\napp;main;a b 2e0\napp;idle 0\n",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++)
        assert_reads_as(texts[i], "app;main;a b 3\napp;main;c 4\n");
}

TEST(a_compressed_file_reads_the_same)
{
    BYTES packed = {0};
    FILE *memory = open_memstream(&packed.bytes, &packed.size);
    for (int part = 0; part < 2; part++) {
        SCOPED(fclose) FILE *gzip = gzip_open(memory);
        fputs("app;main 3\n", gzip);
    }
    fclose(memory);
    SCOPED(store_destroy) struct store *store = import_bytes(packed.bytes, packed.size, NULL);
    assert_export("folded", store, NULL, "app;main 6\n");
    assert_error(import_error(packed.bytes, packed.size - 3), "it is damaged: it is cut short");
}

TEST(decimal_and_huge_weights_are_exact)
{
    assert_reads_as("a;b 0.1\na;b 0.2\na;c 1.125\na;d 7\n", "a;b 0.3\na;c 1.125\na;d 7\n");
    assert_reads_as("a;b 4000000000000000001\n", "a;b 4000000000000000001\n");
    SCOPED(store_destroy) struct store *store = read_text("a;b 1.5\na;c 0.5\n");
    SCOPED(free) char *json = export_text("json", store, NULL);
    assert_contains(json, "\"duration_s\": null");
    assert_contains(json, "\"self\": 1.5, \"total\": 1.5, \"percent\": 75.0");
}

TEST(the_first_frame_is_a_thread_only_where_it_can_be)
{
    QUERY(query);
    assert_ok(key_list_parse(&query.levels, "comm,dso,symbol"));
    query.hierarchy = true;
    SCOPED(store_destroy) struct store *ours = read_text("app;main;read_[k] 3\n");
    assert_rows(ours, &query, "app 3\n  [kernel.kallsyms] 3\n    read 3\n");

    assert_ok(key_list_parse(&query.levels, "symbol"));
    query.totals = true;
    SCOPED(store_destroy) struct store *python = read_text("<module> (app.py:9);f (app.py:2) 3\n");
    assert_rows(python, &query, "f (app.py:2) 3/3\n<module> (app.py:9) 0/3\n");
    SCOPED(store_destroy) struct store *bare = read_text("main 1\nmain;f 2\n");
    assert_rows(bare, &query, "f 2/2\nmain 1/3\n");
}

TEST(samples_are_counted_from_counts_and_from_periods)
{
    QUERY(query);
    SCOPED(store_destroy) struct store *counts = read_text("a;b 600\na;c 300\n");
    SCOPED(view_destroy) struct view *of_counts = view_create(counts, &query);
    assert_int_equal(of_counts->sums.samples, 900);
    SCOPED(store_destroy) struct store *periods = read_text("a;b 7007007\na;c 3003003\n");
    SCOPED(view_destroy) struct view *of_periods = view_create(periods, &query);
    assert_int_equal(of_periods->sums.samples, 10);
}

TEST(a_bad_line_is_reported_with_its_number)
{
    assert_refused("a;b 1\n\na;c\n", "it:3: no stack and weight in 'a;c'");
    assert_refused("a;b 1\r\na;c -4\r\n", "it:2: ");
    assert_refused("a;b 1\na;c 1,5\n", "it:2: ");
    assert_refused("a;b 1\na;c nan\n", "it:2: ");
    assert_refused("a;b 1\n 12\n", "it:2: ");
    assert_refused("a;b 1e400\n", "it:1: the weights add up to more");
    assert_refused("a;b 4000000000000000000\na;c 4000000000000000000\n", "it:2: the weights add");
    assert_refused("Dear reader,\n", "is not a snapshot, a perf.data, a pprof file or folded");
    assert_refused("\n# nothing\n", "it holds no stacks");
    assert_refused("a;b 1 2\na;c 3 4\n", "two weights a line");
    assert_error(import_error("\xff\xfe"
                              "a\0;\0",
                              6),
                 "it is UTF-16 text");
    assert_error(import_error("\x7f"
                              "ELF\2\1\1\0",
                              8),
                 "it is not a snapshot");
}

TEST(depth_has_a_limit_and_needs_no_recursion_below_it)
{
    BYTES text = {0};
    buffer_add_text(&text, "app");
    for (int i = 0; i < 65536; i++)
        buffer_add_text(&text, ";f");
    buffer_add_text(&text, " 1\n");
    SCOPED(store_destroy) struct store *store = read_text(text.bytes);
    assert_export("folded", store, NULL, text.bytes);
    free(export_text("svg", store, NULL));
    BYTES snapshot = export_bytes("ptop", store, NULL);
    assert_ok(import_error(snapshot.bytes, snapshot.size));

    buffer_truncate(&text, text.size - 3);
    buffer_add_text(&text, ";f 1\n");
    assert_refused(text.bytes, "it:1: the stack is over the limit of 65536 frames");
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(equal_lines_are_merged_and_sorted),
                     cmocka_unit_test(every_stack_keeps_its_weight_there_and_back),
                     cmocka_unit_test(files_as_people_save_them_read_the_same),
                     cmocka_unit_test(a_compressed_file_reads_the_same),
                     cmocka_unit_test(decimal_and_huge_weights_are_exact),
                     cmocka_unit_test(the_first_frame_is_a_thread_only_where_it_can_be),
                     cmocka_unit_test(samples_are_counted_from_counts_and_from_periods),
                     cmocka_unit_test(a_bad_line_is_reported_with_its_number),
                     cmocka_unit_test(depth_has_a_limit_and_needs_no_recursion_below_it));
}
