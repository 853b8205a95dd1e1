/* Snapshots, past their checksum and compression.
 *
 * An input is a run of parts. One that starts with 'S' begins a section, with its tag and its count
 * of rows, and those with 'C' are its columns. Without columns, all its content follows its tag.
 * A part with 'R' goes into the container as it is. */
#include "formats/varint.h"
#include "fuzz/exercise.h"
#include "model/listing.h"
#include "support/exports.h"

#include <zstd.h>

enum { TAG_SIZE = 4, SIZE_AT = 12, HEADER_SIZE = 20, MOST_COLUMNS = 64 };

static void seed_with(const struct store *store, const struct query *query)
{
    BYTES file = export_bytes("ptop", store, query);
    struct cursor in = cursor_over(file.bytes + HEADER_SIZE, file.size - HEADER_SIZE - 8);
    struct buffer seed = {0};
    while (in.left) {
        buffer_add_char(&seed, 'S');
        buffer_add(&seed, cursor_take(&in, TAG_SIZE), TAG_SIZE);
        struct cursor packed = cursor_split(&in, cursor_u64(&in));
        size_t size = ZSTD_getFrameContentSize(packed.at, packed.left);
        SCOPED(free) char *bytes = xmalloc(size);
        struct cursor content =
            cursor_over(bytes, ZSTD_decompress(bytes, size, packed.at, packed.left));
        varint_add(&seed, cursor_uleb(&content));
        uint64_t count = cursor_uleb(&content), sizes[MOST_COLUMNS];
        for (size_t i = 0; i < count; i++)
            sizes[i] = cursor_uleb(&content);
        for (size_t i = 0; i < count; i++) {
            ADD_LITERAL(&seed, FUZZ_BREAK "C");
            buffer_add(&seed, cursor_take(&content, sizes[i]), sizes[i]);
        }
        ADD_LITERAL(&seed, FUZZ_BREAK);
    }
    fuzz_seed_buffer(&seed);
}

static void add_listing(struct store *store, struct query *query)
{
    const struct cell *cell = store->slices.items[0].cells.items;
    const struct frame *frame = &store->frames.items[store->stacks.items[cell->stack].frame];
    struct stored_listing listing = {frame->object, frame->function};
    listing.start = frame->offset;
    listing.size = 9;
    string_id text = store_string(store, "jmp .");
    string_id file = store_string(store, "a.c");
    for (uint32_t i = 0; i < 3; i++)
        VEC_PUSH(&listing.instructions, {.offset = 3 * i,
                                         .text = text,
                                         .flow = CODE_FLOW_JUMP,
                                         .target = 1,
                                         .inner = {file, i},
                                         .own = {file, 2}});
    query->function = store->functions.items[frame->function].key;
    listing_add(store, listing);
    source_set_text(source_at(store, file), "one\ntwo\n", 8);
}

void fuzz_make_seeds(void)
{
    SCOPED(store_destroy) struct store *store = small_random_profile();
    QUERY(query);
    seed_with(store, &query);
    add_listing(store, &query);
    query.view = VIEW_ANNOTATE;
    string_list_add(&query.filters, "!comm:x");
    map_at(&query.folds, 7)->number = FOLD_CHOICE_OPEN;
    seed_with(store, &query);
}

static void add_section(struct buffer *file, struct cursor head, struct cursor *input)
{
    cursor_read(&head, buffer_extend(file, TAG_SIZE), TAG_SIZE);
    BYTES sizes = {0};
    BYTES columns = {0};
    BYTES content = {0};
    size_t count = 0;
    for (; input->left && *input->at == 'C'; count++) {
        struct cursor column = fuzz_part(input);
        varint_add(&sizes, column.left - 1);
        buffer_add(&columns, column.at + 1, column.left - 1);
    }
    buffer_add(&content, head.at, head.left);
    if (count)
        varint_add(&content, count);
    buffer_add(&content, buffer_text(&sizes), sizes.size);
    buffer_add(&content, buffer_text(&columns), columns.size);

    /* A zstd frame with one block that is not compressed. */
    uint32_t size = (uint32_t)content.size, block = size << 3 | 1;
    ADD_U64(file, 12 + size);
    ADD_U32(file, ZSTD_MAGICNUMBER);
    ADD_U8(file, 0xa0);
    ADD_U32(file, size);
    buffer_add(file, &block, 3);
    buffer_add(file, content.bytes, size);
}

void fuzz_try(struct cursor input)
{
    BYTES file = {0};
    ADD_LITERAL(&file, "\x89PTOP\r\n\n\1\0\0\0........");
    while (input.left) {
        struct cursor part = fuzz_part(&input);
        uint8_t kind = cursor_u8(&part);
        if (kind == 'S')
            add_section(&file, part, &input);
        else if (kind == 'R')
            buffer_add(&file, part.at, part.left);
    }
    memcpy(file.bytes + SIZE_AT, &(uint64_t){file.size + 8}, 8);
    ADD_U64(&file, hash_bytes(file.bytes, file.size));
    exercise_profile(cursor_over(file.bytes, file.size));
}
