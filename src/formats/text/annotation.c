#include "formats/text/annotation.h"

#include "base/sort.h"
#include "base/text.h"
#include "formats/digits.h"
#include "model/annotation.h"

#include <inttypes.h>
#include <string.h>

enum { HOTTEST_LINES = 5 };

static void write_share(FILE *out, uint64_t period, double percent)
{
    fprintf(out, period ? "%7s%%" : "%7s ", period ? fixed_text(percent, 2).text : "");
}

static void write_shares(FILE *out, const struct annotation *annotation, const struct row *row)
{
    write_share(out, row->self, annotation_self_percent(annotation, row));
    if (annotation->total > annotation->self)
        write_share(out, row->total, annotation_total_percent(annotation, row));
    fputs("  ", out);
}

static void write_source(FILE *out, const struct row *row, const struct annotated_line *line,
                         bool names_file)
{
    if (!line->has_text)
        fputs(row->label, out);
    else if (names_file)
        fprintf(out, "%s:%" PRIu32 "  %s", text_base_name(line->file), line->line,
                row->label + strspn(row->label, " "));
    else
        fprintf(out, "%5" PRIu32 "%s%s", line->line, *row->label ? "  " : "", row->label);
    if (*line->inlined)
        fprintf(out, "  (inlined %s)", line->inlined);
}

static void write_instruction(FILE *out, const struct view *view, size_t index)
{
    const struct annotated_line *line = &view->annotation->lines.items[index];
    bool jumps = line->target_row != ROW_NONE;
    fprintf(out, "%c%8" PRIx64 ": %c %s", line->is_target ? '>' : ' ', line->address,
            !jumps                     ? ' '
            : line->target_row > index ? 'v'
                                       : '^',
            view->rows.items[index].label);
    if (*line->target_name)
        fprintf(out, " <%s>", line->target_name);
    else if (*line->callee_name && line->flow == CODE_FLOW_CALL)
        fprintf(out, " (mostly %s)", line->callee_name);
}

/* A line's instructions may lie far apart, so this sums them up. */
static void write_hottest_lines(FILE *out, const struct view *view)
{
    const struct annotation *annotation = view->annotation;
    SCOPED(vec) VEC(struct sort_item) lines = {0};
    SCOPED_VALUE(map_deinit) struct map places = {0};
    for (size_t i = 0; i < view->rows.count; i++) {
        const struct row *row = &view->rows.items[i];
        const struct annotated_line *line = &annotation->lines.items[i];
        if (row->kind != ROW_SOURCE || !row->self || !line->line)
            continue;
        union map_value *at = map_at(&places, hash_pair(hash_text(line->file), line->line));
        if (!at->number)
            at->number = VEC_PUSH(&lines, {UINT64_MAX, row}) + 1;
        VEC_AT(&lines, at->number - 1).key -= row->self;
    }
    sort_by_key(lines.items, lines.count);
    for (size_t i = 0; i < MIN(lines.count, HOTTEST_LINES); i++) {
        const struct row *row = lines.items[i].value;
        struct row sum = {.self = ~lines.items[i].key};
        fputs(i ? "#" : "# Hottest lines:\n#", out);
        fprintf(out, "%6s%%  ", fixed_text(annotation_self_percent(annotation, &sum), 2).text);
        write_source(out, row, &annotation->lines.items[row - view->rows.items], true);
        fputs(i + 1 < MIN(lines.count, HOTTEST_LINES) ? "\n" : "\n#\n", out);
    }
}

void text_write_annotation(FILE *out, const struct view *view)
{
    const struct annotation *annotation = view->annotation;
    if (*annotation->name)
        fprintf(out, "# %s in %s: %.2f%% self, %.2f%% total, %s samples\n", annotation->name,
                annotation->object, view_percent(view, annotation->self),
                view_percent(view, annotation->total), number_grouped(annotation->samples).text);
    VEC_FOR_EACH (remark, &annotation->remarks)
        fprintf(out, "# note: %s\n", *remark);
    fputs("#\n", out);
    if (annotation->mode == ANNOTATE_BOTH)
        write_hottest_lines(out, view);
    fprintf(out, "#   Self%s  (shares of the function)\n#\n",
            annotation->total > annotation->self ? "   Total" : "");
    for (size_t i = 0; i < view->rows.count; i++) {
        const struct row *row = &view->rows.items[i];
        bool is_caption = row->kind == ROW_SOURCE && annotation->mode == ANNOTATE_BOTH;
        /* So that each column adds up to 100%. */
        write_shares(out, annotation, is_caption ? &(struct row){0} : row);
        if (row->kind == ROW_INSTRUCTION) {
            write_instruction(out, view, i);
        } else if (row->kind == ROW_SOURCE) {
            fputs(row->depth ? "         | " : "", out);
            write_source(out, row, &annotation->lines.items[i], is_caption || row->depth);
        } else {
            fputs(row->label, out);
        }
        fputc('\n', out);
    }
}
