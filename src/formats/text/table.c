#include "formats/text/table.h"

#include "formats/digits.h"
#include "formats/text/graph.h"
#include "model/unit.h"

#include <string.h>

enum {
    LEVEL_INDENT = 3,
    MOST_INDENTED_LEVELS = 64,
    WIDEST_PADDING = 80,
    FLUSH_SIZE = 1 << 16,
};

struct column {
    struct text_field field;
    const char *heading;
    size_t width; /* of one event's value */
    bool is_cut;  /* to its width */
};

struct side {
    const struct view *view;
    struct map rows;   /* by id, unless it is the first */
    struct map system; /* by row id: the period in the kernel */
};

/* A row that any of the views has. */
struct line {
    const struct row *row;
    bool is_leaders;
    uint32_t parent, first_child, last_child, next_sibling; /* or 0 */
};

struct table {
    const struct text_style *style;
    const struct view *view; /* the first */
    VEC(struct side) sides;
    VEC(struct column) columns;
    VEC(struct line) lines; /* the first stands above the others */
    bool nested;            /* one key a row, indented by depth */
    size_t indent;          /* of the deepest row */
    struct buffer cell, text;
};

static void table_deinit(struct table *table)
{
    VEC_FOR_EACH (side, &table->sides) {
        map_deinit(&side->rows);
        map_deinit(&side->system);
    }
    VEC_FREE(&table->sides);
    VEC_FREE(&table->columns);
    VEC_FREE(&table->lines);
    buffer_deinit(&table->cell);
    buffer_deinit(&table->text);
}

static struct number_text percent_text(const struct view *view, uint64_t period)
{
    struct number_text text = fixed_text(view_percent(view, period), 2);
    text.text[strlen(text.text)] = '%';
    return text;
}

static struct number_text count_text(uint64_t count)
{
    struct number_text text;
    snprintf(text.text, sizeof text.text, "%ju", (uintmax_t)count);
    return text;
}

static struct number_text change_value(const struct view *view, const struct row *row,
                                       enum text_value value)
{
    struct change change = view->diff->changes.items[row - view->rows.items];
    if (value == VALUE_CHANGE)
        return change_text(change);
    if (value != VALUE_VERDICT)
        return unit_amount(value == VALUE_OLD ? change.old : change.new, view_unit(view));
    if (!change.significant)
        return (struct number_text){"noise"};
    return change.new > change.old ? (struct number_text){"MORE"} : (struct number_text){"LESS"};
}

static struct number_text value_text(const struct side *side, const struct row *row,
                                     enum text_value value)
{
    const struct view *view = side->view;
    switch (value) {
    case VALUE_CHILDREN:
        return percent_text(view, MAX(row->total, row->self));
    case VALUE_SELF:
        return percent_text(view, row->self);
    case VALUE_SYSTEM:
    case VALUE_USER: {
        const union map_value *entry = map_find(&side->system, row->id);
        uint64_t system = entry ? entry->number : 0;
        return percent_text(view, value == VALUE_SYSTEM ? system : row->self - system);
    }
    case VALUE_SAMPLES:
        return count_text(row->samples);
    case VALUE_PERIOD:
        return count_text(row->self / unit_scale(unit_decimals(view_unit(view))));
    default:
        return change_value(view, row, value);
    }
}

static void split_by_mode(struct side *side, const struct store *store, bool nested)
{
    const struct view *view = side->view;
    SCOPED_VALUE(selection_deinit) struct selection selection;
    selection_init(&selection, store, &view->query);
    VEC_FOR_EACH (cell, &selection.cells) {
        struct sample_point point = {store, *cell,
                                     walk_start(store, (*cell)->stack, view->query.inlines)};
        object_id object = store->functions.items[point.code.function].object;
        if (store->objects.items[object].kind != CODE_KERNEL)
            continue;
        uint64_t ids[SORT_KEY_COUNT];
        key_list_identify(&view->keys, &point, nested, ids);
        for (size_t i = 0; i < view->keys.count; i++)
            map_at(&side->system, ids[i])->number += (*cell)->period;
    }
}

