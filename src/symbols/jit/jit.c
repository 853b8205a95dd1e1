#include "symbols/jit/jit.h"

#include "base/clock.h"
#include "base/text.h"
#include "symbols/jit/jit_files.h"
#include "symbols/jit/map_search.h"
#include "symbols/jit/runtimes.h"
#include "symbols/proc_maps.h"

#include <fnmatch.h>

/* How long to go without looking again for a map that is not there. */
static const uint64_t SEARCH_INTERVAL = 20 * NS_PER_MS;
enum { MAX_ANCESTORS = 8 };

struct jit {
    struct object object;
    struct map_search search;
    bool is_alive;
    bool is_closed;     /* so long dead that its pid, and its map, may be another's */
    struct jit *parent; /* whose code a forked child goes on running; it counts us as a user */
    struct binary *runtime;
    const char *advice;

    struct jit_file map, dump;
    uint64_t read_at; /* the files' content up to this time is in the log */
    struct code_log log;
    struct arena scratch; /* behind the last name */
};

static struct jit *jit_of(struct object *object)
{
    return (struct jit *)object;
}

static bool has_grown(struct jit_file *file)
{
    if (!file->image)
        return false;
    struct timespec before = file->image->status.st_mtim;
    image_refresh(file->image);
    return file->image->size != file->consumed ||
           memcmp(&before, &file->image->status.st_mtim, sizeof before) != 0;
}

static void catch_up(struct jit *jit, bool with_search)
{
    if (jit->is_closed)
        return;
    uint64_t since = jit->read_at;
    bool is_recording = jit->object.symbols->options.is_recording;
    jit->read_at = is_recording ? UINT64_MAX : clock_now();
    since = is_recording ? 0 : since;
    /* A jitdump says all that a map does, and when. */
    struct image *found =
        with_search && !jit->dump.image
            ? map_search_open(&jit->search, jit->object.symbols, jit->map.image, jit->is_alive)
            : NULL;
    if (found) {
        image_destroy(jit->map.image);
        jit->map = (struct jit_file){.image = found};
    }
    jit->map.is_finished = !jit->is_alive || is_recording;
    if (has_grown(&jit->dump))
        jitdump_read(&jit->dump, &jit->log, since);
    else if (!jit->dump.image && has_grown(&jit->map))
        perf_map_read(&jit->map, &jit->log, since);
    if (jit->runtime && jit->log.links.count && !jit->runtime->has_jit_names)
        jit->runtime->has_jit_names = jit->runtime->object.is_renamed = true;
}

static bool poll(struct object *object)
{
    struct jit *jit = jit_of(object);
    catch_up(jit, true);
    bool renamed = jit->log.has_late_names;
    jit->log.has_late_names = false;
    return renamed;
}

static struct object_info describe(struct object *object)
{
    struct jit *jit = jit_of(object);
    struct arena *arena = &object->symbols->descriptions;
    const struct image *image = jit->dump.image ? jit->dump.image : jit->map.image;
    pid_t pid = jit->search.inner_pid ? jit->search.inner_pid : jit->search.pid;
    struct object_info info = {.kind = OBJECT_JIT, .name = "[jit]"};
    if (image) {
        info.path = image->path;
        info.origin = arena_printf(arena, "the runtime's own list, %s%s", image->path,
                                   jit->log.is_full ? ", up to ptop's limit" : "");
    } else if (jit->search.refusal) {
        info.origin = arena_printf(arena, "no names: /tmp/perf-%d.map is ignored, because %s", pid,
                                   jit->search.refusal);
    } else {
        info.origin = arena_printf(
            arena, "no names: the process made this code itself, and wrote no /tmp/perf-%d.map",
            pid);
        info.advice = jit->advice ? jit->advice : "have its runtime write a perf map or a jitdump";
        info.is_urgent = jit->advice;
    }
    return info;
}

static struct function function_at(struct object *object, uint64_t offset)
{
    struct jit *jit = jit_of(object);
    uint64_t address;
    const struct code_piece *piece = code_log_resolve(&jit->log, offset, &address);
    if (!piece)
        return function_unnamed("[jit]");
    struct function function = code_piece_function(piece, offset, address);
    arena_deinit(&jit->scratch);
    function.info = runtime_function_names(&jit->scratch, piece->name);
    return function;
}

static void source_at(struct object *object, uint64_t offset, position_list *positions)
{
    struct jit *jit = jit_of(object);
    uint64_t address;
    const struct code_piece *piece = code_log_resolve(&jit->log, offset, &address);
    if (!piece || !piece->lines_at)
        return;
    struct source_position position = {.function = function_at(object, offset).info};
    if (jitdump_position(&jit->dump, piece, address, &jit->scratch, &position))
        VEC_PUSH(positions, position);
}

