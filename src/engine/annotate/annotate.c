#include "engine/annotate/annotate.h"

#include "base/sort.h"
#include "base/text.h"
#include "engine/annotate/source_file.h"
#include "model/subject.h"
#include "symbols/disassembly.h"

#include <sys/stat.h>

enum {
    MOST_PIECES_AT_ONCE = 64, /* of one function; a JIT compiler may make any number */
    /* What a snapshot carries: */
    MOST_HOT_FUNCTIONS = 100,
    MOST_HOT_BYTES = 256 << 10,
    PARTS_OF_HOT_SELF = 1000,
    PARTS_OF_HOT_TOTAL = 20,
    STACKS_TO_SEE = 4096,
};

static string_id describe_failure(struct store *store, struct error *error)
{
    SCOPED_VALUE(string_list_deinit) string_list lines = {0};
    string_list_split(&lines, error->message, '\n');
    SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
    VEC_FOR_EACH (line, &lines)
        buffer_printf(&text, "%s%s", text.size ? "; " : "", *line);
    return store_string(store, buffer_text(&text));
}

static struct stored_instruction keep_instruction(struct store *store,
                                                  const struct instruction *instruction)
{
    static const enum code_flow flows[] = {
        [FLOW_ON] = CODE_FLOW_ON,         [FLOW_CALL] = CODE_FLOW_CALL,
        [FLOW_JUMP] = CODE_FLOW_JUMP,     [FLOW_CONDITIONAL_JUMP] = CODE_FLOW_BRANCH,
        [FLOW_RETURN] = CODE_FLOW_RETURN,
    };
    struct stored_instruction kept = {
        .offset = instruction->offset,
        .flow = flows[instruction->flow],
        .target = instruction->has_local_target ? instruction->target_offset + 1 : 0,
        .inner.line = instruction->line,
        .own.line = instruction->own_line,
    };
    kept.text = store_string(store, instruction->text);
    kept.target_name = store_string(store, instruction->target_name);
    kept.inlined = store_string(store, instruction->inlined);
    kept.inner.file = store_string(store, instruction->file);
    kept.own.file = store_string(store, instruction->own_file);
    return kept;
}

static uint64_t time_of_build(struct symbols *symbols, code_address code)
{
    struct object_info info = symbols_describe(symbols, code_object(code));
    struct stat status;
    bool is_file = info.kind == OBJECT_PROGRAM || info.kind == OBJECT_LIBRARY;
    return is_file && stat(info.path, &status) == 0 ? (uint64_t)MAX(status.st_mtime, 0) : 0;
}

/* Returns the size of the code that it read. */
static size_t add_listing(struct store *store, struct symbols *symbols, const struct frame *frame,
                          code_address code)
{
    struct stored_listing kept = {frame->object, frame->function};
    SCOPED_VALUE(listing_deinit) struct listing listing = {0};
    SCOPED(error_destroy) struct error *error = symbols_disassemble(symbols, code, &listing);
    if (!error && code - listing.start >= listing.size)
        error = error_new("only a part of the code of %s is at hand", listing.function.short_name);
    code_address start;
    uint64_t size;
    if (!error) {
        kept.start = code_offset(listing.start);
        kept.size = (uint32_t)listing.size;
        kept.address = listing.address;
        kept.built = time_of_build(symbols, code);
        VEC_FOR_EACH (instruction, &listing.instructions)
            VEC_PUSH(&kept.instructions, keep_instruction(store, instruction));
    } else {
        kept.failure = describe_failure(store, error);
        if (symbols_function_bounds(symbols, code, &start, &size) && size <= UINT32_MAX) {
            kept.start = code_offset(start);
            kept.size = (uint32_t)size;
        }
    }
    listing_add(store, kept);
    return error ? 0 : listing.size;
}

typedef VEC(frame_id) frame_list;

static size_t add_code(struct store *store, struct converter *converter, const frame_list *frames)
{
    size_t bytes = 0, pieces = 0;
    /* The newest first, since old JIT code is gone anyway. */
    for (size_t at = frames->count; at-- > 0;) {
        const struct frame *frame = &store->frames.items[frames->items[at]];
        code_address code = namer_code(converter->namer, frames->items[at]);
        if (!code)
            continue;
        namer_add_line(converter->namer, frames->items[at]);
        if (!listing_of_frame(store, frame) && pieces++ < MOST_PIECES_AT_ONCE)
            bytes += add_listing(store, converter->symbols, frame, code);
    }
    return bytes;
}

