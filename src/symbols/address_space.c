#include "base/text.h"
#include "symbols/elf/binary.h"
#include "symbols/jit/jit.h"
#include "symbols/mappings.h"
#include "symbols/proc_maps.h"

enum { COMPARED_SIZE = 4096, MAX_LOADED_SIZE = 1 << 30 };

static void hold(const struct mapping *mapping)
{
    if (mapping->object)
        mapping->object->users++;
}

static void release(const struct mapping *mapping)
{
    if (mapping->object) {
        mapping->object->users--;
        mapping->object->idle_since = 0;
    }
}

static struct mapping_list *mapping_list_create(void)
{
    struct mapping_list *list = xcalloc(1, sizeof *list);
    list->sharers = 1;
    return list;
}

struct address_space *address_space_create(struct symbols *symbols, pid_t pid)
{
    struct address_space *space = xmalloc(sizeof *space);
    *space =
        (struct address_space){.symbols = symbols, .mappings = mapping_list_create(), .pid = pid};
    return space;
}

struct address_space *address_space_fork(const struct address_space *parent, pid_t pid)
{
    struct address_space *space = xmalloc(sizeof *space);
    *space = (struct address_space){.symbols = parent->symbols,
                                    .mappings = parent->mappings,
                                    .pid = pid,
                                    .parent = parent->pid};
    space->mappings->sharers++;
    if (parent->jit)
        space->jit = jit_fork(parent->jit, pid);
    return space;
}

void address_space_destroy(struct address_space *space)
{
    if (!space)
        return;
    if (space->jit)
        jit_release(space->jit);
    if (!--space->mappings->sharers) {
        VEC_FOR_EACH (mapping, &space->mappings->all)
            release(mapping);
        free(space->mappings->room);
        free(space->mappings);
    }
    free(space);
}

/* Gives `list` a copy of these, in the middle of new room. */
static void lay_out(struct mapping_list *list, const struct mapping *items, size_t count)
{
    size_t margin = count / 2 + 4;
    list->room_size = count + 2 * margin;
    list->room = xreallocarray(NULL, list->room_size, sizeof *items);
    list->all.items = list->room + margin;
    list->all.count = count;
    if (count)
        memcpy(list->all.items, items, count * sizeof *items);
}

/* Puts at most three pieces in place of the mappings from `first` up to `last`. */
static void replace(struct mapping_list *list, size_t first, size_t last,
                    const struct mapping *pieces, size_t count)
{
    size_t before = list->room ? (size_t)(list->all.items - list->room) : 0;
    if (before < count || list->room_size - before - list->all.count < count) {
        SCOPED(free) struct mapping *old = list->room;
        lay_out(list, list->all.items, list->all.count);
    }
    struct mapping *items = list->all.items;
    size_t after = list->all.count - last;
    if (first < after) {
        list->all.items = items + last - first - count;
        memmove(list->all.items, items, first * sizeof *items);
    } else {
        memmove(items + first + count, items + last, after * sizeof *items);
    }
    memcpy(list->all.items + first, pieces, count * sizeof *items);
    list->all.count = first + count + after;
}

static struct mapping_list *own_mappings(struct address_space *space)
{
    struct mapping_list *shared = space->mappings;
    if (shared->sharers > 1) {
        shared->sharers--;
        space->mappings = mapping_list_create();
        lay_out(space->mappings, shared->all.items, shared->all.count);
        VEC_FOR_EACH (mapping, &shared->all)
            hold(mapping);
    }
    return space->mappings;
}

size_t mapping_list_first_after(const struct mapping_list *list, uint64_t address)
{
    if (!list->all.count)
        return 0;
    const struct mapping *low = list->all.items;
    for (size_t left = list->all.count; left > 1; left -= left / 2)
        low += low[left / 2].start <= address ? left / 2 : 0;
    return (size_t)(low - list->all.items) + (low->start + low->size <= address);
}

static void insert(struct address_space *space, struct mapping added)
{
    struct mapping_list *list = own_mappings(space);
    uint64_t end = added.start + added.size;
    size_t first = mapping_list_first_after(list, added.start), last = first;
    while (last < list->all.count && list->all.items[last].start < end)
        last++;

    struct mapping pieces[3];
    size_t count = 0;
    if (first < last && list->all.items[first].start < added.start) {
        pieces[count] = list->all.items[first];
        pieces[count++].size = added.start - list->all.items[first].start;
    }
    pieces[count++] = added;
    if (first < last) {
        struct mapping old = list->all.items[last - 1];
        uint64_t cut = end - old.start;
        if (cut < old.size)
            pieces[count++] = (struct mapping){end, old.size - cut, old.offset + cut, old.object};
    }
    for (size_t i = 0; i < count; i++)
        hold(&pieces[i]);
    for (size_t i = first; i < last; i++)
        release(&list->all.items[i]);
    replace(list, first, last, pieces, count);
    space->recent.size = 0;
}

static bool is_anonymous(const char *path)
{
    static const char *const prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
                                           "[heap",  "[stack",    "[anon"};
    for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
        if (text_after(path, prefixes[i]))
            return true;
    return !*path;
}

static struct jit *jit_of(struct address_space *space)
{
    if (space->jit)
        return space->jit;
    space->jit = jit_create(space->symbols, space->pid);
    VEC_FOR_EACH (mapping, &space->mappings->all)
        if (mapping->object && jit_consider_runtime(space->jit, binary_of(mapping->object)))
            break;
    return space->jit;
}

static void reach(const struct address_space *space, const struct mapping *mapping, uint64_t time)
{
    struct mapper mapper = {space->pid, space->parent, mapping->start, mapping->size, time};
    binary_reach(binary_of(mapping->object), &mapper);
}

