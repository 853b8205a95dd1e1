#include "engine/live/scope.h"

#include "base/file.h"
#include "base/sort.h"
#include "engine/events/cgroup.h"

#include <errno.h>
#include <pwd.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    /* Each inherited event slows the target's thread creation, and each takes a descriptor. */
    MOST_EVENTS_ON_THREADS = 512,
    SPARE_DESCRIPTORS = 384, /* for binaries, counters and files */
    ATTACH_ROUNDS = 8,
};

enum membership { MEMBER_UNKNOWN, MEMBER_YES, MEMBER_NO };

static struct error *find_user(const char *name, uid_t *user)
{
    uint64_t number;
    const struct passwd *entry = getpwnam(name);
    if (!entry && !(number_parse(name, &number) && number < UINT32_MAX))
        return error_new("there is no user '%s'; give a login name or a uid", name);
    *user = entry ? entry->pw_uid : (uid_t)number;
    return NULL;
}

struct error *scope_init(struct scope *scope, const struct live_options *options, pid_t launched)
{
    const struct target *target = &options->target;
    *scope = (struct scope){options, .cgroup_fd = -1, .by_user = options->user};
    if (options->user)
        TRY(find_user(options->user, &scope->user));
    if (target->cgroup)
        TRY(cgroup_open(&real_host, target->cgroup, &scope->cgroup_fd));
    TRY(target_cpus(target, &scope->cpus));

    if (scope->by_user) {
        scope->reach = REACH_SIFTED;
    } else if (target_attaches(target)) {
        SCOPED_VALUE(number_set_deinit) struct number_set tids = {0};
        target_threads(target, &tids);
        scope->thread_count = number_set_count(&tids);
        bool is_large =
            scope->thread_count * number_set_count(&scope->cpus) > MOST_EVENTS_ON_THREADS;
        scope->reach = is_large && !target->tids.ranges.count ? REACH_SIFTED : REACH_THREADS;
        NUMBER_SET_FOR_EACH (pid, &target->pids)
            map_at(&scope->members, (uint64_t)pid)->number = MEMBER_YES;
    } else if (!target_is_cpu_wide(target) && !target->cgroup) {
        scope->reach = REACH_THREADS;
        scope->launched = launched;
        map_at(&scope->members, (uint64_t)launched)->number = MEMBER_YES;
    }
    return NULL;
}

void scope_deinit(struct scope *scope)
{
    scoped_close(&scope->cgroup_fd);
    number_set_deinit(&scope->cpus);
    map_deinit(&scope->members);
    map_deinit(&scope->attached);
}

static struct attachment cpu_wide_attachment(const struct scope *scope)
{
    return scope->cgroup_fd < 0 ? (struct attachment){.pid = -1}
                                : (struct attachment){scope->cgroup_fd, PERF_FLAG_PID_CGROUP};
}

struct error *scope_plan(struct scope *scope, struct sampling_plan *plan)
{
    const struct live_options *options = scope->options;
    size_t cpu_count = number_set_count(&scope->cpus);
    if (scope->reach != REACH_THREADS) {
        struct attachment all = cpu_wide_attachment(scope);
        struct error *error =
            plan_init(plan, options, (struct event_place){all.pid, -1, -1, all.flags}, &scope->cpus,
                      cpu_count);
        bool is_forbidden = error && (error->errnum == EACCES || error->errnum == EPERM);
        bool is_others = scope->by_user && scope->user != geteuid();
        if (!is_forbidden || is_others || options->target.cgroup)
            return error;
        error_destroy(error);
        plan_deinit(plan);
        scope->fell_back = scope->reach == REACH_CPUS;
        scope->by_user |= scope->fell_back;
        scope->user = geteuid();
        scope->reach = REACH_THREADS;
    }
    return plan_init(plan, options, (struct event_place){0, -1, -1}, &scope->cpus, 1);
}

bool scope_holds(struct scope *scope, pid_t pid)
{
    if (scope->reach != REACH_SIFTED)
        return true;
    if (!scope->by_user) {
        const union map_value *known = map_find(&scope->members, (uint64_t)pid);
        return known && known->number == MEMBER_YES;
    }
    union map_value *known = map_at(&scope->members, (uint64_t)pid);
    if (!known->number)
        known->number = procfs_user_of(pid) == scope->user ? MEMBER_YES : MEMBER_NO;
    return known->number == MEMBER_YES;
}

