/* An object that is an ELF file: a program, a library or the vDSO. */
#pragma once

#include "symbols/elf/find_file.h"

struct binary {
    struct object object;
    struct file_identity identity;
    struct elf_file *file; /* NULL while it is not found */
    enum search_failure failure;
    pid_t searched_through; /* the process that last failed to lead to it */
    bool was_searched_for, was_named_without_file;
    bool is_overwritten;       /* before it could be opened */
    bool has_jit_names;        /* it is a runtime, and one of its processes has written a map */
    const char *name;          /* "libc.so.6" */
    char *placeholder;         /* "[libc.so.6]" */
    struct contents *contents; /* NULL until needed */
};

/* The one object for that file, made if it is new. */
NEVER_NULL struct binary *binary_for_mapping(struct symbols *symbols,
                                             const struct mapping_info *mapping);
/* Opens its file, if need be through this process. */
void binary_reach(struct binary *binary, const struct mapper *mapper);

static inline bool binary_is_open(const struct binary *binary)
{
    return binary->file && (binary->file->image->fd >= 0 || binary->file->image->memory);
}

/* Every object in a mapping is one. NULL stays NULL. */
static inline struct binary *binary_of(struct object *object)
{
    return (struct binary *)object;
}

bool binary_is_program(const struct binary *binary);

/* NULL unless it is a readable ELF file. */
struct contents *binary_contents(struct binary *binary);
