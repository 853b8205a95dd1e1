/* The graph is drawn here in full, so that it also shows where scripts do not run. Its script only
 * moves and marks the frames. */
#include "formats/web/flame.h"

#include "base/buffer.h"
#include "base/embed.h"
#include "formats/context.h"
#include "formats/digits.h"
#include "formats/export.h"
#include "formats/stack_tree.h"
#include "formats/web.h"
#include "formats/web/markup.h"
#include "model/unit.h"

#include <math.h>
#include <string.h>

EMBED_FILE(flame_style, "src/formats/web/flame.css");
EMBED_FILE(flame_script, "src/formats/web/flame.js");

enum {
    MOST_FRAMES = 20000, /* that a browser still zooms at once */
    ROW_HEIGHT = 19,
    HEADING_HEIGHT = 54,
    TOOLS_HEIGHT = 62,
    FEWEST_ROWS = 4,
};
/* Percent of the width. flame.js has the same. */
static const double NARROWEST_SHOWN = 0.04, NARROWEST_NAMED = 1.5;

enum { SHADES = 4 };
static const struct palette {
    const char *name;
    const char *shades[SHADES];
} palettes[CODE_KIND_COUNT] = {
    [CODE_UNKNOWN] = {"code", {"#f6bd8e", "#f4b07c", "#f8c9a0", "#f2a98a"}},
    [CODE_PROGRAM] = {"program", {"#f9a66c", "#f7b57e", "#f59a73", "#fbbf87"}},
    [CODE_LIBRARY] = {"library", {"#f3d673", "#efcb62", "#f6df8f", "#ead27f"}},
    [CODE_KERNEL] = {"kernel", {"#92bdf0", "#a5c9f4", "#86b3e8", "#aecdea"}},
    [CODE_JIT] = {"JIT", {"#93d6a0", "#a6deac", "#85cc9b", "#b0dfa2"}},
};
static const struct palette grown = {"more", {"#f8cfc8", "#f5b2a7", "#f19587", "#ec7867"}};
static const struct palette shrunk = {"less", {"#cfe1f7", "#afcdf3", "#8fb9ee", "#70a5e9"}};
#define NEUTRAL "#d9dce1"

struct flame {
    FILE *out;
    const struct view *view;
    struct stack_tree tree;
    struct weight *totals, *old_totals; /* for each node; no old ones without a baseline */
    struct judge judge;
    double narrowest; /* of the frames that are written */
    size_t depth;
    bool is_pruned, has_kind[CODE_KIND_COUNT];
};

static void flame_deinit(struct flame *flame)
{
    stack_tree_deinit(&flame->tree);
    free(flame->totals);
    free(flame->old_totals);
}

static struct weight *sum_up(const struct stack_tree *tree, const struct weight *self)
{
    struct weight *totals = xmemdup(self, tree->nodes.count * sizeof *totals);
    for (size_t node = tree->nodes.count - 1; node; node--) {
        struct weight *parent = &totals[tree->nodes.items[node].parent];
        parent->samples += totals[node].samples;
        parent->period += totals[node].period;
    }
    return totals;
}

/* In a comparison both sides count, so that what is gone still has a frame. */
static double width_of(const struct flame *flame, uint32_t node)
{
    double old = flame->old_totals ? (double)flame->old_totals[node].period : 0;
    return (double)flame->totals[node].period + old * flame->tree.old_scale;
}

static double percent_of(const struct flame *flame, uint32_t node)
{
    double whole = width_of(flame, STACK_NODE_ROOT);
    return whole > 0 ? 100 * width_of(flame, node) / whole : 100;
}

/* Finds the widest frames that fit the limit, to within a step of 10%. */
static void choose_narrowest(struct flame *flame)
{
    enum { STEPS = 512 };
    const double step_log = log(1.1);
    size_t counts[STEPS] = {0}, kept = 0, step = 0;
    if (flame->tree.nodes.count <= MOST_FRAMES)
        return;
    for (uint32_t node = 0; node < flame->tree.nodes.count; node++)
        counts[(size_t)MIN(log(100 / percent_of(flame, node)) / step_log, STEPS - 1)]++;
    while (step < STEPS && (kept += counts[step]) <= MOST_FRAMES)
        step++;
    flame->narrowest = 100 / exp((double)step * step_log);
    flame->is_pruned = true;
}

static bool is_kept(const struct flame *flame, uint32_t node)
{
    double percent = percent_of(flame, node);
    return percent > 0 && percent >= flame->narrowest;
}

