/* The inside of an address space, for the code that must look addresses up fast. */
#pragma once

#include "symbols/object.h"

struct mapping {
    uint64_t start, size;
    uint64_t offset;       /* in the object, of `start` */
    struct object *object; /* NULL for anonymous memory, where JIT code lives */
};

/* Sorted and disjoint. A child shares its parent's until one of them changes it. */
struct mapping_list {
    size_t sharers;
    struct {
        struct mapping *items;
        size_t count;
    } all;
    /* mmap works downwards and /proc lists upwards, so there is room on both sides of the items. */
    struct mapping *room;
    size_t room_size;
};

struct address_space {
    struct symbols *symbols;
    struct mapping_list *mappings;
    struct mapping recent; /* a copy of the one last found */
    pid_t pid, parent;
    struct jit *jit; /* NULL until needed */
};

/* The index of the first mapping that ends after `address`. */
size_t mapping_list_first_after(const struct mapping_list *list, uint64_t address);

/* NULL outside every mapping. The result lasts until the next lookup. */
const struct mapping *address_space_search(struct address_space *space, uint64_t address);
code_address address_space_locate_jit(struct address_space *space, uint64_t address, uint64_t time);

static inline const struct mapping *address_space_find(struct address_space *space,
                                                       uint64_t address)
{
    return address - space->recent.start < space->recent.size
               ? &space->recent
               : address_space_search(space, address);
}

static inline code_address mapping_code(struct address_space *space, const struct mapping *mapping,
                                        uint64_t address, uint64_t time)
{
    return mapping->object
               ? object_code(mapping->object, address - mapping->start + mapping->offset)
               : address_space_locate_jit(space, address, time);
}
