#include "engine/records/tasks.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

static uint64_t key_of(pid_t id)
{
    return (uint32_t)id;
}

static struct thread **recent_slot(struct tasks *tasks, pid_t tid)
{
    return &tasks->recent[key_of(tid) % ARRAY_LENGTH(tasks->recent)];
}

static void release_process(struct tasks *tasks, struct process *process)
{
    if (--process->threads)
        return;
    if (map_pointer(&tasks->processes, key_of(process->pid)) == process)
        map_remove(&tasks->processes, key_of(process->pid));
    address_space_destroy(process->space);
    free(process->cgroup);
    free(process);
}

static void release_thread(struct tasks *tasks, struct thread *thread)
{
    *recent_slot(tasks, thread->tid) = NULL;
    release_process(tasks, thread->process);
    VEC_FREE(&thread->last_blocked.frames);
    VEC_FREE(&thread->last_running.frames);
    free(thread);
}

void tasks_deinit(struct tasks *tasks)
{
    MAP_FOR_EACH (entry, &tasks->threads)
        release_thread(tasks, entry->value.pointer);
    map_deinit(&tasks->threads);
    map_deinit(&tasks->processes);
}

/* Takes the place of an earlier process with this pid, which lasts while it has threads. */
static struct process *add_process(struct tasks *tasks, pid_t pid, struct address_space *space)
{
    struct process *process = xmalloc(sizeof *process);
    *process = (struct process){.pid = pid, .space = space};
    map_at(&tasks->processes, key_of(pid))->pointer = process;
    return process;
}

static struct process *process_of(struct tasks *tasks, pid_t pid)
{
    struct process *process = map_pointer(&tasks->processes, key_of(pid));
    if (!process) {
        process = add_process(tasks, pid, address_space_create(tasks->symbols, pid));
        process->needs_proc = tasks->is_live && pid > 0;
    }
    return process;
}

static struct thread *add_thread(struct tasks *tasks, struct process *process, pid_t tid)
{
    process->threads++;
    struct thread *thread = tasks_find(tasks, tid);
    if (thread)
        release_thread(tasks, thread);
    thread = map_at(&tasks->threads, key_of(tid))->pointer = xmalloc(sizeof *thread);
    *thread = (struct thread){.tid = tid, .process = process};
    return thread;
}

static void rename_thread(struct thread *thread, const char *comm)
{
    snprintf(thread->comm, sizeof thread->comm, "%s", comm);
    thread->needs_proc = false;
    thread->task = 0;
}

struct thread *tasks_find(const struct tasks *tasks, pid_t tid)
{
    return map_pointer(&tasks->threads, key_of(tid));
}

static struct thread *thread_of(struct tasks *tasks, pid_t pid, pid_t tid)
{
    struct thread *thread = tasks_find(tasks, tid);
    /* A thread that is all but gone has no pid any more. */
    if (thread && (thread->process->pid == pid || pid == -1))
        return thread;
    thread = add_thread(tasks, process_of(tasks, pid), tid);
    snprintf(thread->comm, sizeof thread->comm, tid ? ":%d" : "swapper", tid);
    thread->needs_proc = tasks->is_live && tid > 0;
    return thread;
}

static void read_mappings_if_due(struct process *process)
{
    if (process->needs_proc)
        address_space_read_proc(process->space);
    process->needs_proc = false;
}

struct thread *tasks_thread(struct tasks *tasks, pid_t pid, pid_t tid)
{
    struct thread **recent = recent_slot(tasks, tid);
    if (!*recent || (*recent)->tid != tid || (*recent)->process->pid != pid)
        *recent = thread_of(tasks, pid, tid);
    struct thread *thread = *recent;
    struct thread_stat stat;
    if (thread->needs_proc && procfs_thread_stat(pid, tid, &stat))
        rename_thread(thread, stat.comm);
    thread->needs_proc = false;
    read_mappings_if_due(thread->process);
    return thread;
}

task_id tasks_intern(struct tasks *tasks, struct thread *thread, struct store *store)
{
    if (!thread->task) {
        struct process *process = thread->process;
        char *cgroup = tasks->is_live && process->pid > 0 ? procfs_cgroup(process->pid) : NULL;
        if (cgroup) {
            free(process->cgroup);
            process->cgroup = cgroup;
        }
        struct task task = {process->pid, thread->tid, store_string(store, thread->comm)};
        task.cgroup = store_string(store, process->cgroup ? process->cgroup : "");
        thread->task = store_task(store, task) + 1;
    }
    return thread->task - 1;
}

