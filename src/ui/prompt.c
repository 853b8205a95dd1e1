#include "ui/prompt.h"

#include "base/text.h"
#include "ui/browser.h"
#include "ui/frame/wrap.h"

#include <string.h>

enum { MAX_TYPED = 4096 };

void prompt_open(struct prompt *prompt, const struct prompt_kind *kind, const char *offer)
{
    prompt_deinit(prompt);
    *prompt = (struct prompt){kind, .caret = strlen(offer), .is_offer = *offer};
    buffer_add_text(&prompt->text, offer);
}

void prompt_deinit(struct prompt *prompt)
{
    buffer_deinit(&prompt->text);
    free(prompt->problem);
    *prompt = (struct prompt){0};
}

/* Shows the error, and destroys it. */
static void complain(struct prompt *prompt, struct error *error)
{
    free(prompt->problem);
    prompt->problem = browser_error_text(error);
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* Where a movement takes the caret, or how far an erasure reaches. */
static size_t reach_of(const struct prompt *prompt, enum action action)
{
    const char *text = buffer_text(&prompt->text);
    size_t at = prompt->caret;
    switch (action) {
    case ACTION_CARET_LEFT:
    case ACTION_ERASE:
        while (at && continues_character(text[--at]))
            continue;
        return at;
    case ACTION_CARET_RIGHT:
    case ACTION_ERASE_NEXT:
        while (text[at] && continues_character(text[++at]))
            continue;
        return at;
    case ACTION_ERASE_WORD:
        while (at && text[at - 1] == ' ')
            at--;
        while (at && text[at - 1] != ' ')
            at--;
        return at;
    case ACTION_CARET_END:
        return prompt->text.size;
    default:
        return 0;
    }
}

static void replace(struct browser *browser, size_t from, size_t to, const char *insertion)
{
    struct prompt *prompt = &browser->prompt;
    SCOPED(free) char *tail = xstrdup(buffer_text(&prompt->text) + to);
    buffer_truncate(&prompt->text, from);
    buffer_add_text(&prompt->text, insertion);
    prompt->caret = prompt->text.size;
    buffer_add_text(&prompt->text, tail);
    free(TAKE(prompt->problem));
    if (prompt->kind->change)
        prompt->kind->change(browser, buffer_text(&prompt->text));
}

static void accept_text(struct browser *browser)
{
    const struct prompt_kind *kind = browser->prompt.kind;
    SCOPED(free) char *text = buffer_release(&browser->prompt.text);
    prompt_deinit(&browser->prompt);
    struct error *error = kind->accept(browser, text);
    if (error) {
        prompt_open(&browser->prompt, kind, text);
        browser->prompt.is_offer = !kind->change;
        complain(&browser->prompt, error);
    }
}

static void cancel(struct browser *browser)
{
    const struct prompt_kind *kind = browser->prompt.kind;
    prompt_deinit(&browser->prompt);
    if (kind->cancel)
        kind->cancel(browser);
}

void prompt_type(struct browser *browser, key_code key)
{
    struct prompt *prompt = &browser->prompt;
    enum action action = keymap_action(browser->keymap, key, true);
    if (action == ACTION_NONE && !key_is_text(key))
        return;
    bool was_offer = prompt->is_offer;
    prompt->is_offer = false;
    size_t caret = prompt->caret, reach = reach_of(prompt, action);
    switch (action) {
    case ACTION_NONE:
        if (prompt->text.size < MAX_TYPED)
            replace(browser, was_offer ? 0 : caret, caret, key_text(key).text);
        if (prompt->kind->takes_one_key)
            accept_text(browser);
        break;
    case ACTION_ACCEPT:
        accept_text(browser);
        break;
    case ACTION_CANCEL:
        cancel(browser);
        break;
    case ACTION_ERASE:
    case ACTION_ERASE_NEXT:
    case ACTION_ERASE_WORD:
    case ACTION_ERASE_LINE:
        replace(browser, MIN(caret, reach), MAX(caret, reach), "");
        break;
    default:
        prompt->caret = reach;
    }
}

static void draw_advice(struct browser *browser, struct area area)
{
    const struct prompt *prompt = &browser->prompt;
    SCOPED(free) char *advice = prompt->kind->advise ? prompt->kind->advise(browser) : NULL;
    if (prompt->problem)
        wrap_draw_at_foot(&browser->canvas, area, STYLE_BAD, prompt->problem);
    else if (advice)
        wrap_draw_at_foot(&browser->canvas, area, STYLE_FAINT, advice);
}

void prompt_draw(struct browser *browser, struct area area)
{
    const struct prompt *prompt = &browser->prompt;
    struct canvas *canvas = &browser->canvas;
    struct area line = area_take_bottom(&area, 1);
    draw_advice(browser, area);
    canvas_fill(canvas, line, STYLE_PLAIN);
    struct pen pen = pen_at(canvas, line, 0);
    pen_printf(&pen, STYLE_ACCENT, " %s ", prompt->kind->label);
    const char *text = buffer_text(&prompt->text);
    SCOPED(free) char *before = xstrndup(text, prompt->caret);
    enum style style = prompt->is_offer ? STYLE_SELECTED : STYLE_PLAIN;
    pen_text(&pen, style, columns_suffix(before, pen_room(&pen) - 2));
    canvas->has_caret = pen_room(&pen);
    canvas->caret_x = pen.x;
    canvas->caret_y = pen.y;
    pen_text(&pen, style, text + prompt->caret);
}

char *prompt_path(const char *text)
{
    SCOPED(free) char *copy = xstrdup(text);
    const char *path = text_trim(copy), *home = getenv("HOME");
    return home && text_after(path, "~/") ? xasprintf("%s%s", home, path + 1) : xstrdup(path);
}
