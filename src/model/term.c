#include "model/term.h"

#include "base/text.h"
#include "model/filter.h"
#include "model/regex_cost.h"

#include <ctype.h>
#include <string.h>

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

/* What follows "PREFIX:". A second colon makes it a C++ name such as cpu::halt. */
static const char *after_prefix(const char *text, const char *prefix)
{
    size_t length = prefix ? strlen(prefix) : 0;
    if (!length || strncasecmp(text, prefix, length) != 0)
        return NULL;
    return text[length] == ':' && text[length + 1] != ':' ? text + length + 1 : NULL;
}

/* Reads the "!" and the prefix, and returns the rest. */
static const char *parse_head(struct term *term, const char *text)
{
    *term = (struct term){.key = SORT_SYMBOL};
    for (; *text == '!'; text++)
        term->negated = !term->negated;
    const char *rest = after_prefix(text, TERM_UNDER);
    term->anywhere = rest;
    for (enum sort_key key = 0; !rest && key < SORT_KEY_COUNT; key++)
        if ((rest = after_prefix(text, sort_keys[key].filter_prefix)))
            term->key = key;
    return rest ? rest : text;
}

static struct error *compile_regex(struct term *term)
{
    SCOPED(free) char *pattern = xstrndup(term->text + 1, strlen(term->text) - 2);
    TRY(regex_check_cost(pattern));
    int failure = regcomp(&term->regex, pattern, REG_EXTENDED | REG_NOSUB);
    if (failure == REG_ESPACE)
        out_of_memory();
    if (failure) {
        char reason[128];
        regerror(failure, &term->regex, reason, sizeof reason);
        return error_usage("bad regex (%s); put \\ before a character meant literally", reason);
    }
    term->match = MATCH_REGEX;
    return NULL;
}

static char *trimmed_copy(const char *text)
{
    SCOPED(free) char *copy = xstrdup(text);
    return xstrdup(text_trim(copy));
}

