/* The container: a header, compressed sections and a checksum. */
#include "formats/snapshot.h"

#include "formats/bounds.h"
#include "formats/snapshot/sections.h"
#include "formats/varint.h"
#include "model/counters/log.h"

#include <ctype.h>
#include <endian.h>
#include <inttypes.h>
#include <zstd.h>

enum { VERSION = 1, MAGIC_SIZE = 8, TAG_SIZE = 4, HEADER_SIZE = 20, COMPRESSION_LEVEL = 6 };
/* The first byte and the line ends show a transfer that took the file for text. */
static const char magic[] = "\x89PTOP\r\n\n";

static const struct section {
    const char *tag;
    void (*transfer)(struct table *table);
    const char *content;
} sections[] = {
#define AS_ROW(tag, function, content) {tag, function, content},
    SNAPSHOT_SECTIONS(AS_ROW)
#undef AS_ROW
};

DEFINE_SCOPED(ZSTD_freeCCtx, ZSTD_CCtx *)

static void transfer_deinit(struct transfer *transfer)
{
    for (size_t i = 0; i < ID_KIND_COUNT; i++)
        VEC_FREE(&transfer->ids[i]);
    VEC_FREE(&transfer->callees);
    VEC_FREE(&transfer->callees_start);
    VEC_FREE(&transfer->stack_calls);
}

bool snapshot_has_magic(const void *start, size_t size)
{
    /* Without the line ends, so that a mangled snapshot is still told from other files. */
    return size >= 5 && memcmp(start, magic, 5) == 0;
}

static void put_u64(char *at, uint64_t value)
{
    value = htole64(value);
    memcpy(at, &value, sizeof value);
}

static void compress_part(ZSTD_CCtx *zstd, const struct buffer *part, ZSTD_EndDirective end,
                          struct buffer *file)
{
    ZSTD_inBuffer in = {buffer_text(part), part->size, 0};
    for (size_t left = 1; left || in.pos < in.size;) {
        size_t start = file->size, room = ZSTD_CStreamOutSize();
        ZSTD_outBuffer out = {buffer_extend(file, room), room, 0};
        left = ZSTD_compressStream2(zstd, &out, &in, end);
        if (ZSTD_isError(left))
            out_of_memory();
        buffer_truncate(file, start + out.pos);
    }
}

/* Returns the size of the content. */
static size_t add_section(struct buffer *file, ZSTD_CCtx *zstd, const char *tag,
                          const struct table *table)
{
    SCOPED_VALUE(buffer_deinit) struct buffer sizes = {0};
    varint_add(&sizes, table->row_count);
    varint_add(&sizes, table->column_count);
    size_t content_size = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        varint_add(&sizes, table->columns[i].out.size);
        content_size += table->columns[i].out.size;
    }
    content_size += sizes.size;

    buffer_add(file, tag, TAG_SIZE);
    buffer_extend(file, sizeof(uint64_t));
    size_t start = file->size;
    ZSTD_CCtx_setPledgedSrcSize(zstd, content_size);
    compress_part(zstd, &sizes, ZSTD_e_continue, file);
    /* Ending a block gives the next column a code table of its own. */
    for (size_t i = 0; i < table->column_count; i++) {
        const struct buffer *column = &table->columns[i].out;
        compress_part(zstd, column, column->size > 512 ? ZSTD_e_flush : ZSTD_e_continue, file);
    }
    compress_part(zstd, &(struct buffer){0}, ZSTD_e_end, file);
    put_u64(file->bytes + start - sizeof(uint64_t), file->size - start);
    return content_size;
}

struct error *snapshot_write(FILE *out, const struct store *store, const struct query *query)
{
    SCOPED(ZSTD_freeCCtx) ZSTD_CCtx *zstd = ZSTD_createCCtx();
    if (!zstd)
        out_of_memory();
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);

    SCOPED_VALUE(buffer_deinit) struct buffer file = {0};
    buffer_add(&file, magic, MAGIC_SIZE);
    buffer_add(&file, &(uint32_t){htole32(VERSION)}, sizeof(uint32_t));
    buffer_extend(&file, sizeof(uint64_t));

    SCOPED_VALUE(transfer_deinit)
    struct transfer transfer = {.store = (struct store *)store, .query = (struct query *)query};
    size_t content_size = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(sections); i++) {
        SCOPED_VALUE(table_deinit) struct table table = {.transfer = &transfer};
        sections[i].transfer(&table);
        table_row(&table, 0, 0); /* ends the last row */
        if (table.row_count)
            content_size += add_section(&file, zstd, sections[i].tag, &table);
    }
    if (content_size > PROFILE_MAX_BYTES)
        return error_hint(error_new("the profile is over a snapshot's limit of 1 GiB unpacked"),
                          "save a part of it, chosen with --time");

    put_u64(file.bytes + HEADER_SIZE - sizeof(uint64_t), file.size + sizeof(uint64_t));
    uint64_t checksum = hash_bytes(file.bytes, file.size);
    put_u64(buffer_extend(&file, sizeof checksum), checksum);
    fwrite(file.bytes, 1, file.size, out);
    return NULL;
}

static struct error *damaged(const char *name, const char *why)
{
    return error_hint(error_new("%s is damaged: %s", name, why),
                      "copy it again from where it was saved, as a binary file");
}

