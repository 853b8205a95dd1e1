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
    return run_output(PTOP " record -o - --format folded %s", text);
}

double stacks_share(const char *stacks, const char *pattern)
{
    regex_t regex;
    assert_that(!regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB), "bad pattern %s", pattern);
    SCOPED(free) char *copy = xstrdup(stacks);
    double total = 0, matching = 0;
    for (char *rest = copy, *line; (line = strsep(&rest, "\n")) && *line;) {
        char *count = strrchr(line, ' ');
        assert_that(count, "not a folded stack: %s", line);
        *count++ = '\0';
        while (!strstr(pattern, "\\[k") && text_ends_with(line, "_[k]") && strrchr(line, ';'))
            *strrchr(line, ';') = '\0';
        total += strtod(count, NULL);
        matching += regexec(&regex, line, 0, NULL, 0) ? 0 : strtod(count, NULL);
    }
    regfree(&regex);
    assert_that(total > 0, "there are no samples");
    return 100 * matching / total;
}
