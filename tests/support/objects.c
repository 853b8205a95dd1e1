#include "support/objects.h"

#include <sys/stat.h>
#include <unistd.h>

struct probe probe_file(const char *path, struct symbols_options options)
{
    struct probe probe = {.symbols = symbols_create(&options)};
    probe.space = address_space_create(probe.symbols, getpid());
    if (path)
        probe_map(&probe, path, PROBE_BASE, NULL);
    return probe;
}

void probe_deinit(struct probe *probe)
{
    address_space_destroy(probe->space);
    symbols_destroy(probe->symbols);
}

void probe_map(const struct probe *probe, const char *path, uint64_t start, const char *build_id)
{
    struct stat status;
    assert_that(!stat(path, &status), "there is no %s", path);
    SCOPED(free) char *full = realpath(path, NULL);
    uint8_t id[20];
    struct mapping_info mapping = {.start = start,
                                   .length = UINT64_C(1) << 30,
                                   .path = full,
                                   .device = status.st_dev,
                                   .inode = status.st_ino,
                                   .build_id = id};
    for (; build_id && *build_id; build_id += 2)
        id[mapping.build_id_size++] =
            (uint8_t)strtoul((char[]){build_id[0], build_id[1], 0}, NULL, 16);
    address_space_map(probe->space, &mapping);
}

uint64_t symbol_value(const char *path, const char *name)
{
    SCOPED(free) char *text = run_output("nm %s | grep -m1 ' %s$'", path, name);
    return strtoull(text, NULL, 16);
}

code_address probe_code(const struct probe *probe, uint64_t offset)
{
    return address_space_locate(probe->space, PROBE_BASE + offset, 0);
}

const char *probe_name(const struct probe *probe, uint64_t offset)
{
    return symbols_function(probe->symbols, probe_code(probe, offset)).name;
}

struct object_info probe_object(const struct probe *probe, uint64_t offset)
{
    return symbols_describe(probe->symbols, code_object(probe_code(probe, offset)));
}

size_t probe_poll(const struct probe *probe)
{
    SCOPED(vec) object_list renamed = {0};
    symbols_poll(probe->symbols, &renamed);
    return renamed.count;
}
