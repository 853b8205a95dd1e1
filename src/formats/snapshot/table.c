#include "formats/snapshot/table.h"

#include "formats/varint.h"

#include <math.h>

void table_deinit(struct table *table)
{
    for (size_t i = 0; i < TABLE_MAX_COLUMNS; i++)
        buffer_deinit(&table->columns[i].out);
}

static inline uint64_t pass(struct table *table, struct column *column, uint64_t value)
{
    if (!table->reading) {
        varint_add(&column->out, value);
        return value;
    }
    if (column->in.left && *column->in.at < 0x80)
        return cursor_u8(&column->in);
    if (!column->present)
        return 0;
    value = cursor_uleb(&column->in);
    table->failed |= column->in.failed;
    return value;
}

static inline uint64_t bounded(struct table *table, uint64_t value, uint64_t most)
{
    table_require(table, value <= most);
    return table->failed ? 0 : value;
}

/* Differences wrap around, and those of 0, -1, 1, -2 are stored as 0, 1, 2, 3. */
static inline uint64_t pass_difference(struct table *table, struct column *column, uint64_t value,
                                       uint64_t base)
{
    uint64_t difference = value - base;
    uint64_t code = pass(table, column, difference << 1 ^ -(difference >> 63));
    return base + (code >> 1 ^ -(code & 1));
}

uint64_t table_number(struct table *table, uint64_t value, uint64_t most)
{
    return bounded(table, pass(table, table->next++, value), most);
}

static inline uint64_t pass_delta(struct table *table, uint64_t value)
{
    struct column *column = table->next++;
    return column->previous = pass_difference(table, column, value, column->previous);
}

uint64_t table_delta(struct table *table, uint64_t value, uint64_t most)
{
    return bounded(table, pass_delta(table, value), most);
}

uint64_t table_near(struct table *table, uint64_t value, uint64_t expected)
{
    return pass_difference(table, table->next++, value, expected);
}

int32_t table_int32(struct table *table, int32_t value)
{
    int64_t result = (int64_t)table_delta(table, (uint64_t)(int64_t)value, UINT64_MAX);
    table_require(table, result >= INT32_MIN && result <= INT32_MAX);
    return (int32_t)result;
}

bool table_flag(struct table *table, bool value)
{
    return table_number(table, value, 1);
}

double table_real(struct table *table, double value)
{
    union {
        double real;
        uint64_t bits;
    } both = {value};
    both.bits = table_number(table, both.bits, UINT64_MAX);
    table_require(table, isfinite(both.real));
    return table->failed ? 0 : both.real;
}

const char *table_text(struct table *table, const char *text)
{
    struct column *column = table->next++;
    if (!table->reading) {
        buffer_add(&column->out, text, strlen(text) + 1);
        return text;
    }
    text = column->present ? cursor_string(&column->in) : "";
    table->failed |= column->in.failed;
    return text;
}

uint32_t table_id(struct table *table, enum id_kind kind, uint32_t id)
{
    const id_list *ids = &table->transfer->ids[kind];
    if (!table->reading) {
        pass_delta(table, ids->count ? ids->items[id] : id);
        return id;
    }
    uint64_t row = pass_delta(table, 0);
    table_require(table, row < ids->count);
    return table->failed ? 0 : ids->items[row];
}

void table_define(struct table *table, enum id_kind kind, uint32_t id)
{
    VEC_PUSH(&table->transfer->ids[kind], id);
}
