/* All that a key can do. This table gives the names in keymaps, the help and doc/keys.md. */
#pragma once

#include <stdbool.h>

#define ACTION_GROUPS(X)                                                                           \
    X(NARROW, "Narrowing down")                                                                    \
    X(VIEW, "Views")                                                                               \
    X(TIME, "Time")                                                                                \
    X(DISPLAY, "What the rows show")                                                               \
    X(GENERAL, "General")                                                                          \
    X(MOVE, "Moving")                                                                              \
    X(TYPING, "While typing")

/* id, group, name, help */
#define ACTIONS(X)                                                                                 \
    X(UP, MOVE, "up", "Move up")                                                                   \
    X(DOWN, MOVE, "down", "Move down")                                                             \
    X(LEFT, MOVE, "left", "Collapse the row, or go to its parent")                                 \
    X(RIGHT, MOVE, "right", "Expand the row; a function opens into its callers")                   \
    X(PAGE_UP, MOVE, "page-up", "Move up a page")                                                  \
    X(PAGE_DOWN, MOVE, "page-down", "Move down a page")                                            \
    X(HALF_PAGE_UP, MOVE, "half-page-up", "Move up half a page")                                   \
    X(HALF_PAGE_DOWN, MOVE, "half-page-down", "Move down half a page")                             \
    X(SCROLL_UP, MOVE, "scroll-up", "Scroll up three lines")                                       \
    X(SCROLL_DOWN, MOVE, "scroll-down", "Scroll down three lines")                                 \
    X(FIRST, MOVE, "first", "Go to the first row")                                                 \
    X(LAST, MOVE, "last", "Go to the last row")                                                    \
    X(EXPAND, MOVE, "expand", "Expand the row; in the flame graph, zoom in")                       \
    X(COLLAPSE, MOVE, "collapse", "Collapse the row; in the flame graph, zoom out")                \
    X(TOGGLE, MOVE, "toggle", "Expand or collapse the row")                                        \
    X(EXPAND_ALL, MOVE, "expand-all", "Expand all rows")                                           \
    X(COLLAPSE_ALL, MOVE, "collapse-all", "Collapse all rows")                                     \
    X(DRILL, NARROW, "drill", "Drill in; a function shows its callers and callees")                \
    X(FILTER, NARROW, "filter", "Filter as you type")                                              \
    X(ONLY, NARROW, "only", "Keep only the row's samples")                                         \
    X(ONLY_COMM, NARROW, "only-thread", "Keep only the row's thread name")                         \
    X(ONLY_DSO, NARROW, "only-library", "Keep only the row's program or library")                  \
    X(EXCLUDE, NARROW, "exclude", "Exclude the row")                                               \
    X(HOT_PATH, NARROW, "hot-path", "Follow the hottest path; in the timeline, go to the peak")    \
    X(SEARCH, NARROW, "search", "Search: mark the functions that match")                           \
    X(NEXT_MATCH, NARROW, "next", "Go to the next match or hot spot")                              \
    X(PREVIOUS_MATCH, NARROW, "previous", "Go to the previous match or hot spot")                  \
    X(BACK, NARROW, "back", "Undo the last drill or filter")                                       \
    X(RESET, NARROW, "reset", "Drop all filters and folds, and show the newest data")              \
    X(VIEW_TREE, VIEW, "view-tree", "Tree: programs, libraries and functions")                     \
    X(VIEW_FUNCTIONS, VIEW, "view-functions", "Functions: a flat list, with self and total")       \
    X(VIEW_CALLS, VIEW, "view-calls", "Calls: the call tree")                                      \
    X(VIEW_FLAME, VIEW, "view-flame", "Flame graph")                                               \
    X(VIEW_TIMELINE, VIEW, "view-timeline", "Timeline: heat over time, to choose a range from")    \
    X(VIEW_COUNTERS, VIEW, "view-counters", "Counters: rates, metrics and their history")          \
    X(VARY, VIEW, "vary", "Vary the view: invert, split, source or assembly")                      \
    X(ANNOTATE, VIEW, "annotate", "The function's source and assembly")                            \
    X(DETAILS, VIEW, "details", "Details of the row and of the run")                               \
    X(OUTPUT, VIEW, "output", "The launched command's output")                                     \
    X(OPTIONS, DISPLAY, "options", "Choose levels, columns and order")                             \
    X(SORT, DISPLAY, "sort", "Sort by the next column")                                            \
    X(PERCENTAGE, DISPLAY, "percentage", "Percentages of what passes the filters, or of all")      \
    X(FULL_NAMES, DISPLAY, "full-names", "Names with parameters and template arguments")           \
    X(INLINES, DISPLAY, "inlines", "Inlined functions as frames of their own")                     \
    X(NEXT_EVENT, DISPLAY, "next-event", "Show the next event")                                    \
    X(PREVIOUS_EVENT, DISPLAY, "previous-event", "Show the previous event")                        \
    X(SIDE_BY_SIDE, DISPLAY, "side-by-side", "Show the events side by side")                       \
    X(CLOCK, DISPLAY, "clock", "Time on a CPU, waiting, or both; starts to measure waits")         \
    X(PAUSE, TIME, "pause", "Pause or resume; collection goes on")                                 \
    X(WINDOW, TIME, "window", "Change the length of the window")                                   \
    X(EARLIER, TIME, "earlier", "Move the window back")                                            \
    X(LATER, TIME, "later", "Move the window forward")                                             \
    X(BASELINE, TIME, "baseline", "Mark a baseline and show changes from it")                      \
    X(FORGET, TIME, "forget", "Forget the history")                                                \
    X(SAVE, GENERAL, "save", "Save a snapshot, or export by the file's extension")                 \
    X(OPEN, GENERAL, "open", "Open another file")                                                  \
    X(HELP, GENERAL, "help", "Show the keys")                                                      \
    X(REDRAW, GENERAL, "redraw", "Draw the screen afresh")                                         \
    X(SUSPEND, GENERAL, "suspend", "Go back to the shell until fg")                                \
    X(INTERRUPT, GENERAL, "interrupt", "Stop loading a file; else quit")                           \
    X(QUIT, GENERAL, "quit", "Quit")                                                               \
    X(ACCEPT, TYPING, "accept", "Accept the line")                                                 \
    X(CANCEL, TYPING, "cancel", "Cancel")                                                          \
    X(CARET_LEFT, TYPING, "caret-left", "Move left")                                               \
    X(CARET_RIGHT, TYPING, "caret-right", "Move right")                                            \
    X(CARET_START, TYPING, "caret-start", "Go to the start")                                       \
    X(CARET_END, TYPING, "caret-end", "Go to the end")                                             \
    X(ERASE, TYPING, "erase", "Erase the character before the caret")                              \
    X(ERASE_NEXT, TYPING, "erase-next", "Erase the character at the caret")                        \
    X(ERASE_WORD, TYPING, "erase-word", "Erase the word before the caret")                         \
    X(ERASE_LINE, TYPING, "erase-line", "Erase all before the caret")

enum action_group {
#define AS_ENUM(id, ...) GROUP_##id,
    ACTION_GROUPS(AS_ENUM)
#undef AS_ENUM
        ACTION_GROUP_COUNT
};

enum action {
    ACTION_NONE,
#define AS_ENUM(id, ...) ACTION_##id,
    ACTIONS(AS_ENUM)
#undef AS_ENUM
        ACTION_COUNT
};

struct action_info {
    enum action_group group;
    const char *name, *help;
};
extern const struct action_info actions[ACTION_COUNT];
extern const char *const action_group_titles[ACTION_GROUP_COUNT];
