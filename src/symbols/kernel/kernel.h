/* The kernel, its modules and its BPF programs, as objects. */
#pragma once

#include "symbols/object.h"

NEVER_NULL struct kernel *kernel_create(struct symbols *symbols);
/* After the objects. */
void kernel_destroy(struct kernel *kernel);
