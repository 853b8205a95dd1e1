#include "base/text.h"

#include <ctype.h>
#include <string.h>

size_t text_decode(const char *text, size_t length, uint32_t *code_point)
{
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    *code_point = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || size > length)
        return 0;
    uint32_t value = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    *code_point = value;
    bool is_surrogate = value >= 0xd800 && value <= 0xdfff;
    return value < smallest[size] || value > 0x10ffff || is_surrogate ? 0 : size;
}

static bool is_harmless(uint32_t c)
{
    bool is_control = c < 0x20 || (c >= 0x7f && c < 0xa0);
    bool moves_text = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069) || c == 0x200e ||
                      c == 0x200f || c == 0x061c;
    bool is_banned_in_xml = c == 0xfffe || c == 0xffff;
    return !is_control && !moves_text && !is_banned_in_xml;
}

static size_t clean_prefix_length(const char *text, size_t length)
{
    size_t at = 0;
    while (at < length) {
        if (text[at] >= ' ' && text[at] <= '~') {
            at++;
            continue;
        }
        uint32_t code_point;
        size_t size = text_decode(text + at, length - at, &code_point);
        if (!size || !is_harmless(code_point))
            break;
        at += size;
    }
    return at;
}

bool text_is_clean(const char *text, size_t length)
{
    return clean_prefix_length(text, length) == length;
}

void text_append_clean(struct buffer *out, const char *text, size_t length)
{
    for (size_t at = 0; at < length;) {
        size_t clean = clean_prefix_length(text + at, length - at);
        buffer_add(out, text + at, clean);
        at += clean;
        if (at < length)
            buffer_printf(out, "\\x%02x", (uint8_t)text[at++]);
    }
}

char *text_clean(const char *text)
{
    struct buffer clean = {0};
    text_append_clean(&clean, text, strlen(text));
    return buffer_release(&clean);
}

char *text_trim(char *text)
{
    static const char white_space[] = " \t\r\n\v\f";
    text += strspn(text, white_space);
    size_t length = strlen(text);
    while (length && strchr(white_space, text[length - 1]))
        text[--length] = '\0';
    return text;
}

const char *text_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

const char *text_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool same_letter(char a, char b)
{
    return tolower((uint8_t)a) == tolower((uint8_t)b);
}

size_t text_distance(const char *first, const char *second)
{
    enum { LONGEST = 127 };
    size_t rows = strnlen(first, LONGEST), columns = strnlen(second, LONGEST);
    uint8_t cost[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i && j) {
                best = (size_t)cost[i - 1][j - 1] + !same_letter(first[i - 1], second[j - 1]);
                best = MIN(best, (size_t)cost[i - 1][j] + 1);
                best = MIN(best, (size_t)cost[i][j - 1] + 1);
            }
            if (i > 1 && j > 1 && same_letter(first[i - 1], second[j - 2]) &&
                same_letter(first[i - 2], second[j - 1]))
                best = MIN(best, (size_t)cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[rows][columns];
}

void nearest_word_offer(struct nearest_word *nearest, const char *word)
{
    size_t distance = text_distance(nearest->typed, word);
    if (distance > 1 + strlen(nearest->typed) / 3)
        return;
    if (!nearest->best || distance < nearest->distance) {
        nearest->best = word;
        nearest->distance = distance;
    }
}
