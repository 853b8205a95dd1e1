#include "ui/save.h"

#include "base/file.h"
#include "base/thread.h"
#include "ui/browser.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct error *save_init(struct save *save)
{
    *save = (struct save){0};
    return wakeup_open(&save->done_fd);
}

void save_deinit(struct save *save)
{
    free(save->path);
    scoped_close(&save->done_fd);
}

static void request_store(struct browser *browser)
{
    struct save *save = &browser->save;
    query_copy(&save->query, &browser->query);
    /* The store will have moved on, and the file must show the numbers that the screen does. */
    if (browser->status.collecting || browser->missed_view)
        save->query.window.end = browser->view->sums.end;
    struct query needs = format_needs(save->format, &save->query);
    engine_request_store(browser->engine, &needs);
    save->stage = SAVE_AWAITS_STORE;
    browser_say(browser, STYLE_PLAIN, "Saving %s…", save->path);
}

static char *warn_of_overwriting(const struct browser *browser)
{
    return xasprintf("%s exists.", browser->save.path);
}

static struct error *take_answer(struct browser *browser, const char *answer)
{
    if (strcasecmp(answer, "y") == 0)
        request_store(browser);
    else
        save_begin(browser);
    return NULL;
}

static const struct prompt_kind overwrite_prompt = {"Overwrite it? (y/n)", warn_of_overwriting,
                                                    .takes_one_key = true, .accept = take_answer};

static struct error *take_name(struct browser *browser, const char *text)
{
    struct save *save = &browser->save;
    free(save->path);
    save->path = prompt_path(text);
    struct stat status;
    bool exists = stat(save->path, &status) == 0;
    if (!*save->path || strcmp(save->path, "-") == 0 || (exists && S_ISFIFO(status.st_mode)))
        return error_new("type the name of a file, such as profile.ptop");
    TRY(format_choose(NULL, save->path, &save->format));
    TRY(output_file_check(save->path));
    if (exists)
        prompt_open(&browser->prompt, &overwrite_prompt, "");
    else
        request_store(browser);
    return NULL;
}

static char *list_extensions(const struct browser *browser)
{
    (void)browser;
    struct buffer text = {0};
    buffer_add_text(&text, "The ending picks the format:");
    for (const struct format *format = formats; format->name; format++)
        buffer_printf(&text, " %s%s", *format->extension == '.' ? "" : ".", format->extension);
    return buffer_release(&text);
}

static const struct prompt_kind name_prompt = {"Save as", list_extensions, .accept = take_name};

void save_begin(struct browser *browser)
{
    char offer[32] = "profile.ptop";
    for (unsigned number = 2; access(offer, F_OK) == 0; number++)
        snprintf(offer, sizeof offer, "profile-%u.ptop", number);
    prompt_open(&browser->prompt, &name_prompt, offer);
}

static void write_file(void *argument)
{
    struct save *save = argument;
    save->error = format_save(save->format, save->path, false, save->store, &save->query);
    wakeup_signal(save->done_fd);
}

static struct error *conclude(struct save *save)
{
    worker_join(&save->thread);
    wakeup_clear(save->done_fd);
    store_destroy(TAKE(save->store));
    query_deinit(&save->query);
    save->stage = SAVE_IDLE;
    return TAKE(save->error);
}

void save_write(struct browser *browser, struct store *store)
{
    struct save *save = &browser->save;
    save->store = store;
    struct error *error = worker_start(&save->thread, "ptop-save", write_file, save);
    if (error) {
        save->error = error;
        wakeup_signal(save->done_fd);
    } else {
        save->stage = SAVE_WRITES;
    }
}

int save_fd(const struct save *save)
{
    return save->done_fd;
}

void save_report(struct browser *browser)
{
    struct error *error = conclude(&browser->save);
    if (!error) {
        browser_say(browser, STYLE_GOOD, "Saved %s", browser->save.path);
        return;
    }
    SCOPED(free) char *text = browser_error_text(error);
    browser_say(browser, STYLE_BAD, "Not saved: %s. The data is still here: %s tries another path.",
                text, browser_key(browser, ACTION_SAVE).text);
    /* What was typed ahead, such as q, counted on the save. */
    browser->typed.count = 0;
}

struct error *save_finish(struct browser *browser)
{
    struct save *save = &browser->save;
    while (save->stage != SAVE_IDLE && !save->store) {
        poll(&(struct pollfd){engine_fd(browser->engine), POLLIN}, 1, -1);
        browser_receive(browser);
    }
    return save->stage == SAVE_IDLE ? NULL : conclude(save);
}
