/* In depth-first order, a stack adds all that is under it to its row, unless it lies under an
 * earlier stack of that row. That takes one pass with no branch in it for each group of cells. */
#include "model/views/totals_scan.h"

#include "model/stack_order.h"
#include "model/views/leaves.h"

/* What following a cell's stack costs, counted in stacks scanned; and how many more a cell has. */
enum { COST_OF_STEP = 8, STEPS_A_CELL = 8, MOST_GROUPS = COST_OF_STEP };
enum { BATCH = 256 }; /* of loads that need not wait for each other */
enum { RANK_BLOCK = 128 };

/* Functions that the keys down to one level do not tell apart are a class. Class 0 is no row's. */
struct level {
    size_t key_count;
    uint32_t *classes;          /* by frame */
    VEC(function_id) functions; /* one of each class */
};

static struct level plan_level(const struct tree *tree, size_t key_count)
{
    const struct store *store = tree->store;
    const enum sort_key *keys = tree->view->keys.keys;
    struct level level = {key_count, xreallocarray(NULL, store->frames.count, sizeof(uint32_t))};
    VEC_PUSH(&level.functions, FUNCTION_TRUNCATED);
    SCOPED(free) uint32_t *by_function = xcalloc(store->functions.count, sizeof *by_function);
    SCOPED(vec) VEC(uint64_t) hashes = {0};
    VEC_PUSH(&hashes, 0);
    SCOPED_VALUE(id_index_deinit) struct id_index index = {0};
    id_index_reserve(&index, store->functions.count);
    for (function_id id = 0; id < store->functions.count; id++) {
        struct sample_point point = {store, NULL, {.function = id}};
        uint64_t hash = 0;
        for (size_t i = 0; i < key_count; i++)
            if (sort_keys[keys[i]].traits & KEY_OF_CODE)
                hash = hash_pair(hash, sort_keys[keys[i]].identify(&point));
        ID_INDEX_FOR_EACH (known, &index, hash)
            by_function[id] = hashes.items[known] == hash ? known : by_function[id];
        if (!by_function[id] && id != FUNCTION_TRUNCATED) {
            by_function[id] = (uint32_t)VEC_PUSH(&level.functions, id);
            VEC_PUSH(&hashes, hash);
            id_index_add(&index, hash, by_function[id]);
        }
    }
    for (frame_id id = 0; id < store->frames.count; id++)
        level.classes[id] = by_function[store->frames.items[id].function];
    return level;
}

struct class_sum {
    uint64_t total, end;
};

struct totals_scan {
    const struct selection *selection;
    const struct stack_order *order;
    bool nested;
    uint8_t *groups; /* by cell */
    size_t group_count, level_count;
    const struct cell *examples[MOST_GROUPS];
    struct level levels[SORT_KEY_COUNT];
    struct class_sum *sums[MOST_GROUPS][SORT_KEY_COUNT]; /* by group, level and class */
};

static void add_sums(struct tree *tree, bool nested, const struct level *level,
                     const struct cell *of_group, const struct class_sum *sums)
{
    for (size_t number = 1; number < level->functions.count;) {
        struct sample_point points[BATCH];
        uint64_t totals[BATCH];
        size_t count = 0;
        for (; count < BATCH && number < level->functions.count; number++) {
            points[count] =
                (struct sample_point){tree->store, of_group, {0, level->functions.items[number]}};
            totals[count] = sums[number].total;
            count += sums[number].total != 0;
        }
        node_id nodes[BATCH];
        leaves_of_points(tree, points, count, nested, nodes);
        for (size_t i = 0; i < count; i++) {
            for (size_t depth = tree->view->keys.count; depth > level->key_count; depth--)
                nodes[i] = tree_node(tree, nodes[i])->parent;
            tree_node(tree, nodes[i])->total += totals[i];
        }
    }
}

/* A stack that has samples of the group under it. */
struct subtree {
    uint32_t start, end;
    frame_id frame;
    uint64_t period;
};

static void add_subtrees(const struct level *level, const struct subtree *subtrees, size_t count,
                         struct class_sum *sums)
{
    struct class_sum *own[BATCH];
    for (size_t i = 0; i < count; i++) {
        own[i] = &sums[level->classes[subtrees[i].frame]];
        __builtin_prefetch(own[i]);
    }
    for (size_t i = 0; i < count; i++) {
        own[i]->total += subtrees[i].period & -(uint64_t)(subtrees[i].start >= own[i]->end);
        own[i]->end = MAX(own[i]->end, subtrees[i].end);
    }
}

/* A group's period before each position. Most positions have no cell, so the sums stand by rank
 * among those that have, which takes far less memory than one for each position. */
struct running_sums {
    uint32_t *block_ranks;
    uint8_t *ranks; /* by position, from the start of its block */
    uint64_t *before;
};

static void running_sums_deinit(struct running_sums *sums)
{
    free(sums->block_ranks);
    free(sums->ranks);
    free(sums->before);
}

static uint32_t rank_of(struct running_sums sums, uint32_t position)
{
    return sums.block_ranks[position / RANK_BLOCK] + sums.ranks[position];
}

/* Turns marks into ranks, and returns their number. */
static size_t rank_marks(struct running_sums sums, size_t block_count)
{
    uint32_t count = 0;
    for (size_t block = 0; block < block_count; block++) {
        uint8_t *ranks = &sums.ranks[block * RANK_BLOCK], rank = 0;
        for (size_t i = 0; i < RANK_BLOCK; i++) {
            uint8_t mark = ranks[i];
            ranks[i] = rank;
            rank += mark;
        }
        sums.block_ranks[block] = count;
        count += rank;
    }
    return count;
}

