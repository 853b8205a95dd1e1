#include "engine/machine.h"

#include "base/text.h"

#include <string.h>
#include <sys/utsname.h>
#include <time.h>

static void describe_cpu(struct store *store)
{
    SCOPED(fclose) FILE *info = fopen("/proc/cpuinfo", "re");
    char line[256];
    /* Only the first CPU's entry is read: making all of them takes long on a large machine. */
    while (info && fgets(line, sizeof line, info) && *line != '\n') {
        if (text_after(line, "model name") && strchr(line, ':')) {
            store_set_fact(store, FACT_CPU, text_trim(strchr(line, ':') + 1));
            return;
        }
    }
}

void machine_describe(struct store *store)
{
    struct utsname names;
    if (uname(&names) == 0) {
        SCOPED(free) char *kernel = xasprintf("%s %s", names.release, names.machine);
        store_set_fact(store, FACT_HOST, names.nodename);
        store_set_fact(store, FACT_KERNEL, kernel);
    }
    describe_cpu(store);
    char started[64];
    struct tm local;
    if (localtime_r(&(time_t){time(NULL)}, &local) &&
        strftime(started, sizeof started, FACT_STARTED_FORMAT, &local))
        store_set_fact(store, FACT_STARTED, started);
}
