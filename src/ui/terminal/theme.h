/* What each part of the screen looks like. */
#pragma once

#include "base/error.h"

/* id, name, look with 256 colours, with 8, with none. Text keeps the terminal's own colours or
 * takes a middle tone, so that one theme reads on dark and on light backgrounds. */
#define STYLES(X)                                                                                  \
    X(PLAIN, "plain", "", "", "")                                                                  \
    X(STRONG, "strong", "bold", "bold", "bold")                                                    \
    X(FAINT, "faint", "244", "", "")                                                               \
    X(ACCENT, "accent", "bold 32", "bold cyan", "bold")                                            \
    X(HEADING, "heading", "bold 244", "bold", "bold")                                              \
    X(SELECTED, "selected", "231 on 24", "reverse", "reverse")                                     \
    X(TAB, "tab", "bold 231 on 31", "bold white on blue", "reverse")                               \
    X(BANNER, "banner", "bold 16 on 179", "black on yellow", "reverse")                            \
    X(ALARM, "alarm", "bold 231 on 124", "bold white on red", "bold reverse")                      \
    X(GOOD, "good", "35", "green", "")                                                             \
    X(WARNING, "warning", "172", "yellow", "bold")                                                 \
    X(BAD, "bad", "bold 167", "bold red", "bold")                                                  \
    X(BAR, "bar", "67", "cyan", "")                                                                \
    X(TREND, "trend", "66", "cyan", "")                                                            \
    X(PROGRAM, "program", "71", "green", "")                                                       \
    X(LIBRARY, "library", "68", "cyan", "")                                                        \
    X(KERNEL, "kernel", "173", "red", "")                                                          \
    X(JIT, "jit", "134", "magenta", "")                                                            \
    X(MATCH, "match", "bold 16 on 220", "bold white on magenta", "bold underline")                 \
    X(HEAT_1, "heat-1", "67", "blue", "")                                                          \
    X(HEAT_2, "heat-2", "72", "cyan", "")                                                          \
    X(HEAT_3, "heat-3", "178", "yellow", "")                                                       \
    X(HEAT_4, "heat-4", "208", "yellow", "")                                                       \
    X(HEAT_5, "heat-5", "160", "red", "")                                                          \
    X(FLAME_PROGRAM_1, "flame-program-1", "16 on 114", "black on green", "")                       \
    X(FLAME_PROGRAM_2, "flame-program-2", "16 on 150", "black on green", "")                       \
    X(FLAME_PROGRAM_3, "flame-program-3", "16 on 108", "black on green", "")                       \
    X(FLAME_LIBRARY_1, "flame-library-1", "16 on 110", "black on cyan", "")                        \
    X(FLAME_LIBRARY_2, "flame-library-2", "16 on 117", "black on cyan", "")                        \
    X(FLAME_LIBRARY_3, "flame-library-3", "16 on 153", "black on cyan", "")                        \
    X(FLAME_KERNEL_1, "flame-kernel-1", "16 on 215", "black on yellow", "")                        \
    X(FLAME_KERNEL_2, "flame-kernel-2", "16 on 216", "black on yellow", "")                        \
    X(FLAME_KERNEL_3, "flame-kernel-3", "16 on 180", "black on yellow", "")                        \
    X(FLAME_JIT_1, "flame-jit-1", "16 on 183", "black on magenta", "")                             \
    X(FLAME_JIT_2, "flame-jit-2", "16 on 176", "black on magenta", "")                             \
    X(FLAME_JIT_3, "flame-jit-3", "16 on 182", "black on magenta", "")                             \
    X(FLAME_OTHER, "flame-other", "16 on 250", "black on white", "")                               \
    X(FLAME_MORE, "flame-more", "16 on 210", "black on red", "bold")                               \
    X(FLAME_LESS, "flame-less", "16 on 114", "black on green", "underline")

enum style {
#define AS_ENUM(id, ...) STYLE_##id,
    STYLES(AS_ENUM)
#undef AS_ENUM
        STYLE_COUNT
};

enum palette { PALETTE_256, PALETTE_8, PALETTE_NONE, PALETTE_COUNT };
enum { COLOR_OF_TERMINAL = -1 };
enum look_traits { LOOK_BOLD = 1, LOOK_DIM = 2, LOOK_UNDERLINE = 4, LOOK_REVERSE = 8 };

struct look {
    short foreground, background;
    unsigned traits;
};

struct theme {
    struct look looks[PALETTE_COUNT][STYLE_COUNT];
};

void theme_init(struct theme *theme);

/* Gives the style a look such as "bold white on 24", in each palette that has its colours. */
struct error *theme_set(struct theme *theme, enum style style, const char *text);

struct error *style_parse(const char *name, enum style *style);
