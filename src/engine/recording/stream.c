#include "engine/recording/stream.h"

#include "base/cursor.h"
#include "base/file.h"
#include "engine/recording/layout.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>
#include <zstd_errors.h>

static void free_blocks(struct block *block)
{
    for (struct block *next; block; block = next) {
        next = block->next;
        free(block);
    }
}

void block_pool_deinit(struct block_pool *pool)
{
    free_blocks(pool->oldest);
    free_blocks(pool->spare);
    *pool = (struct block_pool){0};
}

static void move_first(struct block **from, struct block **to)
{
    struct block *block = *from;
    *from = block->next;
    block->next = *to;
    *to = block;
}

void block_pool_recycle(struct block_pool *pool, struct block *blocks)
{
    while (blocks)
        move_first(&blocks, &pool->spare);
}

void block_pool_release(struct block_pool *pool, uint64_t time)
{
    for (; pool->oldest && pool->oldest->latest <= time; pool->held--)
        move_first(&pool->oldest, pool->keeps_released ? &pool->released : &pool->spare);
}

static void hold(struct block_pool *pool, struct block *block)
{
    block->next = NULL;
    block->latest = pool->latest;
    *(pool->oldest ? &pool->newest->next : &pool->oldest) = block;
    pool->newest = block;
    pool->held++;
}

/* Returns how many bytes fit after the lane's end. A record's first part moves to a new block. */
static size_t make_room(struct block_pool *pool, struct lane *lane)
{
    if (lane->block && lane->end < BLOCK_SIZE)
        return BLOCK_SIZE - lane->end;
    struct block *block = pool->spare ? pool->spare : xmalloc(sizeof *block);
    pool->spare = pool->spare ? block->next : NULL;
    size_t begun = lane->end - lane->start;
    if (lane->block) {
        memcpy(block->bytes, lane->block->bytes + lane->start, begun);
        hold(pool, lane->block);
    }
    *lane = (struct lane){block, 0, begun, lane->skip};
    return BLOCK_SIZE - begun;
}

void stream_deinit(struct stream *stream)
{
    scoped_close(&stream->fd);
    free(stream->plain.block);
    free(stream->unpacked.block);
    if (stream->decoder)
        ZSTD_freeDStream(stream->decoder);
    *stream = (struct stream){.fd = -1, .state = STREAM_ENDED};
}

static void start_unpacking(struct stream *stream, struct cursor packed)
{
    if (!stream->decoder && !(stream->decoder = ZSTD_createDStream()))
        out_of_memory();
    stream->packed = (ZSTD_inBuffer){packed.at, packed.left, 0};
    if (packed.failed)
        stream->state = STREAM_DAMAGED;
}

static void take_payload(struct stream *stream, struct lane *lane, uint32_t type, struct cursor in)
{
    if (type == TOOL_RECORD_AUXTRACE)
        lane->skip = cursor_u64(&in);
    else if (type == TOOL_RECORD_TRACING_DATA)
        lane->skip = ((uint64_t)cursor_u32(&in) + 7) & ~(uint64_t)7;
    else if (type == TOOL_RECORD_COMPRESSED && lane == &stream->plain)
        start_unpacking(stream, in);
    else if (type == TOOL_RECORD_COMPRESSED2 && lane == &stream->plain)
        start_unpacking(stream, cursor_split(&in, cursor_u64(&in)));
}

static inline const uint8_t *cut(struct stream *stream, struct lane *lane,
                                 struct perf_event_header *header)
{
    if (lane->skip) {
        size_t skipped = MIN(lane->skip, lane->end - lane->start);
        lane->start += skipped;
        lane->skip -= skipped;
    }
    if (lane->end - lane->start < sizeof *header)
        return NULL;
    const uint8_t *bytes = lane->block->bytes + lane->start;
    memcpy(header, bytes, sizeof *header);
    if (header->size < sizeof *header) {
        stream->state = STREAM_DAMAGED;
        return NULL;
    }
    if (header->size > lane->end - lane->start)
        return NULL;
    lane->start += header->size;
    if (header->type >= TOOL_RECORD_ATTR)
        take_payload(stream, lane, header->type,
                     cursor_over(bytes + sizeof *header, header->size - sizeof *header));
    return bytes;
}

/* All compressed records are pieces of one zstd stream, which cuts records anywhere. */
static void unpack(struct stream *stream)
{
    struct lane *lane = &stream->unpacked;
    size_t room = make_room(stream->pool, lane);
    ZSTD_outBuffer out = {lane->block->bytes + lane->end, room, 0};
    size_t result = ZSTD_decompressStream(stream->decoder, &out, &stream->packed);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        out_of_memory();
    if (ZSTD_isError(result))
        stream->state = STREAM_DAMAGED;
    lane->end += out.pos;
    stream->decoder_has_more = out.pos == room;
}

/* False if it would have to wait. */
static bool fill(struct stream *stream)
{
    struct lane *lane = &stream->plain;
    if (!stream->is_file && poll(&(struct pollfd){stream->fd, POLLIN}, 1, 0) <= 0)
        return false;
    if (stream->is_file) {
        uint64_t skipped = MIN(lane->skip, stream->end - stream->offset);
        stream->offset += skipped;
        lane->skip -= skipped;
    }
    size_t room = make_room(stream->pool, lane);
    uint8_t *to = lane->block->bytes + lane->end;
    ssize_t size = stream->is_file ? pread(stream->fd, to, MIN(room, stream->end - stream->offset),
                                           (off_t)stream->offset)
                                   : read(stream->fd, to, room);
    if (size < 0 && (errno == EINTR || errno == EAGAIN))
        return false;
    if (size > 0) {
        lane->end += (size_t)size;
        stream->offset += (size_t)size;
    } else if (size < 0) {
        stream->errnum = errno;
        stream->state = STREAM_FAILED;
    } else {
        bool is_whole = lane->start == lane->end && !lane->skip &&
                        stream->unpacked.start == stream->unpacked.end &&
                        (!stream->is_file || stream->offset == stream->end);
        stream->state = is_whole ? STREAM_ENDED : STREAM_CUT;
    }
    return true;
}

const uint8_t *stream_next(struct stream *stream, struct perf_event_header *header)
{
    while (stream->state == STREAM_OPEN) {
        const uint8_t *record = stream->decoder ? cut(stream, &stream->unpacked, header) : NULL;
        if (record || stream->state != STREAM_OPEN)
            return record;
        if (stream->packed.pos < stream->packed.size || stream->decoder_has_more) {
            unpack(stream);
            continue;
        }
        record = cut(stream, &stream->plain, header);
        if (record || stream->state != STREAM_OPEN || !fill(stream))
            return record;
    }
    return NULL;
}

uint64_t stream_position(const struct stream *stream)
{
    return stream->offset - (stream->plain.end - stream->plain.start);
}
