#include "formats/text/graph.h"

#include "base/text.h"
#include "formats/digits.h"

#include <inttypes.h>
#include <math.h>

#define MARGIN "            "
#define BAR "|          "
#define GAP "           "

static uint64_t denominator(const struct view *view)
{
    return view->query.absolute ? view->sums.period : view->sums.shown_period;
}

void graph_printer_init(struct graph_printer *printer, const struct store *store,
                        const struct view *view, const struct graph_style *style)
{
    *printer = (struct graph_printer){store, view, *style};
    if (style->kind == GRAPH_NONE || view->diff ||
        !view->events.items[view->query.event].has_stacks)
        return;
    bool is_usually_from_callers = view->has_totals || view->query.hierarchy;
    struct call_graph_options options = {
        .from_callers = style->order ? style->order == GRAPH_FROM_CALLERS : is_usually_from_callers,
        .by_line = style->by_line,
    };
    if (style->kind == GRAPH_FRACTAL)
        options.least_share = style->threshold / 100;
    else
        options.least = (uint64_t)ceil((double)denominator(view) * style->threshold / 100);
    printer->graphs = call_graphs_create(store, view, &options);
}

void graph_printer_deinit(struct graph_printer *printer)
{
    if (printer->graphs)
        call_graphs_destroy(printer->graphs);
    VEC_FREE(&printer->steps);
}

static void add_name(const struct graph_printer *printer, const struct call_step *step,
                     struct buffer *out)
{
    const struct store *store = printer->store;
    buffer_add_text(
        out, store_function_name(store, step->code.function, printer->view->query.full_names));
    const struct location *location = &store->locations.items[step->code.location];
    if (printer->style.by_line && location->file)
        buffer_printf(out, " %s:%" PRIu32, text_base_name(store_text(store, location->file)),
                      location->line);
    if (step->inlined)
        buffer_add_text(out, " (inlined)");
}

static void add_value(const struct graph_printer *printer, struct weight weight, uint64_t whole,
                      struct buffer *out)
{
    if (printer->style.value != GRAPH_PERCENT) {
        buffer_printf(out, "%" PRIu64,
                      printer->style.value == GRAPH_COUNT ? weight.samples : weight.period);
        return;
    }
    buffer_add_text(out, fixed_text(100 * ((double)weight.period / (double)MAX(whole, 1)), 2).text);
    buffer_add_char(out, '%');
}

struct drawing {
    const struct graph_printer *printer;
    size_t next; /* of the steps */
    struct buffer indent, *out;
};

static const struct call_step *peek(const struct drawing *drawing, uint32_t depth)
{
    const call_step_list *steps = &drawing->printer->steps;
    uint64_t most = drawing->printer->style.most_steps;
    bool has_step = drawing->next < steps->count && (!most || drawing->next < most);
    return has_step && steps->items[drawing->next].depth == depth ? &steps->items[drawing->next]
                                                                  : NULL;
}

static void start_line(struct drawing *drawing, const char *text)
{
    buffer_add(drawing->out, drawing->indent.bytes, drawing->indent.size);
    buffer_add_text(drawing->out, text);
}

static void draw_branches(struct drawing *drawing, uint32_t depth, uint64_t parent,
                          uint64_t hidden);

/* Goes on in a line that is begun. Steps that all of the samples take stand below each other. */
static void draw_run(struct drawing *drawing, const struct call_step *step)
{
    for (;;) {
        add_name(drawing->printer, step, drawing->out);
        buffer_add_char(drawing->out, '\n');
        drawing->next++;
        const struct call_step *next = peek(drawing, step->depth + 1);
        if (!next || !next->is_last || next->total.period != step->total.period)
            break;
        start_line(drawing, "");
        step = next;
    }
    draw_branches(drawing, step->depth + 1, step->total.period, step->hidden);
}

