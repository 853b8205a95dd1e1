#include "ui/terminal/keyboard.h"

#include "base/text.h"

#include <curses.h>

/* How long the rest of a key's bytes may take. A lone Esc is delayed as long. */
enum { SEQUENCE_MS = 25, ESC = 0x1b };

/* Terminals send these sequences whatever their terminfo entry says. */
static const struct {
    int curses_code;
    key_code key;
    const char *sequences[4];
} special_keys[] = {
    {KEY_UP, INPUT_UP, {"\033[A", "\033OA"}},
    {KEY_DOWN, INPUT_DOWN, {"\033[B", "\033OB"}},
    {KEY_RIGHT, INPUT_RIGHT, {"\033[C", "\033OC"}},
    {KEY_LEFT, INPUT_LEFT, {"\033[D", "\033OD"}},
    {KEY_HOME, INPUT_HOME, {"\033[H", "\033OH", "\033[1~", "\033[7~"}},
    {KEY_END, INPUT_END, {"\033[F", "\033OF", "\033[4~", "\033[8~"}},
    {KEY_PPAGE, INPUT_PAGE_UP, {"\033[5~"}},
    {KEY_NPAGE, INPUT_PAGE_DOWN, {"\033[6~"}},
    {KEY_BTAB, INPUT_BACK_TAB, {"\033[Z"}},
    {KEY_DC, INPUT_DELETE, {"\033[3~"}},
    {KEY_IC, INPUT_INSERT},
    {KEY_ENTER, INPUT_ENTER},
    {KEY_BACKSPACE, INPUT_BACKSPACE},
    {'\n', INPUT_ENTER},
    {'\b', INPUT_BACKSPACE},
};

void keyboard_start(bool mouse)
{
    raw();
    noecho();
    nonl();
    keypad(stdscr, TRUE);
    set_escdelay(SEQUENCE_MS);
    typeahead(-1);
    for (size_t i = 0; i < ARRAY_LENGTH(special_keys); i++)
        for (size_t j = 0; j < 4 && special_keys[i].sequences[j]; j++)
            if (!key_defined(special_keys[i].sequences[j]))
                define_key(special_keys[i].sequences[j], special_keys[i].curses_code);
    /* Curses puts the keypad into the mode where its keys send these, but has no codes for most. */
    for (const char *key = "0123456789*+,-./\r"; *key; key++)
        define_key((char[]){ESC, 'O', (char)(*key + 0x40), '\0'}, *key);
    if (mouse) {
        mouseinterval(0);
        mousemask(BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
    }
}

static int next_code(int wait_ms)
{
    timeout(wait_ms);
    return getch();
}

/* Curses would decode by the locale, but ptop's text is UTF-8 in every locale. */
static key_code read_character(int first)
{
    char bytes[4] = {(char)first};
    uint32_t code = 0;
    for (size_t size = 1; !text_decode(bytes, size, &code); size++) {
        int next = size < sizeof bytes ? next_code(SEQUENCE_MS) : ERR;
        if (next < 0x80 || next > 0xbf) {
            if (next != ERR)
                ungetch(next);
            return INPUT_NONE;
        }
        bytes[size] = (char)next;
    }
    return code;
}

static key_code key_of(int code)
{
    for (size_t i = 0; i < ARRAY_LENGTH(special_keys); i++)
        if (special_keys[i].curses_code == code)
            return special_keys[i].key;
    if (code >= KEY_F(1) && code <= KEY_F(12))
        return INPUT_F1 + (key_code)(code - KEY_F(1));
    return code < KEY_MIN ? read_character(code) : INPUT_NONE;
}

/* Esc alone, a key with Alt, or a sequence that curses does not know, which must not act as keys.
 */
static key_code read_after_escape(void)
{
    int code = next_code(0);
    if (code == ERR)
        return INPUT_ESCAPE;
    if (code <= ' ' || code > '~') {
        ungetch(code);
        return INPUT_ESCAPE;
    }
    int next = code == '[' || code == 'O' ? next_code(0) : ERR;
    if (next == ERR)
        return INPUT_ALT | (key_code)code;
    while (next >= ' ' && next < '@')
        next = next_code(SEQUENCE_MS);
    return INPUT_NONE;
}

static void read_mouse(input_list *inputs)
{
    /* Curses hands out the newest event first. */
    size_t first = inputs->count;
    for (MEVENT event; getmouse(&event) == OK;) {
        key_code key = event.bstate & BUTTON1_PRESSED   ? INPUT_CLICK
                       : event.bstate & BUTTON4_PRESSED ? INPUT_WHEEL_UP
                       : event.bstate & BUTTON5_PRESSED ? INPUT_WHEEL_DOWN
                                                        : INPUT_NONE;
        if (key)
            input_list_insert(inputs, first, (struct input){key, event.x, event.y});
    }
}

void keyboard_read(input_list *inputs)
{
    for (int code; (code = next_code(0)) != ERR;) {
        if (code == KEY_MOUSE) {
            read_mouse(inputs);
            continue;
        }
        key_code key = code == ESC ? read_after_escape() : key_of(code);
        if (key)
            VEC_PUSH(inputs, (struct input){key});
    }
}
