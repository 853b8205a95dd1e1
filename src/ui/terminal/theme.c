#include "ui/terminal/theme.h"

#include "base/number.h"
#include "base/text.h"

#include <string.h>

static const struct {
    const char *name, *looks[PALETTE_COUNT];
} styles[STYLE_COUNT] = {
#define AS_INFO(id, name, ...) {name, {__VA_ARGS__}},
    STYLES(AS_INFO)
#undef AS_INFO
};

static const struct look_word {
    const char *name;
    short color;
    unsigned trait;
} look_words[] = {
    {"default", COLOR_OF_TERMINAL},
    {"black", 0},
    {"red", 1},
    {"green", 2},
    {"yellow", 3},
    {"blue", 4},
    {"magenta", 5},
    {"cyan", 6},
    {"white", 7},
    {"bold", .trait = LOOK_BOLD},
    {"dim", .trait = LOOK_DIM},
    {"underline", .trait = LOOK_UNDERLINE},
    {"reverse", .trait = LOOK_REVERSE},
};

static struct error *word_parse(const char *text, struct look_word *word)
{
    uint64_t number;
    if (number_parse(text, &number) && number < 256) {
        *word = (struct look_word){.color = (short)number};
        return NULL;
    }
    struct nearest_word nearest = {.typed = text};
    for (size_t i = 0; i < ARRAY_LENGTH(look_words); i++) {
        *word = look_words[i];
        if (strcasecmp(text, word->name) == 0)
            return NULL;
        nearest_word_offer(&nearest, word->name);
    }
    if (nearest.best)
        return error_usage("unknown colour '%s'; did you mean '%s'?", text, nearest.best);
    return error_usage("unknown colour '%s'; use a name such as red, or 0 to 255", text);
}

static struct error *look_parse(const char *text, struct look *look)
{
    *look = (struct look){COLOR_OF_TERMINAL, COLOR_OF_TERMINAL, 0};
    short *color = &look->foreground;
    SCOPED(free) char *copy = xstrdup(text);
    char *rest = copy;
    for (const char *name; (name = strtok_r(rest, " \t", &rest));) {
        if (strcasecmp(name, "on") == 0) {
            color = &look->background;
            continue;
        }
        struct look_word word;
        TRY(word_parse(name, &word));
        look->traits |= word.trait;
        if (!word.trait)
            *color = word.color;
    }
    return NULL;
}

void theme_init(struct theme *theme)
{
    for (size_t palette = 0; palette < PALETTE_COUNT; palette++)
        for (size_t style = 0; style < STYLE_COUNT; style++)
            error_destroy(look_parse(styles[style].looks[palette], &theme->looks[palette][style]));
}

struct error *theme_set(struct theme *theme, enum style style, const char *text)
{
    static const short color_counts[PALETTE_COUNT] = {256, 8, 0};
    struct look look;
    TRY(look_parse(text, &look));
    for (size_t palette = 0; palette < PALETTE_COUNT; palette++)
        if (MAX(look.foreground, look.background) < color_counts[palette])
            theme->looks[palette][style] = look;
    return NULL;
}

struct error *style_parse(const char *name, enum style *style)
{
    struct nearest_word nearest = {.typed = name};
    for (*style = 0; *style < STYLE_COUNT; ++*style) {
        if (strcasecmp(name, styles[*style].name) == 0)
            return NULL;
        nearest_word_offer(&nearest, styles[*style].name);
    }
    if (nearest.best)
        return error_usage("unknown style '%s'; did you mean '%s'?", name, nearest.best);
    return error_usage("unknown style '%s'; doc/configuration.md lists them", name);
}
