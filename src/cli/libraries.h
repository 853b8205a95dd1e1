/* Loading its shared libraries takes ptop half as long again as all of `ptop stat true`, which
 * needs none of them. So the program is linked with a stub for each of their functions (see
 * mk/program.mk), and loads them when a command starts. libc and libm are always there. */
#pragma once

#include "base/error.h"

/* Call it before any thread starts. It may be called again. */
struct error *libraries_load(void);
