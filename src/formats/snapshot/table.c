#include "formats/snapshot/table.h"

#include <math.h>

void table_deinit(struct table *table)
{
    for (size_t i = 0; i < TABLE_MAX_COLUMNS; i++)
        buffer_deinit(&table->columns[i].out);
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

void table_define(struct table *table, enum id_kind kind, uint32_t id)
{
    VEC_PUSH(&table->transfer->ids[kind], id);
}
