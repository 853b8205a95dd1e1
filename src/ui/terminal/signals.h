/* Signals while the screen is up. What ptop writes to stderr meanwhile is kept for afterwards,
 * and a crash in any thread puts the terminal back first. Only one terminal is guarded at a time.
 */
#pragma once

#include "base/error.h"

/* `farewell` is what takes the terminal on stdout out of full-screen mode. The modes to go back
 * to are those that `input_fd` has now. */
struct error *signals_guard(int input_fd, const char *farewell);
/* Puts back the earlier handlers, and prints what was kept of stderr. */
void signals_release(void);

/* Readable when signals_next has one. */
int signals_fd(void);
/* The next of SIGINT, SIGTERM, SIGHUP, SIGTSTP, SIGCONT and SIGWINCH that came, or 0. */
int signals_next(void);

/* Stops this process as SIGTSTP does by default; `whom` is as for kill(). Returns on SIGCONT. */
void signals_stop(int whom);
