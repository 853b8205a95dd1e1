/* Finds the very file that a process mapped, wherever it is now. */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/object.h"

struct file_identity {
    char *path; /* without " (deleted)" */
    dev_t device;
    uint64_t inode, generation; /* each 0 when unknown */
    struct build_id build_id;
};

/* A process that maps it, and where. */
struct mapper {
    pid_t pid, parent;
    uint64_t start, size;
    uint64_t time; /* when it did; 0 when unknown */
};

enum search_failure { FILE_MISSING, FILE_FORBIDDEN, FILE_DIFFERENT, FILE_UNPROVED };

/* Sets `*failure` if it returns NULL. */
struct elf_file *find_file(struct symbols *symbols, const struct file_identity *wanted,
                           const struct mapper *mapper, enum search_failure *failure);
