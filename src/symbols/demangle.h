/* From a linker's name to the two that people read. */
#pragma once

#include "base/arena.h"
#include "symbols/symbols.h"

/* Both results live in `arena`. A version ("@GLIBC_2.2") is dropped; "@plt" and the suffix of a
 * function's piece (".cold") stay. A name that is neither C++ nor Rust passes unchanged. */
struct function_info demangle(struct arena *arena, const char *symbol);

/* Whether people know the first of two names for one function better than the second. */
struct alias {
    const char *name;
    unsigned binding; /* STB_* */
};
bool alias_is_better(struct alias first, struct alias second);