static void draw_branches(struct drawing *drawing, uint32_t depth, uint64_t parent, uint64_t hidden)
{
    const struct graph_printer *printer = drawing->printer;
    bool is_fractal = printer->style.kind == GRAPH_FRACTAL;
    bool shows_rest =
        is_fractal && hidden && peek(drawing, depth) && printer->style.value != GRAPH_COUNT;
    size_t indent = drawing->indent.size;
    for (const struct call_step *step; (step = peek(drawing, depth));) {
        bool is_last = step->is_last && !shows_rest;
        start_line(drawing, BAR "\n");
        start_line(drawing, is_last ? " --" : "|--");
        add_value(printer, step->total, is_fractal ? parent : denominator(printer->view),
                  drawing->out);
        buffer_add_text(drawing->out, "--");
        buffer_add_text(&drawing->indent, is_last ? GAP : BAR);
        draw_run(drawing, step);
        buffer_truncate(&drawing->indent, indent);
    }
    if (shows_rest) {
        start_line(drawing, " --");
        add_value(printer, (struct weight){0, hidden}, parent, drawing->out);
        buffer_add_text(drawing->out, "--[...]\n");
    }
}

static void draw_graph(const struct graph_printer *printer, const struct row *row,
                       struct buffer *out)
{
    struct drawing drawing = {printer, .out = out};
    buffer_add_text(&drawing.indent, MARGIN);
    const struct call_step *first = printer->steps.items;
    uint64_t whole = row_weight(row);
    if (first->is_last && first->total.period == whole) {
        start_line(&drawing, "|\n");
        start_line(&drawing, "---");
        buffer_add_text(&drawing.indent, "   ");
        draw_run(&drawing, first);
    } else {
        draw_branches(&drawing, 0, whole, 0);
    }
    buffer_add_char(out, '\n');
    buffer_deinit(&drawing.indent);
}

struct chain {
    size_t end; /* its last step */
    uint64_t period;
};

static int compare_chains(const void *left, const void *right)
{
    const struct chain *a = left, *b = right;
    return a->period != b->period ? COMPARE(b->period, a->period) : COMPARE(a->end, b->end);
}

static void list_chains(const struct graph_printer *printer, struct buffer *out)
{
    const struct call_step *steps = printer->steps.items;
    uint64_t whole = denominator(printer->view);
    SCOPED(vec) VEC(struct chain) chains = {0};
    SCOPED(vec) VEC(size_t) path = {0};
    SCOPED(free) size_t *parents = xcalloc(printer->steps.count, sizeof *parents);
    for (size_t i = 0; i < printer->steps.count; i++) {
        VEC_EXTEND(&path, (size_t)steps[i].depth + 1);
        path.items[steps[i].depth] = i;
        parents[i] = path.items[MAX(steps[i].depth, 1) - 1];
        if (steps[i].own.period &&
            100 * (double)steps[i].own.period >= printer->style.threshold * (double)whole)
            VEC_PUSH(&chains, {i, steps[i].own.period});
    }
    VEC_SORT(&chains, compare_chains);
    if (printer->style.most_steps)
        chains.count = MIN(chains.count, printer->style.most_steps);

    bool is_folded = printer->style.kind == GRAPH_FOLDED;
    VEC_FOR_EACH (chain, &chains) {
        const struct call_step *last = &steps[chain->end];
        for (size_t at = chain->end, left = last->depth + 1; left--; at = parents[at])
            path.items[left] = at;
        buffer_add_text(out, is_folded ? "" : GAP);
        add_value(printer, last->own, whole, out);
        for (size_t depth = 0; depth <= last->depth; depth++) {
            buffer_add_text(out, !is_folded ? "\n" MARGIN "    " : depth ? ";" : " ");
            add_name(printer, &steps[path.items[depth]], out);
        }
        buffer_add_text(out, is_folded ? "\n" : "\n\n");
    }
}

void graph_print(struct graph_printer *printer, const struct row *row, struct buffer *out)
{
    if (!printer->graphs)
        return;
    call_graphs_get(printer->graphs, row, &printer->steps);
    if (!printer->steps.count)
        return;
    if (printer->style.kind == GRAPH_FLAT || printer->style.kind == GRAPH_FOLDED)
        list_chains(printer, out);
    else
        draw_graph(printer, row, out);
}
