#include "formats/stack_tree.h"

#include "base/sort.h"

#include <string.h>

typedef VEC(uint32_t) id_list;

/* Where a stack of the store leads, under the node of one thread name. */
struct known_stack {
    uint32_t top_plus_one, node;
};

struct builder {
    struct stack_tree *tree;
    const struct store *store;
    const struct query *query;
    struct map labels;         /* by text and sort */
    uint32_t *function_labels; /* plus one; 0 until first needed */
    struct known_stack *stacks;
    struct id_index later_children; /* most nodes have one child, which needs no index */
    id_list pending, inlined;
};

static void builder_deinit(struct builder *builder)
{
    map_deinit(&builder->labels);
    free(builder->function_labels);
    free(builder->stacks);
    id_index_deinit(&builder->later_children);
    VEC_FREE(&builder->pending);
    VEC_FREE(&builder->inlined);
}

static uint32_t find_label(struct builder *builder, struct stack_label label)
{
    /* Equal texts of one store have one address. */
    uint64_t key = (uint64_t)(uintptr_t)label.text << 2 | (uint64_t)label.is_thread << 1 |
                   (label.kind == CODE_KERNEL);
    union map_value *known = map_at(&builder->labels, key);
    if (!known->number)
        known->number = VEC_PUSH(&builder->tree->labels, label) + 1;
    return (uint32_t)known->number - 1;
}

static uint32_t function_label(struct builder *builder, function_id function)
{
    if (!builder->function_labels[function]) {
        const struct store *store = builder->store;
        struct stack_label label = {
            .text = store_function_name(store, function, builder->query->full_names),
            .kind = store->objects.items[store->functions.items[function].object].kind,
        };
        builder->function_labels[function] = find_label(builder, label) + 1;
    }
    return builder->function_labels[function] - 1;
}

static uint32_t find_child(struct builder *builder, uint32_t parent, uint32_t label)
{
    struct stack_tree *tree = builder->tree;
    uint32_t first = tree->nodes.items[parent].first_child, added = (uint32_t)tree->nodes.count;
    if (!first) {
        tree->nodes.items[parent].first_child = added;
        return (uint32_t)VEC_PUSH(&tree->nodes, {parent, label});
    }
    if (tree->nodes.items[first].label == label)
        return first;
    uint64_t hash = hash_number((uint64_t)parent << 32 | label);
    ID_INDEX_FOR_EACH (id, &builder->later_children, hash)
        if (tree->nodes.items[id].parent == parent && tree->nodes.items[id].label == label)
            return id;
    id_index_add(&builder->later_children, hash, added);
    VEC_PUSH(&tree->nodes, {parent, label, 0, tree->nodes.items[first].next_sibling});
    return tree->nodes.items[first].next_sibling = added;
}

/* Goes down from `node` through the functions of the last frame of `stack`. */
static uint32_t descend(struct builder *builder, uint32_t node, stack_id stack)
{
    const struct store *store = builder->store;
    struct walk walk = walk_start(store, stack, builder->query->inlines);
    for (; walk_is_inlined(store, &walk); walk_next(store, &walk))
        VEC_PUSH(&builder->inlined, walk.function);
    node = find_child(builder, node, function_label(builder, walk.function));
    while (builder->inlined.count) {
        function_id function = builder->inlined.items[--builder->inlined.count];
        node = find_child(builder, node, function_label(builder, function));
    }
    return node;
}

static uint32_t find_node(struct builder *builder, uint32_t top, stack_id stack)
{
    for (; stack && builder->stacks[stack].top_plus_one != top + 1;
         stack = builder->store->stacks.items[stack].parent)
        VEC_PUSH(&builder->pending, stack);
    uint32_t node = stack ? builder->stacks[stack].node : top;
    while (builder->pending.count) {
        stack = builder->pending.items[--builder->pending.count];
        node = descend(builder, node, stack);
        builder->stacks[stack] = (struct known_stack){top + 1, node};
    }
    return node;
}

