/* The instructions and source files of functions, which the engine puts into a store on demand. */
#pragma once

#include "base/buffer.h"
#include "model/store.h"

enum code_flow {
    CODE_FLOW_ON,
    CODE_FLOW_CALL,
    CODE_FLOW_JUMP,
    CODE_FLOW_BRANCH, /* a conditional jump */
    CODE_FLOW_RETURN,
    CODE_FLOW_COUNT
};

struct source_place {
    string_id file;
    uint32_t line; /* 0 when unknown */
};

struct stored_instruction {
    uint32_t offset; /* from the listing's start */
    string_id text;
    enum code_flow flow;
    uint32_t target;       /* the offset in this listing that it leads to, plus one; or 0 */
    string_id target_name; /* of the other function that it leads to */
    string_id inlined;     /* the function that `inner` is in, if that is another */
    struct source_place inner, own; /* for inlined code, `own` is the outermost call */
};

/* One stretch of a function's code. */
struct stored_listing {
    object_id object;
    function_id function;
    uint64_t start;    /* as frames count offsets */
    uint32_t size;     /* 0 where it is unknown: then it stands for the whole function */
    uint64_t address;  /* of the start, as objdump has it */
    uint64_t built;    /* when its file was written, in seconds since 1970; or 0 */
    string_id failure; /* why it has no instructions */
    VEC(struct stored_instruction) instructions; /* ascending, from offset 0 */
};

/* Its text stays out of the store's strings, so that no snapshot can come to hold it. */
struct stored_source {
    string_id path;
    uint64_t hash; /* of the content that the code was built from, or 0 */

    bool was_sought;
    struct buffer text;  /* clean lines, each ended by a NUL */
    VEC(uint32_t) lines; /* where each starts; none if the file was not read */
    char *remark;        /* why there is no text, or why to doubt it; or NULL */
};

/* Takes the listing's instructions. */
void listing_add(struct store *store, struct stored_listing listing);
/* The one that holds the frame, or NULL. Valid until the next is added. */
const struct stored_listing *listing_of_frame(const struct store *store, const struct frame *frame);
/* The index of the instruction that holds the offset. The listing must have some. */
uint32_t listing_instruction_at(const struct stored_listing *listing, uint64_t offset);
/* Drops an object's listings, since better ones can now be had. */
void listings_drop(struct store *store, object_id object);

/* NULL if there is none. Valid until the next is added. */
const struct stored_source *source_find(const struct store *store, string_id path);
/* Adds it if it is new. */
NEVER_NULL struct stored_source *source_at(struct store *store, string_id path);

/* Gives it the lines of a file's content, as people save it. Returns a hash of those lines. */
uint64_t source_set_text(struct stored_source *source, const char *bytes, size_t size);
/* Lines count from 1. NULL past the end, or if `source` is NULL. */
const char *source_line(const struct stored_source *source, uint32_t line);

/* For store_bytes and store_destroy. */
size_t listings_bytes(const struct store *store);
void listings_deinit(struct store *store);