static bool is_neutral(const struct stack_label *label)
{
    return label->is_thread || (label->kind == CODE_UNKNOWN && *label->text == '[');
}

static void survey(struct flame *flame)
{
    const struct stack_tree *tree = &flame->tree;
    size_t depth = 0;
    for (uint32_t node = 0; (node = stack_tree_next(tree, node, is_kept(flame, node), &depth));) {
        if (!is_kept(flame, node))
            continue;
        const struct stack_label *label = &tree->labels.items[tree->nodes.items[node].label];
        flame->has_kind[label->kind] |= !is_neutral(label);
        if (percent_of(flame, node) >= NARROWEST_SHOWN)
            flame->depth = MAX(flame->depth, depth);
        if (flame->old_totals)
            judge_offer(&flame->judge, flame->old_totals[node], flame->totals[node]);
    }
}

static const char *color_of_change(struct change change)
{
    if (!change.significant)
        return NEUTRAL;
    double larger = (double)MAX(change.old, change.new);
    double part = (larger - (double)MIN(change.old, change.new)) / larger;
    return (change.new > change.old ? &grown : &shrunk)->shades[(size_t)MIN(part * 5, SHADES - 1)];
}

/* Ends the frame's title with its numbers, and returns its colour. */
static const char *describe(const struct flame *flame, uint32_t node,
                            const struct stack_label *label)
{
    const struct stack_tree *tree = &flame->tree;
    if (flame->old_totals) {
        struct change change =
            judge_change(&flame->judge, flame->old_totals[node], flame->totals[node]);
        fputs(change_phrase(change, view_unit(flame->view)).text, flame->out);
        return color_of_change(change);
    }
    fprintf(flame->out, "%s%% (%s), self %s%%",
            fixed_text(view_percent(flame->view, flame->totals[node].period), 2).text,
            unit_amount(flame->totals[node].period, view_unit(flame->view)).text,
            fixed_text(view_percent(flame->view, tree->self.items[node].period), 2).text);
    if (is_neutral(label))
        return NEUTRAL;
    return palettes[label->kind].shades[hash_text(label->text) % SHADES];
}

static void write_frame(const struct flame *flame, uint32_t node, size_t depth, double left)
{
    FILE *out = flame->out;
    const struct stack_label *label =
        &flame->tree.labels.items[flame->tree.nodes.items[node].label];
    double width = percent_of(flame, node);
    fprintf(out, "<svg x=\"%s%%\" width=\"%s%%\" y=\"%zu\" height=\"%d\"%s><title>",
            fixed_text(left, 6).text, fixed_text(width, 6).text, depth * ROW_HEIGHT, ROW_HEIGHT - 1,
            width < NARROWEST_SHOWN ? " display=\"none\"" : "");
    put_markup(out, label->text);
    fputc('\n', out);
    const char *color = describe(flame, node, label);
    fprintf(out, "</title><rect width=\"100%%\" height=\"100%%\" rx=\"2\" fill=\"%s\"/>", color);
    if (width >= NARROWEST_NAMED) {
        fputs("<text x=\"4\" y=\"13\">", out);
        put_markup(out, label->text);
        fputs("</text>", out);
    }
    fputs("</svg>\n", out);
}

static void write_frames(const struct flame *flame)
{
    SCOPED(vec) VEC(double) lefts = {0}; /* of the next frame at each depth */
    size_t depth = 0;
    uint32_t node = STACK_NODE_ROOT;
    do {
        if (!is_kept(flame, node))
            continue;
        VEC_EXTEND(&lefts, depth + 2);
        write_frame(flame, node, depth, lefts.items[depth]);
        lefts.items[depth + 1] = lefts.items[depth];
        lefts.items[depth] += percent_of(flame, node);
    } while ((node = stack_tree_next(&flame->tree, node, is_kept(flame, node), &depth)));
}

static void write_swatch(FILE *out, size_t *left, const char *color, const char *name)
{
    fprintf(out,
            "<rect x=\"%zu\" y=\"9\" width=\"11\" height=\"11\" rx=\"2\" fill=\"%s\"/>"
            "<text x=\"%zu\" y=\"19\">%s</text>",
            *left, color, *left + 16, name);
    *left += 30 + 7 * strlen(name);
}

