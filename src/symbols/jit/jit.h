/* The object that stands for one process's anonymous code. */
#pragma once

#include "symbols/object.h"

/* Each comes with one user, which jit_release takes away. */
NEVER_NULL struct jit *jit_create(struct symbols *symbols, pid_t pid);
NEVER_NULL struct jit *jit_fork(struct jit *parent, pid_t pid);
void jit_release(struct jit *jit);

code_address jit_locate(struct jit *jit, uint64_t address, uint64_t time);
