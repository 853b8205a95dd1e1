#include "formats/web/markup.h"

#include <string.h>

void put_markup(FILE *out, const char *clean)
{
    while (*clean) {
        size_t plain = strcspn(clean, "&<>\"'");
        fwrite(clean, 1, plain, out);
        clean += plain;
        if (*clean)
            fprintf(out, "&#%d;", *clean++);
    }
}
