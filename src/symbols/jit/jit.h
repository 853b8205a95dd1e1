/* The object that stands for one process's anonymous code. */
#pragma once

#include "symbols/elf/binary.h"

/* Each comes with one user, which jit_release takes away. */
NEVER_NULL struct jit *jit_create(struct symbols *symbols, pid_t pid);
NEVER_NULL struct jit *jit_fork(struct jit *parent, pid_t pid);
void jit_release(struct jit *jit);

/* Learns, while the process lives, how to find its map later. */
void jit_prepare(struct jit *jit);
/* Tells of a file that the process maps, which may be its runtime. Returns whether it is. */
bool jit_consider_runtime(struct jit *jit, struct binary *binary);
/* Whether mapping this file is a runtime's way to announce a jitdump. */
bool jit_is_dump(const char *path);
/* Takes `image`. */
void jit_use_dump(struct jit *jit, struct image *image);

code_address jit_locate(struct jit *jit, uint64_t address, uint64_t time);
