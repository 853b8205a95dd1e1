#include "model/sort_key.h"

#include "base/text.h"
#include "model/cgroup_name.h"

#include <inttypes.h>
#include <string.h>

static const struct task *task_of(const struct sample_point *point)
{
    return &point->store->tasks.items[point->cell->task];
}

static const struct function *function_of(const struct sample_point *point)
{
    return &point->store->functions.items[point->code.function];
}

static string_id object_name_of(const struct sample_point *point)
{
    return point->store->objects.items[function_of(point)->object].name;
}

static const struct location *location_of(const struct sample_point *point)
{
    return &point->store->locations.items[point->code.location];
}

static uint64_t string_hash(const struct sample_point *point, string_id id)
{
    return point->store->strings.items[id].hash;
}

static struct key_value text_value(const struct sample_point *point, string_id id)
{
    return (struct key_value){.text = id ? store_text(point->store, id) : "[unknown]"};
}

static struct key_value number_value(int64_t number, const char *detail, struct arena *arena)
{
    const char *text = number < 0 ? "[unknown]" : arena_printf(arena, "%" PRId64, number);
    return (struct key_value){.text = text, .detail = detail, .number = MAX(number, -1)};
}

/* Defines a key that is one string of the store. */
#define STRING_KEY(name, string)                                                                   \
    static uint64_t identify_##name(const struct sample_point *point)                              \
    {                                                                                              \
        return string_hash(point, string);                                                         \
    }                                                                                              \
    static struct key_value describe_##name(const struct sample_point *point, struct arena *arena) \
    {                                                                                              \
        (void)arena;                                                                               \
        return text_value(point, string);                                                          \
    }

#define NUMBER_KEY(name, number, detail)                                                           \
    static uint64_t identify_##name(const struct sample_point *point)                              \
    {                                                                                              \
        return (uint64_t)(number);                                                                 \
    }                                                                                              \
    static struct key_value describe_##name(const struct sample_point *point, struct arena *arena) \
    {                                                                                              \
        return number_value(number, detail, arena);                                                \
    }

STRING_KEY(comm, task_of(point)->comm)
STRING_KEY(file, task_of(point)->file)
STRING_KEY(dso, object_name_of(point))
STRING_KEY(srcfile, location_of(point)->file)
NUMBER_KEY(pid, task_of(point)->pid, store_text(point->store, task_of(point)->comm))
NUMBER_KEY(tid, task_of(point)->tid, store_text(point->store, task_of(point)->comm))
NUMBER_KEY(cpu, point->cell->cpu == CPU_UNKNOWN ? -1 : point->cell->cpu, "")

static uint64_t identify_cgroup(const struct sample_point *point)
{
    return string_hash(point, task_of(point)->cgroup);
}

static struct key_value describe_cgroup(const struct sample_point *point, struct arena *arena)
{
    struct key_value value = text_value(point, task_of(point)->cgroup);
    value.full_text = value.text;
    value.text = cgroup_short_name(value.full_text, arena);
    return value;
}

static uint64_t identify_symbol(const struct sample_point *point)
{
    return function_of(point)->key;
}

static struct key_value describe_symbol(const struct sample_point *point, struct arena *arena)
{
    (void)arena;
    const struct store *store = point->store;
    return (struct key_value){
        .text = store_function_name(store, point->code.function, false),
        .full_text = store_text(store, function_of(point)->name),
        .short_text = store_text(store, function_of(point)->short_name),
        .detail = store_text(store, object_name_of(point)),
    };
}

static uint64_t identify_srcline(const struct sample_point *point)
{
    const struct location *location = location_of(point);
    return hash_pair(string_hash(point, location->file), location->file ? location->line : 0);
}

static struct key_value describe_srcline(const struct sample_point *point, struct arena *arena)
{
    const struct location *location = location_of(point);
    struct key_value value = text_value(point, location->file);
    if (location->file) {
        value.full_text = arena_printf(arena, "%s:%" PRIu32, value.text, location->line);
        value.text = text_base_name(value.full_text);
    }
    return value;
}

#define AS_INFO(id, name, other_name, heading, filter_prefix, traits, help)                        \
    [SORT_##id] = {#name, other_name, heading,         filter_prefix,                              \
                   help,  traits,     identify_##name, describe_##name},
const struct sort_key_info sort_keys[SORT_KEY_COUNT] = {SORT_KEYS(AS_INFO)};

static struct error *find_key(const char *name, enum sort_key *found)
{
    struct nearest_word nearest = {.typed = name};
    struct key_list all = {0};
    for (enum sort_key key = 0; key < SORT_KEY_COUNT; key++) {
        const struct sort_key_info *info = &sort_keys[key];
        *found = all.keys[all.count++] = key;
        if (strcasecmp(name, info->name) == 0 ||
            (info->other_name && strcasecmp(name, info->other_name) == 0))
            return NULL;
        nearest_word_offer(&nearest, info->name);
    }
    if (nearest.best)
        return error_usage("unknown sort key '%s'; did you mean %s?", name, nearest.best);
    SCOPED(free) char *names = key_list_text(&all);
    return error_usage("unknown sort key '%s'; choose from %s", name, names);
}

struct error *key_list_parse(struct key_list *list, const char *text)
{
    SCOPED_VALUE(string_list_deinit) string_list names = {0};
    string_list_split(&names, text, ',');
    if (!names.count)
        return error_usage("no sort key is given; try comm,dso,symbol");
    struct key_list parsed = {0};
    VEC_FOR_EACH (name, &names) {
        enum sort_key key;
        TRY(find_key(*name, &key));
        if (!key_list_has(&parsed, key))
            parsed.keys[parsed.count++] = key;
    }
    *list = parsed;
    return NULL;
}

char *key_list_text(const struct key_list *list)
{
    struct buffer text = {0};
    for (size_t i = 0; i < list->count; i++)
        buffer_printf(&text, "%s%s", i ? "," : "", sort_keys[list->keys[i]].name);
    return buffer_release(&text);
}

bool key_list_has(const struct key_list *list, enum sort_key key)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->keys[i] == key)
            return true;
    return false;
}

unsigned key_list_traits(const struct key_list *list)
{
    unsigned traits = 0;
    for (size_t i = 0; i < list->count; i++)
        traits |= sort_keys[list->keys[i]].traits;
    return traits;
}
