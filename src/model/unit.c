#include "model/unit.h"

#include "base/text.h"

#include <string.h>

unsigned unit_decimals(const char *unit)
{
    const char *fraction = text_after(unit, "0.");
    size_t zeros = fraction ? strspn(fraction, "0") : 0;
    bool is_scaled = fraction && zeros < UNIT_MOST_DECIMALS && text_after(fraction + zeros, "1 ");
    return is_scaled ? (unsigned)zeros + 1 : 0;
}

const char *unit_base(const char *unit)
{
    return unit_decimals(unit) ? strchr(unit, ' ') + 1 : unit;
}

struct unit_text unit_with_decimals(const char *base, unsigned decimals)
{
    struct unit_text unit;
    if (decimals)
        snprintf(unit.text, sizeof unit.text, "0.%0*d %s", (int)MIN(decimals, UNIT_MOST_DECIMALS),
                 1, base);
    else
        snprintf(unit.text, sizeof unit.text, "%s", base);
    return unit;
}

uint64_t unit_scale(unsigned decimals)
{
    uint64_t scale = 1;
    while (decimals--)
        scale *= 10;
    return scale;
}

struct number_text unit_amount(uint64_t period, const char *unit)
{
    if (strcmp(unit, "ns") != 0)
        return number_short((double)period / (double)unit_scale(unit_decimals(unit)));
    double seconds = (double)period / 1e9;
    struct number_text amount;
    if (seconds < 0.9995)
        snprintf(amount.text, sizeof amount.text, "%.*g ms", seconds < 0.0995 ? 2 : 3,
                 seconds * 1e3);
    else
        snprintf(amount.text, sizeof amount.text, "%.*f s", (seconds < 99.95) + (seconds < 9.995),
                 seconds);
    return amount;
}
