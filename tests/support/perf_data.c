#include "support/perf_data.h"

#include "base/clock.h"

#include <string.h>
#include <zstd.h>

static const uint64_t NONSENSE = 0x5a5a5a5a5a5a5a5a;

void perf_data_deinit(struct perf_data *data)
{
    VEC_FREE(&data->events);
    string_list_deinit(&data->names);
    buffer_deinit(&data->records);
    for (size_t i = 0; i < FEATURE_COUNT; i++)
        buffer_deinit(&data->features[i]);
}

static void put_words(struct buffer *out, struct words words)
{
    buffer_add(out, words.items, words.count * sizeof *words.items);
}

static void put_if(struct buffer *out, uint64_t is_wanted, uint64_t word)
{
    if (is_wanted)
        put_words(out, WORDS(word));
}

static void put_u32(struct buffer *out, size_t number)
{
    buffer_add(out, &(uint32_t){(uint32_t)number}, sizeof(uint32_t));
}

static size_t padded_size(const char *text)
{
    return (strlen(text) + 8) / 8 * 8;
}

static void put_padded(struct buffer *out, const char *text)
{
    strncpy(buffer_extend(out, padded_size(text)), text, padded_size(text));
}

static void put_string(struct buffer *out, const char *text)
{
    put_u32(out, padded_size(text));
    put_padded(out, text);
}

static uint64_t pair(uint32_t first, uint32_t second)
{
    return (uint64_t)second << 32 | first;
}

static size_t begin_record(struct buffer *out, uint32_t type, uint16_t misc)
{
    buffer_add(out, &(struct perf_event_header){type, misc}, sizeof(struct perf_event_header));
    return out->size - sizeof(struct perf_event_header);
}

static void end_record(struct buffer *out, size_t start)
{
    memcpy(out->bytes + start + offsetof(struct perf_event_header, size),
           &(uint16_t){(uint16_t)(out->size - start)}, sizeof(uint16_t));
}

struct perf_event_attr *perf_data_event(struct perf_data *data, const char *name, uint64_t fields)
{
    data->time = MAX(data->time, NS_PER_SECOND);
    string_list_add(&data->names, name);
    VEC_PUSH(&data->events, {.type = PERF_TYPE_HARDWARE,
                             .size = sizeof(struct perf_event_attr),
                             .sample_period = 1000,
                             .sample_type = fields,
                             .sample_id_all = 1,
                             .sample_regs_intr = 5});
    return &VEC_LAST(&data->events);
}

static void put_ids(struct buffer *out, uint64_t fields, uint32_t event, uint32_t cpu)
{
    put_if(out, fields & PERF_SAMPLE_ID, FIRST_EVENT_ID + event);
    put_if(out, fields & PERF_SAMPLE_STREAM_ID, NONSENSE);
    put_if(out, fields & PERF_SAMPLE_CPU, cpu);
}

