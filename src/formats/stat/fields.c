#include "formats/stat/fields.h"

#include <string.h>

void field_text(struct buffer *out, const char *text, int width)
{
    size_t length = strlen(text), size = MAX(length, (size_t)abs(width));
    char *field = memset(buffer_extend(out, size), ' ', size);
    memcpy(field + (width < 0 ? 0 : size - length), text, length); // NOLINT: the buffer has its NUL
}

static void add_fixed_point(struct buffer *out, uint64_t whole, uint64_t fraction, int width,
                            int decimals)
{
    char text[32], *start = text + sizeof text;
    *--start = '\0';
    for (int i = 0; i < decimals; i++, fraction /= 10)
        *--start = (char)('0' + fraction % 10);
    if (decimals)
        *--start = '.';
    do
        *--start = (char)('0' + whole % 10);
    while (whole /= 10);
    field_text(out, start, width);
}

void field_number(struct buffer *out, double value, int width, int decimals)
{
    if (!(value >= 0 && value < 1e19)) {
        buffer_printf(out, "%*.*f", width, decimals, value);
        return;
    }
    uint64_t one = 1, whole = (uint64_t)value;
    for (int i = 0; i < decimals; i++)
        one *= 10;
    uint64_t fraction = (uint64_t)((value - (double)whole) * (double)one + 0.5);
    add_fixed_point(out, whole + fraction / one, fraction % one, width, decimals);
}

void field_seconds(struct buffer *out, uint64_t ns, int width)
{
    add_fixed_point(out, ns / 1000000000, ns % 1000000000, width, 9);
}
