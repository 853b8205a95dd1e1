#include "symbols/object.h"

#include "base/clock.h"

/* A compiler that make runs again and again must not be read again and again. */
static const uint64_t GRACE = 20 * NS_PER_SECOND;
/* Objects that no process maps keep a small record, so that old samples can be explained. */
enum { MAX_IDLE_OBJECTS = 8192 };

void object_init(struct object *object, const struct object_class *class, struct symbols *symbols,
                 uint64_t key)
{
    *object = (struct object){.class = class, .symbols = symbols, .key = key};
    VEC_PUSH(&symbols->objects, object);
    if (key)
        map_at(&symbols->by_key, key)->pointer = object;
}

static void object_destroy(struct object *object)
{
    struct symbols *symbols = object->symbols;
    if (object_with_key(symbols, object->key) == object)
        map_remove(&symbols->by_key, object->key);
    if (object->id)
        map_remove(&symbols->by_id, object->id);
    rule_cache_deinit(&object->rules);
    object->class->destroy(object);
}

struct object *object_with_key(const struct symbols *symbols, uint64_t key)
{
    return map_pointer(&symbols->by_key, key);
}

struct object *object_with_id(struct symbols *symbols, uint32_t id)
{
    struct object *object = map_pointer(&symbols->by_id, id);
    if (object)
        object->idle_since = 0;
    return object;
}

void object_assign_id(struct object *object)
{
    struct symbols *symbols = object->symbols;
    if (symbols->last_id == code_object(UINT64_MAX))
        return;
    object->id = ++symbols->last_id;
    map_at(&symbols->by_id, object->id)->pointer = object;
}

static bool has_expired(struct object *object, uint64_t now)
{
    if (object->users || !object->idle_since) {
        object->idle_since = object->users ? 0 : now;
        object->is_unloaded = false;
        return false;
    }
    return now - object->idle_since >= GRACE;
}

void objects_poll(struct symbols *symbols, uint64_t now, object_list *renamed)
{
    size_t idle = 0, kept = 0;
    VEC_FOR_EACH (entry, &symbols->objects)
        idle += (*entry)->is_unloaded;
    for (size_t i = 0; i < symbols->objects.count; i++) {
        struct object *object = symbols->objects.items[i];
        if (object->id && !object->is_unloaded && object->class->poll)
            object->is_renamed |= object->class->poll(object);
        if (object->id && object->is_renamed)
            VEC_PUSH(renamed, object->id);
        object->is_renamed = false;

        bool expired = has_expired(object, now);
        if ((expired && !object->id) || (object->is_unloaded && idle > MAX_IDLE_OBJECTS)) {
            idle -= object->is_unloaded;
            object_destroy(object);
            continue;
        }
        if (expired && !object->is_unloaded) {
            rule_cache_deinit(&object->rules);
            if (object->class->unload)
                object->class->unload(object);
            object->is_unloaded = true;
        }
        symbols->objects.items[kept++] = object;
    }
    symbols->objects.count = kept;
}

void objects_destroy(struct symbols *symbols)
{
    VEC_FOR_EACH (entry, &symbols->objects)
        object_destroy(*entry);
    VEC_FREE(&symbols->objects);
    map_deinit(&symbols->by_id);
    map_deinit(&symbols->by_key);
}