static void apply_fork(struct tasks *tasks, const struct record *record)
{
    const struct thread *parent = tasks_thread(tasks, record->parent.pid, record->parent.tid);
    if (record->tid == record->parent.tid)
        return;
    char comm[COMM_SIZE];
    memcpy(comm, parent->comm, sizeof comm);
    struct process *process = parent->process;
    if (record->pid != record->parent.pid) {
        const char *cgroup = process->cgroup;
        /* perf describes a process that already ran with a fork, which must copy nothing. */
        bool is_made_up = record->misc & PERF_RECORD_MISC_FORK_EXEC;
        process = add_process(tasks, record->pid,
                              is_made_up ? address_space_create(tasks->symbols, record->pid)
                                         : address_space_fork(process->space, record->pid));
        process->cgroup = cgroup ? xstrdup(cgroup) : NULL;
        /* A parent outside our pid namespace is unknown to us. */
        process->needs_proc = tasks->is_live && record->parent.pid <= 0;
    }
    bool has_name = comm[0] != ':';
    struct thread *child = add_thread(tasks, process, record->tid);
    snprintf(child->comm, sizeof child->comm, ":%d", record->tid);
    if (has_name)
        rename_thread(child, comm);
    child->needs_proc = tasks->is_live && (!has_name || record->parent.pid <= 0);
    child->was_born = true;
}

static void apply_comm(struct tasks *tasks, const struct record *record)
{
    struct thread *thread = thread_of(tasks, record->pid, record->tid);
    rename_thread(thread, record->text);
    if (!(record->misc & PERF_RECORD_MISC_COMM_EXEC))
        return;
    struct process *process = thread->process;
    address_space_destroy(process->space);
    process->space = address_space_create(tasks->symbols, process->pid);
    process->needs_proc = false;
    /* A thread that calls exec takes over from the leader, which has just been reported gone. */
    thread->ended_at = 0;
    thread->origin = 0;
    thread->in_exec = true;
}

struct mapping_info mapping_info_of(const struct record *record)
{
    const struct mapping_record *mapping = &record->mapping;
    return (struct mapping_info){
        .start = mapping->start,
        .length = mapping->length,
        .file_offset = mapping->file_offset,
        .path = record->text,
        .device = mapping->device,
        .inode = mapping->inode,
        .inode_generation = mapping->inode_generation,
        .time = record->time,
        .build_id = mapping->build_id,
        .build_id_size = mapping->build_id_size,
    };
}

void tasks_apply(struct tasks *tasks, const struct record *record)
{
    /* Every task outside our pid namespace is reported as 0. */
    if (tasks->is_live && record->pid <= 0)
        return;
    if (record->type == PERF_RECORD_FORK) {
        apply_fork(tasks, record);
    } else if (record->type == PERF_RECORD_COMM) {
        apply_comm(tasks, record);
    } else if (record->type == PERF_RECORD_EXIT) {
        struct thread *thread = tasks_find(tasks, record->tid);
        if (thread)
            thread->ended_at = MAX(record->time, 1);
    } else if (record->type == PERF_RECORD_MMAP && record->mapping.is_code) {
        struct mapping_info mapping = mapping_info_of(record);
        struct process *process = tasks_thread(tasks, record->pid, record->tid)->process;
        address_space_map(process->space, &mapping);
    }
}

static bool is_gone(pid_t tid)
{
    return tid > 0 && kill(tid, 0) != 0 && errno == ESRCH;
}

void tasks_distrust(struct tasks *tasks)
{
    MAP_FOR_EACH (entry, &tasks->threads) {
        struct thread *thread = entry->value.pointer;
        if (thread->ended_at || thread->tid <= 0)
            continue;
        thread->needs_proc = thread->process->needs_proc = true;
        thread->origin = 0;
        if (is_gone(thread->tid))
            thread->ended_at = 1;
    }
}

void tasks_reap(struct tasks *tasks, uint64_t time)
{
    SCOPED(vec) VEC(struct thread *) ended = {0};
    MAP_FOR_EACH (entry, &tasks->threads) {
        struct thread *thread = entry->value.pointer;
        /* One first seen in its last moments has had its EXIT already. */
        if (tasks->is_live && !thread->ended_at && thread->comm[0] == ':' && is_gone(thread->tid))
            thread->ended_at = time;
        if (thread->ended_at && thread->ended_at < time)
            VEC_PUSH(&ended, thread);
    }
    VEC_FOR_EACH (thread, &ended) {
        map_remove(&tasks->threads, key_of((*thread)->tid));
        release_thread(tasks, *thread);
    }
}

void tasks_forget_ids(struct tasks *tasks)
{
    MAP_FOR_EACH (entry, &tasks->threads)
        ((struct thread *)entry->value.pointer)->task = 0;
}
