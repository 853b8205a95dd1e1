/* Keys, and their names in keymaps and in the help. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <stdbool.h>

/* A Unicode character, a control character for Ctrl with a letter, or one of these. */
typedef uint32_t key_code;
enum {
    INPUT_NONE = 0,
    INPUT_TAB = '\t',
    INPUT_ENTER = '\r',
    INPUT_ESCAPE = 0x1b,
    INPUT_BACKSPACE = 0x7f,
    INPUT_UP = 0x110000,
    INPUT_DOWN,
    INPUT_LEFT,
    INPUT_RIGHT,
    INPUT_HOME,
    INPUT_END,
    INPUT_PAGE_UP,
    INPUT_PAGE_DOWN,
    INPUT_BACK_TAB,
    INPUT_DELETE,
    INPUT_INSERT,
    INPUT_WHEEL_UP,
    INPUT_WHEEL_DOWN,
    INPUT_CLICK,
    INPUT_F1,              /* and eleven more */
    INPUT_ALT = 0x1000000, /* added to a character */
};

struct input {
    key_code key;
    int x, y; /* of a click */
};
typedef VEC(struct input) input_list;
void input_list_insert(input_list *list, size_t index, struct input input);

/* One character, which keeps its case, or a name such as "PgUp" or "Ctrl-N" in any case. */
struct error *key_parse(const char *name, key_code *key);

struct key_name {
    char text[16];
};
struct key_name key_name_of(key_code key);

/* Whether it stands for a character that can be typed into a line, and that character. */
bool key_is_text(key_code key);
struct key_name key_text(key_code key);
