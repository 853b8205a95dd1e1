/* The parsers of values that many flags share. */
#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/options.h"

#include <string.h>

struct error *option_set_true(void *field, const char *value)
{
    (void)value;
    *(bool *)field = true;
    return NULL;
}

struct error *option_set_false(void *field, const char *value)
{
    (void)value;
    *(bool *)field = false;
    return NULL;
}

struct error *option_choose_yes(void *field, const char *value)
{
    (void)value;
    *(enum choice *)field = CHOICE_YES;
    return NULL;
}

struct error *option_choose_no(void *field, const char *value)
{
    (void)value;
    *(enum choice *)field = CHOICE_NO;
    return NULL;
}

struct error *option_count(void *field, const char *value)
{
    (void)value;
    ++*(unsigned *)field;
    return NULL;
}

struct error *option_text(void *field, const char *value)
{
    *(const char **)field = value;
    return NULL;
}

struct error *option_text_list(void *field, const char *value)
{
    string_list_add(field, value);
    return NULL;
}

static struct error *require(bool valid, const char *value, const char *what)
{
    return valid ? NULL : error_usage("'%s' is not %s", value, what);
}

struct error *option_number(void *field, const char *value)
{
    return require(number_parse(value, field), value, "a whole number");
}

struct error *option_positive(void *field, const char *value)
{
    return require(number_parse(value, field) && *(uint64_t *)field, value,
                   "a whole number above 0");
}

struct error *option_percent(void *field, const char *value)
{
    SCOPED(free) char *digits = xstrndup(value, strlen(value) - text_ends_with(value, "%"));
    return require(number_parse_real(digits, field) && *(double *)field <= 100, value,
                   "a percentage from 0 to 100");
}

struct error *option_duration(void *field, const char *value)
{
    return require(number_parse_duration(value, field) && *(uint64_t *)field, value,
                   "a time above 0, such as 2.5 (seconds), 100ms or 5m");
}

struct error *option_size(void *field, const char *value)
{
    return require(number_parse_size(value, field), value, "a size, such as 64M or 1G");
}

struct error *option_number_set(void *field, const char *value)
{
    return number_set_parse(field, value);
}

struct error *option_milliseconds(void *field, const char *value)
{
    uint64_t ms = 0;
    TRY(require(number_parse(value, &ms) && ms <= UINT32_MAX, value,
                "a whole number of milliseconds"));
    *(uint64_t *)field = ms * NS_PER_MS;
    return NULL;
}

struct error *option_separator(void *field, const char *value)
{
    *(const char **)field = strcmp(value, "\\t") == 0 ? "\t" : value;
    return *value ? NULL : error_usage("the separator is empty; try a comma");
}

struct error *option_ignore(void *field, const char *value)
{
    (void)field;
    (void)value;
    return NULL;
}

struct error *option_choose(const char *value, const char *const *names, size_t count,
                            size_t *chosen)
{
    SCOPED_VALUE(buffer_deinit) struct buffer all = {0};
    for (*chosen = 0; *chosen < count; ++*chosen) {
        if (!names[*chosen])
            continue;
        if (strcasecmp(value, names[*chosen]) == 0)
            return NULL;
        buffer_printf(&all, "%s%s",
                      !all.size             ? ""
                      : *chosen + 1 < count ? ", "
                                            : " or ",
                      names[*chosen]);
    }
    return require(false, value, buffer_text(&all));
}
