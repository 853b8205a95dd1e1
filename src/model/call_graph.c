/* The stacks are merged once into a tree of functions. A row's graph then grows from the nodes that
 * belong to the row, and only along the branches that are large enough to be shown. */
#include "model/call_graph.h"

#include "base/sort.h"

struct node {
    uint32_t parent, label, row; /* `row` is an index plus one, or 0 */
    uint32_t first_child, next_sibling, next_of_row;
    uint32_t same_above; /* the nearest ancestor of the same row, or 0 */
    struct weight self, total;
};

/* What is known of a function or a location, for the cells that are now being added. */
struct code_memo {
    uint32_t label, row, root;
};

struct label {
    struct walk code;
    bool inlined;
    uint32_t branch; /* while it has one among the siblings at hand: an index plus one */
};

/* Samples on their way through the tree. */
struct runner {
    /* PAST_NODE is DOWNWARDS, without the samples that land in the node itself. */
    enum { UPWARDS, DOWNWARDS, PAST_NODE, ALONG_PATH } way;
    uint32_t at;   /* a node; along a path, an index into `paths` */
    uint32_t next; /* of the same branch, plus one */
    struct weight weight;
};

struct branch {
    uint32_t label, first;
    struct weight weight;
};

struct call_graphs {
    const struct store *store;
    const struct view *view;
    struct call_graph_options options;
    bool by_location; /* else the function says all */

    VEC(struct node) nodes; /* a parent comes before its children */
    VEC(struct label) labels;
    uint32_t *first_of_row;

    /* While the tree is built. */
    struct id_index children;
    struct map rows, labels_by_key;
    struct code_memo *by_function, *by_line;
    uint32_t *by_stack;
    uint32_t root; /* of the cells that agree on every key but those of code */
    VEC(struct walk) pending;

    /* While a graph grows. */
    VEC(struct runner) runners;
    VEC(struct branch) branches;
    VEC(uint32_t) paths; /* each from a node up to the outermost, after a 0 */
};

static void add_weight(struct weight *sum, struct weight more)
{
    sum->samples += more.samples;
    sum->period += more.period;
}

static uint32_t label_of(struct call_graphs *graphs, struct walk code)
{
    const struct store *store = graphs->store;
    bool inlined = walk_is_inlined(store, &code);
    uint64_t key = hash_pair(store->functions.items[code.function].key, inlined);
    if (graphs->options.by_line)
        key = hash_pair(
            key, sort_keys[SORT_SRCLINE].identify(&(struct sample_point){store, NULL, code}));
    union map_value *label = map_at(&graphs->labels_by_key, key);
    if (!label->number)
        label->number = VEC_PUSH(&graphs->labels, {code, inlined}) + 1;
    return (uint32_t)label->number - 1;
}

static struct code_memo recall(struct call_graphs *graphs, const struct cell *cell,
                               struct walk code)
{
    struct code_memo *memo = graphs->by_location && code.location
                                 ? &graphs->by_line[code.location]
                                 : &graphs->by_function[code.function];
    if (memo->root != graphs->root) {
        const struct view *view = graphs->view;
        struct sample_point point = {graphs->store, cell, code};
        const union map_value *row = map_find(
            &graphs->rows,
            key_list_identify(&view->keys, &point,
                              view->query.hierarchy && view->query.view == VIEW_TREE, NULL));
        *memo = (struct code_memo){memo->root ? memo->label : label_of(graphs, code),
                                   row ? (uint32_t)row->number : 0, graphs->root};
    }
    return *memo;
}

static uint32_t child_of(struct call_graphs *graphs, uint32_t parent, struct code_memo code)
{
    /* Most nodes have one child, so only the later ones are indexed. */
    uint32_t newest = graphs->nodes.items[parent].first_child;
    const struct node *nodes = graphs->nodes.items;
    if (newest && nodes[newest].label == code.label && nodes[newest].row == code.row)
        return newest;
    uint64_t hash = hash_number((uint64_t)parent << 32 | code.label);
    if (newest) {
        ID_INDEX_FOR_EACH (id, &graphs->children, hash)
            if (nodes[id].parent == parent && nodes[id].label == code.label &&
                nodes[id].row == code.row)
                return id;
        id_index_add(&graphs->children, hash_number((uint64_t)parent << 32 | nodes[newest].label),
                     newest);
    }
    uint32_t id =
        (uint32_t)VEC_PUSH(&graphs->nodes, {parent, code.label, code.row, .next_sibling = newest});
    return graphs->nodes.items[parent].first_child = id;
}

static void add_cell(struct call_graphs *graphs, const struct cell *cell)
{
    const struct store *store = graphs->store;
    struct walk code = walk_start(store, cell->stack, graphs->view->query.inlines);
    for (; code.stack && graphs->by_stack[code.stack] < graphs->root; walk_next(store, &code))
        VEC_PUSH(&graphs->pending, code);
    uint32_t node = code.stack ? graphs->by_stack[code.stack] : graphs->root;
    while (graphs->pending.count) {
        code = graphs->pending.items[--graphs->pending.count];
        node = graphs->by_stack[code.stack] = child_of(graphs, node, recall(graphs, cell, code));
    }
    add_weight(&graphs->nodes.items[node].self, (struct weight){cell->samples, cell->period});
}

