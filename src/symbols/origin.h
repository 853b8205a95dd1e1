/* What is known of the machine on which the code ran. */
#pragma once

#include "base/arena.h"
#include "base/hash.h"
#include "symbols/elf/elf_file.h"

#define KERNEL_NAME "[kernel.kallsyms]"

struct origin {
    uint16_t machine; /* EM_*; EM_NONE for one that ptop cannot unwind or disassemble */
    enum { HOST_UNKNOWN, HOST_SAME, HOST_OTHER } host;
    const char *release;  /* or NULL */
    time_t written;       /* or 0 */
    struct map build_ids; /* by the hash of the path */
};

/* Of size 0 where the recording gives none. */
struct build_id origin_build_id(const struct origin *origin, const char *path);
