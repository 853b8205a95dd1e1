/* Where the kernel's names come from: the running kernel, or a file that matches the recording. */
#pragma once

#include "symbols/elf/contents.h"
#include "symbols/kernel/kallsyms.h"

/* What a recording says of its kernel. */
struct kernel_place {
    bool is_known;
    bool counts_from_stext; /* not from _text */
    uint64_t anchor, end;   /* that symbol's address, 0 if it was hidden; the mapping's end */
    struct build_id build_id;
};

/* All is read at first need. Add a shift to an address in its source to get one that was sampled.
 */
struct kernel_names {
    struct symbols *symbols;
    struct kernel_place place;
    struct {
        bool list, data, vmlinux, memory;
    } tried;

    struct kallsyms list, data; /* empty if there is none to trust */
    char *list_path;
    uint64_t list_shift;
    bool needs_modules;
    bool is_hidden; /* the running kernel shows this user no addresses */
    char *refusal;  /* why a file that the user gave is not used, or NULL */

    struct elf_file *vmlinux, *memory;
    struct contents *contents; /* of vmlinux */
    uint64_t vmlinux_shift;
};

void kernel_names_deinit(struct kernel_names *names);

/* Of the kernel that ran; of size 0 if it is unknown. */
struct build_id kernel_names_build_id(const struct kernel_names *names);
bool kernel_names_match_running(struct kernel_names *names);
const struct kallsyms *kernel_names_list(struct kernel_names *names);
/* From now on, prefer the list that knows the modules of this boot. */
void kernel_names_need_modules(struct kernel_names *names);
const struct kallsyms *kernel_names_data(struct kernel_names *names);
/* Each gives NULL if there is none. The second is /proc/kcore. */
struct contents *kernel_names_vmlinux(struct kernel_names *names);
const struct elf_file *kernel_names_memory(struct kernel_names *names);
