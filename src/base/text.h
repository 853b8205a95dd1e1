/* Text from outside, made safe to show; and small helpers for what users type.
 * Clean text is valid UTF-8 with no control or direction-changing character. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

/* Decodes the character that starts `text` and returns its size in bytes, or 0
 * if those bytes are not UTF-8. `length` is at least 1. Works in any locale. */
size_t text_decode(const char *text, size_t length, uint32_t *code_point);

bool text_is_clean(const char *text, size_t length);
/* Appends `text` with each offending byte written as \xNN, so that different
 * names stay different. Clean text passes unchanged. */
void text_append_clean(struct buffer *out, const char *text, size_t length);
/* The same into a new string, which the caller frees. */
NEVER_NULL char *text_clean(const char *text);

/* Cuts white space, CR included, off both ends in place, and returns the new start. */
char *text_trim(char *text);
/* What follows `prefix` in `text`, or NULL if it does not start so. */
const char *text_after(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* What follows the last slash. */
const char *text_base_name(const char *path);

/* Picks the word to suggest for a misspelt one: offer each valid word, then
 * read `best`, which stays NULL when none is close. Letter case is ignored. */
struct nearest_word {
    const char *typed;
    const char *best;
    size_t distance;
};
void nearest_word_offer(struct nearest_word *nearest, const char *word);
/* Insertions, deletions, changes and swaps of neighbours between two words, ignoring case. */
size_t text_distance(const char *first, const char *second);