bool scope_follows(struct scope *scope, pid_t pid, pid_t tid)
{
    const struct target *target = &scope->options->target;
    if (pid == getpid() || !scope_holds(scope, pid))
        return false;
    if (target->cgroup)
        return cgroup_holds(scope->cgroup_fd, pid);
    return !target->tids.ranges.count || map_find(&scope->members, (uint64_t)pid) ||
           number_set_has(&target->tids, (uint32_t)tid);
}

void scope_note_fork(struct scope *scope, const struct record *record)
{
    if (scope->reach == REACH_CPUS || record->pid == record->parent.pid)
        return;
    /* Another user's child is looked at when it first runs: it may have changed user by then. */
    const union map_value *parent = map_find(&scope->members, (uint64_t)record->parent.pid);
    if (scope->by_user ? scope_holds(scope, record->parent.pid) : parent != NULL)
        map_at(&scope->members, (uint64_t)record->pid)->number = MEMBER_YES;
    else
        map_remove(&scope->members, (uint64_t)record->pid);
}

void scope_processes(struct scope *scope, struct number_set *pids)
{
    if (scope->reach == REACH_CPUS || scope->by_user) {
        SCOPED_VALUE(number_set_deinit) struct number_set all = {0};
        procfs_processes(&all);
        NUMBER_SET_FOR_EACH (pid, &all)
            if (!scope->by_user || procfs_user_of(pid) == scope->user)
                number_set_add(pids, (uint32_t)pid, (uint32_t)pid);
        return;
    }
    MAP_FOR_EACH (member, &scope->members)
        if (member->value.number == MEMBER_YES)
            number_set_add(pids, (uint32_t)member->key, (uint32_t)member->key);
    NUMBER_SET_FOR_EACH (tid, &scope->options->target.tids) {
        pid_t pid = procfs_process_of(tid);
        if (pid > 0)
            number_set_add(pids, (uint32_t)pid, (uint32_t)pid);
    }
}

static void list_threads(struct scope *scope, struct number_set *tids)
{
    target_threads(&scope->options->target, tids);
    SCOPED_VALUE(number_set_deinit) struct number_set pids = {0};
    if (!scope->options->target.tids.ranges.count)
        scope_processes(scope, &pids);
    NUMBER_SET_FOR_EACH (pid, &pids)
        procfs_threads(pid, tids);
}

typedef VEC(struct sort_item) thread_ranking;

/* The threads that no event follows yet, the busiest first. */
static thread_ranking rank_new_threads(struct scope *scope, const struct tasks *tasks)
{
    SCOPED_VALUE(number_set_deinit) struct number_set tids = {0};
    list_threads(scope, &tids);
    SCOPED_VALUE(map_deinit) struct map tried = scope->attached;
    scope->attached = (struct map){0};
    thread_ranking ranking = {0};
    NUMBER_SET_FOR_EACH (tid, &tids) {
        map_at(&scope->attached, (uint64_t)tid);
        const struct thread *known = tasks ? tasks_find(tasks, tid) : NULL;
        struct thread_stat stat;
        if (!map_find(&tried, (uint64_t)tid) && !(known && known->was_born) &&
            procfs_thread_stat(tid, tid, &stat) && stat.state != 'Z') {
            uint64_t busyness = (stat.user_ns + stat.system_ns) | (uint64_t)(stat.state == 'R')
                                                                      << 63;
            VEC_PUSH(&ranking, {~busyness, (void *)(intptr_t)tid});
        }
    }
    sort_by_key(ranking.items, ranking.count);
    scope->thread_count = number_set_count(&tids);
    return ranking;
}

static size_t room_for_threads(const struct sampler *sampler)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    size_t limit = MIN(files.rlim_max, 1 << 20), taken = sampler_descriptors(sampler);
    size_t usable = limit - MIN(limit / 2, SPARE_DESCRIPTORS);
    return MAX((usable - MIN(taken, usable)) / sampler_attachment_cost(sampler), !taken);
}

