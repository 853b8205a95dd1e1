/* A pane shows one kind of view between the tabs and the footer. */
#pragma once

#include "ui/frame/footer.h"

/* For a pane that shows what every view has, and none of its rows. */
#define PANE_OF_ANY_VIEW VIEW_KIND_COUNT

struct pane {
    enum view_kind kind;
    const char *tab;    /* or NULL */
    enum action action; /* that switches to it */
    /* Whether there is data for it; NULL for always. */
    bool (*exists)(const struct view *view);
    /* Puts the cursor back after a new view came. `before` may be of another kind, or NULL. */
    void (*arrive)(struct browser *browser, const struct view *before);
    void (*draw)(struct browser *browser, struct area area);
    /* Ignores the actions that mean nothing to it. */
    void (*act)(struct browser *browser, enum action action);
    void (*hint)(struct hints *hints);
    /* Undoes something of its own before the trail does, and returns whether it did; or NULL. */
    bool (*back)(struct browser *browser);
};

extern const struct pane tree_pane, functions_pane, calls_pane, flame_pane, timeline_pane,
    counters_pane, focus_pane, annotate_pane;

/* In the order of their tabs, then NULL. */
extern const struct pane *const panes[];

const struct pane *pane_shown(const struct browser *browser);
/* Lets the panes know that a new view came. */
void pane_arrive(struct browser *browser, const struct view *before);
/* The pane that the action switches to, or NULL. */
const struct pane *pane_for_action(enum action action);
/* Switches, and takes the selected function along. */
void pane_switch(struct browser *browser, const struct pane *pane);

bool pane_has_stacks(const struct view *view);
/* The columns that the timeline has room for. */
uint32_t timeline_pane_columns(int screen_width);

/* Says in the middle of the area why there is nothing to show. */
void pane_draw_empty(struct browser *browser, struct area area);
