#include "model/views/annotate/sites.h"

#define NO_CALLEE UINT32_MAX
/* Marks a stack that ends in the function; the other bits are its passage. */
#define AT_SITE (UINT32_C(1) << 31)

struct tracer {
    struct sites *sites;
    struct map known; /* passages, by the hash of their three ids */
};

static uint32_t extend(struct tracer *tracer, uint32_t before, uint32_t site, function_id callee)
{
    struct sites *sites = tracer->sites;
    union map_value *known =
        map_at(&tracer->known, hash_pair((uint64_t)before << 32 | site, callee));
    if (!known->number) {
        /* Recursion repeats calls, and a passage has each only once. */
        const struct passage *passages = sites->passages.items;
        uint32_t same = before;
        while (same && (passages[same].site != site || passages[same].callee != callee))
            same = passages[same].before;
        known->number = same ? before : VEC_PUSH(&sites->passages, {before, site, callee});
    }
    return (uint32_t)known->number;
}

static void trace(struct sites *sites, const struct store *store, const struct selection *selection,
                  const uint32_t *site_of)
{
    const struct stack *stacks = store->stacks.items;
    struct tracer tracer = {sites};
    SCOPED(free) uint32_t *states = xcalloc(store->stacks.count, sizeof *states);
    for (stack_id id = 1; id < store->stacks.count; id++) {
        __builtin_prefetch(&states[walk_parent_ahead(stacks, id, store->stacks.count)]);
        uint32_t state = states[stacks[id].parent];
        if (state & AT_SITE)
            state = extend(&tracer, state & ~AT_SITE, site_of[stacks[stacks[id].parent].frame] - 1,
                           store->frames.items[stacks[id].frame].function);
        states[id] = state | (site_of[stacks[id].frame] ? AT_SITE : 0);
    }
    VEC_FOR_EACH (selected, &selection->cells) {
        const struct cell *cell = *selected;
        uint32_t state = states[cell->stack];
        if (state & AT_SITE) {
            uint32_t index = site_of[stacks[cell->stack].frame] - 1;
            sites->list.items[index].samples += cell->samples;
            sites->list.items[index].self += cell->period;
            state = extend(&tracer, state & ~AT_SITE, index, NO_CALLEE);
        }
        sites->passages.items[state].period += cell->period;
    }
    sites->passages.items[0].period = 0;
    map_deinit(&tracer.known);
}

static void weigh(struct sites *sites)
{
    SCOPED(free) uint64_t *through = xcalloc(sites->passages.count, sizeof *through);
    SCOPED(free) uint64_t *largest = xcalloc(sites->list.count, sizeof *largest);
    SCOPED_VALUE(map_deinit) struct map calls = {0};
    for (size_t id = sites->passages.count - 1; id > 0; id--) {
        const struct passage *passage = &sites->passages.items[id];
        struct site *site = &sites->list.items[passage->site];
        sites->total += passage->period;
        through[id] += passage->period;
        through[passage->before] += through[id];
        site->weight += MIN(through[id], UINT64_MAX - site->weight);
        if (passage->callee == NO_CALLEE || !through[id])
            continue;
        uint64_t *call = &map_at(&calls, (uint64_t)passage->site << 32 | passage->callee)->number;
        if ((*call += through[id]) > largest[passage->site]) {
            largest[passage->site] = *call;
            site->callee = passage->callee;
        }
    }
}

static void locate(struct site *site, const struct store *store)
{
    const struct frame *frame = &store->frames.items[site->frame];
    const struct stored_listing *listing = site->listing = listing_of_frame(store, frame);
    if (listing && listing->instructions.count) {
        uint32_t index = listing_instruction_at(listing, frame->offset - listing->start);
        site->instruction = &listing->instructions.items[index];
        site->inner = site->instruction->inner;
        site->own = site->instruction->own;
        site->inlined = site->instruction->inlined;
    } else {
        const struct location *location = &store->locations.items[frame->location];
        site->inner = (struct source_place){location->file, location->line};
        if (location->outer)
            site->inlined = store->functions.items[location->function].short_name;
        while (location->outer)
            location = &store->locations.items[location->outer];
        site->own = (struct source_place){location->file, location->line};
    }
}

void sites_init(struct sites *sites, const struct store *store, const struct selection *selection,
                uint64_t function)
{
    *sites = (struct sites){0};
    VEC_EXTEND(&sites->passages, 1);
    SCOPED(free) uint32_t *site_of = xcalloc(store->frames.count, sizeof *site_of); /* plus one */
    for (frame_id id = 0; id < store->frames.count; id++)
        if (store->functions.items[store->frames.items[id].function].key == function)
            site_of[id] = (uint32_t)VEC_PUSH(&sites->list, {id}) + 1;
    if (!sites->list.count)
        return;
    trace(sites, store, selection, site_of);
    weigh(sites);
    VEC_FOR_EACH (site, &sites->list) {
        sites->samples += site->samples;
        sites->self += site->self;
        site->row = ROW_NONE;
        locate(site, store);
    }
}

void sites_deinit(struct sites *sites)
{
    VEC_FREE(&sites->list);
    VEC_FREE(&sites->passages);
}

void sites_sum_into_rows(const struct sites *sites, struct view *view)
{
    struct row *rows = view->rows.items;
    VEC_FOR_EACH (site, &sites->list) {
        for (uint32_t row = site->row; row != ROW_NONE; row = rows[row].parent) {
            rows[row].samples += site->samples;
            rows[row].self += site->self;
        }
    }
    const struct passage *passages = sites->passages.items;
    SCOPED(free) uint32_t *last_counted = xcalloc(view->rows.count, sizeof *last_counted);
    for (uint32_t id = 1; id < sites->passages.count; id++) {
        for (uint32_t call = id; call && passages[id].period; call = passages[call].before) {
            for (uint32_t row = sites->list.items[passages[call].site].row;
                 row != ROW_NONE && last_counted[row] != id; row = rows[row].parent) {
                last_counted[row] = id;
                rows[row].total += passages[id].period;
            }
        }
    }
}
