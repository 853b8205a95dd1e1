/* The syntax of -e: lists, groups, terms, breakpoints and modifiers. */
#include "base/arena.h"
#include "base/text.h"
#include "engine/events/generic.h"
#include "engine/events/pmu.h"
#include "engine/events/resolve.h"

#include <linux/hw_breakpoint.h>
#include <string.h>

#define MODIFIERS "ukhGHpPIDeW"
#define SPACE " \t\r\n"

struct parser {
    struct event_list *list;
    const struct event_host *host;
    const char *text;
    const char *at; /* after a failure, the fault */
    struct arena arena;
    VEC(const char *) modifiers; /* of each new event, with those of its group */
    size_t first;                /* the index of the first new event */
};

static void skip_space(struct parser *parser)
{
    parser->at += strspn(parser->at, SPACE);
}

static bool take(struct parser *parser, char letter)
{
    if (*parser->at != letter)
        return false;
    parser->at++;
    return true;
}

static char *take_until(struct parser *parser, const char *stops)
{
    size_t length = strcspn(parser->at, stops);
    parser->at += length;
    return arena_strndup(&parser->arena, parser->at - length, length);
}

static struct error *take_modifiers(struct parser *parser, const char **letters)
{
    const char *start = parser->at;
    *letters = take_until(parser, ",{}" SPACE);
    size_t valid = strspn(*letters, MODIFIERS), precision = 0;
    for (size_t i = 0; i < valid; i++) {
        if (start[i] == 'p' && ++precision > 3) {
            parser->at = start + i;
            return error_usage("the highest precision is :ppp");
        }
    }
    if (!(*letters)[valid] && (valid || start[-1] != ':'))
        return NULL;
    parser->at = start + valid;
    return error_usage("expected a modifier: u, k, h, G, H, p, P, I, D, e or W");
}

static void apply_modifiers(struct event *event, const char *letters)
{
    bool has_sides = strpbrk(letters, "GH");
    unsigned precision = strchr(letters, 'P') ? 3 : 0;
    for (const char *letter = letters; *letter; letter++)
        precision += *letter == 'p';
    event_choose_levels(event, letters);
    event->modes_chosen |= has_sides;
    VEC_FOR_EACH (instance, &event->instances) {
        struct perf_event_attr *attr = &instance->attr;
        if (has_sides) {
            attr->exclude_guest = !strchr(letters, 'G');
            attr->exclude_host = !strchr(letters, 'H');
        }
        attr->precise_ip = MIN(precision, 3) & 3;
        attr->exclude_idle = strchr(letters, 'I') != NULL;
        attr->pinned = strchr(letters, 'D') != NULL;
        attr->exclusive = strchr(letters, 'e') != NULL;
    }
}

static struct error *take_number(struct parser *parser, const char *what, uint64_t *value)
{
    const char *start = parser->at;
    if (pmu_parse_number(take_until(parser, "/:,{}" SPACE), value))
        return NULL;
    parser->at = start;
    return error_usage("expected %s", what);
}

/* ADDRESS[/LENGTH][:ACCESS] */
static struct error *parse_breakpoint(struct parser *parser)
{
    uint64_t address, length = 0;
    TRY(take_number(parser, "an address, such as mem:0x601040:w", &address));
    if (take(parser, '/')) {
        const char *start = parser->at;
        TRY(take_number(parser, "a length of 1, 2, 4 or 8 bytes", &length));
        if (!length || length > 8 || length & (length - 1)) {
            parser->at = start;
            return error_usage("a breakpoint is 1, 2, 4 or 8 bytes long");
        }
    }
    uint32_t access = 0;
    if (parser->at[0] == ':' && strspn(parser->at + 1, "rwx"))
        for (parser->at++; strspn(parser->at, "rwx"); parser->at++)
            access |= *parser->at == 'r'   ? HW_BREAKPOINT_R
                      : *parser->at == 'w' ? HW_BREAKPOINT_W
                                           : HW_BREAKPOINT_X;
    if (access & HW_BREAKPOINT_X && access != HW_BREAKPOINT_X) {
        parser->at--;
        return error_usage("a breakpoint watches either execution (x) or data (r, w)");
    }
    struct event event;
    event_init(&event);
    struct perf_event_attr *attr = &event_add_instance(&event, "", PERF_TYPE_BREAKPOINT, 0)->attr;
    attr->bp_addr = address;
    attr->bp_type = access ? access : HW_BREAKPOINT_RW;
    attr->bp_len = length ? length : HW_BREAKPOINT_LEN_4;
#ifdef __x86_64__
    if (!length && access == HW_BREAKPOINT_X)
        attr->bp_len = sizeof(long);
#endif
    VEC_PUSH(&parser->list->events, event);
    return NULL;
}

static struct error *parse_terms(struct parser *parser, struct event_words *words)
{
    for (skip_space(parser); !take(parser, '/'); skip_space(parser)) {
        if (words->terms.count && !take(parser, ','))
            return error_usage("expected ',' or the closing '/'");
        skip_space(parser);
        struct event_term term = {.column = (size_t)(parser->at - parser->text)};
        if (!*(term.key = take_until(parser, "=,/{}" SPACE)))
            return error_usage("expected a term, such as event=0x3c");
        if (take(parser, '=')) {
            bool quoted = take(parser, '\'');
            term.value = take_until(parser, quoted ? "'" : ",/{}" SPACE);
            if (quoted && !take(parser, '\''))
                return error_usage("expected the closing quote");
            if (!*term.value)
                return error_usage("expected a value for '%s'", term.key);
        }
        VEC_PUSH(&words->terms, term);
    }
    return NULL;
}

