#include "engine/recording/reader.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    RECORDS_A_STEP = 1024,
    /* Rounds bound the queue by themselves, and are large on a machine with many CPUs. */
    QUEUE_BYTES_WITH_ROUNDS = 1 << 30,
    QUEUE_BYTES = 1 << 27,
};

static uint64_t word_at(const uint8_t *bytes, size_t size, size_t offset)
{
    struct cursor in = cursor_slice(cursor_over(bytes, size), offset, sizeof(uint64_t));
    return cursor_u64(&in);
}

/* The bytes that those of `wanted` take among `fields`, each of which is one word. */
static size_t bytes_of(uint64_t fields, uint64_t wanted)
{
    size_t bytes = 0;
    for (uint64_t left = fields & wanted; left; left &= left - 1)
        bytes += sizeof(uint64_t);
    return bytes;
}

/* perf makes all events put their ids in one place, so the first event tells where. */
static int event_of(const struct header *header, const uint8_t *bytes,
                    struct perf_event_header record)
{
    if (header->events.count <= 1)
        return (int)header->events.count - 1;
    const struct perf_event_attr *attr = &header->events.items[0].attr;
    uint64_t fields = attr->sample_type;
    bool is_sample = record.type == PERF_RECORD_SAMPLE, leads = fields & PERF_SAMPLE_IDENTIFIER;
    if (!(leads || fields & PERF_SAMPLE_ID) || !(is_sample || attr->sample_id_all))
        return 0;
    uint64_t before = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
    uint64_t after = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    size_t offset = is_sample
                        ? sizeof record + bytes_of(fields, leads ? 0 : before)
                        : record.size - sizeof(uint64_t) - bytes_of(fields, leads ? 0 : after);
    uint64_t id = word_at(bytes, record.size, offset);
    int event = header_find_event(header, id);
    /* The records that perf makes up have no id. */
    return event < 0 && (!id || !is_sample || !header->event_by_id.count) ? 0 : event;
}

/* 0 for a record that keeps its place. */
static uint64_t time_of(const struct perf_event_attr *attr, const uint8_t *bytes,
                        struct perf_event_header record)
{
    uint64_t fields = attr->sample_type;
    if (!(fields & PERF_SAMPLE_TIME) || !attr->sample_id_all)
        return 0;
    uint64_t before = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
    uint64_t rest = PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
                    PERF_SAMPLE_IDENTIFIER;
    uint64_t time =
        word_at(bytes, record.size,
                record.type == PERF_RECORD_SAMPLE ? sizeof record + bytes_of(fields, before)
                                                  : record.size - bytes_of(fields, rest));
    return time == UINT64_MAX ? 0 : time;
}

static void release_up_to(struct reader *reader, uint64_t time)
{
    struct sort_item *items = reader->queue.items;
    size_t count = reader->queue.count;
    if (count > reader->next)
        sort_runs_by_key(items + reader->next, count - reader->next);
    for (reader->ready = reader->next; reader->ready < count && items[reader->ready].key <= time;)
        reader->ready++;
    reader->released = reader->ready ? time : 0;
}

void reader_flush(struct reader *reader)
{
    release_up_to(reader, reader->pool.latest);
}

static void take_tool_record(struct reader *reader, const uint8_t *bytes,
                             struct perf_event_header record)
{
    if (record.type == TOOL_RECORD_FINISHED_ROUND && reader->streams.count == 1) {
        /* A round may still bring records older than the newest of the one before. */
        release_up_to(reader, reader->round_latest);
        reader->round_latest = reader->pool.latest;
        reader->has_rounds = reader->at_round_end = true;
    } else if (record.type == TOOL_RECORD_AUXTRACE) {
        reader->counts.aux_bytes += word_at(bytes, record.size, sizeof record);
    } else if (record.type >= TOOL_RECORD_THREAD_MAP && record.type <= TOOL_RECORD_STAT_ROUND) {
        if (reader->stat_records.size < QUEUE_BYTES_WITH_ROUNDS)
            buffer_add(&reader->stat_records, bytes, record.size);
        else
            reader->counts.malformed++;
    } else if (header_wants_record(record.type)) {
        reader->header_record = bytes;
    }
}

