#include "engine/child.h"

#include "base/text.h"
#include "engine/kept_output.h"

#include <string.h>

struct error *child_create(char *const *command, enum child_output output, struct child **out)
{
    return child_create_with_keeper(command, output, (struct keeper){0}, out);
}

struct error *child_create_with_keeper(char *const *command, enum child_output output,
                                       struct keeper keeper, struct child **out)
{
    struct child *child = xcalloc(1, sizeof *child);
    child->name = text_base_name(command[0]);
    struct launch_options options = {
        command, -1, .stdout_to_stderr = output == CHILD_OUTPUT_TO_STDERR, .keeper = keeper};
    struct error *error = NULL;
    if (output == CHILD_OUTPUT_KEPT)
        error = kept_output_create(&child->output, &options.output_fd);
    if (!error)
        error = launch_create(&options, &child->launch);
    if (!error && child->output)
        error = kept_output_start(child->output);
    if (error)
        child_destroy(child);
    else
        *out = child;
    return error;
}

void child_destroy(struct child *child)
{
    if (!child)
        return;
    launch_destroy(child->launch);
    kept_output_destroy(child->output, stdout);
    free(child);
}

bool child_report_end(struct child *child, struct engine_status *status)
{
    struct launch_end end;
    if (!launch_ended(child->launch, false, &end))
        return false;
    status->exit_status = end.status;
    SCOPED(free) char *raw = xstrndup(child->name, 24);
    SCOPED(free) char *name = text_clean(raw);
    if (end.signal_number)
        snprintf(status->ending, sizeof status->ending, "%s was killed by signal %d (%s)", name,
                 end.signal_number, strsignal(end.signal_number));
    else
        snprintf(status->ending, sizeof status->ending, "%s exited with status %d", name,
                 end.status);
    return true;
}
