/* libdw and libunwind trust an unwind table, which any user can write: one allocates for whatever
 * register it names, and the other indexes and divides as it says. So it is read through first. */
#pragma once

#include "base/cursor.h"

enum program_verdict {
    PROGRAM_SAFE,
    PROGRAM_SAFE_TO_READ, /* but not to have libunwind run */
    PROGRAM_UNSAFE,
};

/* For the instructions of a CIE or of an FDE. */
enum program_verdict frame_program_check(struct cursor program);
