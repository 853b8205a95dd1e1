#include "ui/terminal/charset.h"

#include "base/text.h"

#include <langinfo.h>
#include <locale.h>
#include <string.h>
#include <wchar.h>

static const struct {
    uint32_t code, on_console;
    char in_ascii;
} stand_ins[] = {
    {U'█', U'█', '#'}, {U'▉', U'█', '#'}, {U'▊', U'█', '#'}, {U'▋', U'▌', '#'}, {U'▌', U'▌', '#'},
    {U'▍', U'▌', '|'}, {U'▎', U'▌', '|'}, {U'▏', U'│', '|'}, {U'▁', '_', '_'},  {U'▂', '.', '.'},
    {U'▃', '-', '-'},  {U'▄', '-', '-'},  {U'▅', '=', '='},  {U'▆', '*', '*'},  {U'▇', '#', '#'},
    {U'░', U'░', '.'}, {U'▸', '+', '+'},  {U'▾', '-', '-'},  {U'·', U'·', '|'}, {U'…', '~', '~'},
    {U'›', '>', '>'},  {U'←', U'←', '<'}, {U'→', U'→', '>'}, {U'↑', U'↑', '^'}, {U'↓', U'↓', 'v'},
    {U'─', U'─', '-'}, {U'│', U'│', '|'}, {U'┃', U'█', '#'}, {U'╭', U'┌', '+'}, {U'╮', U'┐', '+'},
    {U'╰', U'└', '+'}, {U'╯', U'┘', '+'}, {U'•', '*', '*'},  {U'━', U'═', '='}, {U'▼', 'v', 'v'},
};

static const char *locale_asked_for(void)
{
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < ARRAY_LENGTH(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value && *value)
            return value;
    }
    return "";
}

enum charset charset_choose(const char *terminal_type)
{
    /* ssh hands on the name of a locale that a server often has not installed. */
    if (!setlocale(LC_CTYPE, "") && strcasestr(locale_asked_for(), ".utf"))
        setlocale(LC_CTYPE, "C.UTF-8");
    if (strcmp(nl_langinfo(CODESET), "UTF-8") != 0)
        return CHARSET_ASCII;
    return strstr(terminal_type, "linux") ? CHARSET_CONSOLE : CHARSET_UNICODE;
}

uint32_t charset_map(enum charset charset, uint32_t code)
{
    if (code < 0x80)
        return code;
    for (size_t i = 0; charset != CHARSET_UNICODE && i < ARRAY_LENGTH(stand_ins); i++)
        if (stand_ins[i].code == code)
            return charset == CHARSET_CONSOLE ? stand_ins[i].on_console
                                              : (uint32_t)stand_ins[i].in_ascii;
    return wcwidth((wchar_t)code) < 0 ? '?' : code;
}