static struct running_sums sum_group(const struct totals_scan *scan, size_t group)
{
    const struct cell *const *cells = scan->selection->cells.items;
    size_t cell_count = scan->selection->cells.count, count = 0;
    size_t block_count = scan->order->count / RANK_BLOCK + 1;
    struct running_sums sums = {xcalloc(block_count, sizeof(uint32_t)),
                                xcalloc(block_count, RANK_BLOCK)};
    SCOPED(free) uint32_t *own = xreallocarray(NULL, cell_count, sizeof *own);
    for (uint32_t at = 0; at < cell_count; at++) {
        own[count] = at;
        count += scan->groups[at] == group;
    }
    /* In short loops, so that their loads do not wait for each other. */
    SCOPED(free) uint32_t *places = xreallocarray(NULL, count, sizeof *places);
    for (size_t i = 0; i < count; i++)
        places[i] = scan->order->positions[cells[own[i]]->stack];
    for (size_t i = 0; i < count; i++)
        sums.ranks[places[i]] = 1;
    size_t rank_count = rank_marks(sums, block_count);
    for (size_t i = 0; i < count; i++)
        places[i] = rank_of(sums, places[i]);
    sums.before = xcalloc(rank_count + 1, sizeof *sums.before);
    for (size_t i = 0; i < count; i++)
        sums.before[places[i] + 1] += cells[own[i]]->period;
    for (uint64_t rank = 0, running = 0; rank <= rank_count; rank++)
        sums.before[rank] = running += sums.before[rank];
    return sums;
}

size_t totals_scan_job_count(const struct totals_scan *scan)
{
    return scan->group_count;
}

void totals_scan_do_job(struct totals_scan *scan, size_t job)
{
    const struct ordered_stack *stacks = scan->order->stacks;
    uint32_t end = (uint32_t)scan->order->count;
    SCOPED_VALUE(running_sums_deinit) struct running_sums running = sum_group(scan, job);
    struct class_sum **sums = scan->sums[job];
    for (size_t i = 0; i < scan->level_count; i++)
        sums[i] = xcalloc(scan->levels[i].functions.count, sizeof *sums[i]);
    for (uint32_t at = 1; at < end;) {
        struct subtree subtrees[BATCH];
        size_t count = 0;
        for (; count < BATCH && at < end; at++) {
            uint64_t period = running.before[rank_of(running, stacks[at].end)] -
                              running.before[rank_of(running, at)];
            subtrees[count] = (struct subtree){at, stacks[at].end, stacks[at].frame, period};
            count += period != 0;
        }
        for (size_t i = 0; i < scan->level_count; i++)
            add_subtrees(&scan->levels[i], subtrees, count, sums[i]);
    }
}

/* Returns the number of groups, or stops at the first that is more than `most`. */
static size_t find_groups(const struct tree *tree, size_t most, uint8_t *numbers,
                          const struct cell **examples)
{
    SCOPED_VALUE(groups_deinit) struct groups groups;
    groups_init(&groups, tree);
    size_t count = 0;
    for (size_t at = 0; at < tree->selection->cells.count; at++) {
        uint32_t number = groups_number(&groups, tree->selection->cells.items[at]);
        count = MAX(count, number + 1UL);
        if (count > most)
            break;
        numbers[at] = (uint8_t)number;
        examples[number] = tree->selection->cells.items[at];
    }
    return count;
}

struct totals_scan *totals_scan_create(const struct tree *tree, bool nested)
{
    const struct key_list *keys = &tree->view->keys;
    unsigned traits = key_list_traits(keys);
    if (tree->view->query.inlines || (traits & KEY_NEEDS_LINES) || !(traits & KEY_OF_CODE))
        return NULL;
    size_t cell_count = tree->selection->cells.count, stack_count = tree->store->stacks.count;
    size_t most = MIN(stack_count, cell_count * STEPS_A_CELL) * COST_OF_STEP / stack_count;
    SCOPED(free) uint8_t *groups = xmalloc(cell_count);
    SCOPED(free) struct totals_scan *scan = xcalloc(1, sizeof *scan);
    scan->group_count = find_groups(tree, most, groups, scan->examples);
    if (scan->group_count > most || !scan->group_count)
        return NULL;
    scan->selection = tree->selection;
    scan->order = stack_order_of(tree->store);
    scan->nested = nested;
    scan->groups = TAKE(groups);

    /* Above the first key of code, a row's total is just its own. */
    for (size_t i = 0; i < keys->count; i++)
        if (nested ? scan->level_count || (sort_keys[keys->keys[i]].traits & KEY_OF_CODE)
                   : i + 1 == keys->count)
            scan->levels[scan->level_count++] = plan_level(tree, i + 1);
    return TAKE(scan);
}

void totals_scan_finish(struct totals_scan *scan, struct tree *tree)
{
    for (size_t group = 0; group < scan->group_count; group++) {
        for (size_t i = 0; i < scan->level_count; i++) {
            SCOPED(free) struct class_sum *sums = scan->sums[group][i];
            add_sums(tree, scan->nested, &scan->levels[i], scan->examples[group], sums);
        }
    }
    VEC_FOR_EACH (node, &tree->nodes)
        node->total = MAX(node->total, node->self);
    for (size_t i = 0; i < scan->level_count; i++) {
        free(scan->levels[i].classes);
        VEC_FREE(&scan->levels[i].functions);
    }
    free(scan->groups);
    free(scan);
}
