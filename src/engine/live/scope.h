/* Which tasks a live run is about, and how the events reach them. */
#pragma once

#include "base/hash.h"
#include "engine/live/sampler.h"

enum scope_reach {
    REACH_CPUS,    /* all that runs on the CPUs, or in a cgroup */
    REACH_SIFTED,  /* CPU-wide events, of whose samples only the members' count */
    REACH_THREADS, /* events on each thread */
};

struct scope {
    const struct live_options *options;
    enum scope_reach reach;
    pid_t launched; /* the command, when it is the target; or 0 */
    bool has_attached;
    bool by_user;
    bool fell_back; /* to this user's processes, because the whole machine is not permitted */
    uid_t user;
    int cgroup_fd;
    struct number_set cpus;
    struct map members;  /* pid to whether it belongs */
    struct map attached; /* tids that were tried */
    size_t thread_count, left_out;
};

/* `launched` is the pid of the target's command, or 0. Call scope_deinit whether or not it fails.
 */
struct error *scope_init(struct scope *scope, const struct live_options *options, pid_t launched);
void scope_deinit(struct scope *scope);

/* Makes the plan, and settles on the way to the tasks that permissions allow. */
struct error *scope_plan(struct scope *scope, struct sampling_plan *plan);
struct error *scope_attach(struct scope *scope, struct sampler *sampler);
/* Whether `cpus` has changed, as CPUs went offline or came back. Then attach a new sampler. */
bool scope_update_cpus(struct scope *scope);
/* Attaches to threads that no event has followed, such as those of a user's new login. */
void scope_refresh(struct scope *scope, struct sampler *sampler, const struct tasks *tasks);

/* Call with each FORK, so that a member's children become members. */
void scope_note_fork(struct scope *scope, const struct record *record);
/* Whether this process's samples count. */
bool scope_holds(struct scope *scope, pid_t pid);
/* Whether this thread is part of the target, wherever it runs. ptop's own never are. */
bool scope_follows(struct scope *scope, pid_t pid, pid_t tid);
/* Adds the processes that belong to it now. */
void scope_processes(struct scope *scope, struct number_set *pids);

/* Whether the tasks that it attached to have all ended. */
bool scope_has_ended(const struct scope *scope);
void scope_describe(const struct scope *scope, struct store *store);
