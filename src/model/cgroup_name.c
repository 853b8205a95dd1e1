#include "model/cgroup_name.h"

#include "base/text.h"
#include "base/vec.h"

#include <string.h>

enum { CONTAINER_ID_LENGTH = 64, SHORT_ID_LENGTH = 12 };

static const char *find_container_id(const char *path)
{
    for (size_t run; *path; path += MAX(run, 1)) {
        run = strspn(path, "0123456789abcdef");
        if (run == CONTAINER_ID_LENGTH)
            return path;
    }
    return NULL;
}

static const char *runtime_of(const char *path)
{
    static const char *const runtimes[][2] = {
        {"docker", "docker"},
        {"libpod", "podman"},
        {"containerd", "containerd"},
        {"crio", "crio"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(runtimes); i++)
        if (strstr(path, runtimes[i][0]))
            return runtimes[i][1];
    return "container";
}

const char *cgroup_short_name(const char *path, struct arena *arena)
{
    const char *id = find_container_id(path);
    if (id)
        return arena_printf(arena, "%s:%.*s", runtime_of(path), SHORT_ID_LENGTH, id);
    SCOPED_VALUE(string_list_deinit) string_list parts = {0};
    string_list_split(&parts, path, '/');
    for (size_t i = parts.count; i-- > 0;)
        if (text_ends_with(parts.items[i], ".service") || text_ends_with(parts.items[i], ".scope"))
            return arena_strdup(arena, parts.items[i]);
    return path;
}