static void add_cells(struct call_graphs *graphs)
{
    const struct view *view = graphs->view;
    SCOPED_VALUE(selection_deinit) struct selection selection;
    selection_init(&selection, graphs->store, &view->query);
    size_t count = selection.cells.count;
    SCOPED(free) struct sort_item *items = xreallocarray(NULL, count, sizeof *items);
    SCOPED_VALUE(map_deinit) struct map groups = {0};
    for (size_t i = 0; i < count; i++) {
        const struct cell *cell = selection.cells.items[i];
        union map_value *group =
            map_at(&groups, key_list_context(&view->keys, graphs->store, cell));
        group->number = group->number ? group->number : groups.count;
        items[i] = (struct sort_item){group->number, cell};
    }
    sort_by_key(items, count);
    for (size_t i = 0; i < count; i++) {
        if (!i || items[i].key != items[i - 1].key)
            graphs->root = (uint32_t)VEC_PUSH(&graphs->nodes, {0});
        add_cell(graphs, items[i].value);
    }
}

static void link_rows(struct call_graphs *graphs)
{
    struct node *nodes = graphs->nodes.items;
    for (uint32_t id = (uint32_t)graphs->nodes.count - 1; id; id--) {
        add_weight(&nodes[id].total, nodes[id].self);
        add_weight(&nodes[nodes[id].parent].total, nodes[id].total);
        nodes[id].next_of_row = graphs->first_of_row[nodes[id].row];
        graphs->first_of_row[nodes[id].row] = id;
    }
    if (!graphs->view->has_totals)
        return;
    SCOPED(free) uint32_t *innermost = xcalloc(graphs->view->rows.count + 1, sizeof *innermost);
    for (uint32_t root = 1; root < graphs->nodes.count; root++) {
        for (uint32_t id = nodes[root].parent ? 0 : nodes[root].first_child; id;) {
            nodes[id].same_above = innermost[nodes[id].row];
            innermost[nodes[id].row] = id;
            uint32_t next = nodes[id].first_child;
            for (; !next && id != root; id = nodes[id].parent) {
                innermost[nodes[id].row] = nodes[id].same_above;
                next = nodes[id].next_sibling;
            }
            id = next;
        }
    }
}

struct call_graphs *call_graphs_create(const struct store *store, const struct view *view,
                                       const struct call_graph_options *options)
{
    struct call_graphs *graphs = xmalloc(sizeof *graphs);
    *graphs = (struct call_graphs){
        store,
        view,
        *options,
        options->by_line || view->query.inlines || key_list_traits(&view->keys) & KEY_NEEDS_LINES,
        .first_of_row = xcalloc(view->rows.count + 1, sizeof(uint32_t)),
        .by_function = xcalloc(store->functions.count, sizeof(struct code_memo)),
        .by_line = xcalloc(store->locations.count, sizeof(struct code_memo)),
        .by_stack = xcalloc(store->stacks.count, sizeof(uint32_t)),
    };
    for (size_t i = 0; i < view->rows.count; i++) {
        const struct row *row = &view->rows.items[i];
        if (row_weight(row) >= options->least)
            map_at(&graphs->rows, row->id)->number = i + 1;
    }
    VEC_EXTEND(&graphs->nodes, 1);
    add_cells(graphs);
    id_index_deinit(&graphs->children);
    map_deinit(&graphs->rows);
    map_deinit(&graphs->labels_by_key);
    free(graphs->by_function);
    free(graphs->by_line);
    free(graphs->by_stack);
    VEC_FREE(&graphs->pending);
    link_rows(graphs);
    return graphs;
}

void call_graphs_destroy(struct call_graphs *graphs)
{
    VEC_FREE(&graphs->nodes);
    VEC_FREE(&graphs->labels);
    free(graphs->first_of_row);
    VEC_FREE(&graphs->runners);
    VEC_FREE(&graphs->branches);
    VEC_FREE(&graphs->paths);
    free(graphs);
}

/* Puts a runner on the branch of its node's label, among the siblings at hand. */
static void enter(struct call_graphs *graphs, struct runner runner)
{
    if (!runner.weight.samples && !runner.weight.period)
        return;
    uint32_t node = runner.way == ALONG_PATH ? graphs->paths.items[runner.at] : runner.at;
    uint32_t label = graphs->nodes.items[node].label, *index = &graphs->labels.items[label].branch;
    if (!*index)
        *index = (uint32_t)VEC_PUSH(&graphs->branches, {label}) + 1;
    struct branch *branch = &graphs->branches.items[*index - 1];
    runner.next = branch->first;
    branch->first = (uint32_t)VEC_PUSH(&graphs->runners, runner) + 1;
    add_weight(&branch->weight, runner.weight);
}

