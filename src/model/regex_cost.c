#include "model/regex_cost.h"

#include "base/vec.h"

#include <ctype.h>
#include <string.h>

enum { MAX_LENGTH = 4096, MAX_SIZE = 8192, MAX_OPTIONAL = 256, MAX_ANCHORS = 32, MAX_FORKS = 6 };
enum { MAX_LATE_CHOICES = 16 };

/* Of a part of a pattern, with its repeats written out as regcomp does. For each anchor, that then
 * copies every path that follows with no character on it, and each fork doubles those. */
struct cost {
    double size, optional, anchors;
    double forks; /* places with two ways to match nothing; the edge of a word is one */
    bool needs_text;
    /* A choice is a dot, a class or a set of alternatives. It is late if what comes before it can
     * vary much in length, and then it may double the states that regexec builds. */
    double choices, late_choices;
    double slack; /* how far its length can vary */
};

struct group {
    struct cost cost;       /* `needs_text` is of the present alternative */
    bool has_empty_earlier; /* alternative */
    unsigned alternatives;
    double earlier_slack;
};

static void append(struct cost *sum, struct cost part)
{
    sum->size += part.size;
    sum->optional += part.optional;
    sum->anchors += part.anchors;
    sum->forks += part.forks;
    sum->needs_text |= part.needs_text;
    sum->choices += part.choices;
    sum->late_choices += sum->slack > MAX_LATE_CHOICES ? part.choices : part.late_choices;
    sum->slack += part.slack;
}

static void end_alternative(struct group *group)
{
    bool is_empty = !group->cost.needs_text;
    group->alternatives++;
    group->earlier_slack += group->cost.slack;
    group->cost.slack = 0;
    group->cost.size++;
    group->cost.optional += is_empty;
    group->cost.forks += is_empty && group->has_empty_earlier;
    group->has_empty_earlier |= is_empty;
    group->cost.needs_text = false;
}

static struct cost end_group(struct group group)
{
    end_alternative(&group);
    group.cost.needs_text = !group.has_empty_earlier;
    group.cost.choices += group.alternatives > 1;
    group.cost.slack = group.earlier_slack + (group.alternatives > 1 ? group.cost.size : 0);
    return group.cost;
}

/* Returns its last character. */
static const char *skip_brackets(const char *at)
{
    at += 1 + (at[1] == '^');
    for (at += *at == ']'; *at && *at != ']'; at++) {
        bool starts_class = *at == '[' && at[1] && strchr(":.=", at[1]);
        const char *end = starts_class ? strstr(at + 2, (char[]){at[1], ']', '\0'}) : NULL;
        at = end ? end + 1 : at;
    }
    return *at ? at : at - 1;
}

/* `*at` is the first character of a repeat, and becomes its last. */
static struct error *repeat(struct cost *cost, const char **at)
{
    double least = **at == '+', most = **at == '?';
    if (**at == '{') {
        char *end;
        least = (double)strtoul(*at + 1, &end, 10);
        most = *end == ',' ? (double)strtoul(end + 1, &end, 10) : MAX(least, 1.0);
        *at = *end == '}' ? end : *at;
    }
    if (most == 0 && !cost->needs_text)
        return error_usage("a regex cannot repeat what may be empty, as in (a*)+; write a*");
    double count = MAX(MAX(most, least), 1.0);
    double copies = most > 0 ? MAX(most, least) : least + 1, optional = copies - least;
    bool follows_itself = (most == 0 || copies > 1) && cost->slack > 0;
    *cost = (struct cost){
        .size = cost->size * copies,
        .optional = cost->optional * copies + optional,
        .anchors = cost->anchors * copies,
        .forks = cost->forks * copies + (cost->needs_text ? 0 : optional),
        .needs_text = cost->needs_text && least > 0,
        .choices = cost->choices * count,
        .late_choices = (follows_itself ? cost->choices : cost->late_choices) * count,
        .slack = most == 0 ? MAX_SIZE : cost->slack * copies + cost->size * optional,
    };
    return NULL;
}

static struct error *check(struct cost cost)
{
    if (cost.size > MAX_SIZE)
        return error_usage("a regex may have at most %d characters with its repeats written out",
                           MAX_SIZE);
    if (cost.optional > MAX_OPTIONAL)
        return error_usage("a regex may have at most %d optional parts", MAX_OPTIONAL);
    if (cost.anchors > MAX_ANCHORS)
        return error_usage("a regex may have at most %d anchors; share them, as in ^(a|b)$",
                           MAX_ANCHORS);
    if (cost.forks > MAX_FORKS)
        return error_usage("a regex may have at most %d of \\b, .*? and the like", MAX_FORKS);
    if (cost.late_choices > MAX_LATE_CHOICES)
        return error_usage("a regex may have at most %d of ., [...] and (a|b) after a part of open "
                           "length; write + in place of a count, or use two filters",
                           MAX_LATE_CHOICES);
    return NULL;
}

struct error *regex_check_cost(const char *pattern)
{
    if (strlen(pattern) > MAX_LENGTH)
        return error_usage("a regex may have at most %d characters", MAX_LENGTH);
    SCOPED(vec) VEC(struct group) outer = {0};
    struct group group = {0};
    /* regcomp writes out repeats before it notices a missing ")", so groups end with the pattern.
     */
    for (const char *at = pattern; *at || outer.count; at += *at != '\0') {
        if (*at == '(') {
            VEC_PUSH(&outer, group);
            group = (struct group){0};
            continue;
        }
        if (*at == '|') {
            end_alternative(&group);
            continue;
        }
        struct cost part = {1, .needs_text = true, .choices = *at == '.' || *at == '['};
        if ((*at == ')' || !*at) && outer.count) {
            part = end_group(group);
            group = outer.items[--outer.count];
        } else if (*at == '^' || *at == '$') {
            part = (struct cost){1, .anchors = 1};
        } else if (*at == '[') {
            at = skip_brackets(at);
        } else if (*at == '\\' && at[1]) {
            at++;
            if (isdigit((uint8_t)*at))
                return error_usage("an extended regex has no back-references");
            if (strchr("bB<>`'", *at))
                part = (struct cost){1, .anchors = 1, .forks = 1};
            else if (strchr("wWsS", *at))
                part.choices = 1;
            else if (isalpha((uint8_t)*at)) /* regcomp would take it for the letter */
                return error_usage("an extended regex has no \\%c; a digit is [0-9]", *at);
        }
        while (*at && at[1] && strchr("*+?{", at[1])) {
            at++;
            TRY(repeat(&part, &at));
            TRY(check(part));
        }
        append(&group.cost, part);
    }
    return check(end_group(group));
}
