#include "engine/records/record.h"

#include "base/cursor.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

static struct record_bytes take_array(struct cursor *in, uint64_t count, size_t size)
{
    const void *bytes = cursor_take_array(in, count, size);
    return (struct record_bytes){bytes, bytes ? count * size : 0};
}

static uint64_t take_if(struct cursor *in, uint64_t present)
{
    return present ? cursor_u64(in) : 0;
}

static void take_task(struct cursor *in, int32_t *pid, int32_t *tid)
{
    *pid = (int32_t)cursor_u32(in);
    *tid = (int32_t)cursor_u32(in);
}

static void take_id_and_cpu(struct cursor *in, uint64_t fields, struct record *record)
{
    if (fields & PERF_SAMPLE_ID)
        record->id = cursor_u64(in);
    take_if(in, fields & PERF_SAMPLE_STREAM_ID);
    if (fields & PERF_SAMPLE_CPU) {
        record->cpu = (int32_t)cursor_u32(in);
        cursor_u32(in);
    }
}

static struct record_bytes take_counts(struct cursor *in, uint64_t format)
{
    struct cursor start = *in;
    uint64_t members = format & PERF_FORMAT_GROUP ? cursor_u64(in) : 1;
    take_if(in, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
    take_if(in, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
    size_t words = 1 + (size_t)__builtin_popcountll(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
    cursor_take_array(in, members, words * sizeof(uint64_t));
    return (struct record_bytes){start.at, start.left - in->left};
}

static void take_branches(struct cursor *in, uint64_t kinds, struct sample_record *sample)
{
    enum { BRANCH_COUNTERS = 1 << 19 }; /* Linux 6.8 */
    uint64_t count = cursor_u64(in);
    take_if(in, kinds & PERF_SAMPLE_BRANCH_HW_INDEX);
    sample->branches = take_array(in, count, sizeof(struct perf_branch_entry));
    sample->branches_are_calls = kinds & PERF_SAMPLE_BRANCH_CALL_STACK;
    if (kinds & BRANCH_COUNTERS)
        cursor_take_array(in, count, sizeof(uint64_t));
}

static void take_stack(struct cursor *in, struct sample_record *sample)
{
    sample->stack = take_array(in, cursor_u64(in), 1);
    sample->stack_size_asked = sample->stack.size;
    uint64_t valid = take_if(in, sample->stack.size);
    sample->stack.size = MIN(sample->stack.size, valid);
}

static void decode_sample(const struct perf_event_attr *attr, struct cursor *in,
                          struct record *record)
{
    uint64_t fields = attr->sample_type;
    struct sample_record *sample = &record->sample;
    record->id = take_if(in, fields & PERF_SAMPLE_IDENTIFIER);
    sample->ip = take_if(in, fields & PERF_SAMPLE_IP);
    if (fields & PERF_SAMPLE_TID)
        take_task(in, &record->pid, &record->tid);
    record->time = take_if(in, fields & PERF_SAMPLE_TIME);
    sample->address = take_if(in, fields & PERF_SAMPLE_ADDR);
    take_id_and_cpu(in, fields, record);
    sample->period = fields & PERF_SAMPLE_PERIOD ? cursor_u64(in)
                     : attr->freq                ? 1
                                                 : attr->sample_period;
    if (fields & PERF_SAMPLE_READ)
        sample->counts = take_counts(in, attr->read_format);
    sample->has_chain = fields & PERF_SAMPLE_CALLCHAIN;
    if (sample->has_chain)
        sample->chain = take_array(in, cursor_u64(in), sizeof(uint64_t));
    if (fields & PERF_SAMPLE_RAW)
        cursor_take(in, cursor_u32(in));
    if (fields & PERF_SAMPLE_BRANCH_STACK)
        take_branches(in, attr->branch_sample_type, sample);
    sample->has_registers = fields & PERF_SAMPLE_REGS_USER;
    sample->register_abi = take_if(in, sample->has_registers);
    if (sample->register_abi) {
        sample->register_mask = attr->sample_regs_user;
        sample->registers =
            take_array(in, (uint64_t)__builtin_popcountll(sample->register_mask), sizeof(uint64_t));
    }
    if (fields & PERF_SAMPLE_STACK_USER)
        take_stack(in, sample);
    sample->weight = take_if(in, fields & PERF_SAMPLE_WEIGHT_TYPE);
    if (fields & PERF_SAMPLE_WEIGHT_STRUCT)
        sample->weight &= UINT32_MAX;
    sample->data_source = take_if(in, fields & PERF_SAMPLE_DATA_SRC);
    if (!(fields & PERF_SAMPLE_CGROUP))
        return;
    take_if(in, fields & PERF_SAMPLE_TRANSACTION);
    if (take_if(in, fields & PERF_SAMPLE_REGS_INTR))
        take_array(in, (uint64_t)__builtin_popcountll(attr->sample_regs_intr), sizeof(uint64_t));
    take_if(in, fields & PERF_SAMPLE_PHYS_ADDR);
    sample->cgroup = cursor_u64(in);
}

/* Takes the common fields off the end of a record that is no sample. */
static void take_trailer(const struct perf_event_attr *attr, struct cursor *in,
                         struct record *record)
{
    uint64_t fields =
        attr->sample_type & (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                             PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
    size_t size = (size_t)__builtin_popcountll(fields) * sizeof(uint64_t);
    if (size > in->left) {
        cursor_fail(in);
        return;
    }
    struct cursor trailer = cursor_slice(*in, in->left - size, size);
    in->left -= size;
    if (fields & PERF_SAMPLE_TID)
        take_task(&trailer, &record->pid, &record->tid);
    record->time = take_if(&trailer, fields & PERF_SAMPLE_TIME);
    take_id_and_cpu(&trailer, fields, record);
    if (fields & PERF_SAMPLE_IDENTIFIER)
        record->id = cursor_u64(&trailer);
}

static void decode_mapping(struct cursor *in, struct record *record)
{
    struct mapping_record *mapping = &record->mapping;
    take_task(in, &record->pid, &record->tid);
    mapping->start = cursor_u64(in);
    mapping->length = cursor_u64(in);
    mapping->file_offset = cursor_u64(in);
    mapping->is_code = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
    if (record->type == PERF_RECORD_MMAP2) {
        if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
            uint8_t size = cursor_u8(in);
            mapping->build_id_size = (uint8_t)MIN(size, sizeof mapping->build_id);
            cursor_take(in, 3);
            cursor_read(in, mapping->build_id, sizeof mapping->build_id);
        } else {
            uint32_t major = cursor_u32(in), minor = cursor_u32(in);
            mapping->device = makedev(major, minor);
            mapping->inode = cursor_u64(in);
            mapping->inode_generation = cursor_u64(in);
        }
        cursor_u64(in); /* protection and flags */
    }
    record->type = PERF_RECORD_MMAP;
    record->text = cursor_string(in);
}

static void decode_other(struct cursor *in, struct record *record)
{
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        decode_mapping(in, record);
        break;
    case PERF_RECORD_COMM:
        take_task(in, &record->pid, &record->tid);
        record->text = cursor_string(in);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        take_task(in, &record->pid, &record->parent.pid);
        take_task(in, &record->tid, &record->parent.tid);
        break;
    case PERF_RECORD_LOST:
        record->id = cursor_u64(in);
        record->lost = cursor_u64(in);
        break;
    case PERF_RECORD_LOST_SAMPLES:
        record->lost = cursor_u64(in);
        break;
    case PERF_RECORD_KSYMBOL:
        record->kernel_code.address = cursor_u64(in);
        record->kernel_code.size = cursor_u32(in);
        cursor_u16(in);
        record->kernel_code.removed = cursor_u16(in) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
        record->text = cursor_string(in);
        break;
    case PERF_RECORD_CGROUP:
        record->cgroup = cursor_u64(in);
        record->text = cursor_string(in);
        break;
    default:
        record->rest = (struct record_bytes){in->at, in->left};
    }
}

bool record_decode(const struct perf_event_attr *attr, const void *bytes, size_t size,
                   struct record *record)
{
    struct cursor in = cursor_over(bytes, size);
    struct perf_event_header header;
    cursor_read(&in, &header, sizeof header);
    /* Twice as fast as memset, which gcc turns into a string instruction at this size. */
    static const struct record nothing;
    *record = nothing;
    record->type = header.type;
    record->misc = header.misc;
    record->pid = record->tid = record->cpu = -1;
    if (header.type == PERF_RECORD_SAMPLE) {
        decode_sample(attr, &in, record);
    } else {
        if (attr->sample_id_all)
            take_trailer(attr, &in, record);
        decode_other(&in, record);
    }
    return !in.failed;
}

#define SAMPLE_ARRAYS(X) X(counts) X(chain) X(branches) X(registers) X(stack)

static bool has_sample(const struct record *record)
{
    return record->type == PERF_RECORD_SAMPLE || record->type >= RECORD_FIRST_OWN;
}

static size_t padded(size_t size)
{
    return (size + 7) & ~(size_t)7;
}

size_t record_copy_size(const struct record *record)
{
    size_t size = sizeof *record + (record->text ? padded(strlen(record->text) + 1) : 0);
#define MEASURE(array) size += padded(record->sample.array.size);
    if (has_sample(record)) {
        SAMPLE_ARRAYS(MEASURE)
    }
    return size;
}

static const void *put(char **room, const void *bytes, size_t size)
{
    const void *copy = size ? memcpy(*room, bytes, size) : NULL;
    *room += padded(size);
    return copy;
}

struct record *record_copy(const struct record *record, void *room)
{
    struct record *copy = memcpy(room, record, sizeof *record);
    char *rest = (char *)(copy + 1);
    if (record->text)
        copy->text = put(&rest, record->text, strlen(record->text) + 1);
#define MOVE(array)                                                                                \
    copy->sample.array.bytes = put(&rest, record->sample.array.bytes, record->sample.array.size);
    if (has_sample(record)) {
        SAMPLE_ARRAYS(MOVE)
    }
    return copy;
}
