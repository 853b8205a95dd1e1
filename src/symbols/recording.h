/* What a recording tells of the code that ran. For symbols created with `is_recording`.
 *
 * No process is then consulted, and a file gives names only if it is the one that ran: by build
 * id (at its path, under --symfs, in ~/.debug or /usr/lib/debug), or, where the recording has no
 * id for it, by device and inode on the same machine. A file under --symfs is taken on trust when
 * there is no id to check. Files are opened when an address in them is first located, so tell all
 * that is known before the first sample. */
#pragma once

#include "symbols/address_space.h"

/* NULL or 0 leaves a field as it was, so each can be told as it is met. */
struct recording_origin {
    const char *architecture; /* as uname gives it: "x86_64", "i686", "aarch64" */
    const char *hostname, *kernel_release;
    time_t written; /* a file changed after this is not the one that ran */
};
void symbols_set_origin(struct symbols *symbols, const struct recording_origin *told);

/* An entry of the build-id table. The path may be "[kernel.kallsyms]" or "[vdso]". */
void symbols_expect_build_id(struct symbols *symbols, const char *path, const uint8_t *build_id,
                             size_t size);

/* A mapping in kernel mode: "[kernel.kallsyms]_text", whose file offset is that symbol's address,
 * or a module. */
void symbols_map_kernel(struct symbols *symbols, const struct mapping_info *mapping);
/* Whether the recording gives the kernel's place as 0, as it does when kptr_restrict hid it. */
bool symbols_kernel_was_hidden(const struct symbols *symbols);
/* "PATH: why", if the user's kallsyms or vmlinux was tried and is of no use; else NULL. */
const char *symbols_kernel_refusal(const struct symbols *symbols);

/* Appends each object that holds a located address and for which no matching file was found.
 * symbols_describe gives its path, its build id and the reason. */
void symbols_missing(struct symbols *symbols, object_list *missing);

/* A variable. The strings are raw, and last until the next call or symbols_poll. */
struct data_symbol {
    const char *name, *object;
    uint64_t offset; /* into the variable */
};
/* The global variable at `address`, in the process or the kernel. It is found from the mappings of
 * code, so leave those of data out of the address space. `space` may be NULL. */
bool symbols_find_data(struct symbols *symbols, struct address_space *space, uint64_t address,
                       struct data_symbol *symbol);
