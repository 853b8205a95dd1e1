/* The kernel's list of its symbols, from /proc/kallsyms or a copy. */
#pragma once

#include "base/buffer.h"
#include "symbols/span.h"

#include <stdbool.h>

/* A zeroed one is empty. */
struct kallsyms {
    span_list symbols; /* each value is an offset in `names` */
    /* For each symbol: its type letter, its name, a NUL, its module's name and a NUL. */
    struct buffer names;
    uint64_t text, stext, etext; /* the addresses of _text, _stext and _etext, or 0 */
    bool has_modules;
};

/* Takes the symbols of code, or else those of data. Returns false, with errno set, if the file
 * cannot be read. Hidden addresses leave it empty. */
bool kallsyms_read(struct kallsyms *kallsyms, const char *path, bool of_data);
void kallsyms_deinit(struct kallsyms *kallsyms);

/* The best known of the symbols that hold `address`, or NULL. */
const struct span *kallsyms_find(const struct kallsyms *kallsyms, uint64_t address);
const char *kallsyms_name(const struct kallsyms *kallsyms, const struct span *symbol);
/* "" for the kernel itself. */
const char *kallsyms_module(const struct kallsyms *kallsyms, const struct span *symbol);
