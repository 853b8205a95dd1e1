/* Saving what is shown, while sampling and the screen go on. */
#pragma once

#include "base/thread.h"
#include "formats/format.h"

struct browser;

struct save {
    enum { SAVE_IDLE, SAVE_AWAITS_STORE, SAVE_WRITES } stage;
    char *path;
    const struct format *format;
    struct query query;
    /* While it writes, these two are the thread's: */
    struct store *store;
    struct error *error;
    struct worker thread;
    int done_fd;
};

struct error *save_init(struct save *save);
void save_deinit(struct save *save);

/* Asks for a file name, and then the engine for its store. No other save may be under way. */
void save_begin(struct browser *browser);
/* Takes the store that the engine sent. */
void save_write(struct browser *browser, struct store *store);
/* Readable when save_report is due. */
int save_fd(const struct save *save);
void save_report(struct browser *browser);
/* Sees a save that is under way to its end. */
struct error *save_finish(struct browser *browser);
