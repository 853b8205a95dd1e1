/* With a million cells, waiting for memory is most of the work. So the cells go by in batches,
 * through short loops whose loads do not depend on each other. */
#include "model/views/leaves.h"

#include "base/jobs.h"

#include <string.h>

enum { BATCH = 512, CELLS_A_JOB = 32 * BATCH, FEW = 32, MOST_DENSE_SLOTS = 1 << 21 };

static node_id leaf_of_ids(struct tree *tree, const struct sample_point *point, bool nested,
                           const uint64_t *ids)
{
    const struct key_list *keys = &tree->view->keys;
    if (!nested)
        return tree_child(tree, NODE_ROOT,
                          &(struct node){.id = ids[keys->count - 1],
                                         .key_count = (uint8_t)keys->count,
                                         .point = *point});
    size_t known = keys->count;
    node_id node = NODE_ROOT;
    while (known && !(node = tree_find(tree, ids[known - 1])))
        known--;
    for (; known < keys->count; known++)
        node = tree_add(
            tree, node,
            &(struct node){
                .id = ids[known], .first_key = (uint8_t)known, .key_count = 1, .point = *point});
    return node;
}

void leaves_of_points(struct tree *tree, const struct sample_point *points, size_t count,
                      bool nested, node_id *leaves)
{
    uint64_t ids[FEW][SORT_KEY_COUNT];
    for (size_t first = 0; first < count; first += FEW) {
        size_t few = MIN(FEW, count - first);
        for (size_t i = 0; i < few; i++)
            tree_expect(tree,
                        key_list_identify(&tree->view->keys, &points[first + i], nested, ids[i]));
        for (size_t i = 0; i < few; i++)
            leaves[first + i] = leaf_of_ids(tree, &points[first + i], nested, ids[i]);
    }
}

node_id leaf_of_point(struct tree *tree, const struct sample_point *point, bool nested)
{
    node_id leaf;
    leaves_of_points(tree, point, 1, nested, &leaf);
    return leaf;
}

void groups_init(struct groups *groups, const struct tree *tree)
{
    *groups = (struct groups){tree};
    const struct key_list *keys = &tree->view->keys;
    for (size_t i = 0; i < keys->count && !groups->memo; i++)
        if (!(sort_keys[keys->keys[i]].traits & KEY_OF_CODE))
            groups->memo = xcalloc(1, sizeof *groups->memo);
}

void groups_deinit(struct groups *groups)
{
    free(groups->memo);
    map_deinit(&groups->numbers);
}

uint32_t groups_look_up(struct groups *groups, const struct cell *cell)
{
    uint64_t context = key_list_context(&groups->tree->view->keys, groups->tree->store, cell);
    union map_value *number = map_at(&groups->numbers, context);
    if (!number->number)
        number->number = groups->numbers.count;
    return (uint32_t)number->number - 1;
}

/* Cells of one group and one code have one leaf, and share a slot. A code is a function or, for
 * keys that need lines, a frame. */
struct slot {
    uint32_t cell; /* the index of one, plus one; later the leaf */
    uint32_t code; /* twice the code, plus one if a cell has a caller */
};

struct finder {
    struct tree *tree;
    const struct selection *selection;
    struct groups groups;
    uint32_t *codes; /* by frame: twice the code, plus one if it is inlined; or NULL */
    size_t code_count;
    bool codes_are_frames;
    VEC(struct slot) slots; /* first a row of all codes for each of the first groups */
    size_t dense_groups;
    uint32_t *by_cell; /* its entry of `codes`; then its slot; at last its leaf */
    struct map sparse; /* the slots of the other groups, plus one */
};

static void number_codes(struct finder *finder)
{
    const struct store *store = finder->tree->store;
    const struct view *view = finder->tree->view;
    unsigned traits = key_list_traits(&view->keys);
    finder->code_count = 1;
    if (!(traits & KEY_OF_CODE))
        return;
    finder->codes_are_frames = traits & KEY_NEEDS_LINES;
    finder->code_count = finder->codes_are_frames ? store->frames.count : store->functions.count;
    finder->codes = xreallocarray(NULL, store->frames.count, sizeof *finder->codes);
    for (frame_id frame = 0; frame < store->frames.count; frame++) {
        struct walk code = walk_in_frame(store, frame, view->query.inlines);
        finder->codes[frame] =
            2 * (finder->codes_are_frames ? frame : code.function) + walk_is_inlined(store, &code);
    }
}

static uint32_t slot_for(struct finder *finder, size_t group, uint32_t code)
{
    /* A row must not be much longer than the cells could fill. */
    size_t room = MIN(MOST_DENSE_SLOTS, 4 * finder->selection->cells.count);
    if (group == finder->dense_groups && (group + 1) * finder->code_count <= room) {
        finder->dense_groups++;
        VEC_EXTEND(&finder->slots, finder->dense_groups * finder->code_count);
    }
    if (group < finder->dense_groups)
        return (uint32_t)(group * finder->code_count + code);
    union map_value *slot = map_at(&finder->sparse, (uint64_t)group * finder->code_count + code);
    if (!slot->number)
        slot->number = VEC_PUSH(&finder->slots, {0}) + 1;
    return (uint32_t)slot->number - 1;
}