static size_t read_code(struct object *object, uint64_t offset, void *out, size_t size)
{
    struct jit *jit = jit_of(object);
    uint64_t address;
    const struct code_piece *piece = code_log_resolve(&jit->log, offset, &address);
    if (piece && piece->code_at) {
        uint64_t into = address - piece->address;
        return image_read_some(jit->dump.image, piece->code_at + into, out,
                               MIN(size, piece->size - into));
    }
    /* Code that other code has since replaced is not in the process any more. */
    if (!address || !jit->is_alive || object->symbols->options.is_recording ||
        piece != code_log_find(&jit->log, address, UINT64_MAX))
        return 0;
    return proc_read_memory(jit->search.pid, address, out, size);
}

static const char *name_target(struct object *object, uint64_t address, bool is_slot,
                               struct arena *arena)
{
    const struct code_piece *piece = code_log_find(&jit_of(object)->log, address, UINT64_MAX);
    return piece && !is_slot
               ? arena_strdup(arena, runtime_function_names(arena, piece->name).short_name)
               : NULL;
}

static void unload(struct object *object)
{
    struct jit *jit = jit_of(object);
    if (jit->map.image)
        image_close(jit->map.image);
    if (jit->dump.image)
        image_close(jit->dump.image);
    jit->is_closed = true;
    code_log_keep_only_located(&jit->log);
    arena_deinit(&jit->scratch);
}

static void destroy(struct object *object)
{
    struct jit *jit = jit_of(object);
    image_destroy(jit->map.image);
    image_destroy(jit->dump.image);
    code_log_deinit(&jit->log);
    arena_deinit(&jit->scratch);
    free(jit);
}

static const struct object_class jit_class = {
    .describe = describe,
    .function = function_at,
    .source = source_at,
    .read_code = read_code,
    .name_target = name_target,
    .poll = poll,
    .unload = unload,
    .destroy = destroy,
};

struct jit *jit_create(struct symbols *symbols, pid_t pid)
{
    struct jit *jit = xmalloc(sizeof *jit);
    *jit = (struct jit){.search = {.pid = pid}, .is_alive = true};
    object_init(&jit->object, &jit_class, symbols, 0);
    jit->object.users = 1;
    return jit;
}

static void drop_user(struct jit *jit)
{
    while (jit && !--jit->object.users) {
        if (jit->runtime)
            TAKE(jit->runtime)->object.users--;
        jit = TAKE(jit->parent);
    }
}

struct jit *jit_fork(struct jit *parent, pid_t pid)
{
    struct jit *jit = jit_create(parent->object.symbols, pid);
    jit->parent = parent;
    jit->advice = parent->advice;
    parent->object.users++;
    return jit;
}

void jit_release(struct jit *jit)
{
    jit->is_alive = false;
    if (jit->object.id)
        catch_up(jit, true);
    drop_user(jit);
}

void jit_prepare(struct jit *jit)
{
    if (!jit->search.inner_pid && !jit->object.symbols->options.is_recording)
        map_search_learn(&jit->search);
}

bool jit_consider_runtime(struct jit *jit, struct binary *binary)
{
    const char *advice = jit->runtime ? NULL : runtime_advice(binary->name);
    if (advice) {
        jit->advice = advice;
        jit->runtime = binary;
        binary->object.users++;
    }
    return jit->runtime;
}

bool jit_is_dump(const char *path)
{
    return text_ends_with(path, ".dump") && !fnmatch("jit-*.dump", text_base_name(path), 0);
}

void jit_use_dump(struct jit *jit, struct image *image)
{
    /* The pieces so far point into the first. */
    if (jit->dump.image) {
        image_destroy(image);
        return;
    }
    jit->dump.image = image;
    jit->read_at = 0;
}

code_address jit_locate(struct jit *jit, uint64_t address, uint64_t time)
{
    struct jit *owner = jit;
    for (int i = 0; i < MAX_ANCESTORS; i++) {
        bool has_file = owner->map.image || owner->dump.image;
        if (!owner->read_at ||
            (time > owner->read_at && (has_file || time - owner->read_at > SEARCH_INTERVAL)))
            catch_up(owner, !has_file);
        struct code_piece *piece = code_log_find(&owner->log, address, time);
        if (piece) {
            piece->was_located = true;
            return object_code(&owner->object, piece->offset + (address - piece->address));
        }
        if (!(owner = owner->parent))
            break;
    }
    return object_code(&jit->object, code_log_locate_nameless(&jit->log, address));
}
