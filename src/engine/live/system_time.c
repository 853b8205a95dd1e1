#include "engine/live/system_time.h"

#include "base/clock.h"

#include <string.h>

void system_time_deinit(struct system_time *account)
{
    map_deinit(&account->seen);
}

static void add(struct system_time *account, struct converter *converter, task_id task, uint64_t ns,
                uint64_t time)
{
    struct store *store = converter->store;
    code_address kernel = symbols_hidden_kernel(converter->symbols);
    for (size_t index = 0; index < store->events.count; index++) {
        const struct sampled_event *event = &store->events.items[index];
        bool is_sampled = event->frequency || event->period;
        if (!is_sampled || strcmp(store_text(store, event->unit), "ns") != 0)
            continue;
        /* It counts no samples, since none was taken. */
        stack_id stack = namer_stack(converter->namer, &kernel, 1, !event->has_stacks, 0);
        store_add(
            store, converter_time(converter, time),
            (struct cell){task, stack, .cpu = CPU_UNKNOWN, .event = (uint16_t)index, .period = ns});
    }
    account->added += ns;
}

void system_time_look(struct system_time *account, struct converter *converter,
                      struct thread *thread, uint64_t time)
{
    struct thread_stat stat;
    if (thread->tid <= 0 || !procfs_thread_stat(thread->process->pid, thread->tid, &stat))
        return;
    bool is_new = !map_find(&account->seen, (uint64_t)thread->tid);
    union map_value *seen = map_at(&account->seen, (uint64_t)thread->tid);
    if (stat.system_ns > seen->number && (!is_new || thread->was_born))
        add(account, converter, tasks_intern(&converter->tasks, thread, converter->store),
            stat.system_ns - seen->number, time);
    seen->number = stat.system_ns;
}

void system_time_look_at_all(struct system_time *account, struct converter *converter,
                             uint64_t time)
{
    SCOPED_VALUE(map_deinit) struct map before = account->seen;
    account->seen = (struct map){0};
    MAP_FOR_EACH (entry, &converter->tasks.threads) {
        struct thread *thread = entry->value.pointer;
        const union map_value *seen = map_find(&before, entry->key);
        if (seen)
            *map_at(&account->seen, entry->key) = *seen;
        if (thread->is_watched && !thread->ended_at)
            system_time_look(account, converter, thread, time);
    }
}

void system_time_settle(struct system_time *account, struct converter *converter, pid_t pid,
                        uint64_t total, uint64_t time)
{
    /* /proc counts in ticks, so less than two of them is rounding. */
    if (total < account->added + 20 * NS_PER_MS)
        return;
    struct task ended = {pid, -1, store_string(converter->store, "[ended tasks]")};
    add(account, converter, store_task(converter->store, ended), total - account->added, time);
}
