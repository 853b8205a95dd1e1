#include "formats/digits.h"

#include <math.h>
#include <string.h>

/* Writes backwards from `end`, and returns the start. */
static char *digits_before(char *end, uint64_t value, unsigned decimals)
{
    for (unsigned place = 0; value || place <= decimals; place++, value /= 10) {
        if (place && place == decimals)
            *--end = '.';
        *--end = (char)('0' + value % 10);
    }
    return end;
}

void put_period(FILE *out, const char *before, uint64_t period, unsigned decimals)
{
    for (; decimals && period % 10 == 0; decimals--)
        period /= 10;
    char digits[24], *end = digits + sizeof digits;
    const char *start = digits_before(end, period, decimals);
    fputs(before, out);
    fwrite(start, 1, (size_t)(end - start), out);
}

void put_delta(FILE *out, const char *before, struct change change, unsigned decimals)
{
    fputs(before, out);
    put_period(out, change.new < change.old ? "-" : "",
               MAX(change.old, change.new) - MIN(change.old, change.new), decimals);
}

struct number_text fixed_text(double value, unsigned decimals)
{
    static const double powers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};
    struct number_text result = {0};
    double scaled = value * powers[decimals];
    /* Close to a tie, the rounding of the product could tip the last digit. */
    if (!(scaled < 1e12) || fabs(scaled - floor(scaled) - 0.5) < 1e-3) {
        snprintf(result.text, sizeof result.text, "%.*f", (int)decimals, value);
        return result;
    }
    char digits[20], *end = digits + sizeof digits;
    const char *start = digits_before(end, (uint64_t)llround(scaled), decimals);
    memcpy(result.text, start, (size_t)(end - start));
    return result;
}
