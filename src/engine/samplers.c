#include "engine/samplers.h"

#include "base/file.h"
#include "engine/events/open.h"
#include "engine/ptrace/ptrace.h"

#include <errno.h>
#include <sched.h>
#include <string.h>

struct error *samplers_perf_refusal(pid_t pid, bool with_kernel)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_CPU_CLOCK,
                                   .disabled = 1,
                                   .exclude_kernel = !with_kernel,
                                   .exclude_hv = 1};
    struct event_place place = {pid, pid < 0 ? sched_getcpu() : -1, -1};
    SCOPED(close) int fd = event_open(&real_host, &attr, place, true);
    if (fd >= 0)
        return NULL;
    struct error *error = event_refusal(&real_host, "it", &attr, place, errno);
    const char *cause = strchr(error->message, ':') + 2;
    memmove(error->message, cause, strlen(cause) + 1);
    return error;
}

static bool is_refusal(const struct error *error)
{
    return error && (error->errnum == EACCES || error->errnum == EPERM || error->errnum == ENOSYS);
}

struct error *samplers_create_source(enum sampler_choice choice, const struct live_options *options,
                                     struct source **out)
{
    if (choice == SAMPLER_PTRACE)
        return ptrace_source_create(options, false, out);
    SCOPED(error_destroy) struct error *error = live_source_create(options, out);
    if (!is_refusal(error) || choice == SAMPLER_PERF)
        return TAKE(error);
    struct error *refusal = samplers_perf_refusal(0, false);
    if (!refusal)
        return TAKE(error);

    SCOPED(error_destroy) struct error *unsuited = ptrace_source_check(options);
    SCOPED(error_destroy) struct error *no_ptrace = ptrace_refusal(0);
    if (!unsuited && !no_ptrace && options->target.command) {
        error_destroy(refusal);
        return ptrace_source_create(options, true, out);
    }
    error_context(refusal, "cannot sample");
    if (no_ptrace)
        return refusal;
    if (!unsuited)
        return error_hint(refusal, "or add --sampler ptrace, which stops its threads for moments");
    return error_hint(refusal, "as it is, ptop can sample the CPU time of a command that it "
                               "starts: ptop -- COMMAND");
}
