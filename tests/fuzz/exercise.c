#include "fuzz/exercise.h"

#include "base/text.h"
#include "formats/format.h"
#include "formats/read.h"
#include "formats/stat/print.h"
#include "formats/text.h"
#include "model/history.h"
#include "model/merge.h"
#include "support/exports.h"
#include "support/test.h"

void require_clean_lines(const struct buffer *text, const char *what)
{
    for (size_t at = 0, length; at < text->size; at += length + 1) {
        length = strcspn(text->bytes + at, "\t\r\n");
        fuzz_require(text_is_clean(text->bytes + at, length), "%s has the unclean line: %.*s", what,
                     (int)length, text->bytes + at);
    }
}

static void vary(struct query *query, const struct store *store)
{
    query->view = fuzz_choose(VIEW_KIND_COUNT);
    query->event = (uint16_t)fuzz_choose((uint32_t)store->events.count);
    query->hierarchy = fuzz_choose(2);
    query->totals = fuzz_choose(2);
    query->inlines = fuzz_choose(2);
    query->inverted = fuzz_choose(2);
    query->full_names = fuzz_choose(2);
    query->side_by_side = fuzz_choose(2);
    query->order = fuzz_choose(ROW_ORDER_COUNT);
    query->fold_rule = fuzz_choose(FOLD_RULE_COUNT);
    query->annotate_mode = fuzz_choose(ANNOTATE_MODE_COUNT);
    query->page_rows = query->page_columns = fuzz_choose(100);
    query->function = store->functions.items[fuzz_choose((uint32_t)store->functions.count)].key;
    enum sort_key key = fuzz_choose(SORT_KEY_COUNT);
    if (!key_list_has(&query->levels, key))
        query->levels.keys[query->levels.count++] = key;
    if (!fuzz_choose(4))
        string_list_add(&query->filters, fuzz_choose(2) ? "under:a" : "!cpu:1");
    if (!fuzz_choose(4))
        query->window.length = (store->end - store->start) / 2;
}

static void browse(const struct store *store, struct query *query)
{
    SCOPED(view_destroy) struct view *view = view_create(store, query);
    if (!view->rows.count)
        return;
    uint32_t row = fuzz_choose((uint32_t)view->rows.count);
    free(view_exclude_term(view, row));
    map_at(&query->folds, view->rows.items[row].id)->number = FOLD_CHOICE_OPEN;
    if (fuzz_choose(2))
        view_drill_terms(view, row, &query->filters);
}

static void check_output(const struct format *format, const struct buffer *bytes)
{
    if (!format->binary)
        require_clean_lines(bytes, format->name);
    if (strcmp(format->name, "json") == 0) {
        json_error_t error;
        SCOPED(json_decref)
        json_t *json = json_loadb(bytes->bytes, bytes->size, JSON_DECODE_INT_AS_REAL, &error);
        fuzz_require(json, "the JSON is not valid: %s", error.text);
    } else if (format->keeps_query) {
        SCOPED(error_destroy) struct error *error = import_error(bytes->bytes, bytes->size);
        fuzz_require(!error, "ptop cannot read its own snapshot: %s", error->message);
    }
}

static void write_any_format(const struct store *store, const struct query *query)
{
    uint32_t count = 0;
    while (formats[count].name)
        count++;
    const struct format *format = &formats[fuzz_choose(count)];
    struct text_style style = {.shows_modes = true, .graph = {fuzz_choose(GRAPH_FOLDED + 1)}};
    style.graph.order = fuzz_choose(GRAPH_FROM_CALLEES + 1);
    BYTES bytes = {0};
    FILE *out = open_memstream(&bytes.bytes, &bytes.size);
    struct error *error = format->write == text_write ? text_write_styled(out, store, query, &style)
                                                      : format->write(out, store, query);
    fclose(out);
    if (fuzz_succeeds(error))
        check_output(format, &bytes);
}

static void combine(const struct store *store, struct query *query)
{
    const struct merge_input inputs[] = {{store, "old"}, {store, "new", query->window}};
    SCOPED(store_destroy) struct store *both = NULL;
    struct error *error = fuzz_choose(2) ? merge_profiles(inputs, 2, &both)
                                         : merge_for_diff(inputs[0], inputs[1], fuzz_choose(2),
                                                          &both, &query->baseline);
    query->event = 0;
    if (fuzz_succeeds(error))
        write_any_format(both, query);
}

void exercise_counters(const struct counter_log *log)
{
    struct stat_style style = {.table = {fuzz_choose(COUNTER_SPLIT_COUNT)}, .summary = true};
    style.table.no_merge = fuzz_choose(2);
    style.metric_only = !fuzz_choose(4);
    style.json = !fuzz_choose(3);
    style.separator = style.json || fuzz_choose(2) ? NULL : ",";
    if (!log || !log->intervals.count || !counter_log_can_split(log, style.table.split))
        return;
    SCOPED(stat_printer_destroy) struct stat_printer *printer = stat_printer_create(log, &style);
    BYTES text = {0};
    for (size_t i = 0; log->timing == TIMING_INTERVALS && i < log->intervals.count; i++)
        stat_print_interval(printer, &log->intervals.items[i], &text);
    stat_print_totals(printer, &text);
    require_clean_lines(&text, "stat report");
}

void exercise_store(const struct store *store, const struct query *query)
{
    SCOPED_VALUE(query_deinit) struct query varied;
    query_copy(&varied, query);
    if (fuzz_choose(3))
        vary(&varied, store);
    browse(store, &varied);
    SCOPED(store_destroy) struct store *copy = fuzz_choose(4) ? NULL : history_copy(store);
    write_any_format(copy ? copy : store, &varied);
    exercise_counters(store->counters);
    if (!fuzz_choose(4))
        combine(store, &varied);
}

void exercise_profile(struct cursor bytes)
{
    QUERY(query);
    SCOPED(store_destroy) struct store *store = NULL;
    if (fuzz_succeeds(profile_read(bytes.at, bytes.left, "it", &store, &query)))
        exercise_store(store, &query);
}

struct store *small_random_profile(void)
{
    for (uint64_t seed = 0;; seed++) {
        SCOPED(store_destroy) struct store *store = random_profile(seed << 32);
        if (store->stacks.count > 12 && store->stacks.count < 30 && store->frames.count < 20)
            return TAKE(store);
    }
}
