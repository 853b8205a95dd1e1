/* The README and doc/: their links lead somewhere, and their commands work.
 *
 * Each block marked "sh" runs as a script, and each `ptop ...` in the text as a command. A page's
 * commands share a folder with ./app and recordings of it. */
#include "base/file.h"
#include "base/text.h"
#include "base/vec.h"
#include "cli/commands.h"
#include "support/test.h"

#include <ctype.h>
#include <glob.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

struct block {
    char *language, *text;
};

struct page {
    const char *path;
    struct buffer prose; /* all that is outside blocks */
    VEC(struct block) blocks;
};

static void page_deinit(struct page *page)
{
    buffer_deinit(&page->prose);
    VEC_FOR_EACH (block, &page->blocks) {
        free(block->language);
        free(block->text);
    }
    VEC_FREE(&page->blocks);
}

static struct page read_page(const char *path)
{
    SCOPED_VALUE(buffer_deinit) struct buffer file = {0};
    assert_ok(file_read(path, 1 << 20, &file));
    struct page page = {path};
    const char *rest = buffer_text(&file);
    for (const char *fence; (fence = strstr(rest, "\n```"));) {
        buffer_add(&page.prose, rest, (size_t)(fence - rest));
        const char *language = fence + 4, *text = language + strcspn(language, "\n");
        const char *end = strstr(text, "\n```");
        assert_that(end, "%s: a block does not end", path);
        VEC_PUSH(&page.blocks, {xstrndup(language, (size_t)(text - language)),
                                xstrndup(text, (size_t)(end + 1 - text))});
        rest = end + 4;
    }
    buffer_add_text(&page.prose, rest);
    return page;
}

static void for_each_page(void (*check)(const struct page *page))
{
    glob_t paths;
    assert_int_equal(glob(SOURCE_DIR "/{README,doc/*}.md", GLOB_BRACE, NULL, &paths), 0);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        SCOPED_VALUE(page_deinit) struct page page = read_page(paths.gl_pathv[i]);
        check(&page);
    }
    globfree(&paths);
}

/* The text between the next `opening` and `closing`, which the caller frees; or NULL. */
static char *next_between(const char **rest, const char *opening, char closing)
{
    const char *start = strstr(*rest, opening);
    const char *end = start ? strchr(start += strlen(opening), closing) : NULL;
    if (!end)
        return NULL;
    *rest = end + 1;
    return xstrndup(start, (size_t)(end - start));
}

static bool has_anchor(const char *path, const char *anchor)
{
    SCOPED_VALUE(page_deinit) struct page page = read_page(path);
    const char *rest = buffer_text(&page.prose);
    for (char *line; (line = next_between(&rest, "\n#", '\n')); rest--) {
        SCOPED(free) char *heading = line;
        SCOPED_VALUE(buffer_deinit) struct buffer slug = {0};
        for (const char *at = heading + strspn(heading, "# "); *at; at++)
            if (isalnum((uint8_t)*at) || strchr(" -_", *at))
                buffer_add_char(&slug, *at == ' ' ? '-' : (char)tolower((uint8_t)*at));
        if (strcmp(buffer_text(&slug), anchor) == 0)
            return true;
    }
    return false;
}

static void check_links(const struct page *page)
{
    const char *rest = buffer_text(&page->prose), *name = text_base_name(page->path);
    for (char *anchor; (anchor = next_between(&rest, "](", ')'));) {
        SCOPED(free) char *link = strsep(&anchor, "#");
        SCOPED(free)
        char *path = xasprintf("%.*s%s", (int)(name - page->path), page->path, *link ? link : name);
        if (text_after(link, "https://"))
            continue;
        assert_that(access(path, F_OK) == 0, "%s: there is no %s", name, link);
        assert_that(!anchor || has_anchor(path, anchor), "%s: there is no %s#%s", name, link,
                    anchor);
    }
    if (strcmp(name, "README.md") != 0)
        run_ok("grep -qF '(doc/%s)' " SOURCE_DIR "/README.md", name);
}

TEST(every_link_leads_somewhere_and_the_readme_lists_every_page)
{
    for_each_page(check_links);
}

