#include "formats/csv.h"

#include "formats/digits.h"
#include "formats/export.h"
#include "model/diff.h"
#include "model/unit.h"

#include <string.h>

static void put_field(FILE *out, const char *clean)
{
    char first = clean[strspn(clean, " ")];
    bool is_formula = first && strchr("=+-@", first);
    /* Spreadsheets in some locales split at semicolons. */
    if (!is_formula && *clean != ' ' && !strpbrk(clean, ",;\"")) {
        fputs(clean, out);
        return;
    }
    fputs(is_formula ? "\"'" : "\"", out);
    for (; *clean; clean++) {
        if (*clean == '"')
            fputc('"', out);
        fputc(*clean, out);
    }
    fputc('"', out);
}

/* Whether a row can be a part of another, which a sum over a column must mind. */
static bool is_nested(const struct view *view)
{
    return view->query.hierarchy || view->query.fold_rule != FOLD_LEVELS || view->query.folds.count;
}

static void put_header(FILE *out, const struct view *view)
{
    fputs("event", out);
    for (size_t i = 0; i < view->keys.count; i++)
        fprintf(out, ",%s", sort_keys[view->keys.keys[i]].name);
    fputs(is_nested(view) ? ",caller,depth" : "", out);
    fputs(view->diff ? ",old,new,delta,significant\n" : ",samples,self,total,percent\n", out);
}

/* A row has its ancestors' keys too, so that each line stands by itself. */
static const char *key_text(const struct view *view, const struct row *row, enum sort_key key)
{
    for (;; row = &view->rows.items[row->parent]) {
        for (size_t i = 0; row->kind == ROW_KEYS && i < row->key_count; i++)
            if (row->keys[i].key == key)
                return row->keys[i].text;
        if (row->parent == ROW_NONE)
            return "";
    }
}

static void put_values(FILE *out, const struct view *view, size_t index, unsigned decimals)
{
    const struct row *row = &view->rows.items[index];
    const struct change *change = view->diff ? &view->diff->changes.items[index] : NULL;
    put_period(out, ",", change ? change->old : row->samples, change ? decimals : 0);
    put_period(out, ",", row->self, decimals);
    if (change) {
        put_delta(out, ",", *change, decimals);
        fputs(change->significant ? ",true\n" : ",false\n", out);
        return;
    }
    put_period(out, ",", row->total, decimals);
    fputc(',', out);
    fputs(fixed_text(view_percent(view, row->self), 4).text, out);
    fputc('\n', out);
}

static void put_rows(FILE *out, const struct view *view)
{
    unsigned decimals = unit_decimals(view_unit(view));
    for (size_t index = 0; index < view->rows.count; index++) {
        const struct row *row = &view->rows.items[index];
        put_field(out, view->events.items[view->query.event].name);
        for (size_t i = 0; i < view->keys.count; i++) {
            fputc(',', out);
            put_field(out, key_text(view, row, view->keys.keys[i]));
        }
        if (is_nested(view)) {
            fputc(',', out);
            put_field(out, row->kind == ROW_KEYS ? "" : row->label);
            put_period(out, ",", row->depth, 0);
        }
        put_values(out, view, index, decimals);
    }
}

struct error *csv_write(FILE *out, const struct store *store, const struct query *query)
{
    struct query with_totals = *query;
    with_totals.totals = true;
    /* The other views have no columns of keys, so the table stands in for them. */
    if (!query_is_table(query)) {
        with_totals.view = VIEW_TREE;
        with_totals.fold_rule = FOLD_LEVELS;
        with_totals.folds = (struct map){0};
    }
    uint16_t first, end;
    export_events(store, query, &first, &end);
    for (uint16_t event = first; event < end; event++) {
        SCOPED(view_destroy) struct view *view = export_view_as_shown(store, &with_totals, event);
        if (event == first)
            put_header(out, view);
        put_rows(out, view);
    }
    return NULL;
}
