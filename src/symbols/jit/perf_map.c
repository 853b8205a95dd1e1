#include "base/text.h"
#include "symbols/jit/jit_files.h"
#include "symbols/limits.h"

#include <ctype.h>

enum { CHUNK_SIZE = 128 << 10 };

/* "START SIZE NAME", the numbers in hex */
static void add_line(struct code_log *log, char *line, uint64_t loaded)
{
    const char *after_mark = text_after(line, "\xef\xbb\xbf");
    char *size_at, *name;
    uint64_t address = strtoull(after_mark ? after_mark : line, &size_at, 16);
    uint64_t size = strtoull(size_at, &name, 16);
    if (!address || !isblank((unsigned char)*size_at) || !isblank((unsigned char)*name) ||
        size > UINT32_MAX)
        return;
    name = text_trim(name);
    name[strnlen(name, MAX_NAME_SIZE - 1)] = '\0';
    /* Java writes the whole map anew each time that it is asked. */
    const struct code_piece *old = code_log_find(log, address, UINT64_MAX);
    if (*name && !(old && old->address == address && old->size == size && !strcmp(old->name, name)))
        code_log_add(
            log, (struct code_piece){
                     .address = address, .size = (uint32_t)size, .loaded = loaded, .name = name});
}

static void read_tail(const struct jit_file *file, uint8_t tail[JIT_TAIL_SIZE])
{
    size_t size = MIN(file->consumed, (uint64_t)JIT_TAIL_SIZE);
    memset(tail, 0, JIT_TAIL_SIZE);
    image_read(file->image, file->consumed - size, tail, size);
}

void perf_map_read(struct jit_file *file, struct code_log *log, uint64_t since)
{
    uint8_t tail[JIT_TAIL_SIZE];
    read_tail(file, tail);
    if (memcmp(tail, file->tail, sizeof tail) != 0)
        file->consumed = 0;
    uint64_t last_written = file->consumed ? MAX(since, image_write_time(file->image)) : since;
    uint64_t size = MIN(file->image->size, (uint64_t)MAX_JIT_FILE_SIZE);
    SCOPED(free) char *chunk = xmalloc(CHUNK_SIZE + 1);
    while (file->consumed < size && !log->is_full) {
        size_t got = image_read_some(file->image, file->consumed, chunk, CHUNK_SIZE);
        char *line = chunk, *end = chunk + got;
        for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line)));) {
            *newline = '\0';
            add_line(log, line, newline + 1 == end && got < CHUNK_SIZE ? last_written : since);
            line = newline + 1;
        }
        if (line == chunk && got < CHUNK_SIZE) {
            /* A line with no end is usually half written. If the writer has gone, it is all. */
            *end = '\0';
            if (file->is_finished)
                add_line(log, line, since);
            break;
        }
        file->consumed += line == chunk ? got : (size_t)(line - chunk);
    }
    read_tail(file, file->tail);
}