static void add_sources(struct store *store, const struct query *query, const frame_list *frames)
{
    SCOPED(free) bool *is_done = xcalloc(store->listings.count, sizeof *is_done);
    VEC_FOR_EACH (id, frames) {
        const struct frame *frame = &store->frames.items[*id];
        const struct stored_listing *listing = listing_of_frame(store, frame);
        uint64_t built = listing ? listing->built : 0;
        for (location_id at = frame->location; at; at = store->locations.items[at].outer)
            source_file_seek(store, store->locations.items[at].file, built, &query->source_dirs);
        if (!listing || is_done[listing - store->listings.items])
            continue;
        is_done[listing - store->listings.items] = true;
        VEC_FOR_EACH (instruction, &listing->instructions) {
            source_file_seek(store, instruction->own.file, built, &query->source_dirs);
            source_file_seek(store, instruction->inner.file, built, &query->source_dirs);
        }
    }
}

static void prepare_subject(struct store *store, struct converter *converter,
                            const struct query *query)
{
    uint64_t key = subject_to_annotate(store, query);
    SCOPED(vec) frame_list frames = {0};
    for (frame_id id = 0; id < store->frames.count; id++)
        if (store->functions.items[store->frames.items[id].function].key == key)
            VEC_PUSH(&frames, id);
    if (converter)
        add_code(store, converter, &frames);
    add_sources(store, query, &frames);
}

struct heat {
    uint64_t samples;        /* that land in it */
    uint32_t stacks, latest; /* of those seen: how many have it, and the last that did */
    frame_list frames;
};

/* Returns the number of samples. A few thousand stacks are enough to tell the main callers. */
static uint64_t measure_heat(const struct store *store, struct heat *heats, uint32_t *stacks_seen)
{
    uint64_t samples = 0, counted = 0;
    VEC_FOR_EACH (slice, &store->slices)
        VEC_FOR_EACH (cell, &slice->cells)
            samples += cell->samples;
    uint64_t stride = samples / STACKS_TO_SEE + 1;
    VEC_FOR_EACH (slice, &store->slices) {
        VEC_FOR_EACH (cell, &slice->cells) {
            struct walk code = walk_start(store, cell->stack, false);
            heats[code.function].samples += cell->samples;
            counted += cell->samples;
            uint32_t due = (uint32_t)(counted / stride) - *stacks_seen;
            for (*stacks_seen += due; due && code.stack; walk_next(store, &code)) {
                struct heat *heat = &heats[code.function];
                heat->stacks += heat->latest == *stacks_seen ? 0 : due;
                heat->latest = *stacks_seen;
            }
        }
    }
    return samples;
}

/* Those in which samples land, and then the program's own main callers. */
static void prepare_hottest(struct store *store, struct converter *converter,
                            const struct query *query)
{
    SCOPED(free) struct heat *heats = xcalloc(store->functions.count, sizeof *heats);
    uint32_t stacks_seen = 0;
    uint64_t samples = measure_heat(store, heats, &stacks_seen);
    SCOPED(vec) VEC(struct sort_item) hot = {0};
    for (function_id id = 0; id < store->functions.count; id++) {
        bool is_own = store->objects.items[store->functions.items[id].object].kind == CODE_PROGRAM;
        if (heats[id].samples > samples / PARTS_OF_HOT_SELF ||
            (is_own && heats[id].stacks > stacks_seen / PARTS_OF_HOT_TOTAL))
            VEC_PUSH(&hot, {~heats[id].samples, &heats[id]});
    }
    sort_by_key(hot.items, hot.count);
    hot.count = MIN(hot.count, MOST_HOT_FUNCTIONS);
    VEC_FOR_EACH (item, &hot)
        VEC_RESERVE(&((struct heat *)item->value)->frames, 1);
    for (frame_id id = 0; id < store->frames.count; id++)
        if (heats[store->frames.items[id].function].frames.items)
            VEC_PUSH(&heats[store->frames.items[id].function].frames, id);

    size_t bytes = 0;
    VEC_FOR_EACH (item, &hot) {
        frame_list *frames = &((struct heat *)item->value)->frames;
        if (bytes < MOST_HOT_BYTES)
            bytes += add_code(store, converter, frames);
        VEC_FREE(frames);
    }
    /* For their hashes, by which a changed file is known later. */
    VEC_FOR_EACH (listing, &store->listings)
        if (listing->instructions.count)
            source_file_seek(store, listing->instructions.items[0].own.file, listing->built,
                             &query->source_dirs);
}

void annotate_prepare(struct store *store, struct converter *converter, const struct query *query)
{
    if (query->view == VIEW_ANNOTATE)
        prepare_subject(store, converter, query);
    if (query->wants_hot_code && converter)
        prepare_hottest(store, converter, query);
}
