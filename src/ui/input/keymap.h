/* Which key does what. A key has one action while browsing, and may have another while typing. */
#pragma once

#include "ui/input/actions.h"
#include "ui/input/key.h"

struct binding {
    key_code key;
    enum action action;
};

/* A zeroed keymap is empty. */
struct keymap {
    VEC(struct binding) bindings;
};

void keymap_deinit(struct keymap *keymap);

/* Lays a built-in keymap, or else the file of that name, over the bindings so far. */
struct error *keymap_load(struct keymap *keymap, const char *name);
/* The name of each built-in keymap in turn, then NULL. */
const char *keymap_builtin_name(size_t index);

enum action keymap_action(const struct keymap *keymap, key_code key, bool typing);
/* The first key bound to the action, or INPUT_NONE. */
key_code keymap_key(const struct keymap *keymap, enum action action);
/* The names of all its keys, with `separator` between them. The caller frees it. */
NEVER_NULL char *keymap_key_names(const struct keymap *keymap, enum action action,
                                  const char *separator);
