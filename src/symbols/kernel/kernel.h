/* The kernel, its modules and its BPF programs, as objects. */
#pragma once

#include "symbols/recording.h"

NEVER_NULL struct kernel *kernel_create(struct symbols *symbols);
/* After the objects. */
void kernel_destroy(struct kernel *kernel);

/* Whether the kernel that made the recording is provably the build that runs here. */
bool kernel_is_running(struct kernel *kernel);
/* Takes note of modules that were loaded or unloaded. */
void kernel_poll(struct kernel *kernel);
bool kernel_find_data(struct kernel *kernel, uint64_t address, struct data_symbol *symbol);
