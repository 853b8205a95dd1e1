#include "engine/counters/smi_freeze.h"

#include "base/file.h"
#include "engine/events/pmu.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define SETTING PMU_FOLDER "/cpu/freeze_on_smi"

/* It makes the change too, so that there is no moment at which nobody would undo it. */
static _Noreturn void keep(int setting, int line)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    int failure = pwrite(setting, "1", 1, 0) == 1 ? 0 : errno;
    send(line, &failure, sizeof failure, MSG_NOSIGNAL);
    while (read(line, &failure, 1) > 0)
        continue;
    _exit(pwrite(setting, "0", 1, 0) != 1);
}

struct error *smi_freeze_init(struct smi_freeze *freeze, const struct event_host *host)
{
    *freeze = (struct smi_freeze){0};
    if (host_number(host, 0, SETTING) == 1)
        return NULL;
    SCOPED(free) char *path = xasprintf("%s" SETTING, host->root);
    SCOPED(close) int setting = open(path, O_WRONLY | O_CLOEXEC);
    if (setting < 0)
        return error_errno(errno, "cannot set " SETTING "%s",
                           errno == EACCES ? " without sudo" : "");
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_errno(errno, "cannot set " SETTING);
    *freeze = (struct smi_freeze){fork(), ends[0]};
    int failure = errno;
    if (freeze->keeper <= 0)
        close(ends[0]);
    if (freeze->keeper == 0)
        keep(setting, ends[1]);
    close(ends[1]);
    if (freeze->keeper > 0 &&
        TEMP_FAILURE_RETRY(read(ends[0], &failure, sizeof failure)) != sizeof failure)
        failure = EIO;
    return failure ? error_errno(failure, "cannot set " SETTING) : NULL;
}

void smi_freeze_deinit(struct smi_freeze *freeze)
{
    if (freeze->keeper <= 0)
        return;
    shutdown(freeze->line, SHUT_RDWR);
    close(freeze->line);
    TEMP_FAILURE_RETRY(waitpid(freeze->keeper, NULL, 0));
    *freeze = (struct smi_freeze){0};
}
