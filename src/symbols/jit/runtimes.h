/* What is particular to each language runtime. */
#pragma once

#include "base/arena.h"
#include "symbols/symbols.h"

/* Which flag makes the runtime in the file of this base name write a map. NULL for other files. */
const char *runtime_advice(const char *file_name);
/* Whether that runtime has no JIT code at all without its flag. */
bool runtime_is_interpreter(const char *file_name);

/* The names of JIT code, the same for every tier of one function. They are `name` or in `arena`. */
struct function_info runtime_function_names(struct arena *arena, const char *name);
