/* Asks the symbol layer about a file directly, with no process and no perf events. */
#pragma once

#include "support/stacks.h"
#include "symbols/address_space.h"

/* Where the file's first byte is mapped. The whole file is, so offsets are addresses from here. */
#define PROBE_BASE UINT64_C(0x7f0000000000)

struct probe {
    struct symbols *symbols;
    struct address_space *space; /* of this very process, but holding only the file */
};
#define PROBE SCOPED_VALUE(probe_deinit) struct probe

/* `path` may be NULL, for an empty address space. */
struct probe probe_file(const char *path, struct symbols_options options);
void probe_deinit(struct probe *probe);

/* Maps the file as the kernel would report it, with a build id in hex unless that is NULL. */
void probe_map(const struct probe *probe, const char *path, uint64_t start, const char *build_id);
/* The value of a symbol, according to nm. */
uint64_t symbol_value(const char *path, const char *name);

code_address probe_code(const struct probe *probe, uint64_t offset);
const char *probe_name(const struct probe *probe, uint64_t offset);
struct object_info probe_object(const struct probe *probe, uint64_t offset);
/* Returns how many objects were renamed. */
size_t probe_poll(const struct probe *probe);
