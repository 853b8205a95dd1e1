#include "support/sampled.h"

#include "base/file.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

void build_program(const char *name)
{
    if (access(name, X_OK) != 0)
        run_ok("cc -D_GNU_SOURCE -O2 -fomit-frame-pointer -pthread -o %s " PROGRAMS "/%s.c", name,
               name);
}

double event_number(const json_t *profile, const char *name)
{
    const json_t *number =
        json_object_get(json_array_get(json_object_get(profile, "events"), 0), name);
    assert_that(json_is_number(number), "the event has no number '%s'", name);
    return json_number_value(number);
}

const char *as_normal_user(void)
{
    need_perf_events();
    run_ok("cp -f " PTOP " ptop && mkdir -p out && chmod 777 out");
    if (geteuid() != 0)
        return "";
    SCOPED(free) char *paranoid = file_read_value("/proc/sys/kernel/perf_event_paranoid");
    if (!paranoid || strtol(paranoid, NULL, 10) > 2)
        test_skip("the kernel lets no normal user open perf events");
    RUN_RESULT probe = run("setpriv --reuid=65534 --regid=65534 --clear-groups true");
    if (probe.status)
        test_skip("the kernel does not let us become nobody here");
    return "setpriv --reuid=65534 --regid=65534 --clear-groups";
}

void await_sampling(pid_t ptop, const char *path)
{
    SCOPED(free) char *engine = xasprintf("grep -qs ptop-engine /proc/%d/task/*/comm", ptop);
    run_ok("for i in $(seq 3000); do %s && exit; sleep 0.01; done; false", engine);
    kill(ptop, SIGUSR1);
    await_file(path);
}