static struct perf_event_header start_of(const uint8_t *bytes)
{
    struct perf_event_header start;
    memcpy(&start, bytes, sizeof start);
    return start;
}

void reader_update_header(struct reader *reader)
{
    const uint8_t *bytes = TAKE(reader->header_record);
    if (bytes && !header_take_record(&reader->header, bytes, start_of(bytes).size))
        reader->counts.malformed++;
}

/* Reads one record, and returns whether there was one. */
static inline bool take_record(struct reader *reader, struct stream *stream)
{
    struct perf_event_header record;
    const uint8_t *bytes = stream_next(stream, &record);
    if (!bytes)
        return false;
    reader->counts.by_type[MIN(record.type, RECORD_TYPE_COUNT - 1)]++;
    reader->at_round_end = false;
    if (record.type >= TOOL_RECORD_ATTR) {
        take_tool_record(reader, bytes, record);
        return true;
    }
    int event = event_of(&reader->header, bytes, record);
    if (event < 0) {
        reader->counts.malformed++;
        return true;
    }
    uint64_t time = time_of(&reader->header.events.items[event].attr, bytes, record);
    VEC_PUSH(&reader->queue, {time, bytes});
    stream->latest = MAX(stream->latest, time);
    reader->pool.latest = MAX(reader->pool.latest, time);
    return true;
}

static void bound_queue(struct reader *reader)
{
    uint64_t limit = reader->queue_bytes  ? reader->queue_bytes
                     : reader->has_rounds ? QUEUE_BYTES_WITH_ROUNDS
                                          : QUEUE_BYTES;
    if (!reader->pool.latest) {
        release_up_to(reader, 0);
    } else if (reader->pool.held > MAX(limit / BLOCK_SIZE, 2)) {
        const struct block *middle = reader->pool.oldest;
        for (size_t i = 0; i < reader->pool.held / 2; i++)
            middle = middle->next;
        release_up_to(reader, middle->latest);
    }
}

/* The files of a directory cover the same time, so they are read abreast. */
static struct stream *hindmost_stream(struct reader *reader)
{
    struct stream *hindmost = NULL;
    VEC_FOR_EACH (stream, &reader->streams)
        if (stream->state == STREAM_OPEN && (!hindmost || stream->latest < hindmost->latest))
            hindmost = stream;
    return hindmost;
}

static void drop_used(struct reader *reader)
{
    if (reader->next) {
        reader->queue.count -= reader->next;
        memmove(reader->queue.items, reader->queue.items + reader->next,
                reader->queue.count * sizeof(struct sort_item));
    }
    reader->next = reader->ready = 0;
    if (reader->released || !reader->queue.count)
        block_pool_release(&reader->pool,
                           reader->queue.count ? reader->released : reader->pool.latest);
    reader->released = 0;
}

enum reader_step reader_read_on(struct reader *reader)
{
    drop_used(reader);
    struct stream *stream = hindmost_stream(reader);
    if (!stream) {
        reader_flush(reader);
        return reader->ready ? READER_BUSY : READER_ENDED;
    }
    size_t taken = 0, most_held = reader->pool.held + 4;
    while (taken < RECORDS_A_STEP && reader->pool.held < most_held && !reader->ready &&
           !reader->header_record && take_record(reader, stream))
        taken++;
    if (!reader->ready)
        bound_queue(reader);
    return taken || reader->ready || stream->state != STREAM_OPEN ? READER_BUSY : READER_WAITS;
}

struct due_record reader_take_due(struct reader *reader)
{
    enum { AHEAD = 8 };
    if (reader->next + AHEAD < reader->ready)
        __builtin_prefetch(reader->queue.items[reader->next + AHEAD].value);
    const uint8_t *bytes = reader->queue.items[reader->next++].value;
    struct perf_event_header start = start_of(bytes);
    return (struct due_record){bytes, start.size, event_of(&reader->header, bytes, start)};
}

