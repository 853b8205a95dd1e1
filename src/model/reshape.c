#include "model/reshape.h"

#include "model/term.h"

enum verdict { VERDICT_NONE, VERDICT_NO, VERDICT_YES };

struct pattern {
    bool is_set;
    struct term term;
    VEC(uint8_t) by_function;
};

struct outcome {
    stack_id stack; /* STACK_ROOT until it is known */
    string_id parent;
};

struct reshaper {
    struct reshape_rules rules;
    struct pattern ignored, parent;
    VEC(struct outcome) by_stack;
    VEC(frame_id) frames;
};

static struct error *compile(struct pattern *pattern, const char *regex)
{
    if (!regex)
        return NULL;
    SCOPED(free) char *term = xasprintf("sym:/%s/", *regex ? regex : "^");
    pattern->is_set = true;
    return term_parse(&pattern->term, term);
}

struct error *reshaper_create(const struct reshape_rules *rules, struct reshaper **out)
{
    *out = NULL;
    if (!rules->max_stack && !rules->ignore_callees && !rules->parent && !rules->time_quantum)
        return NULL;
    SCOPED(reshaper_destroy) struct reshaper *reshaper = xcalloc(1, sizeof *reshaper);
    reshaper->rules = *rules;
    TRY(error_context(compile(&reshaper->ignored, rules->ignore_callees), "--ignore-callees"));
    TRY(error_context(compile(&reshaper->parent, rules->parent), "--parent"));
    *out = TAKE(reshaper);
    return NULL;
}

void reshaper_destroy(struct reshaper *reshaper)
{
    term_deinit(&reshaper->ignored.term);
    term_deinit(&reshaper->parent.term);
    VEC_FREE(&reshaper->ignored.by_function);
    VEC_FREE(&reshaper->parent.by_function);
    VEC_FREE(&reshaper->by_stack);
    VEC_FREE(&reshaper->frames);
    free(reshaper);
}

static bool matches(struct pattern *pattern, const struct store *store, frame_id frame)
{
    if (!pattern->is_set || frame == FRAME_TRUNCATED)
        return false;
    function_id function = store->frames.items[frame].function;
    VEC_EXTEND(&pattern->by_function, (size_t)function + 1);
    uint8_t *verdict = &pattern->by_function.items[function];
    if (!*verdict) {
        struct sample_point point = {store, NULL, {.function = function}};
        struct key_value name = sort_key_value(SORT_SYMBOL, &point, NULL);
        *verdict = term_matches(&pattern->term, &name) ? VERDICT_YES : VERDICT_NO;
    }
    return *verdict == VERDICT_YES;
}

static struct outcome work_out(struct reshaper *reshaper, struct store *store, stack_id stack)
{
    struct outcome outcome = {stack};
    uint64_t most = reshaper->rules.max_stack ? reshaper->rules.max_stack : UINT64_MAX;
    size_t first = 0;
    reshaper->frames.count = 0;
    for (; stack && reshaper->frames.count < most; stack = store->stacks.items[stack].parent) {
        frame_id frame = store->stacks.items[stack].frame;
        if (!outcome.parent && matches(&reshaper->parent, store, frame))
            outcome.parent = store_string(
                store, store_function_name(store, store->frames.items[frame].function, false));
        size_t depth = VEC_PUSH(&reshaper->frames, frame);
        if (matches(&reshaper->ignored, store, frame)) {
            outcome.stack = stack;
            first = depth;
        }
    }
    if (reshaper->parent.is_set && !outcome.parent)
        outcome.parent = store_string(store, PARENT_OTHER);
    if (stack) {
        outcome.stack = store_stack(store, STACK_ROOT, FRAME_TRUNCATED);
        for (size_t depth = reshaper->frames.count; depth-- > first;)
            outcome.stack = store_stack(store, outcome.stack, reshaper->frames.items[depth]);
    }
    return outcome;
}

uint32_t reshape_time(const struct reshaper *reshaper, struct store *store, uint64_t time,
                      uint32_t extra)
{
    uint64_t quantum = reshaper->rules.time_quantum;
    if (!quantum)
        return extra;
    struct extra timed = store->extras.items[extra];
    timed.numbers[EXTRA_TIME] = time - time % quantum + 1;
    return store_extra(store, timed);
}

void reshape_stack(struct reshaper *reshaper, struct store *store, struct cell *cell)
{
    VEC_EXTEND(&reshaper->by_stack, (size_t)cell->stack + 1);
    struct outcome *outcome = &reshaper->by_stack.items[cell->stack];
    if (!outcome->stack)
        *outcome = work_out(reshaper, store, cell->stack);
    cell->stack = outcome->stack;
    if (!outcome->parent)
        return;
    struct extra extra = store->extras.items[cell->extra];
    extra.texts[EXTRA_PARENT] = outcome->parent;
    cell->extra = store_extra(store, extra);
}

void reshape_store(struct reshaper *reshaper, struct store *store)
{
    VEC_FOR_EACH (slice, &store->slices) {
        VEC_FOR_EACH (cell, &slice->cells) {
            reshape_stack(reshaper, store, cell);
            cell->extra =
                reshape_time(reshaper, store, store->clock_origin + slice->start, cell->extra);
        }
    }
}
