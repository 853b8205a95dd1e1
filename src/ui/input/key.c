#include "ui/input/key.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

/* A key's first name is the one shown. */
static const struct {
    key_code key;
    const char *name;
} key_names[] = {
    {' ', "Space"},
    {INPUT_TAB, "Tab"},
    {INPUT_BACK_TAB, "Shift-Tab"},
    {INPUT_ENTER, "Enter"},
    {INPUT_ENTER, "Return"},
    {INPUT_ESCAPE, "Esc"},
    {INPUT_ESCAPE, "Escape"},
    {INPUT_BACKSPACE, "Backspace"},
    {INPUT_UP, "Up"},
    {INPUT_DOWN, "Down"},
    {INPUT_LEFT, "Left"},
    {INPUT_RIGHT, "Right"},
    {INPUT_HOME, "Home"},
    {INPUT_END, "End"},
    {INPUT_PAGE_UP, "PgUp"},
    {INPUT_PAGE_UP, "PageUp"},
    {INPUT_PAGE_DOWN, "PgDn"},
    {INPUT_PAGE_DOWN, "PageDown"},
    {INPUT_DELETE, "Delete"},
    {INPUT_INSERT, "Insert"},
    {INPUT_WHEEL_UP, "WheelUp"},
    {INPUT_WHEEL_DOWN, "WheelDown"},
    {INPUT_F1, "F1"},
    {INPUT_F1 + 1, "F2"},
    {INPUT_F1 + 2, "F3"},
    {INPUT_F1 + 3, "F4"},
    {INPUT_F1 + 4, "F5"},
    {INPUT_F1 + 5, "F6"},
    {INPUT_F1 + 6, "F7"},
    {INPUT_F1 + 7, "F8"},
    {INPUT_F1 + 8, "F9"},
    {INPUT_F1 + 9, "F10"},
    {INPUT_F1 + 10, "F11"},
    {INPUT_F1 + 11, "F12"},
};

void input_list_insert(input_list *list, size_t index, struct input input)
{
    VEC_PUSH(list, input);
    memmove(&list->items[index + 1], &list->items[index], (list->count - 1 - index) * sizeof input);
    list->items[index] = input;
}

/* The one character that follows "MODIFIER-" or "MODIFIER+", or 0. */
static int modified_by(const char *name, const char *modifier)
{
    size_t length = strlen(modifier);
    bool matches = strlen(name) == length + 2 && strncasecmp(name, modifier, length) == 0 &&
                   strchr("-+", name[length]);
    return matches ? (unsigned char)name[length + 1] : 0;
}

struct error *key_parse(const char *name, key_code *key)
{
    if (*name && text_decode(name, strlen(name), key) == strlen(name) && key_is_text(*key))
        return NULL;
    int letter = toupper(modified_by(name, "ctrl"));
    if (letter >= 'A' && letter <= 'Z') {
        *key = letter == 'H'   ? INPUT_BACKSPACE
               : letter == 'J' ? INPUT_ENTER
                               : (key_code)letter - '@';
        return NULL;
    }
    if (isgraph(modified_by(name, "alt"))) {
        *key = INPUT_ALT | (key_code)tolower(modified_by(name, "alt"));
        return NULL;
    }
    if (isalpha(modified_by(name, "shift"))) {
        *key = (key_code)toupper(modified_by(name, "shift"));
        return NULL;
    }
    struct nearest_word nearest = {.typed = name};
    for (size_t i = 0; i < ARRAY_LENGTH(key_names); i++) {
        *key = key_names[i].key;
        if (strcasecmp(name, key_names[i].name) == 0)
            return NULL;
        nearest_word_offer(&nearest, key_names[i].name);
    }
    if (nearest.best)
        return error_usage("unknown key '%s'; did you mean '%s'?", name, nearest.best);
    return error_usage("unknown key '%s'; write one character, or a name such as PgUp, Ctrl-N or "
                       "Alt-v",
                       name);
}

struct key_name key_name_of(key_code key)
{
    struct key_name name = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(key_names); i++) {
        if (key_names[i].key == key) {
            snprintf(name.text, sizeof name.text, "%s", key_names[i].name);
            return name;
        }
    }
    if (key & INPUT_ALT)
        snprintf(name.text, sizeof name.text, "Alt-%c", (char)key);
    else if (key < ' ')
        snprintf(name.text, sizeof name.text, "Ctrl-%c", (char)(key + '@'));
    else
        name = key_text(key);
    return name;
}

bool key_is_text(key_code key)
{
    const struct key_name text = key_text(key);
    return key >= ' ' && key < INPUT_UP && text_is_clean(text.text, strlen(text.text));
}

struct key_name key_text(key_code key)
{
    static const uint8_t first_bits[] = {0, 0xc0, 0xe0, 0xf0};
    struct key_name text = {0};
    size_t more = key < 0x80 ? 0 : key < 0x800 ? 1 : key < 0x10000 ? 2 : 3;
    for (size_t i = more; i > 0; i--, key >>= 6)
        text.text[i] = (char)(0x80 | (key & 0x3f));
    text.text[0] = (char)(first_bits[more] | key);
    return text;
}