bool due_record_decode(struct due_record due, const struct header *header, struct record *record)
{
    if (due.event < 0 ||
        !record_decode(&header->events.items[due.event].attr, due.bytes, due.size, record))
        return false;
    record->event = (uint16_t)due.event;
    return true;
}

enum reader_step reader_next(struct reader *reader, struct record *record)
{
    if (!reader_has_due(reader)) {
        enum reader_step step = reader_read_on(reader);
        reader_update_header(reader);
        return step;
    }
    if (due_record_decode(reader_take_due(reader), &reader->header, record))
        return READER_RECORD;
    reader->counts.malformed++;
    return READER_BUSY;
}

static void add_stream(struct reader *reader, int fd, bool is_file, uint64_t offset, uint64_t size)
{
    VEC_PUSH(&reader->streams, {fd, is_file, offset, offset + size, .pool = &reader->pool});
    reader->total_bytes += is_file ? offset + size : 0;
}

/* A pipe describes its events and its machine before the kernel's first record. */
static struct error *read_pipe_header(struct reader *reader)
{
    struct stream *stream = reader->streams.items;
    while (stream->state == STREAM_OPEN && !reader->queue.count && !reader->stat_records.size) {
        if (!take_record(reader, stream) && stream->state == STREAM_OPEN)
            poll(&(struct pollfd){stream->fd, POLLIN}, 1, -1);
        reader_update_header(reader);
        if (!reader->queue.count)
            drop_used(reader);
    }
    if (!reader->header.events.count)
        return error_new("%s ends before it describes any event", reader->name);
    return NULL;
}

/* The file layout keeps its features at the end, so from a pipe it must be stored first. */
static struct error *spool(struct stream *stream, struct cursor start, const char *name)
{
    SCOPED(fclose) FILE *copy = tmpfile();
    SCOPED(free) char *bytes = xmalloc(BLOCK_SIZE);
    bool is_written = copy && file_write_all(fileno(copy), start.at, start.left);
    for (ssize_t size; is_written && (size = read(stream->fd, bytes, BLOCK_SIZE));)
        is_written = size < 0 ? errno == EINTR : file_write_all(fileno(copy), bytes, (size_t)size);
    if (!is_written || dup3(fileno(copy), stream->fd, O_CLOEXEC) < 0)
        return error_errno(errno, "cannot copy %s to a temporary file", name);
    stream->is_file = true;
    return NULL;
}

static struct error *open_data(struct reader *reader, int fd, struct cursor taken)
{
    struct stat status;
    bool is_file = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    add_stream(reader, fd, is_file, PIPE_HEADER_SIZE, 0);
    struct stream *stream = reader->streams.items;
    struct header *header = &reader->header;
    header->written = is_file ? status.st_mtime : 0;

    uint8_t first[PIPE_HEADER_SIZE];
    size_t size = is_file ? 0 : MIN(taken.left, sizeof first);
    cursor_read(&taken, first, size);
    for (ssize_t more = 1; size < sizeof first && more; size += (size_t)MAX(more, 0)) {
        more = is_file ? pread(fd, first + size, sizeof first - size, (off_t)size)
                       : read(fd, first + size, sizeof first - size);
        if (more < 0 && errno != EINTR)
            return error_errno(errno, "cannot read %s", reader->name);
    }
    TRY(header_identify(header, cursor_over(first, size), reader->name));
    if (header->is_pipe) {
        reader->total_bytes = stream->end = is_file ? (uint64_t)status.st_size : 0;
        return read_pipe_header(reader);
    }
    if (!is_file)
        TRY(spool(stream, cursor_over(first, size), reader->name));
    TRY(header_read(header, fd, reader->name));
    stream->offset = header->data_offset;
    reader->total_bytes = stream->end = header->data_offset + header->data_size;
    return NULL;
}

