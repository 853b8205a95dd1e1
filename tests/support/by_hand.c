#include "support/by_hand.h"

#include "support/test.h"

void write_bytes(const char *path, struct buffer *bytes)
{
    SCOPED(fclose) FILE *out = fopen(path, "we");
    assert_int_equal(fwrite(bytes->bytes, 1, bytes->size, out), bytes->size);
    buffer_deinit(bytes);
}

void recording_add_head(struct buffer *out, uint32_t type, size_t body_size)
{
    ADD_U32(out, type);
    ADD_U16(out, PERF_RECORD_MISC_USER, (uint16_t)(8 + body_size));
}

struct buffer recording_start(uint64_t sample_fields)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .size = sizeof attr,
                                   .config = PERF_COUNT_SW_CONTEXT_SWITCHES,
                                   .sample_period = 1,
                                   .sample_type = sample_fields};
    struct buffer file = {0};
    ADD_LITERAL(&file, "PERFILE2\20\0\0\0\0\0\0\0");
    recording_add_head(&file, TOOL_RECORD_ATTR, sizeof attr + 8);
    buffer_add(&file, &attr, sizeof attr);
    ADD_U64(&file, 7);
    return file;
}
