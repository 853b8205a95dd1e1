#include "ui/panes/names.h"

#include "base/text.h"
#include "ui/terminal/canvas.h"

#include <ctype.h>
#include <string.h>

enum { DEEPEST_KEPT = 3, LEAST_WIDTH_FOR_TAIL = 14 };

/* The bytes that start `text` and are no bracket: one, or all of an operator such as "operator<<".
 */
static size_t plain_run(const char *text)
{
    const char *sign = text_after(text, "operator");
    if (sign)
        return (size_t)(sign - text) + (text_after(sign, "()") ? 2 : strspn(sign, "<>=-"));
    return text_after(text, "->") ? 2 : !strchr("<>()", *text);
}

/* Replaces what lies deeper than `kept` pairs of brackets with an ellipsis. */
static char *collapse(const char *name, int kept)
{
    struct buffer out = {0};
    kept += *name == '<'; /* In Rust these hold the type that a method belongs to. */
    for (int depth = 0; *name;) {
        size_t run = plain_run(name);
        bool opens = !run && strchr("<(", *name);
        depth -= !run && !opens && depth;
        if (depth <= kept)
            buffer_add(&out, name, MAX(run, 1));
        if (opens && depth++ == kept && !strchr(">)", name[1]))
            buffer_add_text(&out, "…");
        name += MAX(run, 1);
    }
    return buffer_release(&out);
}

/* In a name whose brackets are collapsed, the function's own part: what follows the last "::". */
static const char *last_part(const char *name)
{
    const char *last = name;
    for (const char *at = name; (at = strstr(at, "::")); at += 2)
        last = at + 2;
    return last;
}

static char *cut_middle(const char *name, int width)
{
    if (columns_of(name) <= width)
        return xstrdup(name);
    int tail = width < LEAST_WIDTH_FOR_TAIL ? 0 : width / 3;
    return xasprintf("%.*s…%s", (int)columns_prefix(name, width - 1 - tail), name,
                     columns_suffix(name, tail));
}

/* The name with an ellipsis for what the compiler adds to a copy, such as ".constprop.0". */
static char *without_suffix(const char *name)
{
    static const char *const suffixes[] = {".constprop.", ".isra.", ".part.", ".lto_priv.",
                                           ".llvm."};
    size_t length = strlen(name);
    for (size_t i = 0; i < ARRAY_LENGTH(suffixes); i++) {
        const char *suffix = strstr(name, suffixes[i]);
        length = suffix ? MIN(length, (size_t)(suffix - name)) : length;
    }
    return xasprintf("%.*s%s", (int)length, name, name[length] ? "…" : "");
}

static char *shorten(const char *whole, int width)
{
    SCOPED(free) char *name = without_suffix(whole);
    for (int kept = DEEPEST_KEPT; kept > 0; kept--) {
        SCOPED(free) char *collapsed = collapse(name, kept);
        if (columns_of(collapsed) <= width)
            return TAKE(collapsed);
    }
    SCOPED(free) char *bare = collapse(name, 0);
    const char *last = last_part(bare);
    if (columns_of(bare) <= width || last == bare)
        return cut_middle(bare, width);
    if (columns_of(last) < width)
        return xasprintf("…%s", columns_suffix(bare, width - 1));
    return cut_middle(last, width);
}

static size_t common_length(const char *first, const char *second)
{
    size_t length = 0;
    while (first[length] && first[length] == second[length])
        length++;
    return length;
}

static bool is_in_word(char byte)
{
    return byte & 0x80 || byte == '_' || isalnum((unsigned char)byte);
}

/* The function's own name, then the name from just before `difference` on. */
static char *show_difference(const char *name, int width, size_t difference)
{
    SCOPED(free) char *bare = collapse(name, 0);
    const char *own = last_part(bare);
    int head = (int)MIN(strcspn(own, "<("), columns_prefix(own, width / 2 - 1));
    const char *from = name + difference;
    while (from > name && is_in_word(from[-1]) &&
           (name + difference - from < width / 4 || (*from & 0xc0) == 0x80))
        from--;
    SCOPED(free) char *whole = xasprintf("%.*s…%s", head, own, from);
    size_t length = columns_prefix(whole, width);
    return whole[length] ? xasprintf("%.*s…", (int)columns_prefix(whole, width - 1), whole)
                         : TAKE(whole);
}

char *name_shorten(const char *name, int width, const char *const *others, size_t count)
{
    if (columns_of(name) <= width || width < 2)
        return xstrdup(name);
    SCOPED(free) char *shortened = shorten(name, width);
    size_t difference = 0;
    bool clashes = false;
    for (size_t i = 0; i < count; i++) {
        size_t common = common_length(name, others[i]);
        if (name[common] == others[i][common] || common < MAX(difference, 1) ||
            !others[i][columns_prefix(others[i], width)])
            continue;
        SCOPED(free) char *other = shorten(others[i], width);
        if (strcmp(other, shortened) == 0) {
            clashes = true;
            difference = common;
        }
    }
    return clashes ? show_difference(name, width, difference) : TAKE(shortened);
}
