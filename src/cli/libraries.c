#include "cli/libraries.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__)
#define JUMP_THROUGH(slot) "endbr64; jmp *" slot "(%rip)"
#elif defined(__aarch64__)
#define JUMP_THROUGH(slot) "hint #34; adrp x16, " slot "; ldr x16, [x16, #:lo12:" slot "]; br x16"
#endif

/* Tests and benchmarks link the libraries in the usual way. */
#if !defined(LIBRARY_SYMBOLS) || !defined(JUMP_THROUGH)
#undef LIBRARY_SYMBOLS
#define LIBRARY_SYMBOLS(FUNCTION, VARIABLE)
#endif

#define IGNORE(...)
#define AS_STUB(name, version, library)                                                            \
    ".text; .globl " #name "; .hidden " #name "; .type " #name ", %function; .balign 4\n" #name    \
    ": " JUMP_THROUGH(".Lslot_" #name) "\n.bss\n.Lslot_" #name ": .zero 8\n"
/* The library finds these before its own, as it does after a copy relocation. */
#define AS_VARIABLE(name, size)                                                                    \
    ".globl " #name "; .type " #name ", %object; .size " #name ", " #size "; .balign 16\n" #name   \
    ": .zero " #size "\n"

/* The slots have pages of their own, to be read-only once they are filled. */
enum { SLOT_PAGE = 4096 };
#define SLOTS_START                                                                                \
    ".pushsection .bss; .balign 4096; .globl library_slots; .hidden "                              \
    "library_slots\nlibrary_slots: .zero 8\n"
#define SLOTS_END ".balign 4096\n"
__asm__(SLOTS_START LIBRARY_SYMBOLS(AS_STUB, IGNORE)
            SLOTS_END LIBRARY_SYMBOLS(IGNORE, AS_VARIABLE) ".popsection");

/* The first is set once the others are. */
extern __attribute__((visibility("hidden"))) void *library_slots[];

struct error *libraries_load(void)
{
    /* One string rather than a table, whose pointers would need relocating at every start. */
#define AS_NAMES(name, version, library) #name "\0" version "\0" library "\0"
    static const char names[] = LIBRARY_SYMBOLS(AS_NAMES, IGNORE) "";
    if (library_slots[0] || !*names)
        return NULL;
    size_t count = 1;
    void *handle = NULL;
    for (const char *name = names, *opened = ""; *name; name = strchr(opened, 0) + 1) {
        const char *version = strchr(name, 0) + 1, *library = strchr(version, 0) + 1;
        if (strcmp(library, opened) != 0)
            handle = dlopen(library, RTLD_LAZY);
        opened = library;
        void *function = !handle    ? NULL
                         : *version ? dlvsym(handle, name, version)
                                    : dlsym(handle, name);
        if (!function && !memory_has_room(0))
            out_of_memory();
        if (!function)
            return error_new("%s; install the package that has %s, or build ptop again", dlerror(),
                             library);
        library_slots[count++] = function;
    }
    library_slots[0] = handle;
    if (sysconf(_SC_PAGESIZE) == SLOT_PAGE)
        mprotect(library_slots, count * sizeof(void *), PROT_READ);
    return NULL;
}