static struct error *parse_pattern(struct term *term, const char *text)
{
    bool is_exact = *text == '=';
    term->untrimmed = xstrdup(text + is_exact);
    term->text = trimmed_copy(term->untrimmed);
    if (sort_keys[term->key].traits & KEY_IS_NUMBER) {
        term->match = MATCH_NUMBER;
        return number_set_parse(&term->numbers, term->text);
    }
    /* "string" should not find every function that takes one, so parameters and template
     * arguments count only for a term that spells some out. */
    term->sees_full_names = is_exact || strpbrk(text, "(<");
    if (!*term->untrimmed)
        return error_usage("there is no text to match; try a name, or comm:NAME");
    size_t length = strlen(term->text);
    if (!is_exact && length > 2 && *text == '/' && term->text[length - 1] == '/')
        return compile_regex(term);
    bool has_capital = strpbrk(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    term->match = is_exact ? MATCH_WHOLE : has_capital ? MATCH_PART : MATCH_CASELESS_PART;
    return NULL;
}

struct error *term_parse(struct term *term, const char *text)
{
    const char *pattern = skip_blanks(parse_head(term, skip_blanks(text)));
    return error_context(parse_pattern(term, pattern), "filter '%.200s'", text);
}

void term_deinit(struct term *term)
{
    if (term->match == MATCH_REGEX)
        regfree(&term->regex);
    number_set_deinit(&term->numbers);
    free(term->text);
    free(term->untrimmed);
}

/* `part` has no capital. Several times quicker than strcasestr, which prepares at each call. */
static bool has_caseless(const char *text, const char *part)
{
    const char firsts[] = {*part, (char)toupper((uint8_t)*part), '\0'};
    for (size_t length = strlen(part); length && (text = strpbrk(text, firsts)); text++)
        if (strncasecmp(text, part, length) == 0)
            return true;
    return !*part;
}

static bool matches_text(const struct term *term, const char *text)
{
    switch (term->match) {
    case MATCH_PART:
        return strstr(text, term->text);
    case MATCH_CASELESS_PART:
        return has_caseless(text, term->text);
    case MATCH_WHOLE:
        return strcmp(text, term->text) == 0 || strcmp(text, term->untrimmed) == 0;
    case MATCH_REGEX:
        return regexec(&term->regex, text, 0, NULL, 0) == 0;
    default:
        return false;
    }
}

bool term_matches_function(const struct term *term, const char *short_name, const char *name)
{
    return matches_text(term, short_name) ||
           (term->sees_full_names && name != short_name && matches_text(term, name));
}

bool term_matches(const struct term *term, const struct key_value *value)
{
    if (term->match == MATCH_NUMBER)
        return value->number >= 0 && number_set_has(&term->numbers, (uint32_t)value->number);
    if (!value->short_text)
        return matches_text(term, value->text) || matches_text(term, value->full_text);
    return term_matches_function(term, value->short_text, value->full_text);
}

struct error *filter_check(const char *term)
{
    SCOPED_VALUE(term_deinit) struct term parsed;
    return term_parse(&parsed, term);
}

bool filter_sees_callers(const char *term)
{
    struct term head;
    parse_head(&head, skip_blanks(term));
    return head.anywhere;
}

unsigned filter_traits(const char *term)
{
    struct term head;
    parse_head(&head, skip_blanks(term));
    return sort_keys[head.key].traits;
}

bool filter_has_prefix(const char *term)
{
    struct term head;
    return parse_head(&head, term) != term;
}

/* Appends the pattern that starts at `at`, less its quotes, and returns where it ends. */
static const char *split_pattern(const char *at, struct buffer *term)
{
    if (*at == '/') {
        for (const char *end = at + 1; (end = strchr(end, '/')); end++) {
            if (!end[1] || end[1] == ' ') {
                buffer_add(term, at, (size_t)(end + 1 - at));
                return end + 1;
            }
        }
    }
    bool is_exact = *at == '=', is_quoted = false;
    for (int depth = 0; *at; at++) {
        bool may_end = !is_quoted && depth <= 0 && *at == ' ';
        const char *next = skip_blanks(at);
        if (may_end && (!is_exact || !*next || filter_has_prefix(next)))
            break;
        depth += (strchr("(<[", *at) != NULL) - (strchr(")>]", *at) != NULL);
        if (*at == '"')
            is_quoted = !is_quoted;
        else
            buffer_add_char(term, *at);
    }
    return at;
}

void filter_split(const char *line, string_list *terms)
{
    while (*(line = skip_blanks(line))) {
        struct term head;
        struct buffer term = {0};
        const char *pattern = parse_head(&head, line);
        buffer_add(&term, line, (size_t)(pattern - line));
        line = split_pattern(pattern, &term);
        VEC_PUSH(terms, buffer_release(&term));
    }
}

char *filter_term_for(const struct key_value *value)
{
    const struct sort_key_info *info = &sort_keys[value->key];
    if (!info->filter_prefix)
        return NULL;
    if (info->traits & KEY_IS_NUMBER)
        return value->number < 0 ? NULL : xasprintf("%s:%s", info->filter_prefix, value->text);
    return xasprintf("%s:=%s", info->filter_prefix, value->full_text);
}

char *filter_term_for_names(enum sort_key key, const char *names)
{
    SCOPED_VALUE(string_list_deinit) string_list list = {0};
    string_list_split(&list, names, ',');
    if (list.count <= 1)
        return xasprintf("%s:=%s", sort_keys[key].filter_prefix, list.count ? list.items[0] : "");
    struct buffer term = {0};
    buffer_printf(&term, "%s:/^", sort_keys[key].filter_prefix);
    VEC_FOR_EACH (name, &list) {
        buffer_add_char(&term, name == list.items ? '(' : '|');
        for (const char *at = *name; *at; at++)
            buffer_printf(&term, strchr(".[]()*+?{}|^$\\", *at) ? "\\%c" : "%c", *at);
    }
    buffer_add_text(&term, ")$/");
    return buffer_release(&term);
}
