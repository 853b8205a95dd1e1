#include "formats/text/style.h"

#include "base/number.h"
#include "base/text.h"

#include <string.h>

void text_fields_add(struct text_fields *fields, struct text_field field)
{
    for (size_t i = 0; i < fields->count; i++)
        if (fields->items[i].is_key == field.is_key && fields->items[i].id == field.id)
            return;
    fields->items[fields->count++] = field;
}

static struct error *find_field(const char *name, struct text_field *field)
{
#define AS_NAME(id, name, ...) name,
    static const char *const names[] = {TEXT_VALUES(AS_NAME)};
    struct nearest_word nearest = {.typed = name};
    for (unsigned value = 0; value < VALUE_COUNT && names[value]; value++) {
        *field = (struct text_field){false, value};
        if (strcasecmp(name, names[value]) == 0)
            return NULL;
        nearest_word_offer(&nearest, names[value]);
    }
    struct key_list keys;
    struct error *error = key_list_parse(&keys, name);
    if (error && nearest.best) {
        error_destroy(error);
        return error_usage("unknown field '%s'; did you mean %s?", name, nearest.best);
    }
    if (!error)
        *field = (struct text_field){true, keys.keys[0]};
    return error;
}

struct error *text_fields_parse(struct text_fields *fields, const char *text)
{
    *fields = (struct text_fields){.extends = *text == '+'};
    SCOPED_VALUE(string_list_deinit) string_list names = {0};
    string_list_split(&names, text + fields->extends, ',');
    VEC_FOR_EACH (name, &names) {
        struct text_field field;
        TRY(find_field(*name, &field));
        text_fields_add(fields, field);
    }
    return names.count ? NULL : error_usage("no sort key is given; try comm,dso,symbol");
}

/* The index of `word` among the words of `list`, or -1. */
static int choose(const char *word, const char *list)
{
    SCOPED_VALUE(string_list_deinit) string_list words = {0};
    string_list_split(&words, list, ' ');
    /* perf takes any start of a word, and the first word that fits. */
    for (size_t i = 0; i < words.count; i++)
        if (strncasecmp(word, words.items[i], strlen(word)) == 0)
            return (int)i;
    return -1;
}

struct error *graph_style_parse(struct graph_style *style, const char *text)
{
    SCOPED_VALUE(string_list_deinit) string_list words = {0};
    string_list_split(&words, text, ',');
    bool has_threshold = false;
    VEC_FOR_EACH (word, &words) {
        int index;
        if ((index = choose(*word, "none graph fractal flat folded")) >= 0)
            style->kind = (enum graph_kind)index;
        else if ((index = choose(*word, "caller callee")) >= 0)
            style->order = index ? GRAPH_FROM_CALLEES : GRAPH_FROM_CALLERS;
        else if ((index = choose(*word, "percent period count")) >= 0)
            style->value = (enum graph_value)index;
        else if ((index = choose(*word, "function address srcline")) >= 0)
            style->by_line = index > 0;
        else if (choose(*word, "branch") == 0)
            style->has_branches = true;
        else if (has_threshold
                     ? number_parse(*word, &style->most_steps)
                     : number_parse_real(*word, &style->threshold) && style->threshold <= 100)
            has_threshold = true;
        else
            return error_hint(error_usage("'%s' is no part of a call graph's style", *word),
                              "give any of graph|fractal|flat|folded|none, a threshold in percent, "
                              "caller|callee, function|srcline and percent|period|count");
    }
    return NULL;
}

struct error *text_widths_parse(uint16_t widths[TEXT_MAX_FIELDS], const char *text)
{
    SCOPED_VALUE(string_list_deinit) string_list words = {0};
    string_list_split(&words, text, ',');
    for (size_t i = 0; i < MIN(words.count, TEXT_MAX_FIELDS); i++) {
        uint64_t width;
        if (!number_parse(words.items[i], &width) || width > TEXT_MAX_WIDTH)
            return error_usage("'%s' is not a width from 0 to %d", words.items[i], TEXT_MAX_WIDTH);
        widths[i] = (uint16_t)width;
    }
    return NULL;
}

bool text_style_shows_modes(const struct text_style *style)
{
    bool shows = style->shows_modes;
    for (size_t i = 0; i < style->fields.count; i++) {
        struct text_field field = style->fields.items[i];
        shows |= !field.is_key && (field.id == VALUE_SYSTEM || field.id == VALUE_USER);
    }
    return shows;
}