static struct error *attach_new_threads(struct scope *scope, struct sampler *sampler,
                                        const struct tasks *tasks, size_t *added)
{
    SCOPED(vec) thread_ranking ranking = rank_new_threads(scope, tasks);
    size_t room = room_for_threads(sampler);
    *added = 0;
    VEC_FOR_EACH (item, &ranking) {
        pid_t tid = (pid_t)(intptr_t)item->value;
        if (*added == room) {
            scope->left_out++;
            continue;
        }
        bool is_named = number_set_has(&scope->options->target.tids, (uint32_t)tid);
        SCOPED(error_destroy)
        struct error *error =
            sampler_attach(sampler, (struct attachment){tid, .inherit = !is_named});
        *added += !error;
        if (error && error->errnum == EMFILE)
            room = *added;
        else if (error && error->errnum != ESRCH && !scope->by_user)
            return TAKE(error);
    }
    return NULL;
}

struct error *scope_attach(struct scope *scope, struct sampler *sampler)
{
    if (scope->reach != REACH_THREADS)
        return sampler_attach(sampler, cpu_wide_attachment(scope));
    bool is_first = !scope->has_attached;
    scope->has_attached = true;
    scope->left_out = 0;
    map_deinit(&scope->attached);
    if (scope->launched && is_first)
        return sampler_attach(
            sampler, (struct attachment){scope->launched, .inherit = true, .on_exec = true});
    /* A thread that starts meanwhile may both inherit events and get its own. Its samples
     * count from one of them only. */
    size_t added = 1;
    for (int round = 0; added && round < ATTACH_ROUNDS; round++)
        TRY(attach_new_threads(scope, sampler, NULL, &added));
    return NULL;
}

bool scope_update_cpus(struct scope *scope)
{
    const struct number_set *named = &scope->options->target.cpus;
    SCOPED_VALUE(number_set_deinit) struct number_set online = {0};
    SCOPED_VALUE(number_set_deinit) struct number_set cpus = {0};
    error_destroy(target_cpus(&(struct target){0}, &online));
    bool has_new = false;
    NUMBER_SET_FOR_EACH (cpu, &online) {
        if (named->ranges.count && !number_set_has(named, (uint32_t)cpu))
            continue;
        number_set_add(&cpus, (uint32_t)cpu, (uint32_t)cpu);
        has_new |= !number_set_has(&scope->cpus, (uint32_t)cpu);
    }
    if (!online.ranges.count ||
        (!has_new && number_set_count(&cpus) == number_set_count(&scope->cpus)))
        return false;
    struct number_set old = scope->cpus;
    scope->cpus = cpus;
    cpus = old;
    return true;
}

void scope_refresh(struct scope *scope, struct sampler *sampler, const struct tasks *tasks)
{
    SCOPED(vec) VEC(uint64_t) stale = {0};
    MAP_FOR_EACH (member, &scope->members)
        if (scope->by_user || !map_find(&tasks->processes, member->key))
            VEC_PUSH(&stale, member->key);
    VEC_FOR_EACH (pid, &stale)
        if (scope->by_user || !procfs_is_alive((pid_t)*pid, true))
            map_remove(&scope->members, *pid);

    if (scope->reach == REACH_THREADS && scope->by_user) {
        size_t added;
        sampler_release_ended(sampler);
        error_destroy(attach_new_threads(scope, sampler, tasks, &added));
    }
}

bool scope_has_ended(const struct scope *scope)
{
    const struct target *target = &scope->options->target;
    NUMBER_SET_FOR_EACH (pid, &target->pids)
        if (procfs_is_alive(pid, true))
            return false;
    NUMBER_SET_FOR_EACH (tid, &target->tids)
        if (procfs_is_alive(tid, false))
            return false;
    return target_attaches(target);
}

void scope_describe(const struct scope *scope, struct store *store)
{
    SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
    SCOPED(free) char *target = target_describe(&scope->options->target);
    if (scope->fell_back)
        buffer_add_text(&text, "your own processes");
    else if (scope->by_user)
        buffer_printf(&text, "processes of %s", scope->options->user);
    if (!text.size || scope->options->target.cpus.ranges.count)
        buffer_printf(&text, "%s%s", text.size ? ", " : "", target);
    if (scope->left_out)
        buffer_printf(&text, ", %zu of %zu threads",
                      scope->thread_count - MIN(scope->left_out, scope->thread_count),
                      scope->thread_count);
    store_set_fact(store, FACT_TARGET, buffer_text(&text));
    if (scope->fell_back)
        store_notice(
            store,
            "this user may watch only their own processes; run as root for the whole machine");
    if (scope->left_out)
        store_notice(store, "only the busiest threads fit the limit on open files; raise 'ulimit "
                            "-Hn' or run as root");
    store->cpu_count = (uint32_t)number_set_count(&scope->cpus);
}
