/* Worker threads, and the descriptor that wakes a thread from poll(). */
#pragma once

#include "base/error.h"

#include <pthread.h>
#include <stdbool.h>

/* A zeroed one has not started. */
struct worker {
    pthread_t thread;
    bool has_started;
};

/* Starts a thread that takes no signals but those of a crash. `name` has at most 15 bytes. */
struct error *worker_start(struct worker *worker, const char *name, void (*run)(void *),
                           void *argument);
/* Each waits for its end, if it has started. The second first gives this wakeup its signal. */
void worker_join(struct worker *worker);
void worker_stop(struct worker *worker, int wakeup);

/* A descriptor that is readable from wakeup_signal until wakeup_clear. */
struct error *wakeup_open(int *fd);
void wakeup_signal(int fd);
void wakeup_clear(int fd);

/* Holds `mutex` until the end of the scope. */
#define LOCK_SCOPE(mutex)                                                                          \
    __attribute__((unused)) SCOPED(pthread_mutex_unlock) pthread_mutex_t *held_ =                  \
        (pthread_mutex_lock(mutex), (mutex))
DEFINE_SCOPED(pthread_mutex_unlock, pthread_mutex_t *)
