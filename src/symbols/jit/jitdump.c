#include "symbols/jit/jit_files.h"
#include "symbols/limits.h"

enum { MAGIC = 0x4a695444, FILE_HEADER_SIZE = 40, RECORD_HEADER_SIZE = 16, USES_CYCLE_COUNTER = 1 };
enum { CODE_LOAD, CODE_MOVE, CODE_DEBUG_INFO };
enum { CHUNK_SIZE = 64 << 10, MAX_LINES_SIZE = 16 << 20 };

static bool read_header(struct jit_file *file)
{
    uint8_t bytes[FILE_HEADER_SIZE];
    struct cursor header = cursor_over(bytes, image_read_some(file->image, 0, bytes, sizeof bytes));
    uint32_t magic = cursor_u32(&header);
    cursor_u32(&header);
    uint32_t size = cursor_u32(&header);
    cursor_take(&header, 20);
    file->has_foreign_clock = cursor_u64(&header) & USES_CYCLE_COUNTER;
    if (!header.failed && magic == MAGIC && size >= sizeof bytes)
        file->consumed = size;
    return file->consumed;
}

/* `body` may lack the code at the end of the record, which is `size` bytes in all. */
static void add_load(struct jit_file *file, struct code_log *log, struct cursor body, uint32_t size,
                     uint64_t time)
{
    cursor_take(&body, 16);
    uint64_t address = cursor_u64(&body), code_size = cursor_u64(&body);
    cursor_u64(&body);
    const char *name = cursor_string(&body);
    uint64_t code_at = RECORD_HEADER_SIZE + 40 + strlen(name) + 1;
    if (!body.failed && *name && code_size <= UINT32_MAX)
        code_log_add(log, (struct code_piece){
                              .address = address,
                              .size = (uint32_t)code_size,
                              .loaded = time,
                              .name = name,
                              .code_at = code_at + code_size <= size ? file->consumed + code_at : 0,
                              .lines_at = file->pending_lines});
    file->pending_lines = 0;
}

static void add_move(struct code_log *log, struct cursor body, uint64_t time)
{
    cursor_take(&body, 16);
    uint64_t from = cursor_u64(&body), to = cursor_u64(&body);
    const struct code_piece *old = code_log_find(log, from, UINT64_MAX);
    if (body.failed || !old || old->address != from)
        return;
    struct code_piece moved = *old;
    moved.address = to;
    moved.loaded = time;
    code_log_add(log, moved);
}

void jitdump_read(struct jit_file *file, struct code_log *log, uint64_t since)
{
    if (!file->consumed && !read_header(file))
        return;
    SCOPED(free) uint8_t *chunk = xmalloc(CHUNK_SIZE);
    struct cursor ahead = {0};
    while (!log->is_full && file->consumed < MAX_JIT_FILE_SIZE) {
        if (ahead.left < 2 * (size_t)MAX_NAME_SIZE &&
            file->consumed + ahead.left < file->image->size)
            ahead =
                cursor_over(chunk, image_read_some(file->image, file->consumed, chunk, CHUNK_SIZE));
        struct cursor record = ahead;
        uint32_t kind = cursor_u32(&record), size = cursor_u32(&record);
        uint64_t time = cursor_u64(&record);
        if (record.failed || size < RECORD_HEADER_SIZE || file->consumed + size > file->image->size)
            return;
        record.left = MIN(record.left, (size_t)size - RECORD_HEADER_SIZE);
        time = file->has_foreign_clock ? since : time;
        if (kind == CODE_LOAD)
            add_load(file, log, record, size, time);
        else if (kind == CODE_MOVE)
            add_move(log, record, time);
        else if (kind == CODE_DEBUG_INFO)
            file->pending_lines = file->consumed;
        file->consumed += size;
        cursor_take(&ahead, size);
    }
}

bool jitdump_position(struct jit_file *file, const struct code_piece *piece, uint64_t address,
                      struct arena *arena, struct source_position *position)
{
    uint32_t size;
    if (!piece->lines_at || !image_read(file->image, piece->lines_at + 4, &size, sizeof size) ||
        size > MAX_LINES_SIZE)
        return false;
    SCOPED(free) void *bytes = image_copy(file->image, piece->lines_at, size);
    struct cursor record = cursor_over(bytes, bytes ? size : 0);
    cursor_take(&record, RECORD_HEADER_SIZE);
    /* The lines keep the addresses at which the code was first loaded. */
    address = address - piece->address + cursor_u64(&record);
    const char *path = "", *found = NULL;
    for (uint64_t count = cursor_u64(&record); count--;) {
        uint64_t start = cursor_u64(&record);
        uint32_t line = cursor_u32(&record);
        cursor_u32(&record);
        const char *name = cursor_string(&record);
        if (record.failed || start > address)
            break;
        /* This one byte stands for the entry before's name. */
        found = path = strcmp(name, "\xff") ? name : path;
        position->line = line;
    }
    position->file = found ? arena_strdup(arena, found) : "";
    return found;
}