void perf_data_sample(struct perf_data *data, struct written_sample sample)
{
    struct buffer *out = &data->records;
    const struct perf_event_attr *attr = &data->events.items[sample.event];
    uint64_t fields = attr->sample_type;
    size_t start = begin_record(out, PERF_RECORD_SAMPLE,
                                sample.ip >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
    put_if(out, fields & PERF_SAMPLE_IDENTIFIER, FIRST_EVENT_ID + sample.event);
    put_if(out, fields & PERF_SAMPLE_IP, sample.ip);
    put_if(out, fields & PERF_SAMPLE_TID, pair(sample.pid, sample.tid ? sample.tid : sample.pid));
    put_if(out, fields & PERF_SAMPLE_TIME, data->time);
    put_if(out, fields & PERF_SAMPLE_ADDR, sample.address);
    put_ids(out, fields, sample.event, sample.cpu);
    put_if(out, fields & PERF_SAMPLE_PERIOD, sample.period);
    put_words(out, sample.counts);
    put_if(out, fields & PERF_SAMPLE_CALLCHAIN, sample.chain.count);
    put_words(out, sample.chain);
    put_if(out, fields & PERF_SAMPLE_RAW, pair(4, (uint32_t)NONSENSE));
    put_if(out, fields & PERF_SAMPLE_BRANCH_STACK, sample.branches.count / 3);
    put_if(out, attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX, NONSENSE);
    put_words(out, sample.branches);
    put_if(out, fields & PERF_SAMPLE_REGS_USER, PERF_SAMPLE_REGS_ABI_NONE);
    put_if(out, fields & PERF_SAMPLE_STACK_USER, 0);
    put_if(out, fields & PERF_SAMPLE_WEIGHT_TYPE, sample.weight);
    put_if(out, fields & PERF_SAMPLE_DATA_SRC, sample.data_source);
    put_if(out, fields & PERF_SAMPLE_TRANSACTION, NONSENSE);
    if (fields & PERF_SAMPLE_REGS_INTR)
        put_words(out, WORDS(PERF_SAMPLE_REGS_ABI_64, NONSENSE, NONSENSE));
    put_if(out, fields & PERF_SAMPLE_PHYS_ADDR, NONSENSE);
    put_if(out, fields & PERF_SAMPLE_CGROUP, sample.cgroup);
    put_if(out, fields & PERF_SAMPLE_DATA_PAGE_SIZE, NONSENSE);
    put_if(out, fields & PERF_SAMPLE_CODE_PAGE_SIZE, NONSENSE);
    end_record(out, start);
    data->time += NS_PER_MS;
}

void perf_data_record(struct perf_data *data, uint32_t type, uint16_t misc, struct words body,
                      const char *text)
{
    struct buffer *out = &data->records;
    size_t start = begin_record(out, type, misc);
    put_words(out, body);
    if (text)
        put_padded(out, text);
    const struct perf_event_attr *attr = data->events.items;
    uint64_t fields = type < TOOL_RECORD_ATTR && attr->sample_id_all ? attr->sample_type : 0;
    put_if(out, fields & PERF_SAMPLE_TID, pair(1, 1));
    put_if(out, fields & PERF_SAMPLE_TIME, data->time);
    put_ids(out, fields, 0, 0);
    put_if(out, fields & PERF_SAMPLE_IDENTIFIER, FIRST_EVENT_ID);
    end_record(out, start);
}

void perf_data_exec(struct perf_data *data, uint32_t pid, const char *comm)
{
    perf_data_record(data, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, WORDS(pair(pid, pid)),
                     comm);
}

void perf_data_fork(struct perf_data *data, uint32_t parent, uint32_t pid, uint32_t tid)
{
    perf_data_record(data, PERF_RECORD_FORK, 0,
                     WORDS(pair(pid, parent), pair(tid, parent), data->time), NULL);
}

void perf_data_map(struct perf_data *data, uint32_t pid, uint64_t start, uint64_t length,
                   const char *path)
{
    /* For the kernel's own code, the offset is the address of the symbol in its name. */
    bool in_kernel = start >> 63;
    perf_data_record(data, PERF_RECORD_MMAP,
                     in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
                     WORDS(pair(pid, pid), start, length, in_kernel ? start : 0), path);
}

void perf_data_end_round(struct perf_data *data)
{
    perf_data_record(data, TOOL_RECORD_FINISHED_ROUND, 0, (struct words){0}, NULL);
}

void perf_data_compress(struct perf_data *data, uint32_t type, size_t piece)
{
    struct buffer *out = &data->records;
    size_t room = ZSTD_compressBound(out->size);
    SCOPED(free) char *packed = xmalloc(room);
    size_t size = ZSTD_compress(packed, room, out->bytes, out->size, 1);
    buffer_truncate(out, 0);
    for (size_t at = 0; at < size; at += piece) {
        size_t start = begin_record(out, type, 0), length = MIN(piece, size - at);
        put_if(out, type == TOOL_RECORD_COMPRESSED2, length);
        buffer_add(out, packed + at, length);
        while (type == TOOL_RECORD_COMPRESSED2 && out->size % 8)
            buffer_add_char(out, 0);
        end_record(out, start);
    }
}

void perf_data_text_feature(struct perf_data *data, enum feature feature, const char *text)
{
    buffer_truncate(&data->features[feature], 0);
    put_string(&data->features[feature], text);
}

void perf_data_group(struct perf_data *data)
{
    struct buffer *out = &data->features[FEATURE_GROUPS];
    put_u32(out, 1);
    put_string(out, "{anon_group}");
    put_words(out, WORDS(pair(0, (uint32_t)data->events.count)));
}

static void name_events(struct perf_data *data)
{
    struct buffer *out = &data->features[FEATURE_EVENT_NAMES];
    buffer_truncate(out, 0);
    put_words(out, WORDS(pair((uint32_t)data->events.count, sizeof *data->events.items)));
    for (size_t i = 0; i < data->events.count; i++) {
        buffer_add(out, &data->events.items[i], sizeof *data->events.items);
        put_u32(out, 1);
        put_string(out, data->names.items[i]);
        put_words(out, WORDS(FIRST_EVENT_ID + i));
    }
}

static void put_pipe_header(const struct perf_data *data, struct buffer *out)
{
    put_words(out, WORDS(16));
    for (size_t i = 0; i < data->events.count; i++) {
        size_t start = begin_record(out, TOOL_RECORD_ATTR, 0);
        buffer_add(out, &data->events.items[i], sizeof *data->events.items);
        put_words(out, WORDS(FIRST_EVENT_ID + i));
        end_record(out, start);
    }
    for (size_t i = 0; i < FEATURE_COUNT; i++) {
        if (!data->features[i].size)
            continue;
        size_t start = begin_record(out, TOOL_RECORD_FEATURE, 0);
        put_words(out, WORDS(i));
        buffer_add(out, data->features[i].bytes, data->features[i].size);
        end_record(out, start);
    }
}

static void put_file_header(const struct perf_data *data, bool is_finished, struct buffer *out,
                            struct buffer *tail)
{
    enum { HEADER_SIZE = 104, SECTION_SIZE = 16 };
    uint64_t count = data->events.count, entry = sizeof *data->events.items + SECTION_SIZE;
    uint64_t attrs = HEADER_SIZE + 8 * count, records = attrs + entry * count, bits = 0;
    for (size_t i = 0; i < FEATURE_COUNT; i++)
        bits |= (uint64_t)(data->features[i].size > 0) << i;
    put_words(out, WORDS(HEADER_SIZE, entry, attrs, entry * count, records,
                         is_finished ? data->records.size : 0, 0, 0, bits, 0, 0, 0));
    for (size_t i = 0; i < count; i++)
        put_words(out, WORDS(FIRST_EVENT_ID + i));
    for (size_t i = 0; i < count; i++) {
        buffer_add(out, &data->events.items[i], sizeof *data->events.items);
        put_words(out, WORDS(HEADER_SIZE + 8 * i, 8));
    }
    uint64_t at =
        records + data->records.size + SECTION_SIZE * (uint64_t)__builtin_popcountll(bits);
    for (size_t i = 0; is_finished && i < FEATURE_COUNT; at += data->features[i++].size)
        if (data->features[i].size)
            put_words(tail, WORDS(at, data->features[i].size));
    for (size_t i = 0; is_finished && i < FEATURE_COUNT; i++)
        buffer_add(tail, data->features[i].bytes, data->features[i].size);
}

bool perf_data_write(struct perf_data *data, const char *path, enum perf_layout layout)
{
    SCOPED_VALUE(buffer_deinit) struct buffer head = {0};
    SCOPED_VALUE(buffer_deinit) struct buffer tail = {0};
    name_events(data);
    buffer_add_text(&head, "PERFILE2");
    if (layout == LAYOUT_PIPE)
        put_pipe_header(data, &head);
    else
        put_file_header(data, layout == LAYOUT_FILE, &head, &tail);
    SCOPED(fclose) FILE *file = fopen(path, "we");
    const struct buffer *parts[] = {&head, &data->records, &tail};
    for (size_t i = 0; file && i < ARRAY_LENGTH(parts); i++)
        fwrite(buffer_text(parts[i]), 1, parts[i]->size, file);
    return file && fflush(file) == 0 && !ferror(file);
}