static struct error *open_directory(struct reader *reader, int directory)
{
    int fd = file_open_regular(directory, "data", 0);
    if (fd < 0 && errno == ENOENT)
        return error_new("%s is a directory, but not one that perf record wrote", reader->name);
    if (fd < 0)
        return error_errno(errno, "cannot open %s/data", reader->name);
    TRY(open_data(reader, fd, (struct cursor){0}));
    for (unsigned index = 0; index < READER_MAX_FILES; index++) {
        SCOPED(free) char *name = xasprintf("data.%u", index);
        struct stat status;
        fd = file_open_regular(directory, name, 0);
        if (fd < 0)
            return errno == ENOENT ? NULL
                                   : error_errno(errno, "cannot open %s/%s", reader->name, name);
        add_stream(reader, fd, true, 0, fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0);
    }
    return error_new("%s has more than %d data files", reader->name, READER_MAX_FILES);
}

struct error *reader_init(struct reader *reader, int fd, const char *name, struct cursor taken)
{
    *reader = (struct reader){.name = xstrdup(name)};
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISDIR(status.st_mode))
        return open_data(reader, fd, taken);
    SCOPED(close) int directory = fd;
    return open_directory(reader, directory);
}

void reader_finish(struct reader *reader)
{
    block_pool_deinit(&reader->pool);
    VEC_FREE(&reader->queue);
}

void reader_deinit(struct reader *reader)
{
    header_deinit(&reader->header);
    free(reader->name);
    VEC_FOR_EACH (stream, &reader->streams)
        stream_deinit(stream);
    VEC_FREE(&reader->streams);
    buffer_deinit(&reader->stat_records);
    reader_finish(reader);
}

double reader_progress(const struct reader *reader)
{
    uint64_t done = 0;
    VEC_FOR_EACH (stream, &reader->streams)
        done += stream->offset;
    return reader->total_bytes ? (double)done / (double)reader->total_bytes : -1;
}

char *reader_damage(const struct reader *reader)
{
    const char *name = reader->name, *rest = "the samples before that are shown";
    if (reader->header.is_unfinished)
        return xasprintf("%s is unfinished (perf record was killed, or still runs); "
                         "the samples that it holds are shown",
                         name);
    bool is_cut = reader->header.is_cut;
    VEC_FOR_EACH (stream, &reader->streams) {
        if (stream->state == STREAM_DAMAGED)
            return xasprintf("%s is damaged near byte %" PRIu64 "; %s", name,
                             stream_position(stream), rest);
        if (stream->state == STREAM_FAILED)
            return xasprintf("reading %s failed (%s); %s", name, strerror(stream->errnum), rest);
        is_cut |= stream->state == STREAM_CUT;
    }
    return is_cut ? xasprintf("%s is cut short; the samples before the cut are shown", name) : NULL;
}

static void scan_times(const struct reader *reader, const struct stream *model, uint64_t start,
                       uint64_t *first, uint64_t *last)
{
    SCOPED_VALUE(block_pool_deinit) struct block_pool pool = {0};
    SCOPED_VALUE(stream_deinit)
    struct stream stream = {dup(model->fd), true, start, model->end, .pool = &pool};
    struct perf_event_header record;
    for (const uint8_t *bytes; (bytes = stream_next(&stream, &record));) {
        int event =
            record.type == PERF_RECORD_SAMPLE ? event_of(&reader->header, bytes, record) : -1;
        uint64_t time =
            event < 0 ? 0 : time_of(&reader->header.events.items[event].attr, bytes, record);
        *first = time && time < *first ? time : *first;
        *last = MAX(*last, time);
        block_pool_release(&pool, 0);
    }
}

bool reader_sample_times(struct reader *reader, uint64_t *first, uint64_t *last)
{
    struct cursor in = reader->header.features[FEATURE_SAMPLE_TIMES];
    *first = cursor_u64(&in);
    *last = cursor_u64(&in);
    if (*first && *first <= *last)
        return true;
    *first = UINT64_MAX;
    *last = 0;
    VEC_FOR_EACH (stream, &reader->streams) {
        bool has_begun = reader->header.is_pipe && stream == reader->streams.items;
        if (stream->is_file)
            scan_times(reader, stream, has_begun ? PIPE_HEADER_SIZE : stream->offset, first, last);
    }
    return *first <= *last;
}
