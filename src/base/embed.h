/* Files of the source tree as constant strings. */
#pragma once

/* Defines `const char name[]`, the file's content and a NUL. `path` starts at the top of the tree.
 * The compiler does not list the file as a dependency, so a rule in mk/ must. */
#define EMBED_FILE(name, path)                                                                     \
    __asm__(".pushsection .rodata\n"                                                               \
            ".globl " #name "\n"                                                                   \
            ".hidden " #name "\n" #name ": .incbin \"" path "\"\n"                                 \
            ".byte 0\n"                                                                            \
            ".popsection");                                                                        \
    extern const char name[]
