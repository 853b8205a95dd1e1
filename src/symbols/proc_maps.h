/* What /proc tells of a process's memory. */
#pragma once

#include "symbols/address_space.h"

/* `file_start` is the nearest mapping below that holds the start of a file, or NULL. */
typedef void mapping_visitor(void *context, const struct mapping_info *mapping,
                             const struct mapping_info *file_start);
/* Visits each executable mapping. False if the list cannot be read. */
bool proc_maps_each(pid_t pid, mapping_visitor *visit, void *context);

/* Whether mapping this file would give the device and inode that the kernel reported. On btrfs and
 * overlayfs these differ from what stat says. */
bool proc_maps_would_show(int fd, dev_t device, uint64_t inode);

/* Returns how many bytes there were. */
size_t proc_read_memory(pid_t pid, uint64_t address, void *out, size_t size);
