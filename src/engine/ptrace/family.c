#include "engine/ptrace/family.h"

#include "base/clock.h"
#include "base/file.h"
#include "symbols/proc_maps.h"

#include <string.h>
#include <unistd.h>

/* After a read of /proc whose cost has no bound, the next waits this many times as long. */
enum { MAPPINGS_REST = 50, SEARCH_REST = 200 };
enum { MOST_NEW_PIDS = 512 };

struct thread_clock family_read_clock(const struct traced_thread *thread)
{
    pid_t pid = thread->process->pid;
    SCOPED(free) char *line = file_read_value("/proc/%d/task/%d/schedstat", pid, thread->tid);
    uint64_t fields[3] = {0};
    char *at = line;
    for (size_t i = 0; line && i < ARRAY_LENGTH(fields); i++)
        fields[i] = strtoull(at, &at, 10);
    struct thread_stat stat;
    if (!fields[0] && procfs_thread_stat(pid, thread->tid, &stat))
        fields[0] = stat.user_ns + stat.system_ns;
    return (struct thread_clock){fields[0], fields[2]};
}

static void add_thread(struct family *family, pid_t pid, pid_t tid, bool is_whole)
{
    if (pid <= 0 || map_find(&family->threads, (uint64_t)tid))
        return;
    struct traced_process *process = map_pointer(&family->processes, (uint64_t)pid);
    if (!process) {
        process = map_at(&family->processes, (uint64_t)pid)->pointer = xcalloc(1, sizeof *process);
        process->pid = pid;
    }
    process->threads++;
    process->is_whole |= is_whole;
    struct traced_thread *thread = xmalloc(sizeof *thread);
    *thread = (struct traced_thread){tid, process, .busy_at = clock_now()};
    map_at(&family->threads, (uint64_t)tid)->pointer = thread;
    /* More than it can have used since we came means that it is older. */
    uint64_t used = family->adopts ? 0 : family_read_clock(thread).ns;
    struct thread_stat stat;
    if (used && (!family->next_full_search || used > clock_now() - family->started) &&
        procfs_thread_stat(pid, tid, &stat)) {
        thread->counted = used;
        thread->counted_in_kernel = stat.system_ns;
    }
}

void family_forget(struct family *family, struct traced_thread *thread)
{
    struct traced_process *process = thread->process;
    if (*thread->comm)
        outbox_add(family->outbox,
                   (struct record){PERF_RECORD_EXIT, .pid = process->pid, .tid = thread->tid});
    map_remove(&family->threads, (uint64_t)thread->tid);
    free(thread);
    if (--process->threads)
        return;
    map_remove(&family->processes, (uint64_t)process->pid);
    VEC_FREE(&process->mappings);
    free(process);
}

static bool wants_all_of(const struct family *family, long pid)
{
    const struct traced_process *process = map_pointer(&family->processes, (uint64_t)pid);
    return process && process->is_whole;
}

static void consider(struct family *family, pid_t tid)
{
    SCOPED(free) char *status = procfs_status(tid);
    pid_t pid = (pid_t)procfs_status_field(status, "Tgid", 10);
    pid_t parent = (pid_t)procfs_status_field(status, "PPid", 10);
    if (wants_all_of(family, pid) || wants_all_of(family, parent) ||
        (family->adopts && parent == getpid()))
        add_thread(family, pid, tid, true);
}

static void search_fully(struct family *family)
{
    SCOPED_VALUE(number_set_deinit) struct number_set pids = {0};
    if (family->adopts) {
        procfs_descendants(getpid(), &pids);
    } else if (!family->next_full_search) {
        NUMBER_SET_FOR_EACH (pid, &family->target->pids)
            number_set_add(&pids, (uint32_t)pid, (uint32_t)pid);
        NUMBER_SET_FOR_EACH (tid, &family->target->tids)
            add_thread(family, procfs_process_of(tid), tid, false);
    }
    MAP_FOR_EACH (entry, &family->processes)
        if (wants_all_of(family, (long)entry->key))
            number_set_add(&pids, (uint32_t)entry->key, (uint32_t)entry->key);
    NUMBER_SET_FOR_EACH (pid, &pids) {
        SCOPED_VALUE(number_set_deinit) struct number_set tids = {0};
        procfs_threads(pid, &tids);
        NUMBER_SET_FOR_EACH (tid, &tids)
            add_thread(family, pid, tid, true);
    }
}

