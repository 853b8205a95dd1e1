#include "model/listing.h"

#include "base/text.h"

#include <string.h>

enum { TAB_WIDTH = 8, LONGEST_LINE = 1000 };

void listing_add(struct store *store, struct stored_listing listing)
{
    VEC_PUSH(&store->listings, listing);
}

const struct stored_listing *listing_of_frame(const struct store *store, const struct frame *frame)
{
    const struct stored_listing *found = NULL;
    VEC_FOR_EACH (listing, &store->listings) {
        if (listing->function != frame->function || listing->object != frame->object)
            continue;
        if (frame->offset - listing->start < listing->size)
            return listing;
        if (!listing->size)
            found = listing;
    }
    return found;
}

uint32_t listing_instruction_at(const struct stored_listing *listing, uint64_t offset)
{
    uint32_t first = 0;
    for (uint32_t end = (uint32_t)listing->instructions.count; end - first > 1;) {
        uint32_t middle = first + (end - first) / 2;
        *(listing->instructions.items[middle].offset <= offset ? &first : &end) = middle;
    }
    return first;
}

void listings_drop(struct store *store, object_id object)
{
    size_t kept = 0;
    VEC_FOR_EACH (listing, &store->listings) {
        if (listing->object == object)
            VEC_FREE(&listing->instructions);
        else
            store->listings.items[kept++] = *listing;
    }
    store->listings.count = kept;
}

const struct stored_source *source_find(const struct store *store, string_id path)
{
    VEC_FOR_EACH (source, &store->sources)
        if (source->path == path)
            return source;
    return NULL;
}

struct stored_source *source_at(struct store *store, string_id path)
{
    const struct stored_source *known = source_find(store, path);
    size_t index =
        known ? (size_t)(known - store->sources.items) : VEC_PUSH(&store->sources, {path});
    return &store->sources.items[index];
}

static void add_line(struct stored_source *source, const char *line, size_t length)
{
    struct buffer *text = &source->text;
    size_t start = text->size;
    VEC_PUSH(&source->lines, (uint32_t)start);
    length = MIN(length, LONGEST_LINE);
    while (length && line[length - 1] && strchr(" \t\r\f", line[length - 1]))
        length--;
    for (const char *end = line + length, *tab; line < end; line = tab + 1) {
        tab = memchr(line, '\t', (size_t)(end - line));
        text_append_clean(text, line, (size_t)((tab ? tab : end) - line));
        if (!tab)
            break;
        size_t spaces = TAB_WIDTH - (text->size - start) % TAB_WIDTH;
        memset(buffer_extend(text, spaces), ' ', spaces);
    }
    buffer_add_char(text, '\0');
}

uint64_t source_set_text(struct stored_source *source, const char *bytes, size_t size)
{
    const char *end = bytes + size;
    if (size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0)
        bytes += 3;
    while (bytes < end) {
        const char *line_end = memchr(bytes, '\n', (size_t)(end - bytes));
        add_line(source, bytes, (size_t)((line_end ? line_end : end) - bytes));
        bytes = line_end ? line_end + 1 : end;
    }
    return hash_bytes(buffer_text(&source->text), source->text.size);
}

const char *source_line(const struct stored_source *source, uint32_t line)
{
    if (!source || !line || line > source->lines.count)
        return NULL;
    return source->text.bytes + source->lines.items[line - 1];
}

size_t listings_bytes(const struct store *store)
{
    size_t bytes = VEC_BYTES(&store->listings) + VEC_BYTES(&store->sources);
    VEC_FOR_EACH (listing, &store->listings)
        bytes += VEC_BYTES(&listing->instructions);
    VEC_FOR_EACH (source, &store->sources)
        bytes += source->text.capacity + VEC_BYTES(&source->lines);
    return bytes;
}

void listings_deinit(struct store *store)
{
    VEC_FOR_EACH (listing, &store->listings)
        VEC_FREE(&listing->instructions);
    VEC_FOR_EACH (source, &store->sources) {
        buffer_deinit(&source->text);
        VEC_FREE(&source->lines);
        free(source->remark);
    }
    VEC_FREE(&store->listings);
    VEC_FREE(&store->sources);
}
