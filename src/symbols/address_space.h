/* What one process has mapped where. */
#pragma once

#include "symbols/symbols.h"

struct mapping_info {
    uint64_t start, length, file_offset;
    const char *path; /* as the kernel gives it: maybe "//anon", "[vdso]", "", "… (deleted)" */
    dev_t device;
    uint64_t inode; /* 0 when unknown */
    const uint8_t *build_id;
    size_t build_id_size;      /* 0 when unknown */
    uint64_t time;             /* when it was made, on the records' clock; 0 when unknown */
    uint64_t inode_generation; /* as in MMAP2; 0 when unknown */
};

/* `pid` is the process as this program's /proc knows it. */
NEVER_NULL struct address_space *address_space_create(struct symbols *symbols, pid_t pid);
NEVER_NULL struct address_space *address_space_fork(const struct address_space *parent, pid_t pid);
void address_space_destroy(struct address_space *space);
DEFINE_SCOPED(address_space_destroy, struct address_space *)

/* Adds an executable mapping in place of whatever it overlaps. Call it while the
 * process is likely to live: its file may be out of reach later. */
void address_space_map(struct address_space *space, const struct mapping_info *mapping);

/* Maps what /proc/PID/maps lists as executable. False if that cannot be read. */
bool address_space_read_proc(struct address_space *space);

/* `time` is when the address was in use, on the records' clock. */
code_address address_space_locate(struct address_space *space, uint64_t address, uint64_t time);