void family_search(struct family *family)
{
    if (!family->started)
        family->started = clock_now();
    /* Ids are given out in order, so only those since the last time can be new. */
    SCOPED(free) char *load = file_read_value("/proc/loadavg");
    const char *last_field = load ? strrchr(load, ' ') : NULL;
    long newest = last_field ? strtol(last_field, NULL, 10) : 0, known = family->newest_pid;
    family->newest_pid = newest;
    bool is_in_step = known && newest >= known && newest - known <= MOST_NEW_PIDS;
    for (long tid = is_in_step ? known + 1 : MAX(newest - MOST_NEW_PIDS, 1); known && tid <= newest;
         tid++)
        consider(family, (pid_t)tid);

    /* This finds what that misses, such as a task whose id was taken before it could be seen. */
    if (clock_now() < family->next_full_search)
        return;
    uint64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    search_fully(family);
    family->next_full_search =
        clock_now() + SEARCH_REST * (clock_read(CLOCK_THREAD_CPUTIME_ID) - before);
}

static const struct known_mapping *mapping_at(const struct traced_process *process,
                                              uint64_t address)
{
    size_t low = 0, high = process->mappings.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct known_mapping *mapping = &process->mappings.items[middle];
        if (address < mapping->start)
            high = middle;
        else if (address >= mapping->end)
            low = middle + 1;
        else
            return mapping;
    }
    return NULL;
}

bool family_knows_address(const struct traced_process *process, uint64_t address)
{
    return mapping_at(process, address);
}

typedef VEC(struct record) record_list;

static void add_mapping(void *context, const struct mapping_info *mapping,
                        const struct mapping_info *file_start)
{
    (void)file_start;
    VEC_PUSH((record_list *)context,
             {PERF_RECORD_MMAP, .text = xstrdup(mapping->path),
              .mapping = {mapping->start, mapping->length, mapping->file_offset, mapping->device,
                          mapping->inode, .is_code = true}});
}

static uint64_t identity_of(const struct mapping_record *mapping)
{
    return hash_pair(hash_pair(hash_pair(mapping->start, mapping->length), mapping->file_offset),
                     hash_pair(mapping->device, mapping->inode));
}

static void tell_name(struct family *family, struct traced_thread *thread, const char *comm,
                      uint16_t misc)
{
    outbox_add(family->outbox, (struct record){PERF_RECORD_COMM, misc, .pid = thread->process->pid,
                                               .tid = thread->tid, .text = comm});
    if (comm != thread->comm)
        snprintf(thread->comm, sizeof thread->comm, "%s", comm);
}

/* Whether the process runs another program than at the last look. */
static bool notice_exec(struct traced_process *process, const record_list *records)
{
    uint64_t first_file = 0;
    VEC_FOR_EACH (record, records) {
        if (identity_of(&record->mapping) == process->program)
            return false;
        if (!first_file && record->mapping.inode)
            first_file = identity_of(&record->mapping);
    }
    process->program = first_file;
    return true;
}

static void tell_mappings(struct family *family, struct traced_thread *thread)
{
    struct traced_process *process = thread->process;
    SCOPED(vec) record_list records = {0};
    if (!proc_maps_each(thread->tid, add_mapping, &records) || !records.count)
        return;
    if (notice_exec(process, &records)) {
        /* The name may be newer than the one that was read before the mappings. */
        struct thread_stat stat;
        bool is_named = procfs_thread_stat(process->pid, thread->tid, &stat);
        tell_name(family, thread, is_named ? stat.comm : thread->comm, PERF_RECORD_MISC_COMM_EXEC);
        process->mappings.count = 0;
    }
    VEC_FOR_EACH (record, &records) {
        const struct known_mapping *known = mapping_at(process, record->mapping.start);
        record->pid = process->pid;
        record->tid = thread->tid;
        if (!known || known->identity != identity_of(&record->mapping))
            outbox_add(family->outbox, *record);
        if (strcmp(record->text, "[vdso]") == 0)
            process->is_32_bit = record->mapping.start <= UINT32_MAX;
        free((char *)record->text);
    }
    process->mappings.count = 0;
    VEC_FOR_EACH (record, &records) {
        const struct mapping_record *mapping = &record->mapping;
        VEC_PUSH(&process->mappings,
                 {mapping->start, mapping->start + mapping->length, identity_of(mapping)});
    }
}

void family_describe(struct family *family, struct traced_thread *thread, const char *comm,
                     bool at_once)
{
    if (strcmp(comm, thread->comm) != 0) {
        tell_name(family, thread, comm, 0);
        at_once |= thread->tid == thread->process->pid;
    }
    if (!at_once && clock_now() < thread->process->next_mappings)
        return;
    uint64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    tell_mappings(family, thread);
    thread->process->next_mappings =
        clock_now() + MAPPINGS_REST * (clock_read(CLOCK_THREAD_CPUTIME_ID) - before);
}
