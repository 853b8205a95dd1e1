/* The most that one object may cost. doc/limits.md states these. */
#pragma once

enum {
    MAX_SYMBOLS = 8 << 20,          /* in one table; also unwind records */
    MAX_NAME_SIZE = 4096,           /* bytes of a symbol before demangling */
    MAX_DEMANGLED_SIZE = 32 << 10,  /* and after */
    MAX_SECTION_SIZE = 256 << 20,   /* any section read whole, uncompressed, except DWARF */
    MAX_DWARF_SIZE = 1 << 30,       /* all of an object's DWARF, uncompressed */
    MAX_JIT_BYTES = 256 << 20,      /* memory for one process's JIT names */
    MAX_JIT_FILE_SIZE = 2047 << 20, /* read of its map or jitdump */
    MAX_LISTING_SIZE = 4 << 20,     /* of a function to disassemble */
    MAX_OPEN_FILES = 512,           /* in all, and at most a quarter of RLIMIT_NOFILE */
};