static void add_cells(struct builder *builder, const struct selection *selection, bool with_threads,
                      weight_list *self)
{
    struct stack_tree *tree = builder->tree;
    const struct store *store = builder->store;
    SCOPED(free) uint32_t *task_tops = xcalloc(store->tasks.count, sizeof *task_tops);
    VEC_FOR_EACH (each, &selection->cells) {
        const struct cell *cell = *each;
        string_id comm = store->tasks.items[cell->task].comm;
        if (with_threads && comm && !task_tops[cell->task]) {
            struct stack_label label = {.text = store_text(store, comm), .is_thread = true};
            task_tops[cell->task] =
                find_child(builder, STACK_NODE_ROOT, find_label(builder, label));
        }
        uint32_t node = find_node(builder, task_tops[cell->task], cell->stack);
        VEC_EXTEND(self, tree->nodes.count);
        self->items[node].samples += cell->samples;
        self->items[node].period += cell->period;
    }
}

/* Where one file names no threads, say, no stack would match under their names. */
static bool share_a_thread_name(const struct store *store, const struct selection *old,
                                const struct selection *new)
{
    SCOPED(free) bool *seen = xcalloc(store->strings.count, sizeof *seen);
    VEC_FOR_EACH (cell, &old->cells)
        seen[store->tasks.items[(*cell)->task].comm] = true;
    VEC_FOR_EACH (cell, &new->cells)
        if (seen[store->tasks.items[(*cell)->task].comm])
            return true;
    return false;
}

static int compare_labels(const void *first, const void *second, void *tree)
{
    const struct stack_label *labels = ((const struct stack_tree *)tree)->labels.items;
    const struct stack_label *a = &labels[*(const uint32_t *)first];
    const struct stack_label *b = &labels[*(const uint32_t *)second];
    int order = strcmp(a->text, b->text);
    return order ? order : COMPARE(a->kind, b->kind);
}

static void sort_siblings(struct stack_tree *tree)
{
    size_t label_count = tree->labels.count;
    SCOPED(free) uint32_t *order = xcalloc(label_count, sizeof *order);
    SCOPED(free) uint32_t *ranks = xcalloc(label_count, sizeof *ranks);
    for (uint32_t label = 0; label < label_count; label++)
        order[label] = label;
    qsort_r(order, label_count, sizeof *order, compare_labels, tree);
    for (uint32_t rank = 0; rank < label_count; rank++)
        ranks[order[rank]] = rank;

    struct stack_node *nodes = tree->nodes.items;
    SCOPED(vec) VEC(uint64_t) ranked = {0};
    VEC_FOR_EACH (node, &tree->nodes) {
        if (!nodes[node->first_child].next_sibling)
            continue;
        for (uint32_t child = node->first_child; child; child = nodes[child].next_sibling)
            VEC_PUSH(&ranked, (uint64_t)ranks[nodes[child].label] << 32 | child);
        VEC_SORT(&ranked, sort_compare_numbers);
        for (node->first_child = 0; ranked.count;) {
            uint32_t child = (uint32_t)ranked.items[--ranked.count];
            nodes[child].next_sibling = node->first_child;
            node->first_child = child;
        }
    }
}

void stack_tree_init(struct stack_tree *tree, const struct store *store, const struct query *query)
{
    *tree = (struct stack_tree){0};
    SCOPED_VALUE(builder_deinit)
    struct builder builder = {
        .tree = tree,
        .store = store,
        .query = query,
        .function_labels = xcalloc(store->functions.count, sizeof *builder.function_labels),
        .stacks = xcalloc(store->stacks.count, sizeof *builder.stacks),
    };
    VEC_PUSH(&tree->labels, {.text = "all", .is_thread = true});
    VEC_PUSH(&tree->nodes, {0});

    struct comparison sides = diff_sides(store, query);
    struct query side = *query;
    side.window = sides.new;
    SCOPED_VALUE(selection_deinit) struct selection new;
    selection_init(&new, store, &side);
    if (query_has_baseline(query)) {
        side.window = sides.old;
        SCOPED_VALUE(selection_deinit) struct selection old;
        selection_init(&old, store, &side);
        bool with_threads = share_a_thread_name(store, &old, &new);
        add_cells(&builder, &old, with_threads, &tree->old_self);
        add_cells(&builder, &new, with_threads, &tree->self);
        VEC_EXTEND(&tree->old_self, tree->nodes.count);
        tree->old_scale = sides.scale;
    } else {
        add_cells(&builder, &new, true, &tree->self);
    }
    VEC_EXTEND(&tree->self, tree->nodes.count);
    sort_siblings(tree);
}

void stack_tree_deinit(struct stack_tree *tree)
{
    VEC_FREE(&tree->labels);
    VEC_FREE(&tree->nodes);
    VEC_FREE(&tree->self);
    VEC_FREE(&tree->old_self);
}
