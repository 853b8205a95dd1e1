#include "support/shares.h"

#include "support/test.h"

#include <string.h>

double share_in(const char *text, const char *part, int column)
{
    SCOPED(free) char *copy = xstrdup(text);
    for (char *rest = copy; rest;) {
        char *line = strsep(&rest, "\n"), *end;
        if (*line == '#' || !strstr(line, part))
            continue;
        for (int seen = 0;; seen++, line = end + 1) {
            double share = strtod(line, &end);
            if (*end != '%')
                test_fail("the row with '%s' has no share %d in:\n%s", part, column, text);
            if (seen == column)
                return share;
        }
    }
    test_fail("no row has '%s' in:\n%s", part, text);
}
