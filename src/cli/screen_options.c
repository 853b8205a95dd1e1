#include "cli/screen_options.h"

#include <string.h>

/* "NAME=LOOK", from the [colors] section of the configuration. */
static struct error *parse_style(void *field, const char *value)
{
    const char **looks = field, *equals = strchr(value, '=');
    if (!equals)
        return error_usage("write NAME=LOOK");
    SCOPED(free) char *name = xstrndup(value, (size_t)(equals - value));
    enum style style;
    TRY(style_parse(name, &style));
    looks[style] = equals + 1;
    return theme_set(&(struct theme){0}, style, looks[style]);
}

#define FIELD(name) offsetof(struct ui_options, name)

const struct option_spec screen_options[] = {
    {"keymap", 0, "NAME|FILE", option_text, FIELD(keymap),
     "keys to lay over the default ones: vi, emacs, perf or a file"},
    {"mouse", 0, NULL, option_set_false, FIELD(ignores_mouse), NULL},
    {"no-mouse", 0, NULL, option_set_true, FIELD(ignores_mouse),
     "leave the mouse to the terminal, for selecting text"},
    {"style", 0, "NAME=LOOK", parse_style, FIELD(looks), NULL},
    {NULL},
};
