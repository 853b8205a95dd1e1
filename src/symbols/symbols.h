/* From addresses to functions and lines.
 *
 * An object is an ELF file, the kernel, a module, the vDSO or a process's JIT
 * code. It is known by identity, never by path alone, and read at first need.
 * A `struct symbols` and its address spaces belong to one thread. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <stdbool.h>
#include <sys/types.h>

/* A place in an object, the same in every process that maps it. An address in
 * JIT code that was reused gets a new one. Object ids are never reused. */
typedef uint64_t code_address;
enum { CODE_OFFSET_BITS = 40 };
/* Outside every mapping. Its object, 0, is named "[unknown]". */
#define CODE_NOWHERE ((code_address)0)

static inline code_address code_address_of(uint32_t object, uint64_t offset)
{
    return (uint64_t)object << CODE_OFFSET_BITS | offset;
}

static inline uint32_t code_object(code_address code)
{
    return (uint32_t)(code >> CODE_OFFSET_BITS);
}

static inline uint64_t code_offset(code_address code)
{
    return code & ((UINT64_C(1) << CODE_OFFSET_BITS) - 1);
}

struct symbols_options {
    const char *symfs;              /* a root under which to look for files, or NULL */
    bool is_recording;              /* the processes ran at another time: see recording.h */
    const char *kallsyms, *vmlinux; /* the user's own files for the kernel's names, or NULL */
};

NEVER_NULL struct symbols *symbols_create(const struct symbols_options *options);
/* After all its address spaces. */
void symbols_destroy(struct symbols *symbols);
DEFINE_SCOPED(symbols_destroy, struct symbols *)

/* Reads the running kernel's names now, which takes some 50 ms, and not at their first use. */
void symbols_prepare_kernel(struct symbols *symbols);
code_address symbols_locate_kernel(struct symbols *symbols, uint64_t address);
/* Kernel code, such as a BPF program, came or went (PERF_RECORD_KSYMBOL). */
void symbols_kernel_code_changed(struct symbols *symbols, uint64_t address, uint32_t size,
                                 const char *name, bool removed);
/* Stands for time in the kernel at an address that we may not see: "[kernel]". */
code_address symbols_hidden_kernel(struct symbols *symbols);

/* Strings in the next three results are raw, never NULL, and last until the
 * next call of the same function or of symbols_poll. */

enum object_kind { OBJECT_UNKNOWN, OBJECT_PROGRAM, OBJECT_LIBRARY, OBJECT_KERNEL, OBJECT_JIT };

struct object_info {
    enum object_kind kind;
    const char *name;     /* "libc.so.6", "[kernel.kallsyms]", "[vdso]", "[jit]" */
    const char *path;     /* as the process named it */
    const char *build_id; /* in hex, or "" */
    const char *origin;   /* where its names come from, or why there are none */
    const char *advice;   /* what to install or add for better names, or "" */
    bool is_urgent; /* show the advice unasked: a runtime needs a flag to name its functions */
};
struct object_info symbols_describe(struct symbols *symbols, uint32_t object);

struct function_info {
    /* Demangled in full. Within an object, equal names mean one function. Code with
     * no name is "[libfoo.so+0x1a2b0]", or "[unknown]" outside every mapping. */
    const char *name;
    const char *short_name; /* without parameters, template arguments or hash */
};
struct function_info symbols_function(struct symbols *symbols, code_address code);

struct code_range {
    code_address start;
    uint64_t size;
};
/* The same, and a range around `code`, which may be empty, that has these names all through. */
struct function_info symbols_function_in_range(struct symbols *symbols, code_address code,
                                               struct code_range *range);

struct source_position {
    struct function_info function;
    const char *file;
    uint32_t line;
};
/* Points `*positions` at the functions that hold `code` and returns their number:
 * the innermost inlined one first, the real one last. 0 where there is no DWARF. */
size_t symbols_source(struct symbols *symbols, code_address code,
                      const struct source_position **positions);

/* Call at each refresh. Takes in names that arrived late, and releases what no
 * process maps any more. Appends each object for which earlier answers may have
 * changed. Never blocks on the network. */
typedef VEC(uint32_t) object_list;
void symbols_poll(struct symbols *symbols, object_list *renamed);

/* How many downloads from debuginfod servers are under way. Before a last symbols_poll, a command
 * with no screen may wait for this to reach 0. */
size_t symbols_downloads(struct symbols *symbols);

/* Whether some file's names, lines or unwind tables were left unread for want of memory. */
bool symbols_lacked_memory(const struct symbols *symbols);
