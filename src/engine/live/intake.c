#include "engine/live/intake.h"

#include "engine/live/drain.h"
#include "engine/live/toucher.h"
#include "engine/live/waits.h"

#include <string.h>

void intake_init(struct intake *intake, struct converter *converter, struct scope *scope)
{
    *intake = (struct intake){converter, scope, toucher_create()};
}

void intake_deinit(struct intake *intake)
{
    toucher_destroy(intake->toucher);
    system_time_deinit(&intake->system_time);
    map_deinit(&intake->idle_frames);
}

static bool starts_interrupt_work(struct intake *intake, code_address code)
{
    static const char *const entries[] = {"handle_softirqs", "__do_softirq", "handle_irq_event",
                                          "handle_irq_event_percpu"};
    enum { UNSEEN, NO, YES };
    union map_value *known = map_at(&intake->idle_frames, code);
    if (known->number == UNSEEN) {
        const char *name = symbols_function(intake->converter->symbols, code).short_name;
        known->number = NO;
        for (size_t i = 0; i < ARRAY_LENGTH(entries); i++)
            if (strcmp(name, entries[i]) == 0)
                known->number = YES;
    }
    return known->number == YES;
}

/* Idling is no work, but an idle CPU also serves interrupts, and a busy network lives there. */
static void take_idle_sample(struct intake *intake, const struct record *record)
{
    struct converter *converter = intake->converter;
    struct thread *thread = tasks_thread(&converter->tasks, 0, 0);
    converter_unwind(converter, thread, record);
    while (converter->frame_count &&
           !starts_interrupt_work(intake, converter->frames[converter->frame_count - 1]))
        converter->frame_count--;
    if (!converter->frame_count)
        return;
    strcpy(thread->comm, "[interrupts]");
    converter_add(converter, thread, record, 0);
}

static void take_sample(struct intake *intake, const struct record *record)
{
    struct converter *converter = intake->converter;
    if (!scope_holds(intake->scope, record->pid))
        return;
    bool is_user_task = record->sample.register_abi ||
                        (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
    if (record->pid == 0 && !is_user_task) {
        take_idle_sample(intake, record);
        return;
    }
    /* A task outside our pid namespace is reported as 0 too. */
    pid_t pid = record->pid ? record->pid : -1, tid = record->pid ? record->tid : -1;
    struct thread *thread = tasks_thread(&converter->tasks, pid, tid);
    if (tid < 0)
        strcpy(thread->comm, "[unknown]");
    if (!thread->origin)
        thread->origin = record->id;
    if (thread->origin != record->id && tid > 0)
        return;
    converter_unwind(converter, thread, record);
    converter_add(converter, thread, record, 0);
    if (intake->off_cpu_event)
        waits_note_running(converter, thread);
    if (converter->user.missing_address && !thread->ended_at && tid > 0)
        toucher_request(intake->toucher, tid, converter->user.missing_address);
}

static void take_fork(struct intake *intake, const struct record *record)
{
    scope_note_fork(intake->scope, record);
    if (record->tid <= 0 || !scope_follows(intake->scope, record->pid, record->tid))
        return;
    tasks_thread(&intake->converter->tasks, record->pid, record->tid)->is_watched = true;
    if (intake->poller)
        wait_poller_follow(intake->poller, record->pid, record->tid, record->time);
}

void intake_record(void *context, const struct record *record)
{
    struct intake *intake = context;
    struct converter *converter = intake->converter;
    if (record->type == PERF_RECORD_SAMPLE) {
        take_sample(intake, record);
        return;
    }
    if (record->type >= RECORD_FIRST_OWN) {
        waits_take(converter, intake->off_cpu_event, record);
        return;
    }
    if (record->type == PERF_RECORD_LOST && record->event == EVENT_TRACKING) {
        tasks_distrust(&converter->tasks);
        store_notice(converter->store, "processes came and went faster than they could be "
                                       "followed; some short ones lack names");
        return;
    }
    if (record->type == PERF_RECORD_LOST)
        intake->lost += record->lost;
    if (record->type == PERF_RECORD_EXIT) {
        struct thread *thread = tasks_find(&converter->tasks, record->tid);
        if (thread && thread->is_watched && intake->adds_system_time)
            system_time_look(&intake->system_time, converter, thread, record->time);
    }
    converter_apply(converter, record);
    if (record->type == PERF_RECORD_FORK)
        take_fork(intake, record);
}