/* In characters. */
static size_t text_width(const char *text)
{
    size_t width = 0;
    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

/* Valid until the next call. */
static const char *key_text(struct table *table, const struct row *row, const struct key_value *key)
{
    bool is_symbol =
        key->key == SORT_SYMBOL || key->key == SORT_SYMBOL_FROM || key->key == SORT_SYMBOL_TO;
    bool has_detail = sort_keys[key->key].traits & KEY_IS_NUMBER && *key->detail;
    if (!is_symbol && !has_detail)
        return key->text;
    bool in_kernel = key->key == SORT_SYMBOL_TO ? key->in_kernel : row->code == CODE_KERNEL;
    struct buffer *cell = &table->cell;
    buffer_truncate(cell, 0);
    buffer_add_text(cell, !is_symbol ? key->text : in_kernel ? "[k] " : "[.] ");
    buffer_add_text(cell, is_symbol ? key->text : ":");
    buffer_add_text(cell, is_symbol ? "" : key->detail);
    return buffer_text(cell);
}

static const struct key_value *key_of(const struct row *row, unsigned key)
{
    for (size_t i = 0; i < row->key_count; i++)
        if (row->keys[i].key == key)
            return &row->keys[i];
    return NULL;
}

static struct text_fields choose_fields(const struct table *table)
{
    const struct text_style *style = table->style;
    const struct view *view = table->view;
    bool is_usual = !style->fields.count || style->fields.extends || view->diff;
    bool is_wanted[VALUE_COUNT] = {
        [VALUE_CHILDREN] = view->has_totals,    [VALUE_SELF] = !view->diff,
        [VALUE_SYSTEM] = style->shows_modes,    [VALUE_USER] = style->shows_modes,
        [VALUE_SAMPLES] = style->shows_samples, [VALUE_PERIOD] = style->shows_period,
    };
    struct text_fields fields = {0};
    for (unsigned value = 0; is_usual && value < VALUE_COUNT; value++)
        if (is_wanted[value] || (view->diff && value >= VALUE_OLD))
            text_fields_add(&fields, (struct text_field){false, value});
    for (size_t i = 0; i < style->fields.count; i++) {
        struct text_field field = style->fields.items[i];
        if (!field.is_key || (!is_usual && !table->nested && key_list_has(&view->keys, field.id)))
            text_fields_add(&fields, field);
    }
    for (size_t i = 0; i < view->keys.count; i++)
        text_fields_add(&fields, (struct text_field){true, view->keys.keys[i]});
    return fields;
}

/* Sorting has scattered the keys of the rows, and their texts. */
static void prefetch_after(const struct table *table, size_t line)
{
    enum { AHEAD = 8 };
    if (line + (size_t)2 * AHEAD >= table->lines.count)
        return;
    const struct row *far = table->lines.items[line + (size_t)2 * AHEAD].row;
    for (size_t i = 0; i < far->key_count; i++)
        __builtin_prefetch(&far->keys[i]);
    __builtin_prefetch(table->lines.items[line + AHEAD].row->label);
}

static void add_columns(struct table *table)
{
#define AS_COLUMN(id, name, heading, width) {{false, VALUE_##id}, heading, width},
    static const struct column values[] = {TEXT_VALUES(AS_COLUMN)};
    struct text_fields fields = choose_fields(table);
    for (size_t i = 0; i < fields.count; i++) {
        struct text_field field = fields.items[i];
        struct column column =
            field.is_key ? (struct column){field, sort_keys[field.id].heading} : values[field.id];
        if (!field.is_key && field.id == VALUE_SELF && table->view->has_totals)
            column.heading = "Self";
        column.width = MAX(column.width, strlen(column.heading));
        column.is_cut = table->style->widths[i];
        /* The last column needs no padding, and one long name must not widen every line. */
        bool is_padded = field.is_key && !table->nested && i + 1 < fields.count;
        for (size_t at = 1; is_padded && at < table->lines.count; at++) {
            const struct row *row = table->lines.items[at].row;
            prefetch_after(table, at);
            const struct key_value *key = row->kind == ROW_KEYS ? key_of(row, field.id) : NULL;
            size_t width = key ? text_width(key_text(table, row, key)) : 0;
            column.width = MAX(column.width, MIN(width, WIDEST_PADDING));
        }
        column.width = column.is_cut ? table->style->widths[i] : column.width;
        VEC_PUSH(&table->columns, column);
    }
}

/* The first view gives the order. What only the others have follows, at each level. */
static void add_lines(struct table *table)
{
    SCOPED_VALUE(map_deinit) struct map by_id = {0};
    VEC_EXTEND(&table->lines, 1);
    VEC_FOR_EACH (side, &table->sides) {
        const struct row *rows = side->view->rows.items;
        bool is_leaders = side == table->sides.items;
        VEC_FOR_EACH (row, &side->view->rows) {
            if (!is_leaders)
                map_at(&side->rows, row->id)->pointer = row;
            if (!is_leaders && map_find(&by_id, row->id))
                continue;
            uint32_t parent = row->parent == ROW_NONE ? 0
                              : is_leaders            ? row->parent + 1
                                           : (uint32_t)map_at(&by_id, rows[row->parent].id)->number;
            uint32_t index = (uint32_t)VEC_PUSH(&table->lines, {row, is_leaders, parent});
            struct line *lines = table->lines.items, *above = &lines[parent];
            *(above->last_child ? &lines[above->last_child].next_sibling : &above->first_child) =
                index;
            above->last_child = index;
            if (table->sides.count > 1)
                map_at(&by_id, row->id)->number = index;
        }
    }
}

static void repeat(struct buffer *out, char c, size_t count)
{
    memset(buffer_extend(out, count), c, count);
}

static void add_right(struct buffer *out, const char *text, size_t width)
{
    size_t length = strlen(text);
    repeat(out, ' ', width - MIN(length, width));
    buffer_add(out, text, length);
}

static void add_key(struct table *table, const struct column *column, const char *text)
{
    struct buffer *out = &table->text;
    const char *separator = table->style->separator;
    size_t start = out->size, width = 0, length = 0;
    bool is_padded = !separator && !table->nested && column != &VEC_LAST(&table->columns);
    if (!is_padded && !column->is_cut)
        length = strlen(text);
    for (; text[length]; length++)
        if ((text[length] & 0xc0) != 0x80 && width++ == column->width && column->is_cut)
            break;
    buffer_add(out, text, length);
    if (is_padded)
        repeat(out, ' ', column->width - MIN(width, column->width));
    /* As in perf, so that a field never holds the separator. */
    for (char *at = out->bytes + start; separator && *separator && (at = strstr(at, separator));
         at++)
        *at = *separator == '.' ? '_' : '.';
}

static void add_gap(struct table *table, bool is_first, const char *usual)
{
    const char *separator = table->style->separator;
    buffer_add_text(&table->text, !separator ? usual : is_first ? "" : separator);
}

static void add_headings(struct table *table, bool as_dots)
{
    struct buffer *out = &table->text;
    const char *separator = table->style->separator;
    buffer_add_text(out, "# ");
    repeat(out, as_dots ? '.' : ' ', separator ? 0 : table->indent);
    VEC_FOR_EACH (column, &table->columns) {
        bool is_first = column == table->columns.items;
        bool joins = table->nested && !is_first && column[-1].field.is_key;
        add_gap(table, is_first, is_first ? "" : !joins ? "  " : as_dots ? "..." : " / ");
        size_t copies = column->field.is_key ? 1 : table->sides.count;
        if (as_dots)
            repeat(out, '.', copies * column->width);
        else if (column->field.is_key)
            add_key(table, column, column->heading);
        else
            add_right(out, column->heading, separator ? 0 : copies * column->width);
        while (separator && --copies)
            buffer_printf(out, "%s%s", separator, column->heading);
    }
    buffer_add_text(out, as_dots ? "\n#\n" : "\n");
}

/* NULL where that event has no such row. */
static const struct row *row_on_side(const struct table *table, const struct side *side,
                                     const struct line *line)
{
    assert(line->row);
    if (side != table->sides.items)
        return map_pointer(&side->rows, line->row->id);
    return line->is_leaders ? line->row : NULL;
}

static void add_values(struct table *table, const struct column *column, const struct line *line)
{
    static const struct row nothing;
    const char *separator = table->style->separator;
    VEC_FOR_EACH (side, &table->sides) {
        bool is_first = side == table->sides.items;
        const struct row *row = row_on_side(table, side, line);
        struct number_text value = value_text(side, row ? row : &nothing, column->field.id);
        if (!is_first)
            add_gap(table, false, strlen(value.text) < column->width ? "" : " ");
        add_right(&table->text, value.text, separator ? 0 : column->width);
    }
}

static void add_line(struct table *table, const struct line *line)
{
    const struct row *row = line->row;
    struct buffer *out = &table->text;
    bool is_spaced = !table->style->separator, has_key = false;
    repeat(out, ' ', is_spaced ? (size_t)MIN(row->depth, MOST_INDENTED_LEVELS) * LEVEL_INDENT : 0);
    VEC_FOR_EACH (column, &table->columns) {
        bool is_first = column == table->columns.items;
        if (!column->field.is_key) {
            add_gap(table, is_first, "  ");
            add_values(table, column, line);
            continue;
        }
        repeat(out, ' ', is_spaced && !has_key ? table->indent : 0);
        const struct key_value *key = row->kind == ROW_KEYS ? key_of(row, column->field.id) : NULL;
        if (key || !is_spaced)
            add_gap(table, is_first, "  ");
        if (key)
            add_key(table, column, key_text(table, row, key));
        else if (row->kind != ROW_KEYS && !has_key)
            buffer_printf(out, "  %s%s%s", row->kind == ROW_CALLER ? "<- " : "", row->label,
                          row->inlined ? " (inlined)" : "");
        has_key = true;
    }
    buffer_add_char(out, '\n');
}

static void flush(struct table *table, FILE *out)
{
    fwrite(buffer_text(&table->text), 1, table->text.size, out);
    buffer_truncate(&table->text, 0);
}

static bool is_large_enough(const struct table *table, const struct line *line, double limit)
{
    bool is_large = table->sides.count == 1;
    VEC_FOR_EACH (side, &table->sides) {
        const struct row *row = row_on_side(table, side, line);
        is_large |= row && view_percent(side->view, row_weight(row)) >= limit;
    }
    return is_large;
}

void text_table_write(FILE *out, const struct store *store, const struct view *const *views,
                      size_t view_count, const struct text_style *style, double percent_limit)
{
    const struct view *view = views[0];
    SCOPED_VALUE(table_deinit) struct table table = {style, view};
    table.nested = view->query.hierarchy && view->query.view == VIEW_TREE;
    table.indent = table.nested ? (MAX(view->keys.count, 1) - 1) * LEVEL_INDENT : 0;
    for (size_t i = 0; i < view_count; i++)
        VEC_PUSH(&table.sides, {views[i]});
    add_lines(&table);
    add_columns(&table);
    for (size_t i = 0; text_style_shows_modes(style) && i < view_count; i++)
        split_by_mode(&table.sides.items[i], store, table.nested);

    if (!style->is_quiet)
        add_headings(&table, false);
    if (!style->is_quiet && !style->separator)
        add_headings(&table, true);
    SCOPED_VALUE(graph_printer_deinit) struct graph_printer graphs;
    graph_printer_init(&graphs, store, view, &style->graph);
    const struct line *lines = table.lines.items;
    for (uint32_t at = lines[0].first_child; at;) {
        prefetch_after(&table, at);
        if (is_large_enough(&table, &lines[at], percent_limit)) {
            add_line(&table, &lines[at]);
            if (lines[at].is_leaders)
                graph_print(&graphs, lines[at].row, &table.text);
        }
        if (table.text.size >= FLUSH_SIZE)
            flush(&table, out);
        uint32_t next = lines[at].first_child;
        for (; !next && at; at = lines[at].parent)
            next = lines[at].next_sibling;
        at = next;
    }
    buffer_add_char(&table.text, '\n');
    flush(&table, out);
}
