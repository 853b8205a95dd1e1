/* What the files of this layer share: objects, and the registry that owns them. */
#pragma once

#include "base/arena.h"
#include "symbols/address_space.h"
#include "symbols/image.h"
#include "symbols/origin.h"
#include "symbols/unwind/interpreter.h"
#include "symbols/unwind/rule_reader.h"

struct function {
    struct function_info info;
    uint64_t start;   /* an offset in the object */
    uint64_t address; /* the same place, as the linker or the runtime has it */
    uint64_t size;    /* 0 when unknown */
    bool is_named;
    bool is_solid; /* no other function lies within it */
};

struct object;
typedef VEC(struct source_position) position_list;

/* All but the first two and the last may be NULL. Offsets are those of code addresses. */
struct object_class {
    struct object_info (*describe)(struct object *object);
    struct function (*function)(struct object *object, uint64_t offset);
    void (*source)(struct object *object, uint64_t offset, position_list *positions);
    /* Returns how many bytes there were. */
    size_t (*read_code)(struct object *object, uint64_t offset, void *out, size_t size);
    /* The short name, in `arena`, of the function at `address`, or of the one whose address is
     * stored there. NULL if it has none. */
    const char *(*name_target)(struct object *object, uint64_t address, bool is_slot,
                               struct arena *arena);
    /* Whether no file that matches it was found. */
    bool (*is_missing)(struct object *object);
    /* Returns whether earlier answers may have changed. */
    bool (*poll)(struct object *object);
    /* Frees all that can be read again. */
    void (*unload)(struct object *object);
    void (*destroy)(struct object *object);
};

struct object {
    const struct object_class *class;
    struct symbols *symbols;
    struct rule_cache rules;
    uint32_t id;    /* 0 until an address in it is located */
    uint32_t users; /* mappings */
    uint64_t key;   /* under which the registry finds it, or 0 */
    uint64_t idle_since;
    uint16_t machine; /* EM_*, if it is not the machine's own */
    bool is_unloaded, is_renamed;
};

enum { ENTRY_CACHE_SIZE = 4096, CALL_CACHE_SIZE = 4096, TRAILS = 32, TRAIL_LENGTH = 255 };

/* Where the frames of a recent stack lay: the low halves of their addresses. */
struct trail {
    uint32_t count, stack_pointers[TRAIL_LENGTH];
};

struct symbols {
    struct symbols_options options; /* with its own copies of the strings */
    struct arena lasting;
    struct origin origin;
    struct image_pool images;
    struct downloads *downloads; /* NULL unless the user named a debuginfod server */

    VEC(struct object *) objects; /* oldest first */
    struct map by_id, by_key;
    uint32_t last_id;

    struct kernel *kernel;
    struct rule_reader rule_reader;
    struct interpreter interpreter;
    struct trail trails[TRAILS];
    /* Whether an address is in a function where threads start. */
    struct {
        code_address code;
        bool is_entry;
    } entries[ENTRY_CACHE_SIZE];
    /* What preceded recent return addresses. A JIT's code cannot be read once its process ends. */
    struct known_call {
        code_address last_byte;
        uint8_t bytes[ARCH_CALL_SIZE];
    } calls[CALL_CACHE_SIZE];

    struct arena descriptions; /* behind the last object_info */
    struct arena variables;    /* behind the last data_symbol */
    position_list positions;
};

/* Registers a new object with no users. A later one with the same key takes its place. */
void object_init(struct object *object, const struct object_class *class, struct symbols *symbols,
                 uint64_t key);
/* Each gives NULL if there is none. */
struct object *object_with_key(const struct symbols *symbols, uint64_t key);
struct object *object_with_id(struct symbols *symbols, uint32_t id);
/* Leaves it at 0, as for "[unknown]", once all ids are spent. */
void object_assign_id(struct object *object);

static inline code_address object_code(struct object *object, uint64_t offset)
{
    if (__builtin_expect(!object->id, 0))
        object_assign_id(object);
    return offset >> CODE_OFFSET_BITS ? code_address_of(object->id, 0)
                                      : code_address_of(object->id, offset);
}

/* Stands for code of which nothing is known but `name`. */
static inline struct function function_unnamed(const char *name)
{
    return (struct function){.info = {name, name}};
}

/* Polls the objects, and releases those that have long had no user. */
void objects_poll(struct symbols *symbols, uint64_t now, object_list *renamed);
void objects_destroy(struct symbols *symbols);
