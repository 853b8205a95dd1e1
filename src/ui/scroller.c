#include "ui/scroller.h"

static size_t page_of(const struct scroller *scroller)
{
    return (size_t)MAX(scroller->height, 1);
}

static size_t last_top(const struct scroller *scroller)
{
    return scroller->count - MIN(scroller->count, page_of(scroller));
}

static size_t shifted(size_t index, long by, size_t limit)
{
    return MIN((size_t)MAX((long)index + by, 0), limit);
}

void scroller_select(struct scroller *scroller, size_t index)
{
    size_t page = page_of(scroller);
    scroller->selected = index = MIN(index, MAX(scroller->count, 1) - 1);
    scroller->top = MIN(MIN(scroller->top, index), last_top(scroller));
    if (index >= scroller->top + page)
        scroller->top = index + 1 - page;
}

void scroller_fit(struct scroller *scroller, size_t count, int height)
{
    scroller->count = count;
    scroller->height = height;
    scroller_select(scroller, scroller->selected);
}

void scroller_jump(struct scroller *scroller, size_t index)
{
    if (index < scroller->top || index >= scroller_end(scroller))
        scroller->top = index - MIN(index, page_of(scroller) / 2);
    scroller_select(scroller, index);
}

void scroller_follow(struct scroller *scroller, size_t count, size_t index)
{
    if (scroller->top)
        scroller->top = shifted(index, (long)scroller->top - (long)scroller->selected, index);
    scroller->count = count;
    scroller_select(scroller, index);
}

long scroller_distance(const struct scroller *scroller, enum action action)
{
    long page = (long)page_of(scroller), all = (long)scroller->count + 1;
    const struct {
        enum action back, forward;
        long distance;
    } moves[] = {
        {ACTION_UP, ACTION_DOWN, 1},
        {ACTION_SCROLL_UP, ACTION_SCROLL_DOWN, 3},
        {ACTION_HALF_PAGE_UP, ACTION_HALF_PAGE_DOWN, (page + 1) / 2},
        {ACTION_PAGE_UP, ACTION_PAGE_DOWN, page},
        {ACTION_FIRST, ACTION_LAST, all},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(moves); i++) {
        if (action == moves[i].back || action == moves[i].forward)
            return action == moves[i].back ? -moves[i].distance : moves[i].distance;
    }
    return 0;
}

bool scroller_move(struct scroller *scroller, enum action action)
{
    long distance = scroller_distance(scroller, action);
    if (action != ACTION_UP && action != ACTION_DOWN)
        scroller->top = shifted(scroller->top, distance, last_top(scroller));
    scroller_select(scroller, shifted(scroller->selected, distance, scroller->count));
    return distance;
}

bool scroller_scroll(struct scroller *scroller, enum action action)
{
    long distance = scroller_distance(scroller, action);
    scroller->selected = scroller->top = shifted(scroller->top, distance, last_top(scroller));
    return distance;
}

size_t scroller_end(const struct scroller *scroller)
{
    return MIN(scroller->top + (size_t)MAX(scroller->height, 0), scroller->count);
}

void scroller_draw(const struct scroller *scroller, struct canvas *canvas, struct area area)
{
    if (!last_top(scroller) || area.height < 1)
        return;
    size_t height = (size_t)area.height;
    size_t length = MAX(MIN(height * page_of(scroller) / scroller->count, height), 1);
    size_t start = (height - length) * scroller->top / last_top(scroller);
    for (size_t line = start; line < start + length; line++) {
        struct pen pen = pen_at(canvas, area, (int)line);
        pen_right(&pen, STYLE_FAINT, "┃");
    }
}
