#include "symbols/jit/code_log.h"

#include "symbols/limits.h"

enum { BUCKET_BITS = 10, NAMELESS_BITS = 16, MAX_PIECE_SIZE = 64 << 20, MAX_CANDIDATES = 4096 };
/* A nameless piece of no size lies at offset 0, and takes what a full log cannot. */
static const uint64_t FIRST_OFFSET = 1;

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

static bool append(struct code_log *log, struct code_piece piece)
{
    size_t bytes = VEC_BYTES(&log->pieces) + VEC_BYTES(&log->links) + log->names.bytes +
                   (log->buckets.size + log->nameless.size) * sizeof(struct map_entry);
    if (bytes > MAX_JIT_BYTES)
        return false;
    piece.offset = log->pieces.count ? VEC_LAST(&log->pieces).offset + VEC_LAST(&log->pieces).size
                                     : FIRST_OFFSET;
    piece.name = piece.name ? arena_strdup(&log->names, piece.name) : NULL;
    VEC_PUSH(&log->pieces, piece);
    return true;
}

bool code_log_add(struct code_log *log, struct code_piece piece)
{
    if (!piece.size || piece.size > MAX_PIECE_SIZE || piece.size > UINT64_MAX - piece.address ||
        !append(log, piece))
        return false;
    uint64_t last = (piece.address + piece.size - 1) >> BUCKET_BITS;
    for (uint64_t bucket = piece.address >> BUCKET_BITS; bucket <= last; bucket++) {
        union map_value *newest = map_at(&log->buckets, bucket);
        struct code_link link = {(uint32_t)log->pieces.count - 1, (uint32_t)newest->number};
        newest->number = VEC_PUSH(&log->links, link) + 1;
    }
    return true;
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
            found = piece;
            if (piece->loaded <= time)
                break;
        }
        next = link.older;
    }
    return found;
}

uint64_t code_log_locate(struct code_log *log, uint64_t address, uint64_t time)
{
    const struct code_piece *piece = code_log_find(log, address, time);
    if (!piece) {
        uint64_t block = address >> NAMELESS_BITS;
        if (!map_find(&log->nameless, block)) {
            if (!append(log, (struct code_piece){.address = block << NAMELESS_BITS,
                                                 .size = 1 << NAMELESS_BITS}))
                return 0;
            map_at(&log->nameless, block)->number = log->pieces.count - 1;
        }
        piece = &log->pieces.items[map_find(&log->nameless, block)->number];
    }
    return piece->offset + (address - piece->address);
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