/* The make targets that install, or take long, have tests of their own. */
static void write_stand_ins(pid_t app)
{
    run_ok("mkdir bin");
    write_file("bin/sudo", "#!/bin/sh\nexec \"$@\"\n");
    write_file("bin/ptop", "#!/bin/sh\n"
                           "timeout -s INT -k 60 4 " PTOP " \"$@\"\n"
                           "status=$?\n"
                           "test $status = 124 || exit $status\n");
    write_file("bin/make", "#!/bin/sh\n"
                           "for word; do\n"
                           "    case $word in *=* | -*) continue ;; esac\n"
                           "    grep -qhE \"^([a-z-]+ )*$word( [a-z-]+)*:\" " SOURCE_DIR
                           "/Makefile " SOURCE_DIR "/mk/*.mk || exit\n"
                           "done\n");
    run_ok("printf '#!/bin/sh\\necho %d\\n' >bin/pidof && chmod +x bin/*", app);
}

static void run_script(const struct page *page, const char *script)
{
    write_file("script", script);
    run_ok("cp -a files/. page");
    RUN_RESULT result = run("PATH=$PWD/bin:$PATH; cd page && XDG_CONFIG_HOME=$PWD sh -e ../script");
    assert_that(result.status == 0, "%s: status %d from\n%s\n%s", page->path, result.status, script,
                result.err);
}

static void run_block(const struct page *page, const struct block *block)
{
    bool is_keymap = strcmp(block->language, "keys") == 0;
    if (strcmp(block->language, "sh") == 0) {
        run_script(page, block->text);
    } else if (is_keymap || strcmp(block->language, "ini") == 0) {
        run_ok("mkdir page/ptop && echo 'keymap = own' >page/ptop/config");
        write_file(is_keymap ? "page/ptop/own" : "page/ptop/config", block->text);
        run_script(page, "ptop report profile.ptop; rm -r ptop");
    } else {
        assert_that(!strstr(block->text, "\nptop ") && !strstr(block->text, "\nsudo ") &&
                        !strstr(block->text, "\nmake "),
                    "%s: mark this block as sh:%s", page->path, block->text);
    }
}

static bool only_names_a_command(const char *text)
{
    const char *name = text_after(text, "ptop ");
    for (const struct command *const *command = commands; name && *command; command++)
        if (strcmp(name, (*command)->name) == 0)
            return true;
    return false;
}

static void run_span(const struct page *page, const char *text)
{
    static const char *const meanings[][2] = {{"SECS", "1"},        {"PID", "$(pidof app)"},
                                              {"COMMAND", "./app"}, {"FILE", "profile.ptop"},
                                              {"OLD", "old.ptop"},  {"NEW", "new.ptop"},
                                              {"TEXT", "clock"},    {"[TEXT]", "clock"},
                                              {"SYMBOL", "hash"}};
    if (!text_after(text, "ptop ") && !text_after(text, "sudo ptop") && !text_after(text, "make "))
        return;
    SCOPED_VALUE(buffer_deinit) struct buffer script = {0};
    SCOPED(free) char *words = xstrdup(text);
    for (char *rest = words; rest;) {
        const char *word = strsep(&rest, " \n");
        for (size_t i = 0; i < ARRAY_LENGTH(meanings); i++)
            word = strcmp(word, meanings[i][0]) == 0 ? meanings[i][1] : word;
        buffer_printf(&script, "%s ", word);
    }
    buffer_add_text(&script, only_names_a_command(text) ? "--help" : "");
    run_script(page, buffer_text(&script));
}

static void run_commands(const struct page *page)
{
    run_ok("rm -rf page && mkdir page");
    VEC_FOR_EACH (block, &page->blocks)
        run_block(page, block);
    const char *rest = buffer_text(&page->prose);
    for (char *span; (span = next_between(&rest, "`", '`')); free(span))
        run_span(page, span);
}

TEST(every_command_works)
{
    need_root();
    need_whole_machine();
    run_ok("mkdir -p files/build/demo && cd files && cc -O1 -g -o app " PROGRAMS "/app.c && "
           "cc -D_GNU_SOURCE -O2 -g -pthread -o build/demo/shop " SOURCE_DIR "/demo/shop.c && "
           "perf record -q -N -g -e cpu-clock ./app && " PTOP " record -q ./app && "
           "cp profile.ptop old.ptop && cp profile.ptop new.ptop");
    pid_t app = spawn("nice files/app 3600");
    write_stand_ins(app);
    for_each_page(run_commands);
    finish(app, SIGKILL);
}

int main(void)
{
    return RUN_TESTS(cmocka_unit_test(every_link_leads_somewhere_and_the_readme_lists_every_page),
                     cmocka_unit_test(every_command_works));
}
