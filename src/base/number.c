#include "base/number.h"

#include "base/clock.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

bool number_parse(const char *text, uint64_t *value)
{
    text = skip_spaces(text);
    if (!isdigit((uint8_t)*text))
        return false;
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return !errno && !*skip_spaces(end);
}

/* Returns what follows the number, or NULL. */
static const char *parse_leading_real(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    return end != text && isfinite(*value) && !signbit(*value) ? skip_spaces(end) : NULL;
}

bool number_parse_real(const char *text, double *value)
{
    const char *rest = parse_leading_real(text, value);
    return rest && !*rest;
}

struct unit {
    const char *name;
    double factor;
};

static bool parse_with_unit(const char *text, const struct unit *units, uint64_t *result)
{
    double value;
    const char *rest = parse_leading_real(text, &value);
    for (; rest && units->name; units++) {
        size_t length = strlen(units->name);
        if (strncasecmp(rest, units->name, length) != 0 || *skip_spaces(rest + length))
            continue;
        if (value * units->factor >= 0x1p62)
            return false;
        *result = (uint64_t)llround(value * units->factor);
        return true;
    }
    return false;
}

bool number_parse_size(const char *text, uint64_t *bytes)
{
    static const struct unit units[] = {
        {"", 1},         {"b", 1},       {"k", 0x1p10},   {"kb", 0x1p10},
        {"kib", 0x1p10}, {"m", 0x1p20},  {"mb", 0x1p20},  {"mib", 0x1p20},
        {"g", 0x1p30},   {"gb", 0x1p30}, {"gib", 0x1p30}, {NULL, 0},
    };
    return parse_with_unit(text, units, bytes);
}

bool number_parse_duration(const char *text, uint64_t *ns)
{
    static const struct unit units[] = {
        {"", 1e9}, {"s", 1e9}, {"us", 1e3}, {"ms", 1e6}, {"m", 60e9}, {"h", 3600e9}, {NULL, 0},
    };
    return parse_with_unit(text, units, ns);
}

struct number_text number_grouped(uint64_t value)
{
    char digits[24];
    int count = snprintf(digits, sizeof digits, "%" PRIu64, value);
    struct number_text result = {0};
    char *out = result.text;
    for (int i = 0; i < count; i++) {
        if (i && (count - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return result;
}

struct number_text number_short(double value)
{
    static const char *const prefixes[] = {"", "K", "M", "G", "T", "P", "E"};
    size_t power = 0;
    for (; value >= 999.5 && power + 1 < ARRAY_LENGTH(prefixes); power++)
        value /= 1000;
    int decimals = value >= 99.95 ? 0 : power || value >= 9.995 ? 1 : 2;
    if (!power && value == floor(value))
        decimals = 0;
    struct number_text result;
    snprintf(result.text, sizeof result.text, "%.*f%s", decimals, value, prefixes[power]);
    return result;
}

struct number_text number_duration(uint64_t ns)
{
    struct number_text result;
    uint64_t seconds = (ns + NS_PER_SECOND / 2) / NS_PER_SECOND;
    if (ns < 999500 * NS_PER_US)
        snprintf(result.text, sizeof result.text, "%.3g ms", (double)ns / 1e6);
    else if (seconds < 100)
        snprintf(result.text, sizeof result.text, "%.3g s", round((double)ns / 1e8) / 10);
    else {
        bool has_hours = seconds >= 3600;
        unsigned small = (unsigned)(has_hours ? seconds / 60 : seconds);
        snprintf(result.text, sizeof result.text, small % 60 ? "%u %c %u %c" : "%u %c", small / 60,
                 has_hours ? 'h' : 'm', small % 60, has_hours ? 'm' : 's');
    }
    return result;
}

void number_set_deinit(struct number_set *set)
{
    VEC_FREE(&set->ranges);
}

/* The index of the first range that ends at or after `number`. */
static size_t range_reaching(const struct number_set *set, uint32_t number)
{
    size_t low = 0, high = set->ranges.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (set->ranges.items[middle].last < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void number_set_add(struct number_set *set, uint32_t first, uint32_t last)
{
    VEC_RESERVE(&set->ranges, set->ranges.count + 1);
    struct number_range *ranges = set->ranges.items;
    size_t from = range_reaching(set, first ? first - 1 : 0), to = from;
    for (; to < set->ranges.count && ranges[to].first <= (uint64_t)last + 1; to++) {
        first = MIN(first, ranges[to].first);
        last = MAX(last, ranges[to].last);
    }
    memmove(&ranges[from + 1], &ranges[to], (set->ranges.count - to) * sizeof *ranges);
    ranges[from] = (struct number_range){first, last};
    set->ranges.count = set->ranges.count + 1 - (to - from);
}

struct error *number_set_parse(struct number_set *set, const char *text)
{
    SCOPED_VALUE(string_list_deinit) string_list pieces = {0};
    string_list_split(&pieces, text, ',');
    bool valid = pieces.count > 0;
    for (size_t i = 0; valid && i < pieces.count; i++) {
        char *rest = pieces.items[i];
        const char *start = strsep(&rest, "-");
        uint64_t first, last;
        valid = number_parse(start, &first) && number_parse(rest ? rest : start, &last) &&
                first <= last && last <= INT32_MAX;
        if (valid)
            number_set_add(set, (uint32_t)first, (uint32_t)last);
    }
    return valid ? NULL : error_usage("'%s' is not a list of numbers, such as 0,2-3", text);
}

bool number_set_has(const struct number_set *set, uint32_t number)
{
    size_t at = range_reaching(set, number);
    return at < set->ranges.count && set->ranges.items[at].first <= number;
}

size_t number_set_count(const struct number_set *set)
{
    size_t count = 0;
    VEC_FOR_EACH (range, &set->ranges)
        count += (size_t)range->last - range->first + 1;
    return count;
}

int number_set_next(const struct number_set *set, int after)
{
    uint32_t wanted = (uint32_t)after + 1;
    size_t at = range_reaching(set, wanted);
    return at < set->ranges.count ? (int)MAX(wanted, set->ranges.items[at].first) : -1;
}

char *number_set_text(const struct number_set *set)
{
    struct buffer text = {0};
    VEC_FOR_EACH (range, &set->ranges) {
        buffer_printf(&text, "%s%u", text.size ? "," : "", range->first);
        if (range->last != range->first)
            buffer_printf(&text, "-%u", range->last);
    }
    return buffer_release(&text);
}