/* Some programs copy their code onto anonymous huge pages, in place of their file's. */
static bool is_copy_of_file(const struct address_space *space, const struct mapping *mapping)
{
    struct object *object = mapping->object;
    uint8_t in_file[COMPARED_SIZE], in_memory[COMPARED_SIZE];
    reach(space, mapping, 0);
    size_t size = object->class->read_code(object, mapping->offset, in_file,
                                           MIN(mapping->size, sizeof in_file));
    size_t got = space->symbols->options.is_recording
                     ? 0
                     : proc_read_memory(space->pid, mapping->start, in_memory, size);
    /* A library may have been unloaded to make room for other code, but a program never is. */
    return got ? got == size && !memcmp(in_file, in_memory, size)
               : size && binary_is_program(binary_of(object));
}

static bool replaces_file_with_copy(const struct address_space *space, const struct mapping *added)
{
    const struct mapping_list *list = space->mappings;
    size_t index = mapping_list_first_after(list, added->start);
    if (index == list->all.count || !list->all.items[index].object)
        return false;
    struct mapping old = list->all.items[index];
    uint64_t start = MAX(old.start, added->start),
             end = MIN(old.start + old.size, added->start + added->size);
    return start < end &&
           is_copy_of_file(space, &(struct mapping){start, end - start,
                                                    old.offset + (start - old.start), old.object});
}

/* The same where the copy was made before we looked: it lies where the file's code belongs. */
static bool stands_for_file(const struct address_space *space,
                            const struct mapping_info *file_start, struct mapping *added)
{
    if (added->start - file_start->start > MAX_LOADED_SIZE || is_anonymous(file_start->path))
        return false;
    struct binary *binary = binary_for_mapping(space->symbols, file_start);
    struct mapping guess = {file_start->start, file_start->length, 0, &binary->object};
    uint64_t first_address;
    reach(space, &guess, 0);
    guess.start = added->start;
    guess.size = added->size;
    if (!binary->file || !elf_file_address_of(binary->file, 0, &first_address) ||
        !elf_file_offset_of(binary->file, added->start - file_start->start + first_address,
                            &guess.offset) ||
        !is_copy_of_file(space, &guess))
        return false;
    *added = guess;
    return true;
}

static void take_jitdump(struct address_space *space, const struct mapping_info *info)
{
    struct binary *binary = binary_for_mapping(space->symbols, info);
    struct mapper mapper = {space->pid, space->parent, info->start, info->length};
    enum search_failure failure;
    SCOPED(elf_file_destroy)
    struct elf_file *file = find_file(space->symbols, &binary->identity, &mapper, &failure);
    if (file)
        jit_use_dump(jit_of(space), TAKE(file->image));
}

/* Some runtimes map their code twice through a memfd, to write it and to run it. */
static bool is_shared_jit_memory(const struct address_space *space, const struct mapping *mapping)
{
    const struct binary *binary = binary_of(mapping->object);
    if (!text_after(binary->identity.path, "/memfd:"))
        return false;
    reach(space, mapping, 0);
    return binary->file ? !binary->file->word_size
                        : text_after(binary->name, "memfd:doublemapper") != NULL;
}

static void map(struct address_space *space, const struct mapping_info *info,
                const struct mapping_info *file_start, bool open_now)
{
    if (!info->length || info->length > UINT64_MAX - info->start)
        return;
    struct mapping mapping = {info->start, info->length, info->file_offset, NULL};
    if (jit_is_dump(info->path)) {
        take_jitdump(space, info);
        return;
    }
    if (is_anonymous(info->path)) {
        if (replaces_file_with_copy(space, &mapping))
            return;
        if (!(file_start && stands_for_file(space, file_start, &mapping)) && open_now)
            jit_prepare(jit_of(space));
    } else {
        mapping.object = &binary_for_mapping(space->symbols, info)->object;
        /* Old kernels give the vDSO's address as its offset. */
        if (info->path[0] == '[')
            mapping.offset = 0;
        if (open_now)
            reach(space, &mapping, info->time);
        if (space->jit)
            jit_consider_runtime(space->jit, binary_of(mapping.object));
        if (is_shared_jit_memory(space, &mapping))
            mapping.object = NULL;
    }
    insert(space, mapping);
}

void address_space_map(struct address_space *space, const struct mapping_info *mapping)
{
    map(space, mapping, NULL, !space->symbols->options.is_recording);
}

/* Most of what runs already is never sampled, so its files wait until it is. */
static void map_lazily(void *space, const struct mapping_info *mapping,
                       const struct mapping_info *file_start)
{
    map(space, mapping, file_start, false);
}

bool address_space_read_proc(struct address_space *space)
{
    return !space->symbols->options.is_recording && proc_maps_each(space->pid, map_lazily, space);
}

const struct mapping *address_space_search(struct address_space *space, uint64_t address)
{
    const struct mapping_list *list = space->mappings;
    size_t index = mapping_list_first_after(list, address);
    if (index == list->all.count || list->all.items[index].start > address)
        return NULL;
    space->recent = list->all.items[index];
    if (space->recent.object && !binary_is_open(binary_of(space->recent.object)))
        reach(space, &space->recent, 0);
    return &space->recent;
}

code_address address_space_locate_jit(struct address_space *space, uint64_t address, uint64_t time)
{
    return jit_locate(jit_of(space), address, time);
}

code_address address_space_locate(struct address_space *space, uint64_t address, uint64_t time)
{
    const struct mapping *mapping = address_space_find(space, address);
    return mapping ? mapping_code(space, mapping, address, time) : CODE_NOWHERE;
}
