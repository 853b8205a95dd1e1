/* Frames and stacks, which are most of a profile.
 *
 * Frames are stored by address, so each is a small step from the last. Stacks are stored depth
 * first, and each names its frame by its place among those that its parent's frame ever calls,
 * which takes a few bits. */
#include "base/sort.h"
#include "formats/bounds.h"
#include "formats/snapshot/sections.h"

enum { BUILT_IN_FRAMES = FRAME_TRUNCATED + 1 };

/* Gives each frame its row, and lists the frames in that order. */
static void order_frames(struct transfer *transfer, id_list *order)
{
    const struct frame *frames = transfer->store->frames.items;
    size_t count = transfer->store->frames.count, own = count - BUILT_IN_FRAMES;
    SCOPED(free) struct sort_item *items = xreallocarray(NULL, own, sizeof *items);
    for (size_t i = 0; i < own; i++)
        items[i] =
            (struct sort_item){frames[BUILT_IN_FRAMES + i].offset, &frames[BUILT_IN_FRAMES + i]};
    sort_by_key(items, own);
    for (size_t i = 0; i < own; i++)
        items[i].key = ((const struct frame *)items[i].value)->object;
    sort_by_key(items, own);
    for (frame_id id = 0; id < BUILT_IN_FRAMES; id++)
        VEC_PUSH(order, id);
    for (size_t i = 0; i < own; i++)
        VEC_PUSH(order, (frame_id)((const struct frame *)items[i].value - frames));
    VEC_EXTEND(&transfer->ids[ID_FRAME], count);
    for (uint32_t row = 0; row < count; row++)
        transfer->ids[ID_FRAME].items[order->items[row]] = row;
}

void section_frames(struct table *table)
{
    struct store *store = table->transfer->store;
    SCOPED(vec) id_list order = {0};
    if (!table->reading)
        order_frames(table->transfer, &order);
    struct frame highest =
        store->frames.items[FRAME_TRUNCATED]; /* a higher one is sure to be new */
    for (size_t i = 0; table_row(table, i, order.count); i++) {
        struct frame frame = TABLE_ITEM(table, &store->frames, order.items[i]);
        frame.object = table_id(table, ID_OBJECT, frame.object);
        frame.offset = table_delta(table, frame.offset, UINT64_MAX);
        frame.function = table_id(table, ID_FUNCTION, frame.function);
        frame.location = table_id(table, ID_LOCATION, frame.location);
        if (!table_keeps(table))
            continue;
        frame_id id = (frame_id)i;
        if (i >= BUILT_IN_FRAMES &&
            (frame.object != highest.object ? frame.object > highest.object
                                            : frame.offset > highest.offset)) {
            highest = frame;
            id = store_new_frame(store, frame);
        } else if (i >= BUILT_IN_FRAMES) {
            size_t known = store->frames.count;
            id = store_frame(store, frame.object, frame.offset);
            table_require(table, id == known);
            store->frames.items[id] = frame;
        }
        table_define(table, ID_FRAME, id);
    }
}

struct call {
    uint32_t caller, callee; /* frame rows */
    uint32_t found_as;
};
typedef VEC(struct call) call_list;

static uint64_t key_of(struct call call)
{
    return (uint64_t)call.caller << 32 | call.callee;
}

/* Lists the distinct calls in order, and notes which one each stack ends in. */
static void find_calls(struct transfer *transfer, call_list *calls)
{
    const struct store *store = transfer->store;
    const id_list *rows = &transfer->ids[ID_FRAME];
    SCOPED_VALUE(map_deinit) struct map found = {0};
    VEC_EXTEND(&transfer->stack_calls, store->stacks.count);
    uint32_t *stack_calls = transfer->stack_calls.items;
    for (size_t id = 1; id < store->stacks.count; id++) {
        struct stack stack = store->stacks.items[id];
        struct call call = {(uint32_t)rows->count, rows->items[stack.frame],
                            (uint32_t)calls->count};
        if (stack.parent)
            call.caller = rows->items[store->stacks.items[stack.parent].frame];
        union map_value *known = map_at(&found, key_of(call));
        if (!known->number)
            known->number = VEC_PUSH(calls, call) + 1;
        stack_calls[id] = (uint32_t)known->number - 1;
    }
    SCOPED(free) struct sort_item *items = xreallocarray(NULL, calls->count, sizeof *items);
    SCOPED(free) struct call *unsorted = xmemdup(calls->items, calls->count * sizeof *unsorted);
    for (size_t i = 0; i < calls->count; i++)
        items[i] = (struct sort_item){key_of(unsorted[i]), &unsorted[i]};
    sort_by_key(items, calls->count);
    for (size_t i = 0; i < calls->count; i++)
        calls->items[i] = *(const struct call *)items[i].value;
    SCOPED(free) uint32_t *places = xcalloc(calls->count, sizeof *places);
    for (uint32_t i = 0; i < calls->count; i++)
        places[calls->items[i].found_as] = i;
    for (size_t id = 1; id < store->stacks.count; id++)
        stack_calls[id] = places[stack_calls[id]];
}

