#include "engine/live/waits.h"

#include "engine/live/wait_poller.h"

uint16_t waits_describe(struct store *store)
{
    string_id ns = store_string(store, "ns");
    size_t off_cpu = VEC_PUSH(&store->events, {store_string(store, EVENT_OFF_CPU), ns,
                                               .has_stacks = true, .since = store->end});
    if (store->events.items[0].unit == ns)
        VEC_PUSH(&store->events, {store_string(store, EVENT_WALL_CLOCK), ns, .has_stacks = true,
                                  .is_wall_clock = true, .since = store->end});
    return (uint16_t)off_cpu;
}

static void remember(struct remembered_stack *stack, const struct converter *converter)
{
    const struct unwind_result *user = &converter->user;
    stack->frames.count = 0;
    for (size_t i = 0; i < user->count; i++)
        VEC_PUSH(&stack->frames, user->frames[i]);
    stack->whole = user->whole;
}

void waits_note_running(struct converter *converter, struct thread *thread)
{
    remember(&thread->last_running, converter);
    thread->ran_last = true;
}

void waits_take(struct converter *converter, uint16_t event, const struct record *record)
{
    struct store *store = converter->store;
    struct thread *thread = tasks_thread(&converter->tasks, record->pid, record->tid);
    if (record->type == RECORD_BLOCKED) {
        converter_unwind(converter, thread, record);
        remember(&thread->last_blocked, converter);
        thread->ran_last = false;
    }
    bool is_queued = record->type == RECORD_QUEUED;
    const struct remembered_stack *known =
        is_queued && thread->ran_last ? &thread->last_running : &thread->last_blocked;
    bool has_stack = record->type != RECORD_BLOCKED_UNSEEN && known->frames.count;

    stack_id stack = has_stack
                         ? namer_stack(converter->namer, known->frames.items, known->frames.count,
                                       known->whole, (uint32_t)thread->tid)
                         : store_stack(store, STACK_ROOT, FRAME_TRUNCATED);
    if (is_queued || !has_stack)
        stack = store_stack(store, stack,
                            store_placeholder(store, is_queued ? "[run queue]" : "[no stack]"));
    uint64_t time = converter_time(converter, record->time);
    task_id task = tasks_intern(&converter->tasks, thread, store);
    store_add(store, time,
              (struct cell){task, stack, 0, CPU_UNKNOWN, event, 1, record->sample.period});
    store_tally(store, time, event)->whole_stacks += has_stack && known->whole;
}