/* Colons join a tracepoint's or libpfm4's words too, so look at what stands around the last. */
static size_t length_before_modifiers(char *head)
{
    char *first = strchr(head, ':'), *last = strrchr(head, ':');
    if (!first)
        return strlen(head);
    struct generic_event generic;
    *first = '\0';
    bool is_generic = generic_event_find(head, &generic);
    bool is_raw =
        head[0] == 'r' && head[1] && !head[1 + strspn(head + 1, "0123456789abcdefABCDEF")];
    *first = ':';
    if ((is_generic || is_raw) && first == last)
        return (size_t)(first - head);
    return last[1 + strspn(last + 1, MODIFIERS)] ? strlen(head) : (size_t)(last - head);
}

static struct error *parse_named(struct parser *parser)
{
    const char *start = parser->at;
    char *head = take_until(parser, ",/{}" SPACE);
    if (!*head || *head == ':') {
        parser->at = start;
        return error_usage("expected an event, such as cycles or page-faults");
    }
    struct event_words words = {.head = head, .has_slashes = take(parser, '/')};
    if (!words.has_slashes) {
        size_t length = length_before_modifiers(head);
        head[length] = '\0';
        parser->at = start + length;
    }
    struct error *error = words.has_slashes ? parse_terms(parser, &words) : NULL;
    size_t column = (size_t)(start - parser->text);
    if (!error && (error = event_resolve(parser->list, parser->host, &words, &column)))
        parser->at = parser->text + column;
    VEC_FREE(&words.terms);
    return error;
}

static struct error *parse_event(struct parser *parser)
{
    const char *start = parser->at, *letters = "";
    size_t first = parser->list->events.count;
    bool is_breakpoint = strncasecmp(start, "mem:", 4) == 0;
    if (is_breakpoint)
        parser->at += 4;
    TRY(is_breakpoint ? parse_breakpoint(parser) : parse_named(parser));
    if (take(parser, ':') || parser->at[-1] == '/')
        TRY(take_modifiers(parser, &letters));
    if (parser->list->events.count > EVENT_LIST_MAX) {
        parser->at = start;
        return error_usage("that makes more than %d events; name fewer", EVENT_LIST_MAX);
    }
    for (size_t i = first; i < parser->list->events.count; i++) {
        struct event *event = &parser->list->events.items[i];
        SCOPED(free) char *given = event->name;
        bool is_match = event->instances.count && strchr(given, ':') && *letters &&
                        event->instances.items[0].attr.type == PERF_TYPE_TRACEPOINT;
        event->name = is_match ? xasprintf("%s:%s", given, letters)
                      : *given ? TAKE(given)
                               : xstrndup(start, (size_t)(parser->at - start));
        event->leader = i;
        VEC_PUSH(&parser->modifiers, letters);
    }
    return NULL;
}

static struct error *parse_group(struct parser *parser)
{
    size_t leader = parser->list->events.count;
    do {
        skip_space(parser);
        if (*parser->at == '{')
            return error_usage("a group cannot hold another group");
        TRY(parse_event(parser));
        skip_space(parser);
    } while (take(parser, ','));
    if (!take(parser, '}'))
        return error_usage("expected ',' or the closing '}'");
    const char *letters = "";
    if (take(parser, ':'))
        TRY(take_modifiers(parser, &letters));
    for (size_t i = leader; i < parser->list->events.count; i++) {
        const char **own = &parser->modifiers.items[i - parser->first];
        *own = arena_printf(&parser->arena, "%s%s", *own, letters);
        parser->list->events.items[i].leader = leader;
    }
    return NULL;
}

static struct error *parse_list(struct parser *parser)
{
    do {
        skip_space(parser);
        /* perf lets a group have a name, and ignores it. */
        size_t name = strcspn(parser->at, "{,/:}" SPACE);
        if (parser->at[name] == '{')
            parser->at += name;
        TRY(take(parser, '{') ? parse_group(parser) : parse_event(parser));
        skip_space(parser);
    } while (take(parser, ','));
    return *parser->at ? error_usage("expected ',' between events") : NULL;
}

/* Puts the text around the fault, and a caret, after the first line of the message. */
static void point_at_fault(struct error *error, const char *text, const char *fault)
{
    enum { BEFORE = 40, AFTER = 30 };
    SCOPED_VALUE(buffer_deinit) struct buffer line = {0};
    size_t before = MIN((size_t)(fault - text), BEFORE), after = strnlen(fault, AFTER), column = 0;
    buffer_add_text(&line, fault - before > text ? "..." : "");
    text_append_clean(&line, fault - before, before);
    for (size_t i = 0; i < line.size; i++)
        column += (line.bytes[i] & 0xc0) != 0x80;
    text_append_clean(&line, fault, after);
    buffer_add_text(&line, fault[after] ? "..." : "");

    SCOPED(free) char *message = error->message;
    int first_line = (int)strcspn(message, "\n");
    error->message = xasprintf("%.*s\n%s\n%*s^%s", first_line, message, buffer_text(&line),
                               (int)column, "", message + first_line);
}

struct error *event_list_parse(struct event_list *list, const struct event_host *host,
                               const char *text)
{
    const char *after_mark = text_after(text, "\xef\xbb\xbf");
    text = after_mark ? after_mark : text;
    struct parser parser = {
        .list = list, .host = host, .text = text, .at = text, .first = list->events.count};
    struct error *error = parse_list(&parser);
    for (size_t i = 0; !error && i < parser.modifiers.count; i++)
        apply_modifiers(&list->events.items[parser.first + i], parser.modifiers.items[i]);
    while (error && list->events.count > parser.first)
        event_deinit(&list->events.items[--list->events.count]);
    if (error && error->exit_status == EXIT_USAGE)
        point_at_fault(error, text, parser.at);
    VEC_FREE(&parser.modifiers);
    arena_deinit(&parser.arena);
    return error;
}