void section_calls(struct table *table)
{
    struct transfer *transfer = table->transfer;
    size_t frame_count = transfer->ids[ID_FRAME].count;
    SCOPED(vec) call_list calls = {0};
    if (!table->reading)
        find_calls(transfer, &calls);

    VEC_EXTEND(&transfer->callees_start, frame_count + 2);
    uint32_t *starts = transfer->callees_start.items;
    struct call last = {0};
    for (size_t i = 0; table_row(table, i, calls.count); i++) {
        struct call call = TABLE_ITEM(table, &calls, i);
        call.caller = (uint32_t)table_delta(table, call.caller, frame_count);
        call.callee = (uint32_t)table_delta(table, call.callee, UINT32_MAX);
        table_require(table, call.callee < frame_count && (!i || key_of(last) < key_of(call)));
        VEC_PUSH(&transfer->callees, call.callee);
        starts[call.caller + 1]++;
        last = call;
    }
    for (size_t row = 0; row <= frame_count; row++)
        starts[row + 1] += starts[row];
}

/* A stack on the way from the root to the one in hand. */
struct step {
    stack_id stack;
    uint32_t next_call; /* its later children end in this call or one after it */
    uint32_t calls_end;
};

static struct step step_into(const struct transfer *transfer, stack_id stack, size_t frame_row)
{
    const uint32_t *starts = transfer->callees_start.items;
    return (struct step){stack, starts[frame_row], starts[frame_row + 1]};
}

static int compare_by_call(const void *first, const void *second, void *stack_calls)
{
    const uint32_t *calls = stack_calls;
    return COMPARE(calls[*(const stack_id *)first], calls[*(const stack_id *)second]);
}

/* Gives each stack its row, depth first with siblings in the order of their calls, and lists the
 * stacks in that order. */
static void order_stacks(struct transfer *transfer, id_list *order)
{
    const struct stack *stacks = transfer->store->stacks.items;
    size_t count = transfer->store->stacks.count;
    SCOPED(free) uint32_t *descendants = xcalloc(count, sizeof *descendants);
    SCOPED(free) uint32_t *starts = xcalloc(count + 1, sizeof *starts);
    for (size_t id = count - 1; id; id--) {
        descendants[stacks[id].parent] += descendants[id] + 1;
        starts[stacks[id].parent]++;
    }
    for (size_t id = 0; id < count; id++)
        starts[id + 1] += starts[id];
    SCOPED(free) stack_id *children = xcalloc(count, sizeof *children);
    for (stack_id id = (stack_id)count - 1; id; id--)
        children[--starts[stacks[id].parent]] = id;

    VEC_EXTEND(order, count);
    VEC_EXTEND(&transfer->ids[ID_STACK], count);
    uint32_t *rows = transfer->ids[ID_STACK].items;
    for (size_t id = 0; id < count; id++) {
        if (starts[id + 1] - starts[id] > 1)
            qsort_r(children + starts[id], starts[id + 1] - starts[id], sizeof *children,
                    compare_by_call, transfer->stack_calls.items);
        uint32_t row = rows[id] + 1;
        for (size_t i = starts[id]; i < starts[id + 1]; i++) {
            rows[children[i]] = row;
            order->items[row] = children[i];
            row += descendants[children[i]] + 1;
        }
    }
}

void section_stacks(struct table *table)
{
    struct transfer *transfer = table->transfer;
    struct store *store = transfer->store;
    SCOPED(vec) id_list order = {0};
    if (table->reading)
        table_define(table, ID_STACK, STACK_ROOT);
    else
        order_stacks(transfer, &order);

    SCOPED(vec) VEC(struct step) path = {0};
    VEC_PUSH(&path, step_into(transfer, STACK_ROOT, transfer->ids[ID_FRAME].count));
    for (size_t i = 0; table_row(table, i, order.count ? order.count - 1 : 0); i++) {
        stack_id id = TABLE_ITEM(table, &order, i + 1);
        size_t returns = 0;
        while (id && path.items[path.count - 1 - returns].stack != store->stacks.items[id].parent)
            returns++;
        path.count -= table_number(table, returns, path.count - 1);

        struct step *parent = &VEC_LAST(&path);
        uint64_t skipped = id ? transfer->stack_calls.items[id] - parent->next_call : 0;
        uint64_t call = parent->next_call + table_number(table, skipped, UINT32_MAX);
        table_require(table, call < parent->calls_end && path.count <= PROFILE_MAX_DEPTH);
        if (table->failed)
            return;
        parent->next_call = (uint32_t)call + 1;
        uint32_t frame_row = transfer->callees.items[call];
        if (table->reading) {
            /* Siblings' calls ascend, so no stack can come twice. */
            id = store_new_stack(store, parent->stack, transfer->ids[ID_FRAME].items[frame_row]);
            table_define(table, ID_STACK, id);
        }
        VEC_PUSH(&path, step_into(transfer, id, frame_row));
    }
}
