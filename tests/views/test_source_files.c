/* Source files: as people save them, and at paths that a hostile binary could name. */
#include "engine/annotate/source_file.h"
#include "formats/snapshot.h"
#include "support/profile.h"
#include "support/test.h"

#include <string.h>

static const struct stored_source *seek(struct store *store, const char *path, const char *folder)
{
    SCOPED_VALUE(string_list_deinit) string_list folders = {0};
    if (folder)
        string_list_add(&folders, folder);
    source_file_seek(store, store_string(store, path), 0, &folders);
    return source_find(store, store_string(store, path));
}

static void assert_refused(const char *path, const char *why)
{
    SCOPED(store_destroy) struct store *store = profile_create();
    const struct stored_source *source = seek(store, path, NULL);
    assert_null(source_line(source, 1));
    assert_int_equal(source->hash, 0);
    assert_contains(source->remark, why);
}

TEST(line_ends_marks_tabs_and_escapes_become_plain_text)
{
    SCOPED(store_destroy) struct store *store = profile_create();
    write_file("unix.c", "int a;\n\n\tb\tc;\n\033[2J\xff");
    write_file("dos.c", "\xef\xbb\xbfint a;  \r\n\r\n\tb\tc;\r\n\033[2J\xff\r\n");
    uint64_t hash = seek(store, "unix.c", NULL)->hash;
    const struct stored_source *source = seek(store, "dos.c", NULL);
    assert_int_equal(source->hash, hash);
    assert_string_equal(source_line(source, 1), "int a;");
    assert_string_equal(source_line(source, 2), "");
    assert_string_equal(source_line(source, 3), "        b       c;");
    assert_string_equal(source_line(source, 4), "\\x1b[2J\\xff");
    assert_null(source_line(source, 5));
    assert_null(source->remark);
}

TEST(a_folder_is_searched_by_the_longest_end_of_the_path)
{
    SCOPED(store_destroy) struct store *store = profile_create();
    run_ok("mkdir -p tree/net && echo net > tree/net/io.c && echo top > tree/io.c");
    assert_string_equal(source_line(seek(store, "/build/src/net/io.c", "tree"), 1), "net");
    assert_string_equal(source_line(seek(store, "/build/src/disk/io.c", "tree"), 1), "top");
    assert_contains(seek(store, "/build/none.c", "tree")->remark, "also under --source-dir");
}

TEST(only_regular_text_files_of_bounded_size_are_read)
{
    run_ok("mkfifo pipe.c && mkdir folder.c && truncate -s 17M huge.c && printf 'a\\0b' > data.c");
    assert_refused("pipe.c", "not a regular file");
    assert_refused("folder.c", "not a regular file");
    assert_refused("/dev/zero", "not a regular file");
    assert_refused("huge.c", "over the limit of 16 MiB");
    assert_refused("data.c", "not text");
    assert_refused("/proc/self/environ", "is not shown");
}

TEST(a_private_file_is_shown_only_if_it_is_source_or_was_asked_for)
{
    run_ok("umask 077 && mkdir home && echo secret > home/key && echo secret > home/open && "
           "chmod 644 home/open && ln -s home/key link.c && echo code > home/mine.c");
    assert_refused("home/key", "is not shown");
    assert_refused("home/open", "is not shown");
    assert_refused("link.c", "is not shown");
    SCOPED(store_destroy) struct store *store = profile_create();
    assert_string_equal(source_line(seek(store, "home/mine.c", NULL), 1), "code");
    assert_string_equal(source_line(seek(store, "/elsewhere/key", "home"), 1), "secret");
    run_ok("mkdir project");
    assert_null(source_line(seek(store, "../home/key", "project"), 1));
}

TEST(a_snapshot_holds_no_source_text)
{
    SCOPED(store_destroy) struct store *store = profile_create();
    write_file("shown.c", "secret\n");
    uint64_t hash = seek(store, "shown.c", NULL)->hash;
    SCOPED_VALUE(query_deinit) struct query query;
    query_init(&query);
    SCOPED(free) char *bytes = NULL;
    size_t size;
    FILE *out = open_memstream(&bytes, &size);
    assert_ok(snapshot_write(out, store, &query));
    fclose(out);

    SCOPED(store_destroy) struct store *copy = NULL;
    assert_ok(snapshot_read(bytes, size, "copy", &copy, &query));
    VEC_FOR_EACH (string, &copy->strings)
        assert_lacks(string->text, "secret");
    const struct stored_source *source = source_find(copy, store_string(copy, "shown.c"));
    assert_int_equal(source->hash, hash);
    assert_null(source_line(source, 1));
}

int main(void)
{
    return RUN_TESTS(
        cmocka_unit_test(line_ends_marks_tabs_and_escapes_become_plain_text),
        cmocka_unit_test(a_folder_is_searched_by_the_longest_end_of_the_path),
        cmocka_unit_test(only_regular_text_files_of_bounded_size_are_read),
        cmocka_unit_test(a_private_file_is_shown_only_if_it_is_source_or_was_asked_for),
        cmocka_unit_test(a_snapshot_holds_no_source_text));
}
