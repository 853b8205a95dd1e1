#include "ui/input/keymap.h"

#include "base/buffer.h"
#include "base/embed.h"
#include "base/text.h"
#include "base/typed_file.h"

#include <string.h>

#define BUILTIN_KEYMAPS(X) X(default) X(vi) X(emacs) X(perf)

#define EMBED(name) EMBED_FILE(keymap_text_##name, "keymaps/" #name ".keys");
BUILTIN_KEYMAPS(EMBED)

static const struct {
    const char *name, *text;
} builtins[] = {
#define AS_ENTRY(name) {#name, keymap_text_##name},
    BUILTIN_KEYMAPS(AS_ENTRY)
#undef AS_ENTRY
};

void keymap_deinit(struct keymap *keymap)
{
    VEC_FREE(&keymap->bindings);
}

static bool is_for_typing(enum action action)
{
    return actions[action].group == GROUP_TYPING;
}

static void bind_key(struct keymap *keymap, struct binding new)
{
    size_t kept = 0;
    VEC_FOR_EACH (old, &keymap->bindings)
        if (old->key != new.key || is_for_typing(old->action) != is_for_typing(new.action))
            keymap->bindings.items[kept++] = *old;
    keymap->bindings.count = kept;
    VEC_PUSH(&keymap->bindings, new);
}

static struct error *action_parse(const char *name, enum action *action)
{
    struct nearest_word nearest = {.typed = name};
    for (*action = 0; *action < ACTION_COUNT; ++*action) {
        if (strcasecmp(name, actions[*action].name) == 0)
            return NULL;
        nearest_word_offer(&nearest, actions[*action].name);
    }
    if (nearest.best)
        return error_usage("unknown action '%s'; did you mean '%s'?", name, nearest.best);
    return error_usage("unknown action '%s'; doc/keys.md lists them", name);
}

static const char *next_word(char **rest)
{
    const char *word = strtok_r(*rest, " \t", rest);
    return word ? word : "";
}

static const char *builtin_text(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(builtins); i++)
        if (strcasecmp(name, builtins[i].name) == 0)
            return builtins[i].text;
    return NULL;
}

static struct error *suggest_builtin(struct error *error, const char *name)
{
    struct nearest_word nearest = {.typed = name};
    SCOPED_VALUE(buffer_deinit) struct buffer names = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(builtins); i++) {
        nearest_word_offer(&nearest, builtins[i].name);
        buffer_printf(&names, "%s%s", i ? ", " : "", builtins[i].name);
    }
    if (nearest.best)
        return error_hint(error, "did you mean the keymap '%s'?", nearest.best);
    return error_hint(error, "the built-in keymaps are %s", names.bytes);
}

static struct error *unknown_verb(const char *verb)
{
    struct nearest_word nearest = {.typed = verb};
    nearest_word_offer(&nearest, "bind");
    nearest_word_offer(&nearest, "unbind");
    nearest_word_offer(&nearest, "include");
    if (nearest.best)
        return error_usage("unknown word '%s'; did you mean '%s'?", verb, nearest.best);
    return error_usage("unknown word '%s'; write 'bind KEY ACTION'", verb);
}

static struct error *parse_line(struct keymap *keymap, char *line)
{
    const char *verb = next_word(&line);
    if (!*verb || *verb == '#')
        return NULL;
    if (strcasecmp(verb, "include") == 0) {
        const char *name = next_word(&line);
        return builtin_text(name) ? keymap_load(keymap, name)
                                  : suggest_builtin(error_usage("unknown keymap '%s'", name), name);
    }
    bool binds = strcasecmp(verb, "bind") == 0;
    if (!binds && strcasecmp(verb, "unbind") != 0)
        return unknown_verb(verb);
    const char *key = next_word(&line);
    const char *action = binds ? next_word(&line) : actions[ACTION_NONE].name;
    if (!*key || !*action)
        return error_usage("write %s", binds ? "'bind KEY ACTION'" : "'unbind KEY'");
    struct binding binding;
    TRY(key_parse(key, &binding.key));
    TRY(action_parse(action, &binding.action));
    const char *extra = next_word(&line);
    if (*extra && *extra != '#')
        return error_usage("'%s' is one word too many; a comment starts with #", extra);
    if (is_for_typing(binding.action) && key_is_text(binding.key))
        return error_usage("'%s' acts while typing, so its key cannot be a character", action);
    bind_key(keymap, binding);
    return NULL;
}

static struct error *parse(struct keymap *keymap, const char *name, const char *text)
{
    SCOPED(free) char *copy = xstrdup(text);
    unsigned number = 1;
    for (char *rest = copy, *line; (line = strsep(&rest, "\n")); number++)
        TRY(error_context(parse_line(keymap, line), "%s:%u", name, number));
    return NULL;
}

struct error *keymap_load(struct keymap *keymap, const char *name)
{
    if (builtin_text(name))
        return parse(keymap, name, builtin_text(name));
    SCOPED(free) char *text = NULL;
    TRY(suggest_builtin(typed_file_read(name, &text), name));
    return parse(keymap, name, text);
}

const char *keymap_builtin_name(size_t index)
{
    return index < ARRAY_LENGTH(builtins) ? builtins[index].name : NULL;
}

enum action keymap_action(const struct keymap *keymap, key_code key, bool typing)
{
    VEC_FOR_EACH (binding, &keymap->bindings)
        if (binding->key == key && is_for_typing(binding->action) == typing)
            return binding->action;
    return ACTION_NONE;
}

key_code keymap_key(const struct keymap *keymap, enum action action)
{
    VEC_FOR_EACH (binding, &keymap->bindings)
        if (binding->action == action)
            return binding->key;
    return INPUT_NONE;
}

char *keymap_key_names(const struct keymap *keymap, enum action action, const char *separator)
{
    struct buffer names = {0};
    VEC_FOR_EACH (binding, &keymap->bindings)
        if (binding->action == action)
            buffer_printf(&names, "%s%s", names.size ? separator : "",
                          key_name_of(binding->key).text);
    return buffer_release(&names);
}
