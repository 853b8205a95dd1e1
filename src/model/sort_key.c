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

static const struct extra *extra_of(const struct sample_point *point)
{
    return &point->store->extras.items[point->cell->extra];
}

static int64_t extra_number(const struct sample_point *point, enum extra_number which)
{
    return (int64_t)(extra_of(point)->numbers[which] - 1);
}

STRING_KEY(parent, extra_of(point)->texts[EXTRA_PARENT])
STRING_KEY(mispredict, extra_of(point)->texts[EXTRA_MISPREDICT])
STRING_KEY(branch_type, extra_of(point)->texts[EXTRA_BRANCH_TYPE])
STRING_KEY(mem, extra_of(point)->texts[EXTRA_LEVEL])
STRING_KEY(symbol_daddr, extra_of(point)->texts[EXTRA_DATA_SYMBOL])
STRING_KEY(dso_daddr, extra_of(point)->texts[EXTRA_DATA_OBJECT])
STRING_KEY(snoop, extra_of(point)->texts[EXTRA_SNOOP])
STRING_KEY(tlb, extra_of(point)->texts[EXTRA_TLB])
STRING_KEY(locked, extra_of(point)->texts[EXTRA_LOCK])
NUMBER_KEY(socket, extra_number(point, EXTRA_SOCKET), "")
NUMBER_KEY(cycles, extra_number(point, EXTRA_CYCLES), "")
NUMBER_KEY(local_weight, extra_number(point, EXTRA_WEIGHT), "")

static uint64_t identify_time(const struct sample_point *point)
{
    return extra_of(point)->numbers[EXTRA_TIME];
}

static struct key_value describe_time(const struct sample_point *point, struct arena *arena)
{
    int64_t ns = extra_number(point, EXTRA_TIME), second = 1000000000;
    if (ns < 0)
        return number_value(-1, "", arena);
    const char *text =
        arena_printf(arena, "%" PRId64 ".%06" PRId64, ns / second, ns % second / 1000);
    return (struct key_value){.text = text, .number = ns};
}

/* The same sample, seen where its branch leads. */
static struct sample_point target_of(const struct sample_point *point)
{
    const struct frame *frame = &point->store->frames.items[extra_of(point)->target];
    return (struct sample_point){
        point->store, point->cell, {.function = frame->function, .location = frame->location}};
}

/* Defines a key of code for each end of a branch. */
#define BRANCH_KEYS(name)                                                                          \
    static uint64_t identify_##name##_from(const struct sample_point *point)                       \
    {                                                                                              \
        return identify_##name(point);                                                             \
    }                                                                                              \
    static struct key_value describe_##name##_from(const struct sample_point *point,               \
                                                   struct arena *arena)                            \
    {                                                                                              \
        return describe_##name(point, arena);                                                      \
    }                                                                                              \
    static uint64_t identify_##name##_to(const struct sample_point *point)                         \
    {                                                                                              \
        struct sample_point target = target_of(point);                                             \
        return identify_##name(&target);                                                           \
    }                                                                                              \
    static struct key_value describe_##name##_to(const struct sample_point *point,                 \
                                                 struct arena *arena)                              \
    {                                                                                              \
        struct sample_point target = target_of(point);                                             \
        struct key_value value = describe_##name(&target, arena);                                  \
        value.in_kernel =                                                                          \
            point->store->objects.items[function_of(&target)->object].kind == CODE_KERNEL;         \
        return value;                                                                              \
    }

BRANCH_KEYS(dso)
BRANCH_KEYS(symbol)
BRANCH_KEYS(srcline)

#define AS_INFO(id, name, other_name, heading, filter_prefix, traits, help)                        \
    [SORT_##id] = {#name, other_name, heading,         filter_prefix,                              \
                   help,  traits,     identify_##name, describe_##name},
const struct sort_key_info sort_keys[SORT_KEY_COUNT] = {SORT_KEYS(AS_INFO)};

bool sort_key_applies(enum sort_key key, const struct store *store)
{
    unsigned traits = sort_keys[key].traits;
    if (key == SORT_FILE)
        return store->tasks.count && VEC_LAST(&store->tasks).file;
    if (!(traits & KEY_OF_REPORT))
        return true;
    /* One file's extras are all of a kind, and the newest is the most complete. */
    const struct extra *extra = &VEC_LAST(&store->extras);
    if (traits & (KEY_OF_BRANCH | KEY_OF_MEMORY))
        return extra->texts[traits & KEY_OF_BRANCH ? EXTRA_MISPREDICT : EXTRA_LEVEL];
    return key == SORT_PARENT ? extra->texts[EXTRA_PARENT]
                              : extra->numbers[key == SORT_TIME ? EXTRA_TIME : EXTRA_SOCKET];
}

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

uint64_t key_list_identify(const struct key_list *list, const struct sample_point *point,
                           bool nested, uint64_t ids[SORT_KEY_COUNT])
{
    uint64_t id = nested;
    for (size_t i = 0; i < list->count; i++) {
        id = hash_pair(id + list->keys[i], sort_keys[list->keys[i]].identify(point));
        if (ids)
            ids[i] = id;
    }
    return id;
}

uint64_t key_list_context(const struct key_list *list, const struct store *store,
                          const struct cell *cell)
{
    uint64_t context = 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct sort_key_info *key = &sort_keys[list->keys[i]];
        if (!(key->traits & KEY_OF_CODE))
            context = hash_pair(context, key->identify(&(struct sample_point){store, cell}));
    }
    return context;
}