static struct error *too_new(const char *name, const char *what)
{
    return error_hint(error_new("%s was written by a newer ptop (%s)", name, what),
                      "update ptop to open it");
}

/* Checks the header and the checksum, and finds the sections between them. */
static struct error *open_container(const void *bytes, size_t size, const char *name,
                                    struct cursor *body)
{
    if (!snapshot_has_magic(bytes, size))
        return error_new("%s is not a ptop snapshot", name);
    struct cursor file = cursor_over(bytes, size);
    const void *found_magic = cursor_take(&file, MAGIC_SIZE);
    uint32_t version = le32toh(cursor_u32(&file));
    uint64_t whole_size = le64toh(cursor_u64(&file));
    if (file.failed)
        return damaged(name, "it is cut short");
    if (memcmp(found_magic, magic, MAGIC_SIZE) != 0 || !version)
        return damaged(name, "its header is wrong");
    if (version > VERSION) {
        SCOPED(free)
        char *what = xasprintf("snapshot version %u; this one reads up to %d", version, VERSION);
        return too_new(name, what);
    }
    if (size < whole_size) {
        SCOPED(free)
        char *why = xasprintf("it is cut short, at %zu of %" PRIu64 " bytes", size, whole_size);
        return damaged(name, why);
    }
    if (size > whole_size)
        return damaged(name, "other data follows its end");
    *body = cursor_split(&file, file.left - sizeof(uint64_t));
    uint64_t checksum = le64toh(cursor_u64(&file));
    if (file.failed || checksum != hash_bytes(bytes, size - sizeof checksum))
        return damaged(name, "its checksum does not match");
    return NULL;
}

/* Finds each known section's compressed bytes. */
static struct error *find_sections(struct cursor body, const char *name, struct cursor *packed)
{
    uint64_t content_size = 0;
    while (body.left) {
        char tag[TAG_SIZE + 1] = "";
        cursor_read(&body, tag, TAG_SIZE);
        struct cursor bytes = cursor_split(&body, le64toh(cursor_u64(&body)));
        if (body.failed)
            return damaged(name, "a section runs past its end");
        size_t i = 0;
        while (i < ARRAY_LENGTH(sections) && strcmp(sections[i].tag, tag) != 0)
            i++;
        if (i == ARRAY_LENGTH(sections)) {
            if (islower((uint8_t)tag[0]))
                continue;
            SCOPED(free) char *what = xasprintf("it has a section '%s'", tag);
            return too_new(name, what);
        }
        uint64_t size = ZSTD_getFrameContentSize(bytes.at, bytes.left);
        if (packed[i].at || size >= ZSTD_CONTENTSIZE_ERROR)
            return damaged(name, "a section is repeated or unreadable");
        if (size > PROFILE_MAX_BYTES || (content_size += size) > PROFILE_MAX_BYTES)
            return error_new("%s is over a snapshot's limit of 1 GiB unpacked", name);
        packed[i] = bytes;
    }
    return NULL;
}

static void find_columns(struct table *table, struct cursor content)
{
    table->row_count = cursor_uleb(&content);
    uint64_t count = cursor_uleb(&content), sizes[TABLE_MAX_COLUMNS];
    table_require(table, count && count <= TABLE_MAX_COLUMNS);
    for (size_t i = 0; i < count && !table->failed; i++)
        sizes[i] = cursor_uleb(&content);
    for (size_t i = 0; i < count && !table->failed; i++) {
        table->columns[i] =
            (struct column){.in = cursor_split(&content, sizes[i]), .present = true};
        /* Every field takes a byte, so a count cannot claim more than the file pays for. */
        table_require(table, table->row_count <= sizes[i]);
    }
    table_require(table, !content.failed);
}

static bool read_section(const struct section *section, struct cursor packed,
                         struct transfer *transfer)
{
    struct table table = {.transfer = transfer, .reading = true};
    SCOPED(free) char *content = NULL;
    if (packed.at) {
        size_t size = ZSTD_getFrameContentSize(packed.at, packed.left);
        content = xmalloc(size);
        if (ZSTD_decompress(content, size, packed.at, packed.left) != size)
            return false;
        find_columns(&table, cursor_over(content, size));
    }
    if (!table.failed)
        section->transfer(&table);
    return !table.failed;
}

struct error *snapshot_read(const void *bytes, size_t size, const char *name, struct store **store,
                            struct query *query)
{
    struct cursor body = {0}, packed[ARRAY_LENGTH(sections)] = {0};
    TRY(open_container(bytes, size, name, &body));
    TRY(find_sections(body, name, packed));

    SCOPED(store_destroy) struct store *filled = store_create();
    SCOPED_VALUE(query_deinit) struct query saved;
    query_init(&saved);
    SCOPED_VALUE(transfer_deinit) struct transfer transfer = {.store = filled, .query = &saved};
    for (size_t i = 0; i < ARRAY_LENGTH(sections); i++) {
        if (!read_section(&sections[i], packed[i], &transfer)) {
            SCOPED(free) char *why = xasprintf("its %s are not valid", sections[i].content);
            return damaged(name, why);
        }
    }
    if (filled->counters && !counter_log_is_valid(filled->counters))
        return damaged(name, "its counters are not valid");

    query_deinit(query);
    query_copy(query, &saved);
    *store = TAKE(filled);
    return NULL;
}
