#include "symbols/jit/code_log.h"

#include "symbols/limits.h"

enum { BUCKET_BITS = 10, MAX_PIECE_SIZE = 64 << 20, MAX_CANDIDATES = 4096 };
/* A nameless block has a margin of offsets on each side, for the functions that straddle its ends.
 */
enum { NAMELESS_BITS = 20, NAMELESS_SIZE = 1 << NAMELESS_BITS, MARGIN = NAMELESS_SIZE };

struct code_link {
    uint32_t piece, older; /* `older` is an index plus one */
};

void code_log_deinit(struct code_log *log)
{
    VEC_FREE(&log->pieces);
    VEC_FREE(&log->links);
    map_deinit(&log->buckets);
    map_deinit(&log->nameless);
    arena_deinit(&log->names);
}

/* Offset 0 stays free, for what a full log cannot take. */
static uint64_t next_offset(const struct code_log *log)
{
    return log->pieces.count ? VEC_LAST(&log->pieces).offset + VEC_LAST(&log->pieces).size : 1;
}

static bool has_room(struct code_log *log)
{
    size_t bytes = VEC_BYTES(&log->pieces) + VEC_BYTES(&log->links) + log->names.bytes +
                   (log->buckets.size + log->nameless.size) * sizeof(struct map_entry);
    log->is_full |= bytes > MAX_JIT_BYTES / 2 || next_offset(log) >> (CODE_OFFSET_BITS - 1);
    return !log->is_full;
}

static bool overlaps_nameless(const struct code_log *log, const struct code_piece *piece)
{
    uint64_t last = (piece->address + piece->size - 1) >> NAMELESS_BITS;
    for (uint64_t block = piece->address >> NAMELESS_BITS; block <= last; block++)
        if (map_find(&log->nameless, block))
            return true;
    return false;
}

static void append(struct code_log *log, struct code_piece piece)
{
    piece.name = piece.name ? arena_strdup(&log->names, piece.name) : NULL;
    uint32_t index = (uint32_t)VEC_PUSH(&log->pieces, piece);
    uint64_t last = (piece.address + piece.size - 1) >> BUCKET_BITS;
    for (uint64_t bucket = piece.address >> BUCKET_BITS; piece.name && bucket <= last; bucket++) {
        union map_value *newest = map_at(&log->buckets, bucket);
        newest->number =
            VEC_PUSH(&log->links, (struct code_link){index, (uint32_t)newest->number}) + 1;
    }
}

void code_log_add(struct code_log *log, struct code_piece piece)
{
    if (!piece.size || piece.size > MAX_PIECE_SIZE || piece.size > UINT64_MAX - piece.address ||
        !has_room(log))
        return;
    piece.offset = next_offset(log);
    piece.was_located = overlaps_nameless(log, &piece);
    log->has_late_names |= piece.was_located;
    append(log, piece);
}

struct code_piece *code_log_find(const struct code_log *log, uint64_t address, uint64_t time)
{
    const union map_value *newest = map_find(&log->buckets, address >> BUCKET_BITS);
    struct code_piece *found = NULL;
    uint64_t next = newest ? newest->number : 0;
    for (unsigned tried = 0; next && tried < MAX_CANDIDATES; tried++) {
        struct code_link link = log->links.items[next - 1];
        struct code_piece *piece = &log->pieces.items[link.piece];
        if (address - piece->address < piece->size) {
            if (piece->loaded <= time)
                return piece;
            found = found && found->loaded <= piece->loaded ? found : piece;
        }
        next = link.older;
    }
    return found;
}

uint64_t code_log_locate_nameless(struct code_log *log, uint64_t address)
{
    uint64_t block = address >> NAMELESS_BITS;
    if (!map_find(&log->nameless, block)) {
        if (!has_room(log))
            return 0;
        map_at(&log->nameless, block)->number = next_offset(log) + MARGIN;
        append(log, (struct code_piece){.address = (block << NAMELESS_BITS) - MARGIN,
                                        .offset = next_offset(log),
                                        .size = NAMELESS_SIZE + 2 * MARGIN,
                                        .was_located = true});
    }
    return map_find(&log->nameless, block)->number + address % NAMELESS_SIZE;
}

const struct code_piece *code_log_resolve(const struct code_log *log, uint64_t offset,
                                          uint64_t *address)
{
    *address = 0;
    if (!log->pieces.count)
        return NULL;
    const struct code_piece *piece = log->pieces.items;
    for (size_t left = log->pieces.count; left > 1; left -= left / 2)
        piece = piece[left / 2].offset <= offset ? piece + left / 2 : piece;
    if (offset - piece->offset >= piece->size)
        return NULL;
    *address = piece->address + (offset - piece->offset);
    /* What had no name when it ran is the first code that was announced there afterwards. */
    return piece->name ? piece : code_log_find(log, *address, 0);
}

void code_log_keep_only_located(struct code_log *log)
{
    struct code_log kept = {.is_full = log->is_full};
    VEC_FOR_EACH (piece, &log->pieces)
        if (piece->was_located)
            append(&kept, *piece);
    code_log_deinit(log);
    *log = kept;
}
