#include "ui/terminal/canvas.h"

#include "base/text.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <wchar.h>

struct area area_take_top(struct area *area, int height)
{
    struct area taken = *area;
    taken.height = MIN(height, area->height);
    area->y += taken.height;
    area->height -= taken.height;
    return taken;
}

struct area area_take_bottom(struct area *area, int height)
{
    struct area taken = *area;
    taken.height = MIN(height, area->height);
    area->height -= taken.height;
    taken.y += area->height;
    return taken;
}

bool area_holds(struct area area, int x, int y)
{
    return x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height;
}

void canvas_deinit(struct canvas *canvas)
{
    free(canvas->glyphs);
}

void canvas_reset(struct canvas *canvas, int width, int height)
{
    size_t count = (size_t)width * (size_t)height;
    *canvas = (struct canvas){width, height,
                              xreallocarray(canvas->glyphs, count, sizeof *canvas->glyphs)};
    for (size_t i = 0; i < count; i++)
        canvas->glyphs[i] = (struct glyph){' '};
}

void canvas_fill(struct canvas *canvas, struct area area, enum style style)
{
    for (int line = 0; line < area.height; line++) {
        struct pen pen = pen_at(canvas, area, line);
        pen_repeat(&pen, style, ' ', area.width);
    }
}

void canvas_restyle(struct canvas *canvas, struct area area, enum style style)
{
    for (int line = 0; line < area.height; line++)
        for (struct pen pen = pen_at(canvas, area, line); pen.x < pen.end; pen.x++)
            canvas->glyphs[pen.y * canvas->width + pen.x].style = style;
}

struct character {
    uint32_t code;
    size_t size;
    int columns;
};

static struct character character_at(const char *text)
{
    if (*text >= ' ' && *text <= '~')
        return (struct character){(uint32_t)*text, 1, 1};
    uint32_t code;
    size_t size = text_decode(text, strnlen(text, 4), &code);
    if (!size || !text_is_clean(text, size))
        return (struct character){'?', MAX(size, 1), 1};
    int columns = wcwidth((wchar_t)code);
    return (struct character){code, size, columns < 0 ? 1 : columns};
}

int columns_of(const char *text)
{
    int columns = 0;
    while (*text) {
        struct character character = character_at(text);
        columns += character.columns;
        text += character.size;
    }
    return columns;
}

size_t columns_prefix(const char *text, int columns)
{
    size_t length = 0;
    while (text[length]) {
        struct character character = character_at(text + length);
        if ((columns -= character.columns) < 0)
            break;
        length += character.size;
    }
    return length;
}

const char *columns_suffix(const char *text, int columns)
{
    for (int excess = columns_of(text) - columns; excess > 0 && *text;) {
        struct character character = character_at(text);
        excess -= character.columns;
        text += character.size;
    }
    return text;
}

struct pen pen_at(struct canvas *canvas, struct area area, int line)
{
    int y = area.y + line;
    if (line < 0 || line >= area.height || y < 0 || y >= canvas->height || area.x < 0)
        return (struct pen){canvas};
    return (struct pen){canvas, area.x, y, MIN(area.x + area.width, canvas->width)};
}

struct pen pen_split(struct pen *pen, int width)
{
    struct pen part = *pen;
    pen->x += MAX(MIN(width, pen_room(pen)), 0);
    part.end = pen->x;
    return part;
}

int pen_room(const struct pen *pen)
{
    return MAX(pen->end - pen->x, 0);
}

struct area pen_trace(const struct pen *pen, int start)
{
    return (struct area){start, pen->y, pen->x - start, 1};
}

static void put(struct pen *pen, struct glyph glyph, int columns)
{
    struct glyph *at = &pen->canvas->glyphs[pen->y * pen->canvas->width + pen->x];
    /* Half of a wide character cannot stand alone. */
    if (!at->code)
        at[-1].code = ' ';
    if (pen->x + columns < pen->canvas->width && !at[columns].code)
        at[columns].code = ' ';
    at[0] = glyph;
    if (columns == 2)
        at[1] = (struct glyph){.style = glyph.style};
    pen->x += columns;
}

void pen_repeat(struct pen *pen, enum style style, uint32_t code, int count)
{
    for (; count > 0 && pen_room(pen); count--)
        put(pen, (struct glyph){code, 0, style}, 1);
}

void pen_text(struct pen *pen, enum style style, const char *text)
{
    if (!pen_room(pen))
        return;
    bool is_cut = text[columns_prefix(text, pen_room(pen))];
    const char *end = text + columns_prefix(text, pen_room(pen) - is_cut);
    struct glyph *last = NULL;
    while (text < end) {
        struct character character = character_at(text);
        text += character.size;
        if (character.columns) {
            last = &pen->canvas->glyphs[pen->y * pen->canvas->width + pen->x];
            put(pen, (struct glyph){character.code, 0, style}, character.columns);
        } else if (last) {
            last->mark = character.code;
        }
    }
    pen_repeat(pen, style, U'…', is_cut);
}

void pen_printf(struct pen *pen, enum style style, const char *format, ...)
{
    char text[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    pen_text(pen, style, text);
}

void pen_right(struct pen *pen, enum style style, const char *text)
{
    struct pen tail = *pen;
    pen->end = tail.x = MAX(pen->x, pen->end - columns_of(text));
    pen_text(&tail, style, text);
}

void pen_bar(struct pen *pen, enum style style, double share)
{
    int eighths = (int)lround(fmin(fmax(share, 0), 1) * pen_room(pen) * 8);
    pen_repeat(pen, style, U'█', eighths / 8);
    pen_repeat(pen, style, U'█' + 8 - (uint32_t)eighths % 8, eighths % 8 != 0);
}

/* Of those that are known. */
static double mean_of(const float *values, size_t count)
{
    double sum = 0, known = 0;
    for (size_t i = 0; i < count; i++) {
        if (values[i] >= 0) {
            sum += values[i];
            known++;
        }
    }
    return known > 0 ? sum / known : 0;
}

void pen_sparkline(struct pen *pen, enum style style, const float *values, size_t count, double top)
{
    /* The full block is left out, so that the lines of neighbouring rows do not touch. */
    enum { LEVELS = 7, STEADY_LEVEL = 3 };
    if (top <= 0) {
        top = mean_of(values, count) * LEVELS / STEADY_LEVEL;
        for (size_t i = 0; i < count; i++)
            top = fmax(top, values[i]);
    }
    size_t width = count ? (size_t)pen_room(pen) : 0;
    for (size_t column = 0; column < width; column++) {
        size_t first = column * count / width, end = (column + 1) * count / width;
        double value = mean_of(values + first, MAX(end - first, 1));
        double level = fmin(fmax(round(value / top * LEVELS), 1), LEVELS);
        pen_repeat(pen, style, value > 0 ? U'▁' - 1 + (uint32_t)level : ' ', 1);
    }
}
