/* Runs a reader of files on a thread of its own, which copies the records and puts them in order
 * while the caller takes in earlier ones. Meanwhile the caller may only read the reader's header,
 * which changes within read_ahead_next alone. */
#pragma once

#include "engine/recording/reader.h"

/* NULL if no thread can be started. */
struct read_ahead *read_ahead_create(struct reader *reader);
/* Gives the reader back. Records that read_ahead_next has not given yet are lost. */
void read_ahead_destroy(struct read_ahead *ahead);

/* As reader_next, but it never gives READER_WAITS. */
enum reader_step read_ahead_next(struct read_ahead *ahead, struct record *record);
/* Reads no more: read_ahead_next ends after the records that are on their way. */
void read_ahead_stop(struct read_ahead *ahead);
double read_ahead_progress(const struct read_ahead *ahead);
