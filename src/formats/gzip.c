#include "formats/gzip.h"

#include "formats/bounds.h"

#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

enum { GZIP_WINDOW_BITS = 15 + 16, CHUNK_SIZE = 1 << 16, QUICK_LEVEL = 2 };

bool gzip_has_magic(const void *start, size_t size)
{
    return size >= 2 && memcmp(start, "\x1f\x8b", 2) == 0;
}

static int unpack_chunk(z_stream *stream, struct buffer *out)
{
    stream->next_out = (Bytef *)buffer_extend(out, CHUNK_SIZE);
    stream->avail_out = CHUNK_SIZE;
    int status = inflate(stream, Z_NO_FLUSH);
    if (status == Z_MEM_ERROR)
        out_of_memory();
    buffer_truncate(out, out->size - stream->avail_out);
    /* Files joined with cat are one file to gzip. */
    bool goes_on = status == Z_STREAM_END && gzip_has_magic(stream->next_in, stream->avail_in);
    return goes_on ? inflateReset(stream) : status;
}

/* The size of what is still to come, as far as the limit, found without keeping any of it. */
static uint64_t measure_rest(z_stream *stream)
{
    SCOPED_VALUE(inflateEnd) z_stream ahead = {0};
    if (inflateCopy(&ahead, stream) != Z_OK)
        out_of_memory();
    SCOPED_VALUE(buffer_deinit) struct buffer chunk = {0};
    uint64_t size = 0;
    for (int status = Z_OK; status == Z_OK && size <= PROFILE_MAX_BYTES; size += chunk.size) {
        buffer_truncate(&chunk, 0);
        status = unpack_chunk(&ahead, &chunk);
    }
    return size;
}

struct error *gzip_unpack(const void *bytes, size_t size, const char *name, struct buffer *out)
{
    /* Real profiles shrink to a tenth or so. */
    const uint64_t likely = MIN(32 * size + ((size_t)16 << 20), PROFILE_MAX_BYTES);
    SCOPED_VALUE(inflateEnd)
    z_stream stream = {.next_in = bytes, .avail_in = (uInt)MIN(size, PROFILE_MAX_BYTES)};
    if (inflateInit2(&stream, GZIP_WINDOW_BITS) != Z_OK)
        out_of_memory();
    int status = Z_OK;
    while (status == Z_OK && out->size <= likely)
        status = unpack_chunk(&stream, out);
    uint64_t rest = status == Z_OK ? measure_rest(&stream) : 0;
    if (size > PROFILE_MAX_BYTES || out->size + rest > PROFILE_MAX_BYTES)
        return error_new("%s is over the limit of 1 GiB unpacked", name);
    while (status == Z_OK)
        status = unpack_chunk(&stream, out);
    if (status != Z_STREAM_END)
        return error_new("%s is damaged: %s", name, stream.msg ? stream.msg : "it is cut short");
    return NULL;
}

struct packer {
    z_stream stream;
    FILE *out;
    Bytef chunk[CHUNK_SIZE];
};

static void pack(struct packer *packer, int flush)
{
    do {
        packer->stream.next_out = packer->chunk;
        packer->stream.avail_out = CHUNK_SIZE;
        deflate(&packer->stream, flush);
        fwrite(packer->chunk, 1, CHUNK_SIZE - packer->stream.avail_out, packer->out);
    } while (!packer->stream.avail_out);
}

static ssize_t packer_write(void *cookie, const char *bytes, size_t size)
{
    struct packer *packer = cookie;
    packer->stream.next_in = (const Bytef *)bytes;
    packer->stream.avail_in = (uInt)size;
    pack(packer, Z_NO_FLUSH);
    return (ssize_t)size;
}

static int packer_close(void *cookie)
{
    SCOPED(free) struct packer *packer = cookie;
    pack(packer, Z_FINISH);
    deflateEnd(&packer->stream);
    return 0;
}

FILE *gzip_open(FILE *out)
{
    struct packer *packer = xcalloc(1, sizeof *packer);
    packer->out = out;
    FILE *stream = fopencookie(
        packer, "w", (cookie_io_functions_t){.write = packer_write, .close = packer_close});
    if (!stream || deflateInit2(&packer->stream, QUICK_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS,
                                MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        out_of_memory();
    return stream;
}