static void find_codes(void *context, size_t job)
{
    const struct finder *finder = context;
    const struct stack *stacks = finder->tree->store->stacks.items;
    const struct cell *const *cells = finder->selection->cells.items;
    size_t end = MIN((job + 1) * CELLS_A_JOB, finder->selection->cells.count);
    for (size_t first = job * CELLS_A_JOB; first < end; first += BATCH) {
        struct stack ends[BATCH];
        size_t count = MIN(BATCH, end - first);
        for (size_t i = 0; i < count; i++)
            ends[i] = stacks[cells[first + i]->stack];
        for (size_t i = 0; i < count; i++)
            finder->by_cell[first + i] =
                finder->codes[ends[i].frame] | (ends[i].parent != STACK_ROOT);
    }
}

static void fill_slots(struct finder *finder, size_t first, size_t count)
{
    const struct cell *const *cells = &finder->selection->cells.items[first];
    uint32_t *slots = &finder->by_cell[first], codes[BATCH] = {0};
    if (finder->codes)
        memcpy(codes, slots, count * sizeof *codes);
    for (size_t i = 0; i < count; i++) {
        slots[i] = slot_for(finder, groups_number(&finder->groups, cells[i]), codes[i] / 2);
        __builtin_prefetch(&finder->slots.items[slots[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        struct slot *slot = &VEC_AT(&finder->slots, slots[i]);
        *slot = (struct slot){(uint32_t)(first + i + 1), slot->code | codes[i]};
    }
}

static void add_batch(struct finder *finder, struct slot *slots, size_t count, bool nested)
{
    struct tree *tree = finder->tree;
    struct sample_point points[BATCH];
    uint32_t used[BATCH] = {0};
    size_t used_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        used[used_count] = i;
        used_count += slots[i].cell != 0;
    }
    if (!used_count)
        return;
    for (size_t i = 0; i < used_count; i++) {
        uint32_t code = slots[used[i]].code / 2;
        points[i] = (struct sample_point){tree->store,
                                          finder->selection->cells.items[slots[used[i]].cell - 1],
                                          {.function = code}};
        __builtin_prefetch(points[i].cell);
        if (finder->codes_are_frames)
            points[i].code = walk_in_frame(tree->store, code, tree->view->query.inlines);
    }
    node_id leaves[BATCH];
    leaves_of_points(tree, points, used_count, nested, leaves);
    bool has_callers = key_list_has(&tree->view->keys, SORT_SYMBOL);
    for (size_t i = 0; i < used_count; i++) {
        slots[used[i]].cell = leaves[i];
        tree_node(tree, leaves[i])->can_grow |= has_callers && slots[used[i]].code % 2;
    }
}

/* In the order of the codes, so that this and all later work reads the store's tables in order. */
static void add_leaves(struct finder *finder, bool nested)
{
    size_t count = finder->slots.count, used = 0;
    VEC_FOR_EACH (slot, &finder->slots)
        used += slot->cell != 0;
    tree_reserve(finder->tree, used);
    for (size_t at = 0; at < count; at += BATCH)
        add_batch(finder, &finder->slots.items[at], MIN(BATCH, count - at), nested);
}

/* A process is named after its first thread, where that was sampled, and by its last name. */
static void prefer_leaders(struct tree *tree, const struct selection *selection,
                           const node_id *leaves)
{
    for (size_t at = 0; at < selection->cells.count; at++) {
        const struct cell *cell = selection->cells.items[at];
        const struct task *task = &tree->store->tasks.items[cell->task];
        for (node_id id = leaves[at]; id && task->pid == task->tid;
             id = tree_node(tree, id)->parent)
            tree_node(tree, id)->point.cell = cell;
    }
}

node_id *leaves_of_cells(struct tree *tree, const struct selection *selection, bool nested)
{
    const struct key_list *keys = &tree->view->keys;
    struct finder finder = {tree, selection};
    groups_init(&finder.groups, tree);
    number_codes(&finder);
    size_t count = selection->cells.count;
    node_id *leaves = finder.by_cell = xreallocarray(NULL, count, sizeof *leaves);
    if (finder.codes)
        jobs_run(count / CELLS_A_JOB + 1, cells_are_many(count), find_codes, &finder);
    for (size_t at = 0; at < count; at += BATCH)
        fill_slots(&finder, at, MIN(BATCH, count - at));
    add_leaves(&finder, nested);
    for (size_t at = 0; at < count; at++)
        leaves[at] = finder.slots.items[leaves[at]].cell;
    if (key_list_has(keys, SORT_PID) || key_list_has(keys, SORT_TID))
        prefer_leaders(tree, selection, leaves);
    groups_deinit(&finder.groups);
    free(finder.codes);
    VEC_FREE(&finder.slots);
    map_deinit(&finder.sparse);
    return leaves;
}
