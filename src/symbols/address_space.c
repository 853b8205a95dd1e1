#include "base/text.h"
#include "symbols/elf/binary.h"
#include "symbols/jit/jit.h"
#include "symbols/mappings.h"
#include "symbols/proc_maps.h"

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
        VEC_FREE(&space->mappings->all);
        free(space->mappings);
    }
    free(space);
}

static struct mapping_list *own_mappings(struct address_space *space)
{
    struct mapping_list *shared = space->mappings;
    if (shared->sharers > 1) {
        shared->sharers--;
        space->mappings = mapping_list_create();
        VEC_FOR_EACH (mapping, &shared->all) {
            hold(mapping);
            VEC_PUSH(&space->mappings->all, *mapping);
        }
    }
    return space->mappings;
}

/* The index of the first mapping that ends after `address`. */
static size_t first_after(const struct mapping_list *list, uint64_t address)
{
    size_t low = 0, high = list->all.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (list->all.items[middle].start + list->all.items[middle].size > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void insert(struct address_space *space, struct mapping added)
{
    struct mapping_list *list = own_mappings(space);
    uint64_t end = added.start + added.size;
    size_t first = first_after(list, added.start), last = first;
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
    VEC_RESERVE(&list->all, list->all.count + count);
    memmove(list->all.items + first + count, list->all.items + last,
            (list->all.count - last) * sizeof added);
    memcpy(list->all.items + first, pieces, count * sizeof added);
    list->all.count += count - (last - first);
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
    if (!space->jit)
        space->jit = jit_create(space->symbols, space->pid);
    return space->jit;
}

static struct mapper mapper_of(const struct address_space *space, uint64_t start, uint64_t size)
{
    return (struct mapper){space->pid, space->parent, start, size};
}

static void map(struct address_space *space, const struct mapping_info *info, bool open_now)
{
    if (!info->length || info->length > UINT64_MAX - info->start)
        return;
    struct mapping mapping = {info->start, info->length, info->file_offset, NULL};
    if (!is_anonymous(info->path)) {
        struct mapper mapper = mapper_of(space, info->start, info->length);
        struct binary *binary = binary_for_mapping(space->symbols, info);
        if (open_now)
            binary_reach(binary, &mapper);
        mapping.object = &binary->object;
        /* Old kernels give the vDSO's address as its offset. */
        if (info->path[0] == '[')
            mapping.offset = 0;
    }
    insert(space, mapping);
}

void address_space_map(struct address_space *space, const struct mapping_info *mapping)
{
    map(space, mapping, true);
}

/* Most of what runs already is never sampled, so its files wait until it is. */
static void map_lazily(void *space, const struct mapping_info *mapping)
{
    map(space, mapping, false);
}

bool address_space_read_proc(struct address_space *space)
{
    return proc_maps_each(space->pid, map_lazily, space);
}

const struct mapping *address_space_search(struct address_space *space, uint64_t address)
{
    const struct mapping_list *list = space->mappings;
    size_t index = first_after(list, address);
    if (index == list->all.count || list->all.items[index].start > address)
        return NULL;
    space->recent = list->all.items[index];
    struct binary *binary = binary_of(space->recent.object);
    if (binary && !binary_is_open(binary)) {
        struct mapper mapper = mapper_of(space, space->recent.start, space->recent.size);
        binary_reach(binary, &mapper);
    }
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