/* Moves a runner one step on, and returns the part of it that ends instead. */
static struct weight advance(struct call_graphs *graphs, struct runner runner)
{
    const struct node *nodes = graphs->nodes.items;
    if (runner.way == DOWNWARDS || runner.way == PAST_NODE) {
        for (uint32_t id = nodes[runner.at].first_child; id; id = nodes[id].next_sibling)
            enter(graphs, (struct runner){DOWNWARDS, id, .weight = nodes[id].total});
        return runner.way == DOWNWARDS ? nodes[runner.at].self : (struct weight){0};
    }
    runner.at = runner.way == UPWARDS ? nodes[runner.at].parent : runner.at - 1;
    if (runner.way == UPWARDS ? !nodes[runner.at].parent : !graphs->paths.items[runner.at])
        return runner.weight;
    enter(graphs, runner);
    return (struct weight){0};
}

static int compare_branches(const void *left, const void *right)
{
    const struct branch *a = left, *b = right;
    return a->weight.period != b->weight.period ? COMPARE(b->weight.period, a->weight.period)
                                                : COMPARE(a->label, b->label);
}

/* Lists the branches from `first` on, with all that lies below them. Returns what it leaves out. */
static uint64_t grow(struct call_graphs *graphs, size_t first, uint64_t parent, uint32_t depth,
                     call_step_list *steps)
{
    uint64_t hidden = 0;
    uint64_t least =
        MAX(graphs->options.least, (uint64_t)(graphs->options.least_share * (double)parent));
    size_t end = first, runners = graphs->runners.count;
    for (size_t i = first; i < graphs->branches.count; i++) {
        struct branch branch = graphs->branches.items[i];
        graphs->labels.items[branch.label].branch = 0;
        if (branch.weight.period >= least && depth < CALL_GRAPH_MAX_DEPTH)
            graphs->branches.items[end++] = branch;
        else
            hidden += branch.weight.period;
    }
    if (end - first > 1)
        qsort(graphs->branches.items + first, end - first, sizeof(struct branch), compare_branches);
    for (size_t i = first; i < end; i++) {
        struct branch branch = graphs->branches.items[i];
        const struct label *label = &graphs->labels.items[branch.label];
        struct call_step step = {label->code, label->inlined, i + 1 == end, depth, branch.weight};
        graphs->branches.count = end;
        graphs->runners.count = runners;
        for (uint32_t at = branch.first; at; at = graphs->runners.items[at - 1].next)
            add_weight(&step.own, advance(graphs, graphs->runners.items[at - 1]));
        size_t index = VEC_PUSH(steps, step);
        uint64_t left_out = grow(graphs, end, branch.weight.period, depth + 1, steps);
        steps->items[index].hidden = left_out;
    }
    return hidden;
}

/* The samples that land in a node come with their whole stack. */
static void start_from_callers(struct call_graphs *graphs, uint32_t id)
{
    const struct node *nodes = graphs->nodes.items;
    if (nodes[id].same_above)
        return;
    if (nodes[id].self.samples || nodes[id].self.period) {
        VEC_PUSH(&graphs->paths, 0);
        for (uint32_t at = id; nodes[at].parent; at = nodes[at].parent)
            VEC_PUSH(&graphs->paths, at);
        enter(graphs, (struct runner){ALONG_PATH, (uint32_t)graphs->paths.count - 1,
                                      .weight = nodes[id].self});
    }
    if (graphs->view->has_totals && nodes[id].first_child)
        enter(graphs, (struct runner){PAST_NODE, id,
                                      .weight = {nodes[id].total.samples - nodes[id].self.samples,
                                                 nodes[id].total.period - nodes[id].self.period}});
}

/* Under recursion a sample starts from the innermost of the row's nodes on its stack. */
static void start_from_callees(struct call_graphs *graphs, uint32_t first)
{
    const struct node *nodes = graphs->nodes.items;
    SCOPED_VALUE(map_deinit) struct map samples = {0};
    SCOPED_VALUE(map_deinit) struct map periods = {0};
    for (uint32_t id = first; id; id = nodes[id].next_of_row) {
        if (nodes[id].same_above) {
            map_at(&samples, nodes[id].same_above)->number += nodes[id].total.samples;
            map_at(&periods, nodes[id].same_above)->number += nodes[id].total.period;
        }
    }
    for (uint32_t id = first; id; id = nodes[id].next_of_row) {
        struct weight weight = graphs->view->has_totals ? nodes[id].total : nodes[id].self;
        if (map_find(&samples, id)) {
            weight.samples -= map_find(&samples, id)->number;
            weight.period -= map_find(&periods, id)->number;
        }
        enter(graphs, (struct runner){UPWARDS, id, .weight = weight});
    }
}

void call_graphs_get(struct call_graphs *graphs, const struct row *row, call_step_list *steps)
{
    steps->count = graphs->runners.count = graphs->branches.count = graphs->paths.count = 0;
    uint32_t first = graphs->first_of_row[row - graphs->view->rows.items + 1];
    if (!graphs->options.from_callers)
        start_from_callees(graphs, first);
    for (uint32_t id = first; id && graphs->options.from_callers;
         id = graphs->nodes.items[id].next_of_row)
        start_from_callers(graphs, id);
    grow(graphs, 0, row_weight(row), 0, steps);
}
