#include "support/stacks.h"

#include "base/text.h"

#include <regex.h>
#include <string.h>

char *record_stacks(const char *arguments, ...)
{
    need_perf_events();
    va_list list;
    va_start(list, arguments);
    char text[4096];
    vsnprintf(text, sizeof text, arguments, list);
    va_end(list);
    char *stacks = run_output(PTOP " record -o - --format folded %s", text);
    static const char system_time[] = ";[truncated];[kernel]_[k] ";
    for (char *found; (found = strstr(stacks, system_time));) {
        char *next = strchr(found, '\n') + 1;
        while (found > stacks && found[-1] != '\n')
            found--;
        memmove(found, next, strlen(next) + 1);
    }
    return stacks;
}

double stacks_weight(const char *stacks, const char *pattern)
{
    regex_t regex;
    assert_that(!regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB), "bad pattern %s", pattern);
    SCOPED(free) char *copy = xstrdup(stacks);
    double matching = 0;
    for (char *rest = copy, *line; (line = strsep(&rest, "\n")) && *line;) {
        char *count = strrchr(line, ' ');
        assert_that(count, "not a folded stack: %s", line);
        *count++ = '\0';
        while (!strstr(pattern, "\\[k") && text_ends_with(line, "_[k]") && strrchr(line, ';'))
            *strrchr(line, ';') = '\0';
        matching += regexec(&regex, line, 0, NULL, 0) ? 0 : strtod(count, NULL);
    }
    regfree(&regex);
    return matching;
}

double stacks_share_of(const char *stacks, const char *pattern, const char *whole)
{
    double total = stacks_weight(stacks, whole);
    assert_that(total > 0, "no sample matches %s in:\n%s", whole, stacks);
    return 100 * stacks_weight(stacks, pattern) / total;
}

double stacks_share(const char *stacks, const char *pattern)
{
    return stacks_share_of(stacks, pattern, "^");
}