static void write_tools(const struct flame *flame)
{
    FILE *out = flame->out;
    size_t left = 0;
    fputs("<g class=\"legend\">", out);
    if (flame->old_totals) {
        write_swatch(out, &left, grown.shades[SHADES - 1], grown.name);
        write_swatch(out, &left, shrunk.shades[SHADES - 1], shrunk.name);
        write_swatch(out, &left, NEUTRAL, "within noise; widths are old plus new");
    }
    for (size_t kind = 0; !flame->old_totals && kind < CODE_KIND_COUNT; kind++)
        if (flame->has_kind[kind])
            write_swatch(out, &left, palettes[kind].shades[0], palettes[kind].name);
    fputs("</g>\n<foreignObject x=\"45%\" width=\"55%\" height=\"32\" display=\"none\">"
          "<div xmlns=\"http://www.w3.org/1999/xhtml\" class=\"tools\"><output></output>"
          "<button type=\"button\" disabled=\"\">Reset zoom</button>"
          "<input type=\"search\" placeholder=\"Search (/)\" aria-label=\"Search functions\"/>"
          "</div></foreignObject>\n<text class=\"details\" y=\"50\"></text>\n",
          out);
}

static void write_text(FILE *out, const char *class, int baseline, const char *text)
{
    fprintf(out, "<text class=\"%s\" y=\"%d\">", class, baseline);
    put_markup(out, text);
    fputs("</text>\n", out);
}

void flame_write(FILE *out, const struct store *store, const struct view *view, const char *heading,
                 const char *subheading)
{
    const struct query *query = &view->query;
    SCOPED_VALUE(flame_deinit) struct flame flame = {out, view};
    stack_tree_init(&flame.tree, store, query);
    flame.totals = sum_up(&flame.tree, flame.tree.self.items);
    if (query_has_baseline(query)) {
        flame.old_totals = sum_up(&flame.tree, flame.tree.old_self.items);
        flame.judge = (struct judge){flame.old_totals[0], flame.totals[0], flame.tree.old_scale};
    }
    choose_narrowest(&flame);
    survey(&flame);

    int top = heading ? HEADING_HEIGHT : 0;
    size_t height = (size_t)top + TOOLS_HEIGHT + MAX(flame.depth + 2, FEWEST_ROWS) * ROW_HEIGHT;
    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"flame%s\" width=\"1200\" "
            "height=\"%zu\" font-family=\"system-ui, sans-serif\" font-size=\"12\">\n"
            "<style><![CDATA[\n%s]]></style>\n"
            "<rect class=\"paper\" width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
            "<svg x=\"1.25%%\" width=\"97.5%%\">\n",
            flame.is_pruned ? " pruned" : "", height, flame_style);
    if (heading) {
        write_text(out, "heading", 28, heading);
        write_text(out, "subheading", 47, subheading);
    }
    fprintf(out, "<g transform=\"translate(0 %d)\">\n", top);
    write_tools(&flame);
    fprintf(out, "<g class=\"frames\" transform=\"translate(0 %d)\">\n", TOOLS_HEIGHT);
    write_frames(&flame);
    fprintf(out, "</g></g></svg>\n<script><![CDATA[\n%s]]></script>\n</svg>\n", flame_script);
}

struct error *svg_write(FILE *out, const struct store *store, const struct query *query)
{
    /* Only its context is needed, so it is the cheapest view there is. */
    struct query brief = *query;
    brief.view = VIEW_TREE;
    brief.levels = (struct key_list){{SORT_COMM}, 1};
    brief.totals = false;
    SCOPED(view_destroy)
    struct view *view = export_view_in_full(store, &brief, query->event, false);
    SCOPED_VALUE(context_deinit) struct context context;
    context_init(&context, view);
    SCOPED_VALUE(buffer_deinit) struct buffer about = {0};
    const char *event =
        view->events.count ? view->events.items[view->query.event].name : EVENT_UNNAMED;
    if (view->diff)
        buffer_add_text(&about, change_phrase(view->diff->total, view_unit(view)).text);
    else
        buffer_printf(&about, "%s samples", number_grouped(view->sums.shown_samples).text);
    if (strcmp(event, EVENT_UNNAMED) != 0)
        buffer_printf(&about, " \xc2\xb7 %s", event);
    VEC_FOR_EACH (line, &context.lines)
        if (strcmp(line->name, "window") == 0 || strcmp(line->name, "filters") == 0 ||
            strcmp(line->name, FACT_HOST) == 0 || strcmp(line->name, FACT_STARTED) == 0)
            buffer_printf(&about, " \xc2\xb7 %s", line->value);
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", out);
    flame_write(out, store, view, context_title(view), buffer_text(&about));
    return NULL;
}
