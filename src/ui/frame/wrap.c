#include "ui/frame/wrap.h"

#include <string.h>

void wrap_text(const char *text, int width, string_list *lines)
{
    do {
        size_t length = columns_prefix(text, MAX(width, 2));
        const char *space = text[length] ? memrchr(text, ' ', length + 1) : NULL;
        bool breaks_at_space = space && (size_t)(space - text) > length / 2;
        if (breaks_at_space)
            length = (size_t)(space - text);
        VEC_PUSH(lines, xstrndup(text, length));
        text += length + breaks_at_space;
    } while (*text);
}

void wrap_draw_at_foot(struct canvas *canvas, struct area area, enum style style, const char *text)
{
    enum { MOST_LINES = 4 };
    SCOPED_VALUE(string_list_deinit) string_list lines = {0};
    wrap_text(text, area.width - 2, &lines);
    area = area_take_bottom(&area, (int)MIN(lines.count, MOST_LINES));
    canvas_fill(canvas, area, STYLE_PLAIN);
    for (int line = 0; line < area.height; line++) {
        struct pen pen = pen_at(canvas, area, line);
        pen_printf(&pen, style, " %s", lines.items[line]);
    }
}
