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
    X(JIT, "jit", "134", "magenta", "")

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
struct error *theme_set(struct theme *theme, enum style style, const char *look);

struct error *style_parse(const char *name, enum style *style);
