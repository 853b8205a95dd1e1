/* Reading protobuf messages, through the one cursor. */
#pragma once

#include "base/cursor.h"
#include "formats/pprof/fields.h"

struct field {
    uint64_t number;
    bool has_bytes;
    uint64_t value;      /* of a varint */
    struct cursor bytes; /* of a string, a message or packed numbers; a varint's own bytes */
};

/* False at the end, and at a fault, which fails the cursor. */
static inline bool field_next(struct cursor *message, struct field *field)
{
    if (!message->left)
        return false;
    uint64_t key = cursor_uleb(message);
    *field = (struct field){.number = key >> WIRE_TYPE_BITS};
    switch (key & ((1 << WIRE_TYPE_BITS) - 1)) {
    case WIRE_VARINT:
        field->bytes = *message;
        field->value = cursor_uleb(message);
        field->bytes.left -= message->left;
        break;
    case WIRE_BYTES:
        field->has_bytes = true;
        field->bytes = cursor_split(message, cursor_uleb(message));
        break;
    case WIRE_64_BITS:
        cursor_take(message, 8);
        break;
    case WIRE_32_BITS:
        cursor_take(message, 4);
        break;
    default:
        cursor_fail(message);
    }
    return !message->failed;
}

/* The last value of each of a message's number fields, or 0. */
struct numbers {
    uint64_t of[PPROF_FIELD_LIMIT];
    bool failed;
};

static inline struct numbers message_numbers(struct cursor message)
{
    struct numbers numbers = {0};
    for (struct field field; field_next(&message, &field);)
        if (field.number < PPROF_FIELD_LIMIT)
            numbers.of[field.number] = field.value;
    numbers.failed = message.failed;
    return numbers;
}
